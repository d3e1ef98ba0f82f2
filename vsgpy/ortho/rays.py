"""Where vertical rays through the points of a grid meet triangles, in double precision.

A device snaps corners to a fraction of a pixel, which at a coarse resolution is centimetres, and moves the edge of
a roof across a pixel's centre at any. So heights are not taken from one. The rays are at whole x and y.
"""

import numpy as np

from vsgpy.runs import spread
from vsgpy.scene.arrays import Array

_CELLS_AT_ONCE = 2**20


def highest_hits(corners: Array, shape: tuple[int, int], slack: float) -> Array:
    """The greatest z at each point of a (rows, columns) grid from (0, 0), and -inf where a ray meets nothing.

    corners: (n, 3, 3), of triangles with some area on the map
    slack: a ray that passes this near a triangle meets it, so that rounding opens no crack between two
    """
    heights = np.full(shape[0] * shape[1], -np.inf)
    low, high = bounds_of(corners)
    first = np.ceil(low[:, :2] - slack).clip(0, None)
    last = np.minimum(np.floor(high[:, :2] + slack), (shape[1] - 1, shape[0] - 1))
    sizes = (last - first + 1).clip(0, None)
    cells = sizes[:, 0] * sizes[:, 1]
    near = np.flatnonzero(cells)
    for some in np.split(near, np.flatnonzero(np.diff(np.cumsum(cells[near]) // _CELLS_AT_ONCE)) + 1):
        owners, rows = _runs(first[some, 1], last[some, 1])
        triangles, owners = corners[some[owners]], some[owners]
        left, right = spans(triangles, rows, slack)
        left, right = np.maximum(left, first[owners, 0]), np.minimum(right, last[owners, 0])
        # Along a span z changes evenly, between ends that a nearly upright triangle must not carry past itself.
        tip = triangles[:, 0]
        normals = np.cross(triangles[:, 1] - tip, triangles[:, 2] - tip)
        along = np.stack([left, right]) - tip[:, 0]
        ends = tip[:, 2] - (along * normals[:, 0] + (rows - tip[:, 1]) * normals[:, 1]) / normals[:, 2]
        start, end = ends.clip(low[owners, 2], high[owners, 2])
        step = (end - start) / np.maximum(right - left, 1)
        span, offsets = _runs(np.zeros(len(rows)), right - left)
        places = (rows * shape[1] + left).astype(np.intp)[span] + offsets
        np.maximum.at(heights, places, start[span] + offsets * step[span])
    return heights.reshape(shape)


def spans(corners: Array, rows: Array | float, slack: float) -> tuple[Array, Array]:
    """The first and last whole x that is within `slack` of each triangle's three edges, at its y in `rows`.

    The last is less than the first if there is none. Near a sharp corner, a span reaches far past it.
    """
    x, y = corners[..., 0].T, corners[..., 1].T
    run, rise = np.roll(x, -1, axis=0) - x, np.roll(y, -1, axis=0) - y
    inward = np.sign(run[0] * rise[1] - rise[0] * run[1])
    run, rise = run * inward, rise * inward
    room = run * (rows - y) + slack * np.hypot(run, rise)
    with np.errstate(all="ignore"):
        crossing = (x + room / rise).clip(-(2.0**52), 2.0**52)
    left = np.where(rise < 0, crossing, x.min(axis=0) - slack).max(axis=0)
    right = np.where(rise > 0, crossing, x.max(axis=0) + slack).min(axis=0)
    return np.ceil(left), np.floor(right)


def bounds_of(corners: Array) -> tuple[Array, Array]:
    """The least and the greatest coordinates of each of (n, 3, d) triangles."""
    a, b, c = corners.transpose(1, 0, 2)
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def areas_of(corners: Array) -> Array:
    """In their first two coordinates, and negative for those that run clockwise when the second points up."""
    a, b = corners[:, 1, :2] - corners[:, 0, :2], corners[:, 2, :2] - corners[:, 0, :2]
    areas: Array = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2
    return areas


def _runs(first: Array, last: Array) -> tuple[Array, Array]:
    """For every whole number from each `first` to its `last`: which pair it is of, and the number."""
    owners, numbers = spread((last - first + 1).clip(0, None).astype(np.intp))
    return owners, numbers + first.astype(np.intp)[owners]
