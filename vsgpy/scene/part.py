"""Naming one use of a node that a scene may hold many times."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass

from vsgpy.scene.arrays import Array
from vsgpy.scene.node import Node


@dataclass(frozen=True, init=False)
class Part:
    """One use of a node that may be in a scene several times, identified by the path that leads to it.

    A View's `only`, `hidden` and `highlighted` take Parts.

    path: a list of nodes, each a child of the one before, ending with the node. It may start anywhere in the scene
    instance: the index of one instance, if the path ends with a draw that has instances; None means all of them
    """

    path: tuple[Node, ...]
    instance: int | None

    def __init__(self, path: Iterable[Node], instance: int | None = None) -> None:
        nodes = (path,) if isinstance(path, Node) else tuple(path)
        if not nodes or not all(isinstance(node, Node) for node in nodes):
            raise TypeError(f"path must be one or more nodes, not {path!r}")
        if instance is not None and (instance := operator.index(instance)) < 0:
            raise ValueError(f"instances count from 0, not from {instance}")
        vars(self).update(path=nodes, instance=instance)

    @property
    def node(self) -> Node:
        """The last node of the path."""
        return self.path[-1]


@dataclass(frozen=True, eq=False)
class Hit:
    """The surface that a view shows at one pixel, as `Viewer.hit` returns it and `on_pick` receives it.

    point: (3,) float64, in world space
    path: the nodes from the view's scene down to the draw
    instance: which of the draw's instances was hit; None if the draw has none
    normal: (3,), in world space, on the side that is seen
    """

    point: Array
    path: tuple[Node, ...]
    instance: int | None
    normal: Array

    @property
    def node(self) -> Node:
        """The draw that was hit."""
        return self.path[-1]

    @property
    def part(self) -> Part:
        """The Part for this path and instance."""
        return Part(self.path, self.instance)
