"""A paged quadtree over the square from -1 to 1, made in code. A tile's red channel is its depth."""

import threading

import numpy as np

import vsgpy as vsg
from tests.shapes import QUAD_UVS, quad, unlit

TILE_BYTES = 22_000  # about: a 64 x 64 texture with mipmaps


class Quadtree:
    def __init__(self, deepest=6, broken=lambda depth, x, y: False):
        self.deepest, self.broken = deepest, broken
        self.reads = []
        self.may_read = threading.Event()
        self.may_read.set()
        self.root = self.tile(0, -1, -1)

    def tile(self, depth, x, y):
        side = 2 / 2**depth
        pixels = np.full((64, 64, 3), (depth, 255, 0), np.uint8)
        content = quad(
            extent=(x, y, x + side, y + side), uvs=QUAD_UVS, material=unlit(texture=vsg.Texture(pixels))
        )
        if depth == self.deepest:
            return content
        levels = [vsg.Level(content, 0, 16), vsg.Level(Children(self, depth + 1, x, y), 16)]
        # It refines once it is more than 32 pixels across.
        return vsg.PagedLOD(
            levels, vsg.Volume.of_box([[x, y, 0], [x + side, y + side, 0]]), "error", side / 2
        )


class Children:
    def __init__(self, tree, *place):
        self.tree, self.place = tree, place

    def __call__(self):
        self.tree.reads.append(self.place)
        assert self.tree.may_read.wait(60)
        if self.tree.broken(*self.place):
            raise vsg.LoadError(f"{self}: there is no such file. Check the path.")
        depth, x, y = self.place
        side = 2 / 2**depth
        return vsg.Group([self.tree.tile(depth, x + i * side, y + j * side) for i in (0, 1) for j in (0, 1)])

    def __str__(self):
        return "tiles/{}_{}_{}.bin".format(*self.place)


def above(x, y, height):
    """Sees `height` across."""
    return vsg.Camera.orthographic((x, y, 5), (x, y, 0), (0, 1, 0), height)


def depths(color):
    """The depths of the tiles in a picture, which must have no hole."""
    assert (color[..., 1] == 255).all()
    return set(np.unique(color[..., 0]).tolist())
