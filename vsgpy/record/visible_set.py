"""What a view sees of a scene, as runs of draws in their order."""

import math
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.render_state import Phase
from vsgpy.gpu.types import Array
from vsgpy.record.draw_list import LOOSE, SETTLED, DrawList, Run
from vsgpy.record.segment_list import SegmentList
from vsgpy.record.sight import LastSight, Raster, Sight
from vsgpy.record.thinning import thinned
from vsgpy.scene import Camera


class Share(NamedTuple):
    """How much of its large meshes a view is to draw."""

    budget: float = math.inf  # primitives
    in_pieces: bool = False  # no command may be long, since the frame is submitted in pieces


ALL = Share()


class VisibleSet:
    """It keeps its lists from frame to frame, for as long as they serve.

    With `uses_segments`, rows that are in the scene's segments may be in `segment_list` and not in `lists`.
    Sets of one view may share a `last_sight`.
    """

    def __init__(self, uses_segments: bool = False, last_sight: LastSight | None = None) -> None:
        self.segment_list: SegmentList | None = None
        self._uses_segments = uses_segments
        self._listed: Array | None = None  # a mask of the rows that are left for `lists`
        self.lists: list[DrawList | None] = [None, None]  # by layer
        self.runs: dict[Phase, list[Run]] = {}
        self.sight: Sight | None = None  # of its large meshes
        self.spacing = 0.0  # as Parts has it
        self._made_from: tuple[object, object] = None, None
        self._undivided: DrawList | None = None
        self._last_sight = last_sight or LastSight()
        self._divided: tuple[object, DrawList | None, float] = None, None, 0.0

    @property
    def triangles(self) -> int:
        return sum(each.triangles for each in (*self.lists, self.segment_list) if each)

    @property
    def is_thinned(self) -> bool:
        return self.spacing > 0

    @property
    def points(self) -> int:
        return loose.points if (loose := self.lists[LOOSE]) else 0

    def update(
        self,
        scene: CompiledScene,
        visible: Array,
        camera: Camera,
        raster: Raster | None = None,
        share: Share = ALL,
    ) -> None:
        """`visible` is a mask over the table's rows, which is never written to afterwards.

        With a `raster`, it culls inside large meshes too.
        """
        order, (old_settled, old_loose) = scene.draw_order, self.lists
        assert order.loose is not None
        unchanged = self._made_from[0] is visible and self._made_from[1] is order.loose
        if unchanged and not (old_loose and (old_loose.depends_on_camera or len(order.loose.large))):
            return
        self.lists, self._made_from, boxes = [None, None], (None, None), scene.rows.boxes.array
        had_segments = self.segment_list is not None
        if not unchanged:
            self._list_segments(scene, visible)
        listed, loose = visible if self._listed is None else self._listed, None
        if len(order.loose.rows) and (listed is visible or listed[order.loose.rows].any()):
            loose = self._undivided
            if not (loose and loose.serves(order.loose, listed)):
                loose = DrawList(order.loose, LOOSE, listed, boxes, camera, order.cuts)
        self._undivided, self.spacing = loose, 0.0
        if loose and len(order.loose.large) and raster is not None:
            loose = self._divide(scene, loose, camera, raster, share)
        else:
            self.sight = None
        settled = None
        if order.settled is not None:
            mask = _settled_of(scene, listed, order.settled.row_limit)
            settled = old_settled
            if not (
                settled and (settled.serves(order.settled, mask) or settled.strike_out(order.settled, mask))
            ):
                settled = DrawList(order.settled, SETTLED, mask, boxes, camera, None)
        has_changed = settled is not old_settled or loose is not old_loose or not (settled or loose)
        if has_changed or had_segments or self.segment_list:
            runs, cuts = (loose.runs, loose.sections) if loose else ([], None)
            if self.segment_list:
                runs, cuts = _with_segments(loose, self.segment_list)
            if settled and settled.runs and cuts is not None:
                settled, runs = _interleaved(settled, runs, cuts, boxes, camera)
            elif settled:
                runs = settled.runs + runs
            self.runs = {}
            for run in runs:
                self.runs.setdefault(run.batch.phase, []).append(run)
        self.lists, self._made_from = [settled, loose], (visible, order.loose)

    def _list_segments(self, scene: CompiledScene, visible: Array) -> None:
        segments, self.segment_list, self._listed = scene.draw_order.segments, None, None
        if self._uses_segments and segments and (found := SegmentList.of(segments, visible)):
            self.segment_list, self._listed = found, visible.copy()
            self._listed[segments.rows] = False

    def _divide(
        self, scene: CompiledScene, loose: DrawList, camera: Camera, raster: Raster, share: Share
    ) -> DrawList:
        self.sight = self._last_sight.of(scene, loose.batches, loose.large_entries(), camera, raster)
        if self._divided[0] != (made_from := (loose, self.sight, share)):
            parts = None
            if (sight := self.sight) is not None:
                parts = (
                    thinned(sight, share.budget)
                    if sight.primitives > share.budget
                    else sight.everything(share.in_pieces)
                )
            self._divided = (
                made_from,
                None if parts is None else loose.divided(parts),
                parts.spacing if parts else 0.0,
            )
        _, divided, self.spacing = self._divided
        return divided or loose


def _settled_of(scene: CompiledScene, visible: Array, limit: int) -> Array:
    """The layer's rows may since have been freed, past the end of the table even, or reused for loose ones."""
    mask, shared = np.zeros(limit, bool), min(limit, len(visible))
    np.logical_and(visible[:shared], scene.rows.settled[:shared], out=mask[:shared])
    return mask


def _with_segments(loose: DrawList | None, segments: SegmentList) -> tuple[list[Run], Array | None]:
    """The runs of both in order, and their cuts if there is a settled layer."""
    stretches, cuts, loose_before = zip(*segments.stretches(), strict=True)
    if loose is None:
        return list(stretches), np.array(cuts)
    runs, places = loose.runs.copy(), loose.runs_before(np.array(loose_before))
    for place, run in zip(places[::-1].tolist(), stretches[::-1], strict=True):
        runs.insert(place, run)
    return runs, None if loose.sections is None else np.insert(loose.sections, places, cuts)


def _interleaved(
    settled: DrawList, others: list[Run], cuts: Array, boxes: Array, camera: Camera
) -> tuple[DrawList, list[Run]]:
    """The settled list, made again if a cut falls inside one of its commands; and all the runs in order."""
    if (counts := settled.commands_before(cuts)) is None:
        sections = np.unique(cuts).searchsorted(np.arange(len(settled.batches.rows)), "right")
        settled = DrawList(settled.batches, SETTLED, settled.visible, boxes, camera, sections)
        counts = settled.commands_before(cuts)
        assert counts is not None
    runs, waiting = [], settled.runs[::-1]
    for run, count in zip(others, counts.tolist(), strict=True):
        while waiting and waiting[-1].first < count:
            batch, _, first, length = waiting.pop()
            runs.append(Run(batch, SETTLED, first, min(length, count - first)))
            if first + length > count:
                waiting.append(Run(batch, SETTLED, count, first + length - count))
        runs.append(run)
    return settled, runs + waiting[::-1]
