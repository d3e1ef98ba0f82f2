"""Scenes whose pictures are known in closed form."""

import numpy as np

import vsgpy as vsg

RED, GREEN, BLUE, WHITE, BLACK = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 0, 0)
QUAD_INDICES = [[0, 1, 2], [0, 2, 3]]
QUAD_UVS = [[0, 1], [1, 1], [1, 0], [0, 0]]

# On a square target this shows x and y from -1 to 1.
FRONT = vsg.Camera.orthographic((0, 0, 10), (0, 0, 0), (0, 1, 0), 2)


def corners(left=-1, bottom=-1, right=1, top=1, z=0):
    return np.array([[left, bottom, z], [right, bottom, z], [right, top, z], [left, top, z]], float)


def unlit(color=WHITE, **options):
    return vsg.Material(color, unlit=True, **options)


def quad(color=WHITE, extent=(-1, -1, 1, 1), z=0, **options):
    """An unlit rectangle that faces +Z."""
    options.setdefault("material", unlit(color))
    return vsg.VertexIndexDraw(corners(*extent, z), QUAD_INDICES, **options)


def moved(node, x=0, y=0, z=0):
    return vsg.MatrixTransform(vsg.translate((x, y, z)), [node])


def rgb(frame, x, y):
    """The colour at a point of FRONT's view."""
    height, width = frame.color.shape[:2]
    return tuple(frame.color[int((1 - y) / 2 * height), int((x + 1) / 2 * width), :3].tolist())


def as_bytes(color):
    return tuple(round(255 * channel) for channel in color)
