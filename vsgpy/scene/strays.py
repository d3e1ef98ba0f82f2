"""The stray points of a cloud, which a reconstruction or a scanner leaves far from everything else.

A stray is both far from the core of the cloud and alone. So a small part that is distant but dense stays,
and so does a cloud that merely thins out. Points at one place count once, since scanners write (0, 0, 0)
for every ray that met nothing. Distances are in multiples of the core's longest side.
"""

import numpy as np

from vsgpy.scene.arrays import Array, box_of

_FEWEST_POINTS = 50  # fewer have no core to speak of
_SAMPLE_SIZE = 2048
_TAIL = 0.05  # the share of the points that the core leaves out on each side
_FAR = 3.0  # a cloud has strays only if a lone point is this far outside the core
_OUTSIDE = 0.5  # and then every lone point this far outside it is one
_COMPANY = 8  # this many points in a cell of the core's size are a part of the model
_CELLS = 2**20  # on each side of the core, so that three cell numbers fit in one integer


def without_strays(points: Array) -> Array:
    """The (n, 3) points less their strays: the very same array if there are none."""
    if len(points) < _FEWEST_POINTS:
        return points
    sample = points[:: len(points) // _SAMPLE_SIZE | 1].astype(np.float64)
    sample = sample[_places(sample)[0]]
    if len(sample) < _FEWEST_POINTS:
        return points
    tail = round(_TAIL * (len(sample) - 1))
    low, high = np.sort(sample, axis=0)[[tail, -1 - tail]]
    size = (high - low).max()

    def distances(places: Array) -> Array:
        outside: Array = np.maximum(low - places, places - high).max(axis=1) / size
        return outside

    if not size or distances(box_of(points)).max() <= _FAR:
        return points
    margin = _OUTSIDE * size
    outer = np.flatnonzero(((points < low - margin) | (points > high + margin)).any(axis=1))
    firsts, place_of = _places(points[outer])
    lone = outer[_are_alone((points[outer[firsts]] - low) / size)[place_of]]
    if not len(lone) or distances(points[lone]).max() <= _FAR:
        return points
    return np.delete(points, lone, axis=0)


def _places(points: Array) -> tuple[Array, Array]:
    """The number of one point at each distinct place, and for each point the number of its place."""
    x, y, z = points.T.astype(np.float64)
    _, firsts, place_of = np.unique(x + np.e * y + np.pi * z, return_index=True, return_inverse=True)
    return firsts, place_of


def _are_alone(places: Array) -> Array:
    """For (n, 3) places in units of a cell. Several grids are tried, since any one may cut through a part."""
    alone = np.ones(len(places), bool)
    for shift in (0.0, 0.25, 0.5, 0.75):
        x, y, z = (np.clip(places + shift, -_CELLS, _CELLS - 1) + _CELLS).astype(np.int64).T
        _, cells, counts = np.unique(x << 42 | y << 21 | z, return_inverse=True, return_counts=True)
        alone &= counts[cells] < _COMPANY
    return alone
