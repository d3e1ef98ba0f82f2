"""As many views as are drawn in one submission."""

from typing import NamedTuple

import numpy as np

from vsgpy.compile.placements import Placement
from vsgpy.gpu.types import Array
from vsgpy.record.views.world_rows import Rows, WorldRows
from vsgpy.scene import Cameras, Worlds


class Group(NamedTuple):
    cameras: Cameras
    turns: Array | None  # as Cells has them
    worlds: Worlds | None
    span: slice  # those of the worlds that it shows. All else here counts worlds from the first of them
    world_of_view: Array
    world_rows: WorldRows | None
    rows: Rows
    active_levels: Array | None  # (views, levels)

    def shows(self, placement: Placement) -> Array:
        """For each world."""
        if self.world_rows is None or self.worlds is None:
            return np.ones(1, bool)
        return self.world_rows.shows(placement, self.worlds, self.span)

    def boxes_by_view(self) -> Array:
        """(views, 6, rows); or (1, 6, rows), if that is the same."""
        boxes = self.rows.boxes
        return (
            boxes
            if len(boxes) == 1 or np.array_equal(self.world_of_view, np.arange(len(boxes)))
            else boxes[self.world_of_view]
        )
