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


def ball(material=None, radius=1.0, rings=48):
    """With exact normals, round the origin."""
    down, around = np.meshgrid(np.linspace(0, 1, rings + 1), np.linspace(0, 1, 2 * rings + 1), indexing="ij")
    level, turn, row = np.sin(np.pi * down), 2 * np.pi * around, 2 * rings + 1
    normals = np.stack([level * np.cos(turn), np.cos(np.pi * down), level * np.sin(turn)], -1).reshape(-1, 3)
    first = (np.arange(rings)[:, None] * row + np.arange(2 * rings)).reshape(-1, 1)
    indices = (first + np.array([0, 1, row, 1, row + 1, row])).reshape(-1, 3)
    uvs = np.stack([around, down], -1).reshape(-1, 2)
    return vsg.VertexIndexDraw(radius * normals, indices, normals, uvs, material=material)


def box(low, high, material=None):
    """Flat shaded. Its corner i has x, y and z from the bits of i."""
    points = np.where(np.arange(8)[:, None] >> np.arange(3) & 1, np.array(high, float), np.array(low, float))
    faces = np.array([[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]])
    return vsg.VertexIndexDraw(points, faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), material=material)


def floor(reach, material=None):
    """It faces +Y."""
    points = reach * np.array([[-1, 0, 1], [1, 0, 1], [1, 0, -1], [-1, 0, -1]])
    return vsg.VertexIndexDraw(points, QUAD_INDICES, uvs=QUAD_UVS, material=material)


def matt(color=WHITE, **options):
    """Lambert's surface, which has no gloss at all."""
    return vsg.Material(color, roughness=1, specular=0, **options)
