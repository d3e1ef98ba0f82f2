"""One call gives four arrays: colour, depth, normals and ids. Here each is turned into a picture."""

import numpy as np
from setting import gradient, picture_size, softboxes
from shapes import cushion, knot, save

import vsgpy as vsg

things = [
    vsg.MatrixTransform(vsg.translate((0, 1.15, 0)), [knot(material=vsg.Material((0.9, 0.25, 0.2)))]),
    vsg.MatrixTransform(vsg.translate((-2.2, 0, 0.6)), [cushion(material=vsg.Material((0.2, 0.55, 0.6)))]),
    vsg.sphere(0.55, (1.3, 0.55, 1.5), color=(0.95, 0.75, 0.25)),
    vsg.box(1.3, (2.4, 0.65, -0.5), color=(0.35, 0.4, 0.75)),
    vsg.cone(0.6, 1.9, (-1.7, 0.95, -1.7), color=(0.9, 0.88, 0.82)),
    vsg.capsule(0.25, 0.9, (-0.5, 0.25, 2), axis=(1, 0, 0.3), color=(0.45, 0.7, 0.3)),
    vsg.cylinder(3.7, 0.2, (0, -0.1, 0), segments=96, color=(0.6, 0.6, 0.62)),
]
scene = vsg.Group([*things, softboxes(shadows=True)])
camera = vsg.Camera.look_at((1.5, 5, 10), (0, 0.1, 0), fov_y=28)
width, height = picture_size()
with vsg.Renderer(width // 2, height // 2, background=(0.1, 0.11, 0.14)) as renderer:
    frame = renderer.render(scene, camera, outputs=("color", "depth", "normal", "id"))

color, surface = frame.color[..., :3] / 255, frame.id > 0
depth = gradient(frame.depth, [8.5, 10.5, 13], [(1, 0.95, 0.7), (0.85, 0.35, 0.3), (0.15, 0.1, 0.4)])
normal = (frame.normal + 1) / 2
hues = frame.id[..., None] * 0.382 + (0, 1 / 3, 2 / 3)
ids = 0.62 + 0.3 * np.cos(2 * np.pi * hues)
depth, normal, ids = (np.where(surface[..., None], each, color) for each in (depth, normal, ids))
sheet = np.vstack([np.hstack([color, depth]), np.hstack([normal, ids])])
save(np.uint8(255 * sheet), "outputs.png")
