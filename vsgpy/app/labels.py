"""From pictures of ids to what they say of a scene's nodes. The pictures may have any leading axes."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from vsgpy.compile.moment import Moment
from vsgpy.compile.placements import Placement
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import distinct
from vsgpy.scene import Node

_TABLED_IDS = 2**22  # ids only grow, but until they are large a table is far quicker than a sort


def checked_nodes(nodes: Iterable[Any]) -> list[Node]:
    if isinstance(nodes, Node):
        raise TypeError("expected a list of nodes: write [node]")
    listed = list(nodes)
    for node in listed:
        if not isinstance(node, Node):
            raise TypeError(f"expected a Node, not {type(node).__name__}")
    return listed


class Seen:
    """The distinct ids of some pictures, with the row and the placement of each. The background has -1 and None."""

    def __init__(self, ids: Array, moment: Moment) -> None:
        self._moment, self._is_tabled = moment, bool(ids.max() < _TABLED_IDS)
        if self._is_tabled:
            self._ids, self._places = distinct(ids.reshape(-1)), ids
        else:
            self._ids, places = np.unique(ids, return_inverse=True)
            self._places = places.reshape(ids.shape)
        self.rows = moment.owners.rows_of(self._ids)
        self.placements: list[Placement | None] = np.append(moment.owners.placements, np.array(None))[
            self.rows
        ].tolist()

    def per_pixel(self, values: Array) -> Array:
        """From a value for each id."""
        if self._is_tabled:
            table = np.empty(int(self._ids.max()) + 1, values.dtype)
            table[self._ids], values = values, table
        return values.take(self._places)

    def labels(self, classes: Mapping[Node, int], background: int) -> Array:
        nodes = checked_nodes(classes)
        labels = [classes[nodes[above[0]]] if above else background for above in self._above(nodes)]
        return self.per_pixel(np.array(labels, np.int32))

    def masks(self, nodes: list[Node]) -> Array:
        """(..., nodes, h, w)"""
        kinds, count, members = self._kinds(nodes)
        table = np.zeros((len(nodes), count), bool)
        table[members] = True
        return np.moveaxis(table.take(kinds, axis=1), 0, -3)

    def boxes(self, nodes: list[Node]) -> Array:
        """(..., nodes, 4)"""
        kinds, count, (node_numbers, node_kinds) = self._kinds(nodes)
        *leading, height, width = kinds.shape
        lines = kinds.reshape(-1, width)
        changes = np.ones((len(lines), width + 1), bool)
        np.not_equal(lines[:, 1:], lines[:, :-1], out=changes[:, 1:-1])
        (line, left), right = (
            changes[:, :-1].nonzero(),
            changes[:, 1:].nonzero()[1],
        )  # of each run of one kind
        (picture, top), pictures = np.divmod(line, height), len(lines) // height
        sides, slots = np.full((4, pictures * count), width + height), picture * count + lines[line, left]
        for side, values in zip(sides, (left, top, -1 - right, -1 - top), strict=True):
            np.minimum.at(side, slots, values)
        found = np.full((len(nodes), pictures, 4), width + height)
        np.minimum.at(found, node_numbers, sides.reshape(4, pictures, count).T[node_kinds])
        found[..., 2:] = -found[..., 2:] - found[..., :2]
        return np.where(found[..., 2:3] > 0, found, 0).swapaxes(0, 1).reshape(*leading, len(nodes), 4)

    def instances(self) -> Array:
        numbers = np.full(self.rows.max() + 2, -1, np.int32)
        for placement in set(filter(None, self.placements)):
            if placement.instances is not None:
                (own,) = (placement.instances[0] <= self.rows.max()).nonzero()
                numbers[placement.instances[0][own]] = own
        return self.per_pixel(numbers[self.rows])

    def _kinds(self, nodes: list[Node]) -> tuple[Array, int, tuple[Array, Array]]:
        """Pixels under the same nodes are of one kind. Each pixel's; their number; and each node with its own."""
        for node in nodes:
            self._moment.placements_of(node)
        numbers: dict[tuple[int, ...], int] = {}
        kinds = np.array([numbers.setdefault(above, len(numbers)) for above in self._above(nodes)], np.int32)
        pairs = np.array(
            [(node, kind) for above, kind in numbers.items() for node in above], np.intp
        ).reshape(-1, 2)
        return self.per_pixel(kinds), len(numbers), (pairs[:, 0], pairs[:, 1])

    def _above(self, nodes: list[Node]) -> list[tuple[int, ...]]:
        """For each id, which of the nodes are at or above its draw, the nearest first."""
        numbers: dict[Node, tuple[int, ...]] = {}
        for number, node in enumerate(nodes):
            numbers[node] = (*numbers.get(node, ()), number)
        known: dict[Placement | None, tuple[int, ...]] = {None: ()}
        for placement in self.placements:
            passed = []
            while placement is not None and placement not in known and placement.parent is not placement:
                passed.append(placement)
                placement = placement.parent
            above = known.get(placement, ())
            for each in reversed(passed):
                above = known[each] = numbers.get(each.node, ()) + above
        return [known[placement] for placement in self.placements]
