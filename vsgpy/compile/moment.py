"""What a frame remembers of the scene that it shows."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from vsgpy.compile.placements import Placement
from vsgpy.compile.tables.identities import Owners
from vsgpy.gpu.types import Array
from vsgpy.scene import Node


class PlacedNodes:
    """All of a scene's placements, as they were. They are sorted by node only if that is asked for."""

    def __init__(self, placements: Array) -> None:
        self._placements = placements

    @cached_property
    def of(self) -> dict[Node, list[Placement]]:
        found: dict[Node, list[Placement]] = {}
        for placement in filter(None, self._placements.tolist()):
            found.setdefault(placement.node, []).append(placement)
        return found


class WorldMatrices(NamedTuple):
    """Those of a scene's transforms, in each of some worlds."""

    shared: Array  # (transforms, 4, 4)
    places: Array | None = None  # for each transform, its place in `varying`, or -1
    varying: Array = np.empty((1, 0, 4, 4))  # by world

    def of(self, transforms: Array) -> Array:
        """(worlds, n, 4, 4). Never write to it."""
        places = np.full(len(transforms), -1) if self.places is None else self.places[transforms]
        if (differs := places >= 0).all():
            return self.varying.take(places, axis=1)
        matrices = np.broadcast_to(self.shared[transforms], (len(self.varying), len(transforms), 4, 4))
        if differs.any():
            matrices = matrices.copy()
            matrices[:, differs] = self.varying[:, places[differs]]
        return matrices


class Moment(NamedTuple):
    owners: Owners
    placed: PlacedNodes
    matrices: WorldMatrices

    def in_world(self, world: int) -> "Moment":
        return self._replace(
            matrices=self.matrices._replace(varying=self.matrices.varying[world : world + 1])
        )

    def placements_of(self, node: Node) -> list[Placement]:
        if not isinstance(node, Node):
            raise TypeError(f"expected a Node, not {type(node).__name__}")
        if node not in self.placed.of:
            raise ValueError(f"{node!r} was not in the scene when this was drawn")
        return self.placed.of[node]

    def pose(self, node: Node | tuple[Node, ...]) -> Array:
        """(worlds, 4, 4), of a node, or of the last of some nodes that are each above the next."""
        *above, last = node if isinstance(node, tuple) else (node,)
        if not (
            found := [
                each
                for each in self.placements_of(last)
                if not above or set(each.ancestry()).issuperset(above)
            ]
        ):
            raise ValueError(f"{last!r} was not below {above[-1]!r} when this was drawn")
        if len(found) > 1:
            raise ValueError(
                f"{last!r} is in the scene {len(found)} times; say which, as in pose((its_parent, node))"
            )
        return self.matrices.of(np.array([found[0].transform]))[:, 0].copy()
