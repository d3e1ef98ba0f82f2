"""The scene that is measured: many small meshes, no two alike."""

import math

import numpy as np

from vsgpy.scene import Camera, Group, Material, VertexIndexDraw

CAMERA = Camera.orthographic((0, 0, 10), (0, 0, 0), (0, 1, 0), 2)

_CORNERS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], np.float32)
_FACES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_TRIANGLES = _FACES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(np.uint32)


def make_scene(count: int) -> Group:
    """`count` skewed boxes of 240 bytes, in 8 colours, on a grid that fills CAMERA's view."""
    random, side = np.random.default_rng(0), math.ceil(math.sqrt(count))
    centres = np.zeros((count, 1, 3))
    centres[:, 0, 1], centres[:, 0, 0] = (np.array(divmod(np.arange(count), side)) * 2 + 1) / side - 1
    shapes = _CORNERS @ (np.eye(3) * 0.55 + random.uniform(-0.15, 0.15, (count, 3, 3)))
    boxes = (centres + shapes / side).astype(np.float32)
    materials = [Material(color) for color in random.uniform(0.3, 1, (8, 3))]
    return Group(
        VertexIndexDraw(box, _TRIANGLES, material=materials[index % 8]) for index, box in enumerate(boxes)
    )
