"""Draw docs/images/materials.jpg: one ball for each kind of material."""

import numpy as np
from strip import IMAGES

import vsgpy as vsg

MATERIALS = {
    "plastic": vsg.Material((0.2, 0.55, 0.3), roughness=0.4),
    "gold": vsg.Material((1, 0.8, 0.35), metallic=1, roughness=0.3),
    "car paint": vsg.Material(
        (0.7, 0, 0), metallic=0.6, roughness=0.4, clearcoat=1, clearcoat_roughness=0.05
    ),
    "velvet": vsg.Material((0.1, 0, 0.1), roughness=1, sheen_color=(1, 0.3, 0.8), sheen_roughness=0.5),
    "amber": vsg.Material(
        roughness=0, transmission=1, thickness=0.5, attenuation_color=(1, 0.7, 0.2), attenuation_distance=1
    ),
    "blended": vsg.Material((0.2, 0.45, 0.9, 0.5)),
}

sky = np.linspace((0.7, 0.75, 0.85), (0.15, 0.14, 0.13), 128)[:, None].repeat(256, axis=1)
sky[24:36, 208:224] = 45, 42, 38  # a window
squares = np.indices((24, 24)).sum(axis=0) % 2 * 0.17 + 0.6
floor = vsg.Material(texture=vsg.Texture(squares, filter="nearest"), roughness=0.9)
centers = np.array([(1.25 * (n - 2.5), 0.5, 0) for n in range(len(MATERIALS))])
scene = vsg.Group(
    [
        *(vsg.sphere(0.5, at, material=each) for at, each in zip(centers, MATERIALS.values(), strict=True)),
        vsg.Labels(list(MATERIALS), centers + np.array((0, -0.5, 0.9)), background=(0, 0, 0, 0.8)),
        vsg.plane(10, material=floor),
        vsg.EnvironmentLight(sky),
    ]
)
camera = vsg.Camera.look_at((0, 8, 14), (0, 0.3, 0), fov_y=6.8)
with vsg.Renderer(900, 220, shadows=True, ambient_occlusion=True) as renderer:
    renderer.render(scene, camera).save(IMAGES / "materials.jpg", quality=90)
