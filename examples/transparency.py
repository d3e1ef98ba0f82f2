"""Translucent rings that pass through each other. No order of drawing is right, so each pixel is sorted."""

import numpy as np
from setting import picture_size, softboxes
from shapes import save, surface

import vsgpy as vsg

COLORS = [(1, 0.2, 0.25), (1, 0.6, 0.05), (0.2, 0.8, 0.35), (0.05, 0.6, 1), (0.6, 0.3, 1)]


def ring(radius, **options):
    tube, turn = np.meshgrid(np.linspace(0, 2 * np.pi, 33), np.linspace(0, 2 * np.pi, 97), indexing="ij")
    reach = 1 + radius * np.cos(tube)
    return surface(
        np.stack([reach * np.cos(turn), reach * np.sin(turn), radius * np.sin(tube)], -1), **options
    )


core = vsg.Material((1, 1, 1), roughness=0.3)
scene = vsg.Group([softboxes()])
for place, color in enumerate(COLORS, start=-2):
    material = vsg.Material((*color, 0.45), roughness=0.15, double_sided=True)  # the fourth number is alpha
    matrix = vsg.translate((1.15 * place, 0, 0)) @ vsg.rotate(-40 if place % 2 else 20, (1, 0, 0))
    scene.add(vsg.MatrixTransform(matrix, [ring(0.33, material=material)]))
    scene.add(vsg.MatrixTransform(matrix, [ring(0.05, material=core)]))

camera = vsg.Camera.look_at((4, 2.5, 9), (0.3, 0, 0), fov_y=25)
with vsg.Renderer(*picture_size(), background=(0.05, 0.06, 0.1), exposure=1.6) as renderer:
    save(renderer.render(scene, camera).color, "transparency.png")
