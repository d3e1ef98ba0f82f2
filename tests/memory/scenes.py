"""Meshes and textures of a chosen size, each with contents of its own."""

from itertools import count

import numpy as np

import vsgpy as vsg
from tests.shapes import QUAD_UVS, quad, unlit

KIB, MIB = 2**10, 2**20
PROFILES = ["discrete", "integrated", "apple", "minimal"]
UPLOADS = ["deferred", "immediate"]

_serial = count()


def mesh(size, extent=(-1, -1, 1, 1), **options):
    """About `size` bytes, of which one triangle is drawn. It uses the last vertex, so all are compared."""
    vertices = max(size // 12 - 1, 3)
    left, bottom, right, top = extent
    positions = np.full((vertices, 3), next(_serial) % 1000 / 1024, np.float32)
    positions[:, 0] = np.arange(vertices) / 2**20
    corners = [0, vertices // 2, vertices - 1]
    positions[corners, :2] = [[left, bottom], [right, bottom], [left, top]]
    return vsg.VertexIndexDraw(positions, corners, **options)


def pixels(width, height=None):
    noise = np.random.default_rng(next(_serial)).bytes(width * (height or width) * 4)
    return np.frombuffer(noise, np.uint8).reshape(-1, width, 4)[..., :3]


def textured(side, extent=(-1, -1, 1, 1), **options):
    return quad(extent=extent, uvs=QUAD_UVS, material=unlit(texture=vsg.Texture(pixels(side), **options)))


def cell(index, columns=8):
    """The extent of one square of a grid that fills FRONT's view."""
    x, y, step = index % columns, index // columns, 2 / columns
    return x * step - 1, y * step - 1, (x + 1) * step - 1, (y + 1) * step - 1
