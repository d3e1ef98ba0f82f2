"""A draw table's batches, in two layers, so that adding or removing a few rows does not sort them all again.

The settled layer holds the bulk of a large scene's plain opaque triangles, and is remade rarely: a row that
leaves it is just masked out. Every other row is loose, and the loose layer is remade at each change.
"""

import numpy as np

from vsgpy.compile.batches import Batches
from vsgpy.compile.draw_table import DrawTable
from vsgpy.compile.resources import DeviceResources
from vsgpy.gpu.types import Array

SETTLING_COUNT = 2048  # fewer rows than this are quick to sort


class Layers:
    def __init__(self, table: DrawTable, resources: DeviceResources) -> None:
        self._table, self._resources = table, resources
        self.settled: Batches | None = None
        self.loose: Batches | None = None
        self._seen_layout = -1

    @property
    def outdated(self) -> bool:
        table = self._table
        return table.rows_came_or_went or table.regrouped or self._seen_layout != self._resources.layout_clock

    def loose_rows(self) -> Array:
        """Those that draw something and are in no lasting batch. Only they can lack anything on the device."""
        table, rows = self._table, self._table.rows
        if self.settled is not None and (
            table.regrouped
            or self._seen_layout != self._resources.layout_clock
            or 2 * rows.live_count < len(self.settled.rows)
        ):
            rows.settled[:], self.settled = False, None
        loose = np.flatnonzero(rows.live[: rows.size] > rows.settled[: rows.size])
        return np.compress(self._resources.geometry.element_counts(rows.mesh[loose]) > 0, loose)

    def regroup(self) -> None:
        """Every mesh and texture must be on the device."""
        table, resources, loose = self._table, self._resources, self.loose_rows()
        if len(loose) >= SETTLING_COUNT and np.count_nonzero(self._may_settle(loose)) >= SETTLING_COUNT:
            if self.settled is not None:
                table.regrouped = True
                loose = self.loose_rows()
            settling = self._may_settle(loose)
            self.settled = Batches(table, resources, loose[settling])
            table.rows.settled[loose[settling]], loose = True, loose[~settling]
        self.loose = Batches(table, resources, loose)

    def mark_current(self) -> None:
        self._table.regrouped = self._table.rows_came_or_went = False
        self._seen_layout = self._resources.layout_clock

    def _may_settle(self, loose: Array) -> Array:
        rows, styles = self._table.rows, self._table.styles
        triangles = self._resources.geometry.meshes.corners[rows.mesh[loose]] == 3
        plain: Array = styles.programs.plain[styles.program[rows.style[loose]]] & triangles
        return plain
