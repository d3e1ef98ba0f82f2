"""Nodes with children."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from vsgpy.scene.changes import announce, retract
from vsgpy.scene.node import Node
from vsgpy.scene.pickling import preamble_for


class Group(Node):
    """A node with children. Edit them through `add` and `remove`."""

    # The tuple serves traversal and the counter makes an edit O(1); each is rebuilt from the other on demand.
    __slots__ = ("_counts", "_order")

    def __init__(self, children: Iterable[Node] = (), *, name: str = "") -> None:
        Node.__init__(self, name)
        if isinstance(children, Node):
            raise TypeError("children must be a list of nodes: write [node]")
        order = tuple(children)
        for child in order:
            if not isinstance(child, Node):
                raise _not_a_node(child)
            child._ever_attached = True
        self._order: tuple[Node, ...] | None = order
        self._counts: Counter[Node] | None = None

    @property
    def children(self) -> tuple[Node, ...]:
        if self._order is None:
            self._order = tuple(self._child_counts().elements())
        return self._order

    def count(self, child: Node) -> int:
        """Return how many times `child` is a direct child."""
        return self._child_counts()[child]

    def add(self, child: Node) -> None:
        """Append a child. Raises ValueError if that would put a node under itself."""
        if not isinstance(child, Node):
            raise _not_a_node(child)
        if child is self or (self._ever_attached and _reaches(child, self)):
            raise ValueError(f"cannot add {child!r} to {self!r}: a node would be under itself")
        child._ever_attached = True
        counts = self._child_counts()
        counts[child] += 1
        self._order = None
        announce(self, child, +1)
        if counts[child] == 1:  # a further copy goes beside the first
            announce(self, ("last", child))

    def remove(self, child: Node) -> None:
        """Remove a child, once if it was added several times. Raises ValueError if it is not a child."""
        counts = self._child_counts()
        if child not in counts:
            raise ValueError(f"{child!r} is not a child of {self!r}")
        counts[child] -= 1
        if not counts[child]:
            del counts[child]
            retract(self, ("last", child))
        self._order = None
        announce(self, child, -1)

    def clear(self) -> None:
        """Remove every child."""
        for child in self.children:
            self.remove(child)

    def _child_counts(self) -> Counter[Node]:
        if self._counts is None:
            self._counts = Counter(self._order)
        return self._counts

    def __getstate__(self) -> dict[str, Any]:
        # Without the counter, a shallow copy shares nothing that an edit changes.
        return {"": preamble_for(self)} | super().__getstate__() | {"_order": self.children, "_counts": None}


def _not_a_node(child: object) -> TypeError:
    return TypeError(f"a child must be a Node, not {type(child).__name__}")


def _reaches(start: Node, goal: Node) -> bool:
    seen, waiting = {start}, [start]
    while waiting:
        for child in waiting.pop().children:
            if child is goal:
                return True
            if child not in seen:
                seen.add(child)
                waiting.append(child)
    return False
