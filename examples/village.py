"""A generated village by a river, for the surveying examples. It is 240 metres square, with Z up."""

import numpy as np
from shapes import surface

import vsgpy as vsg

UP, SIDE, WATER_LEVEL = (0, 0, 1), 240, 1.0
ROOFS = (0.8, 0.42, 0.26), (0.66, 0.28, 0.2), (0.74, 0.36, 0.25), (0.4, 0.4, 0.43)
LEAVES = (0.2, 0.38, 0.18), (0.3, 0.46, 0.2), (0.42, 0.53, 0.2)


def from_river(x, y):
    return y + 35 - 22 * np.sin(x / 38)


def ground_height(x, y):
    away = from_river(x, y)
    hills = (away / 42) ** 2 * (1.3 + 0.5 * np.sin(x / 30 + 1) * np.cos(y / 27))
    return 3.5 - 5 * np.exp(-((away / 9) ** 2)) + hills


def ground(random):
    x, y = np.meshgrid(*2 * [np.linspace(-SIDE / 2, SIDE / 2, 241)])
    away = from_river(x, y)
    crops = np.array([(0.45, 0.58, 0.27), (0.55, 0.63, 0.3), (0.76, 0.69, 0.38), (0.38, 0.52, 0.26)])
    colors = random.choice(crops, (12, 12))[(x // 34).astype(int), (away // 27).astype(int)]
    colors[(away > -27) & (away < 81)] = crops[0]
    colors += random.normal(0, 0.008, (*x.shape, 1))
    for middle, half_width, color in (
        (0, 10, (0.72, 0.68, 0.52)),
        (27, 3, 0.56),
        (62, 2.5, 0.56),
    ):  # bank, roads
        colors += (color - colors) * np.clip(half_width - abs(away - middle), 0, 1)[..., None]
    points = np.stack([x, y, ground_height(x, y)], axis=-1)
    return surface(points, colors=colors.reshape(-1, 3), material=vsg.Material(roughness=1))


def standing(x, away):
    """The matrices of places on the ground, at some distances from the river."""
    y = away - from_river(x, 0)
    return vsg.translate(np.column_stack([x, y, ground_height(x, y)]))


def in_colors(shape, places, colors):
    """A draw for each colour, with its share of the places as instances."""
    return [
        vsg.VertexIndexDraw(
            shape.vertices,
            shape.indices,
            material=vsg.Material(color, roughness=1),
            instances=places[number :: len(colors)],
        )
        for number, color in enumerate(colors)
    ]


def houses(random):
    """Most of the plots on each side of both roads have one."""
    plots = np.reshape(np.meshgrid(np.arange(-105.0, 106, 15), (17, 37, 53, 72)), (2, -1)).T
    x, away = random.permutation(plots)[:44].T
    facing = vsg.rotate(np.degrees(np.arctan(22 / 38 * np.cos(x / 38))), UP)
    places = standing(x, away) @ facing @ vsg.scale(random.uniform((8, 6, 4), (12, 8, 7), (len(x), 3)))
    gables = [(end, y, z) for end in (-0.55, 0.55) for y, z in ((-0.58, 1), (0.58, 1), (0, 1.55))]
    faces = [(0, 2, 1), (3, 4, 5), (0, 1, 4), (0, 4, 3), (1, 2, 5), (1, 5, 4), (2, 0, 3), (2, 3, 5)]
    walls = vsg.box((1, 1, 1.5), (0, 0, 0.25), instances=places, color=(0.94, 0.9, 0.8))
    return vsg.Group([walls, *in_colors(vsg.VertexIndexDraw(gables, faces), places, ROOFS)])


def trees(random):
    """A wood on the hill, and a row along the far bank."""
    x, y = random.uniform(-SIDE / 2 + 5, SIDE / 2 - 5, (2, 1500))
    away = from_river(x, y)
    scattered = (away < -20) & (random.random(len(x)) < 0.04)
    grows = (away > 105 + 18 * np.sin(x / 25)) | (abs(away + 16) < 3) | scattered
    places = standing(x[grows], away[grows]) @ vsg.scale(random.uniform(2, 4, (grows.sum(), 1)) * (1, 1, 1.4))
    return vsg.Group(in_colors(vsg.sphere(1, (0, 0, 0.8), segments=12), places, LEAVES))


def village():
    """Its nodes are named "ground", "water", "houses" and "trees"."""
    random = np.random.default_rng(0)
    water = vsg.plane((SIDE, 70), (0, -35, WATER_LEVEL), normal=UP, up=(0, 1, 0), color=(0.2, 0.42, 0.55))
    parts = {"ground": ground(random), "water": water, "houses": houses(random), "trees": trees(random)}
    for name, part in parts.items():
        part.name = name
    model = vsg.Group(parts.values())
    model.up = UP
    return model
