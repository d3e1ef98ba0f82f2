"""The levels of detail of a compiled scene, as columns. Row 0 stands for the scene outside any LOD."""

from typing import Any, get_args

import numpy as np

from vsgpy.compile.placements import Placement
from vsgpy.compile.tables.pages import Pages
from vsgpy.compile.tables.transforms import Transforms
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import Columns, column
from vsgpy.scene import LOD, Level, PagedLOD, Volume
from vsgpy.scene.lod import Metric

DISTANCE, PIXELS, ERROR, INSIDE = range(4)
_EVERYWHERE = Volume((0, 0, 0))


class Levels(Columns):
    parent: Array = column(np.int64)  # the level that its LOD is in
    first: Array = column(np.int64)  # its LOD's first level, whose row holds what they share
    rank: Array = column(np.int64)
    depth: Array = column(np.int64)
    low: Array = column(np.float64)
    high: Array = column(np.float64)
    page: Array = column(np.int64, fill=-1)
    transient: Array = column(bool)  # it comes and goes with the view, so framing must not depend on it

    transform: Array = column(np.int64)
    bounded: Array = column(bool)
    hollow: Array = column(bool)  # see PagedLOD.is_hollow
    metric: Array = column(np.int8)
    error: Array = column(np.float64)
    center: Array = column(np.float64, 3)
    radius: Array = column(np.float64)
    half_axes: Array = column(np.float64, 3, 3)
    framed_center: Array = column(np.float64, 3)  # these three are a hollow LOD's `bounds`
    framed_radius: Array = column(np.float64)
    framed_half_axes: Array = column(np.float64, 3, 3)

    def __init__(self, pages: Pages) -> None:
        super().__init__()
        self.pages = pages
        self.allocate(1)
        self._placed: dict[Placement, int] = {}

    def __bool__(self) -> bool:
        return self.size > 1

    def add(self, placement: Placement, lod: LOD) -> list[int]:
        """Rows for the levels of a LOD that was just placed."""
        ids, above, volume = self.allocate(len(lod.levels)), placement.level, lod.volume or _EVERYWHERE
        numbers: list[int] = ids.tolist()
        if not numbers:
            return numbers
        first = self._placed[placement] = numbers[0]
        self.transform[first], self.bounded[first] = placement.transform, lod.volume is not None
        self.metric[first], self.error[first] = get_args(Metric).index(lod.metric), lod.error
        self.center[first], self.radius[first], self.half_axes[first] = (
            volume.center,
            volume.radius,
            volume.half_axes,
        )
        if isinstance(lod, PagedLOD) and lod.is_hollow and (bounds := lod.bounds):
            self.hollow[first], self.framed_center[first] = True, bounds.center
            self.framed_radius[first], self.framed_half_axes[first] = bounds.radius, bounds.half_axes
        for rank, (number, level) in enumerate(zip(numbers, lod.levels, strict=True)):
            self.parent[number], self.first[number], self.rank[number] = above, first, rank
            self.depth[number] = self.depth[above] + rank + 1
            self.low[number], self.high[number] = level.range
            self.transient[number] = self.transient[above] or bool(level.source and lod.volume)
            if level.source:
                self._register(number, level)
        return numbers

    def discard(self, placements: list[Placement]) -> None:
        if self._placed and (gone := [self._placed.pop(each) for each in self._placed.keys() & placements]):
            doomed = np.zeros(self.size, bool)
            doomed[gone] = True
            self._release(np.flatnonzero(doomed[self.first[: self.size]]))

    def clear(self) -> None:
        self._placed = {}
        self._release(np.flatnonzero(self.live[: self.size])[1:])

    def pages_holding(self, ids: Array) -> Array:
        """For each level, the innermost page that it is or lies in; -1 if there is none."""
        while (is_inner := (self.page[ids] < 0) & (ids > 0)).any():
            ids = np.where(is_inner, self.parent[ids], ids)
        return self.page.take(ids)

    def hollow_boxes(self, transforms: Transforms) -> Array:
        """(6, n) world-space boxes of the lasting LODs that are known only by their volumes."""
        ids = np.flatnonzero((self.hollow & ~self.transient[self.parent])[: self.size])
        world = transforms.world[self.transform[ids], :3]
        linear = world[..., :3]
        center = np.einsum("nij,nj->ni", linear, self.framed_center[ids]) + world[..., 3]
        reach: Any = np.abs(self.framed_half_axes[ids] @ linear.transpose(0, 2, 1)).sum(axis=1)
        reach += self.framed_radius[ids, None] * np.linalg.norm(linear, axis=2)
        return np.concatenate([center - reach, center + reach], axis=1).T

    def _register(self, number: int, level: Level) -> None:
        page = self.page[number] = self.pages.acquire([level])[0][0]
        if self.pages.strip_bytes[page]:  # it is placed anew, perhaps under other edges
            self.pages.charge_for_strips(page, 0)
        self.pages.depth[page] = max(self.pages.depth[page], self.depth[number])

    def _release(self, ids: Array) -> None:
        pages = self.page[ids]
        self.pages.release(pages[pages >= 0])
        self.free(ids)
