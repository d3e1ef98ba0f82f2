"""A floor that shows only the shadow on it."""

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, corners_of, nonzero_vector3
from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.material import Material
from vsgpy.scene.node import Node, checked_node
from vsgpy.scene.summary import extent_along
from vsgpy.scene.viewpoints import upright_axes

_LONGEST_SHADOW = 20  # times the scene's height: that of a sun 3 degrees above the horizon
_GAP = 1e-4  # of the scene's size, so that a floor of its own hides the ground and is not darkened twice


def ground_under(scene: Node, up: ArrayLike | None = None) -> VertexIndexDraw:
    """Return a floor that shows only the shadows on it, at the lowest point of the scene as it is now.

    Add it to the scene, or to a group that holds the scene.

    up: replaces the scene's up direction
    """
    checked_node(scene, "scene")
    axes = _axes(scene.up if up is None else up)
    return _ground(extent_along(axes, [scene]), axes)


def ground_under_box(box: Array | None, up: ArrayLike) -> VertexIndexDraw:
    """For a scene of which only a (2, 3) box is known."""
    axes = _axes(up)
    return _ground(None if box is None else corners_of(box) @ axes.T, axes)


def _axes(up: ArrayLike) -> Array:
    return upright_axes(nonzero_vector3(up, "up"))


def _ground(points: Array | None, axes: Array) -> VertexIndexDraw:
    """`points` are (n, 3), along the rows of `axes`: right, up and front."""
    points = np.zeros((1, 3)) if points is None else points
    low, sides = points.min(axis=0), np.ptp(points, axis=0)
    size = float(sides.max()) or 1.0
    middle = low + sides * (0.5, 0, 0.5) - (0, _GAP * size, 0)
    square = np.array([(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)])
    ground = VertexIndexDraw(
        (middle + square * (2 * size + _LONGEST_SHADOW * sides[1])) @ axes,
        [(0, 1, 2), (0, 2, 3)],
        normals=np.tile(axes[1], (4, 1)),
        material=Material(shadow_catcher=True),
        name="ground",
    )
    ground.up = axes[1]
    return ground
