"""The ids that an id picture shows: one for each row, kept when an edit makes the row again."""

from itertools import islice

import numpy as np

from vsgpy.compile.placements import Placement
from vsgpy.gpu.types import Array
from vsgpy.scene import Node

_DEPTH = 32  # ancestors that are compared, to tell one path to a shared draw from another


class Owners:
    """The rows' ids, placements and transforms as of one frame. A placement keeps its node and parent for good."""

    def __init__(self, ids: Array, placements: Array, transforms: Array) -> None:
        self._ids, self.placements, self.transforms = ids, placements, transforms
        self._by_id: Array | None = None

    def rows_of(self, ids: Array) -> Array:
        """-1 for an id that no row has, such as 0."""
        if not len(self._ids):
            return np.full(len(ids), -1)
        if self._by_id is None:
            self._by_id = np.argsort(self._ids, kind="stable")
        rows = self._by_id.take(
            self._ids.searchsorted(ids.astype(np.uint32), sorter=self._by_id), mode="clip"
        )
        return np.where((self._ids[rows] == ids) & (ids != 0), rows, -1)


class Identities:
    def __init__(self) -> None:
        self.watched = False  # until someone has seen an id, there is none to keep
        self._next = 1
        self._spare: dict[Node, list[tuple[Placement, Array]]] = {}

    def retire(self, placements: list[Placement], ids: Array) -> None:
        """Keep the ids of rows that are about to be freed, until `forget`. `ids` is by row."""
        if self.watched:
            for placement in placements:
                if placement.row >= 0 or placement.instances is not None:
                    rows = [placement.row] if placement.instances is None else placement.instances[0]
                    self._spare.setdefault(placement.node, []).append((placement, ids[rows]))

    def fresh(self, count: int) -> Array:
        first, self._next = self._next, self._next + count
        return ((np.arange(first, self._next) - 1) % 0xFFFFFFFF + 1).astype(np.uint32)

    def restore(self, placements: list[Placement], ids: Array) -> None:
        """Give new placements the retired ids of the same path or, failing that, of the same draw."""
        returning: dict[Node, list[Placement]] = {}
        for placement in placements if self._spare else ():
            if placement.node in self._spare:
                returning.setdefault(placement.node, []).append(placement)
        for node, new in returning.items():
            old: dict[tuple[Node, ...], list[Array]] = {}
            for placement, kept in reversed(self._spare.pop(node)):
                old.setdefault(_path(placement), []).append(kept)
            moved = []
            for placement in new:
                if same_path := old.get(_path(placement)):
                    _give(placement, same_path.pop(), ids)
                else:
                    moved.append(placement)
            unclaimed = [kept for others in old.values() for kept in others]
            for placement in moved[: len(unclaimed)]:
                _give(placement, unclaimed.pop(), ids)

    def forget(self) -> None:
        self._spare = {}


def _give(placement: Placement, kept: Array, ids: Array) -> None:
    rows = np.array([placement.row]) if placement.instances is None else placement.instances[0]
    ids[rows[: len(kept)]] = kept[: len(rows)]


def _path(placement: Placement) -> tuple[Node, ...]:
    """Without the root, which a caller may well make anew for each frame."""
    return tuple(islice(placement.ancestry(), _DEPTH))[:-1]
