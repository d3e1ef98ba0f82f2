"""Ten materials under an environment light, with shadows and ambient occlusion."""

import numpy as np
from setting import chequered, picture_size, softboxes
from shapes import save

import vsgpy as vsg

stripes = np.where(np.arange(512)[None, :, None] // 32 % 2, (0.95, 0.93, 0.88), (0.1, 0.4, 0.7))
MATERIALS = {
    "plastic": vsg.Material((0.95, 0.45, 0.1), roughness=0.35),
    "car paint": vsg.Material((0.7, 0.02, 0.06), metallic=0.6, roughness=0.4, clearcoat=1),
    "velvet": vsg.Material((0.2, 0.02, 0.25), roughness=1, sheen_color=(1, 0.55, 0.95), sheen_roughness=0.45),
    "textured": vsg.Material(texture=vsg.Texture(stripes), roughness=0.3),
    "clay": vsg.Material((0.35, 0.62, 0.5), roughness=1),
    "gold": vsg.Material((1, 0.86, 0.57), metallic=1, roughness=0.15),
    "brushed steel": vsg.Material((0.85, 0.86, 0.88), metallic=1, roughness=0.3, anisotropy_strength=0.9),
    "glass": vsg.Material((0.75, 0.95, 1), roughness=0, transmission=1, thickness=0.5),
    "rough copper": vsg.Material((0.98, 0.7, 0.58), metallic=1, roughness=0.45),
    "iridescent": vsg.Material(
        (0.7, 0.7, 0.7), metallic=1, roughness=0.2, iridescence=1, iridescence_ior=1.5
    ),
}

spots = np.array([(1.3 * column, 0, 2.5 * row) for row in range(2) for column in range(-2, 3)])
balls = [
    vsg.sphere(0.5, (x, 0.5, z), segments=64, material=material)
    for (x, _, z), material in zip(spots, MATERIALS.values(), strict=True)
]
floor = vsg.plane(12, material=chequered(32))
names = vsg.Labels(list(MATERIALS), np.add(spots, (0, 0, 0.55)), size=18, outline=None)

scene = vsg.Group([*balls, floor, names, softboxes()])
camera = vsg.Camera.look_at((0, 9, 12), (0, 0.3, 1.45), fov_y=16.5)
with vsg.Renderer(*picture_size(), shadows=True, ambient_occlusion=True, exposure=1.15) as renderer:
    save(renderer.render(scene, camera).color, "materials.png")
