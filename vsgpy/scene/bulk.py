"""The box that a default camera frames, found from the world-space boxes that a renderer already has."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import VertexIndexDraw

_OUTWARD = np.array([[-1.0], [-1], [-1], [1], [1], [1]])

Placed = Callable[[Array], tuple[Sequence[VertexIndexDraw], Array]]


def bulk_of(boxes: Array, placed: Placed) -> Array:
    """The (6, 1) box round (6, n) boxes of draws, once each has shrunk to its `bulk_box`. NaN is no box.

    placed: from the numbers of some boxes to their draws and their (k, 4, 4) world matrices

    Only the outermost draws are measured, so an ordinary scene costs six of them and one pass over its boxes.
    """
    if not boxes.size:
        return np.full((6, 1), np.nan)
    outermost = [*map(_lowest, boxes[:3]), *map(_highest, boxes[3:])]
    whole = boxes[range(6), outermost][:, None]
    if np.isnan(whole[0, 0]) or all(draw.bulk_box() is None for draw in placed(_distinct(outermost))[0]):
        return whole
    return _shrunk(boxes, placed)


def _lowest(values: Array) -> int:
    index = values.argmin()  # the first NaN, if there is one
    return int((values == np.fmin.reduce(values)).argmax() if math.isnan(values[index]) else index)


def _highest(values: Array) -> int:
    index = values.argmax()
    return int((values == np.fmax.reduce(values)).argmax() if math.isnan(values[index]) else index)


def _distinct(numbers: list[int]) -> Array:
    return np.array(sorted(set(numbers)))  # np.unique would import numpy.ma, which takes 10 ms


def _shrunk(boxes: Array, placed: Placed) -> Array:
    reach = np.fmax(boxes * _OUTWARD, -np.inf)
    settled, depth = reach[0] == -np.inf, 0
    while not settled[outermost := reach.argmax(axis=1)].all():
        if depth:  # those behind may shrink too, so each round looks deeper
            behind = np.argpartition(-reach, min(depth, len(settled) - 1), axis=1)[:, :depth]
            outermost = np.append(outermost, behind)
        numbers = _distinct(outermost[~settled[outermost]].tolist())
        draws, matrices = placed(numbers)
        bulks = [draw.bulk_box() for draw in draws]
        if shrunk := [index for index, bulk in enumerate(bulks) if bulk is not None]:
            local = np.array([bulks[index] for index in shrunk])
            reach[:, numbers[shrunk]] = _placed_boxes(local, matrices[shrunk]) * _OUTWARD
        settled[numbers], depth = True, 8 * depth or 8
    box: Array = reach.max(axis=1, keepdims=True) * _OUTWARD
    return box


def _placed_boxes(boxes: Array, matrices: Array) -> Array:
    """From (n, 2, 3) boxes and their (n, 4, 4) matrices to (6, n) boxes."""
    linear = matrices[:, :3, :3]
    centre = np.einsum("nij,nj->in", linear, boxes.mean(axis=1)) + matrices[:, :3, 3].T
    half = np.einsum("nij,nj->in", np.abs(linear), (boxes[:, 1] - boxes[:, 0]) / 2)
    return np.concatenate([centre - half, centre + half])
