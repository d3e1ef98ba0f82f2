"""Naming one use of a node that a scene may hold many times."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass

from vsgpy.scene.arrays import Array
from vsgpy.scene.node import Node


@dataclass(frozen=True, init=False)
class Part:
    """The last node of a path, where it is reached by that path.

    path: nodes, each a child of the one before. It may start anywhere in the scene
    instance: one of the instances of the draw that the path ends with; None is all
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
        return self.path[-1]


@dataclass(frozen=True, eq=False)
class Hit:
    """What a view shows at one place.

    point: in the world, as (3,) float64
    path: the nodes from the view's scene down to the draw
    instance: which of the draw's instances it is; None if the draw has none
    normal: in the world, on the side that is seen
    """

    point: Array
    path: tuple[Node, ...]
    instance: int | None
    normal: Array

    @property
    def node(self) -> Node:
        """The draw."""
        return self.path[-1]

    @property
    def part(self) -> Part:
        return Part(self.path, self.instance)
