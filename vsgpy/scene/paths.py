"""Finding where a node is in a graph."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.group import Group
from vsgpy.scene.node import Node
from vsgpy.scene.transform import MatrixTransform


class Paths:
    """Of one root. It walks the graph again only when what it remembers is no longer so."""

    def __init__(self, root: Node) -> None:
        self._root = root
        self._parents: dict[Node, Node] = {}
        self._shared: set[Node] = set()

    def to(self, node: Node, must_be_one: bool = False) -> list[Node]:
        """From the root down. Raises ValueError if there is no such path, or with `must_be_one`, if there are more."""
        if not isinstance(node, Node):
            raise TypeError(f"expected a Node, not {type(node).__name__}")
        if (path := self._remembered(node)) is None or (must_be_one and self._shared.intersection(path)):
            self._walk()
            if (path := self._remembered(node)) is None:
                raise ValueError(f"{node!r} is not in the scene")
            if must_be_one and self._shared.intersection(path):
                raise ValueError(
                    f"{node!r} is in the scene more than once, so it has no one pose; ask for a node above it"
                )
        return path

    def _remembered(self, node: Node) -> list[Node] | None:
        path = [node]
        while path[-1] in self._parents:
            path.append(self._parents[path[-1]])
        holds = all(isinstance(parent, Group) and parent.count(child) for child, parent in pairwise(path))
        return path[::-1] if holds and path[-1] is self._root else None

    def _walk(self) -> None:
        self._parents, self._shared, waiting = {}, set(), [self._root]
        for parent in waiting:
            for child in parent.children:
                if child in self._parents:
                    self._shared.add(child)
                else:
                    self._parents[child] = parent
                    waiting.append(child)


def pose_along(path: list[Node], stand_ins: Mapping[MatrixTransform, Array]) -> Array:
    """The product of a path's matrices. `stand_ins` has stacks in place of some."""
    pose: Array = np.eye(4)
    for node in path:
        if isinstance(node, MatrixTransform):
            pose = pose @ stand_ins.get(node, node.matrix)
    return pose


def pose_in(scene: Node, node: Node) -> Array:
    """Return the (4, 4) matrix from a node's space to the world, as the scene is now.

    For a MatrixTransform, that includes its own matrix. Raises ValueError unless the node is in the scene exactly
    once.
    """
    return pose_along(Paths(scene).to(node, must_be_one=True), {})
