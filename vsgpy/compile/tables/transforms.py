"""The transforms of a compiled scene, and their world matrices.

There is one for each path to a MatrixTransform, for each instance, and for each child of a Switch. A hidden
child's local matrix is NaN: that reaches all its descendants by the same multiplication that moves them, and
NaN bounds are never in view.
"""

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.memory.columns import Columns, as_index, column, rows_at
from vsgpy.scene.hierarchy import multiply_down
from vsgpy.scene.matrix_store import STORE

WORLD = 0
SHOWN, HIDDEN = np.eye(4), np.full((4, 4), np.nan)


class Transforms(Columns):
    parent: Array = column(np.int64)
    slot: Array = column(np.int32)  # in the scene's matrix store; 0 if `local` is set directly
    local: Array = column(np.float64, 4, 4)
    world: Array = column(np.float64, 4, 4)
    children: Array = column(np.int64)
    stale: Array = column(bool)

    def __init__(self) -> None:
        super().__init__()
        self.allocate(1)
        self.world[WORLD] = SHOWN
        self._seen_clock = STORE.clock
        self._any_stale = False
        self._snapshot: Array | None = None

    @property
    def has_edits(self) -> bool:
        if self._any_stale or STORE.clock == self._seen_clock:
            return self._any_stale
        return bool(STORE.written_since(self._seen_clock, self.slot[: self.size])[0].any())

    def take_moves(self) -> None:
        """Mark those whose matrices have been written since the last call."""
        if STORE.clock != self._seen_clock:
            moved, clock = STORE.written_since(self._seen_clock, self.slot[: self.size])
            if np.count_nonzero(moved):
                self.stale[: self.size] |= moved
                self._any_stale = True
            self._seen_clock = clock

    def attach(self, ids: Array, parents: Array | int, slots: Array | int = 0) -> None:
        """Set up transforms that were just claimed."""
        self.parent[ids], self.slot[ids], self.stale[ids] = parents, slots, True
        np.add.at(self.children, self.parent[ids], 1)
        self._any_stale = True

    def detach(self, ids: Array) -> None:
        np.subtract.at(self.children, self.parent[ids], 1)
        self.free(ids)

    def set_local(self, ids: Array | int, matrices: Array) -> None:
        self.local[ids], self.stale[ids] = matrices, True
        self._any_stale = True

    def snapshot(self) -> Array:
        """A copy of `world`, which is the very same array until that changes."""
        if self._snapshot is None:
            self._snapshot = self.world[: self.size].copy()
        return self._snapshot

    def locals_of(self, ids: Array) -> Array:
        slots = self.slot[ids]
        return np.where(slots[:, None, None] > 0, STORE.matrices[slots], self.local[ids])

    def update(self) -> Array | None:
        """Bring `world` up to date. Return the ids of those that moved, or None if none did."""
        if not self._any_stale:
            return None
        moved, self._snapshot = self.stale[: self.size], None
        (ids,) = moved.nonzero()
        if np.count_nonzero(self.children[as_index(ids)]):
            self.spread_down(moved)
            ids = np.flatnonzero(moved)
        index = as_index(ids)
        stored = self.slot[index] > 0
        if np.count_nonzero(stored) == len(ids):
            self.world[index] = rows_at(STORE.matrices, self.slot[index])
        else:
            self.world[index] = self.local[index]
            self.world[ids[stored]] = STORE.matrices.take(self.slot[ids[stored]], axis=0)
        multiply_down(self.world, self.parent[: self.size], ids[self.parent[index] != WORLD])
        self.stale[index] = self._any_stale = False
        return ids

    def spread_down(self, moved: Array) -> None:
        """Add to a mask all that is below what it has. Each step doubles the reach up the tree."""
        ancestor = self.parent[: self.size].copy()
        waiting = np.flatnonzero(~moved & (ancestor != WORLD))
        while len(waiting):
            above = ancestor[waiting]
            moved[waiting], ancestor[waiting] = moved[above], ancestor[above]
            waiting = waiting[~moved[waiting] & (ancestor[waiting] != WORLD)]
