"""Draw docs/images/lighting.jpg: one scene, with more of the lighting turned on at each step."""

import numpy as np
from strip import CAMERA, SIZE, save_strip, still_life

import vsgpy as vsg

sky = np.full((64, 128, 3), (0.4, 0.5, 0.7))
sky[18, 90] = 1500, 1400, 1200  # a sun

scene = still_life()
with vsg.Renderer(*SIZE) as renderer:
    pictures = {"no lights: the studio": renderer.render(scene, CAMERA).color}
    scene.add(vsg.EnvironmentLight(sky, rotation=-70))
    pictures["an environment"] = renderer.render(scene, CAMERA).color
    renderer.shadows = renderer.ambient_occlusion = True
    pictures["with shadows and occlusion"] = renderer.render(scene, CAMERA).color
save_strip("lighting.jpg", pictures)
