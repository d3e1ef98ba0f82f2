"""Draw docs/images/paging.jpg: the tiles of a paged terrain under three budgets, coloured by level."""

from functools import partial

import numpy as np
from strip import SIZE, save_strip

import vsgpy as vsg

COLORS = (
    (0.3, 0.3, 0.6),
    (0.3, 0.45, 0.8),
    (0.3, 0.7, 0.7),
    (0.5, 0.8, 0.4),
    (0.95, 0.85, 0.3),
    (0.95, 0.5, 0.2),
)
SIDE = 33  # vertices along a tile
corners = np.arange(SIDE**2).reshape(SIDE, SIDE)[:-1, :-1].reshape(-1, 1)
TRIANGLES = (corners + np.array([0, 1, SIDE + 1, 0, SIDE + 1, SIDE])).reshape(-1, 3)


def tile(west, south, level):
    width = 64 / 2**level
    across = np.linspace(0.015, 0.985, SIDE) * width  # leaves a gap, which outlines the tile
    x, y = np.meshgrid(west + across, south + across)
    positions = np.stack([x, y, np.sin(x / 3) * np.cos(y / 4)], axis=-1).reshape(-1, 3)
    ground = vsg.VertexIndexDraw(positions, TRIANGLES, material=vsg.Material(COLORS[level], roughness=1))
    if level == len(COLORS) - 1:
        return ground
    levels = [vsg.Level(ground, 0, 120), vsg.Level(partial(quarters, west, south, width / 2, level + 1), 120)]
    volume = vsg.Volume.of_box([(west, south, -1), (west + width, south + width, 1)])
    return vsg.PagedLOD(levels, volume, "pixels")


def quarters(west, south, width, level):
    return vsg.Group(tile(x, y, level) for x in (west, west + width) for y in (south, south + width))


camera = vsg.Camera.look_at((4, 4, 9), (18, 18, 0), (0, 0, 1), fov_y=50)
pictures = {}
for megabytes in 16, 4, 2:
    with vsg.Renderer(*SIZE, memory_budget=megabytes * 2**20) as renderer:
        pictures[f"a budget of {megabytes} MiB"] = renderer.render(tile(0, 0, 0), camera).color
save_strip("paging.jpg", pictures)
