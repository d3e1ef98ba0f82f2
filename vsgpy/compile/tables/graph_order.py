"""The order in which a walk of the scene graph would meet its placements, kept up through edits.

Draws that tie in depth are told apart by it, and lights are summed in it, so a picture depends on the scene
alone and not on the edits that made it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.memory.columns import Columns, column
from vsgpy.runs import starts_of

# Where a subgraph goes, relative to the position of a placement that is there or was until now.
AS_LAST_CHILD, INSTEAD, AFTER = -0.25, 0.0, 0.25

_SPARE = 256  # positions left free after an insertion, since the next is often at the same place


class Insertion(NamedTuple):
    """Positions above `anchors[i]` have risen by `totals[i + 1]`."""

    anchors: Array
    totals: Array

    def shift(self, positions: Array) -> None:
        if len(self.anchors) == 1:
            np.add(positions, self.totals[1], out=positions, where=positions > int(self.anchors[0] // 1))
        else:
            positions += self.totals[np.searchsorted(self.anchors, positions)]


class GraphOrder(Columns):
    """A row for each placement. A group comes after all that is below it. Removals leave gaps."""

    position: Array = column(np.int64, fill=-1)
    placement: Array = column(object, fill=None)

    def __init__(self) -> None:
        super().__init__()
        self._spare = range(0)

    def insert(self, ids: Array, anchors: Sequence[float], counts: Sequence[int]) -> Insertion | None:
        """`ids` are those of whole subgraphs, end to end, each in its own order. Equal anchors keep theirs.

        It returns None if no other position had to change.
        """
        self.claim(np.sort(ids))
        if len(anchors) > 1:
            self._spare = range(0)
            return self._insert_many(ids, anchors, counts)
        insertion, above = None, int(anchors[0] // 1) + 1
        if above != self._spare.stop or len(ids) > len(self._spare):
            self._spare = range(above, above + len(ids) + _SPARE)
            insertion = Insertion(np.array(anchors), np.array([0, len(self._spare)]))
            insertion.shift(self.position[: self.size])
        self.position[ids] = np.arange(self._spare.start, self._spare.start + len(ids))
        self._spare = self._spare[len(ids) :]
        return insertion

    def _insert_many(self, ids: Array, anchors: Sequence[float], counts: Sequence[int]) -> Insertion:
        turns = np.argsort(anchors, kind="stable")
        sorted_anchors, sizes = np.array(anchors)[turns], np.array(counts)
        insertion = Insertion(sorted_anchors, np.concatenate([[0], np.cumsum(sizes[turns])]))
        insertion.shift(self.position[: self.size])
        firsts = np.empty(len(turns), np.int64)
        firsts[turns] = sorted_anchors // 1 + 1 + insertion.totals[:-1]
        self.position[ids] = np.repeat(firsts - starts_of(sizes), sizes) + np.arange(len(ids))
        return insertion
