"""Where a view's blended surfaces are: on the picture, and in depth."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vsgpy.compile.render_state import Phase
from vsgpy.gpu.types import Array, Rect
from vsgpy.record.draw_list import LOOSE, Run
from vsgpy.record.visible_set import VisibleSet
from vsgpy.scene import Camera
from vsgpy.scene.arrays import corners_of

_MOST_SLABS = 8  # each takes passes of its own
_GRID = 64  # pixels. An area is rounded out to it, so that it stays the same through small moves
_POINT_REACH = 33  # from a point's centre to past the edge of the largest, in screen units
_ANY_DEPTH = -1.0, math.inf


class Slab(NamedTuple):
    """The translucent fragments in a range of depth, and the sorted draws that come next in front of them."""

    depths: tuple[float, float] | None  # as in the depth buffer: above the first, and not above the second
    sorted_runs: list[Run]

    @property
    def parts(self) -> tuple[bool, bool]:
        return self.depths is not None, bool(self.sorted_runs)


def slabs_of(visible: VisibleSet, boxes: Array, camera: Camera, projection: Array) -> list[Slab]:
    """Back to front. There are several only where a user's shader blends something between translucent surfaces."""
    draws, runs = visible.lists[LOOSE], visible.runs.get(Phase.SORTED, [])
    if Phase.TRANSLUCENT not in visible.runs or not runs:
        return [Slab(None if runs else _ANY_DEPTH, runs)]
    assert draws is not None
    centres = _nearness(boxes[:, draws.rows_of(runs)], camera)[0]
    middles, halves = _nearness(boxes[:, draws.rows_of(visible.runs[Phase.TRANSLUCENT])], camera)
    # Gap i is that behind sorted draw i. A translucent row reaches from one gap to another.
    first, last = centres.searchsorted(middles - halves), centres.searchsorted(middles + halves)
    reached = np.bincount(first, minlength=len(centres) + 2) - np.bincount(
        last + 1, minlength=len(centres) + 2
    )
    filled = np.flatnonzero(reached.cumsum())
    gaps = filled[np.unique(np.linspace(len(filled) - 1, 0, _MOST_SLABS).round().astype(np.intp))].tolist()
    limits = [-1.0, *(_depth(centres[gap], projection) for gap in gaps[:-1]), math.inf]
    starts = [runs[0].first + gap for gap in (0, *gaps, len(centres))]
    depths = [None, *pairwise(limits)]
    return [
        Slab(span, [part for run in runs if (part := run.part(start, stop)).length > 0])
        for span, (start, stop) in zip(depths, pairwise(starts), strict=True)
    ]


def area_of(
    visible: VisibleSet, boxes: Array, camera: Camera, projection: Array, viewport: Rect, pixel_scale: float
) -> Rect:
    """A part of the viewport that holds every translucent fragment."""
    draws = visible.lists[LOOSE]
    assert draws is not None
    own = boxes.take(draws.rows_of(visible.runs[Phase.TRANSLUCENT]), axis=1)
    seen = (corners_of(np.array([own[:3].min(axis=1), own[3:].max(axis=1)])) - camera.eye) @ camera.rotation.T
    clip = seen @ projection[:, :3].T + projection[:, 3]
    if not (clip[:, 3] > 0).all() or len(draws.batches.unculled) > len(draws.batches.unbounded):
        return viewport
    size, reach = np.array(viewport[2:]), _POINT_REACH * pixel_scale
    pixels = (0.5 + 0.5 * clip[:, :2] / clip[:, 3:]) * size
    low = np.clip(pixels.min(axis=0) - reach, 0, size - 1) // _GRID * _GRID
    high = np.minimum((np.clip(pixels.max(axis=0) + reach, 0, size) // _GRID + 1) * _GRID, size)
    return Rect(*(low + viewport[:2]).astype(int).tolist(), *(high - low).astype(int).tolist())


def _nearness(boxes: Array, camera: Camera) -> tuple[Array, Array]:
    """The z in view space of the centres of (6, n) boxes, and how far they reach along it."""
    backward = camera.rotation[2]
    return backward @ ((boxes[:3] + boxes[3:]) / 2 - camera.eye[:, None]), np.abs(backward) @ (
        boxes[3:] - boxes[:3]
    ) / 2


def _depth(z: float, projection: Array) -> float:
    depth, weight = (projection[2:, 2] * z + projection[2:, 3]).tolist()
    return max(depth / weight, -1.0) if weight > 0 else math.inf
