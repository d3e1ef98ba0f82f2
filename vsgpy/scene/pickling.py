"""Pickling and copying graphs of any depth.

Pickle recurses from a node into its children, but not into an object that it has seen. So the first group of
a deep graph puts ahead of its own state a list of its descendants, deepest first.
"""

import threading
import weakref
from typing import Any

from vsgpy.scene.node import Node
from vsgpy.scene.visitor import Visitor

_SHALLOW = 16
_local = threading.local()


class _Descendants(Visitor):
    """It lives as long as the pickler's memo holds it, and until then its groups need no list of their own."""

    def __init__(self, root: Node) -> None:
        self.groups: dict[Node, int] = {}  # deepest first, with their heights
        self.traverse(root)
        self.is_deep = self.groups.pop(root, 0) > _SHALLOW

    def visit_node(self, node: Node) -> bool:
        return bool(node.children) and node not in self.groups

    def leave_node(self, node: Node) -> None:
        self.groups[node] = 1 + max(self.groups.get(child, 0) for child in node.children)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self.groups) if self.is_deep else [],)


def preamble_for(group: Node) -> object:
    """What to pickle ahead of a group's state. It is of no use once unpickled."""
    active: weakref.WeakSet[_Descendants] = _local.__dict__.setdefault("active", weakref.WeakSet())
    if not any(child.children for child in group.children) or any(group in each.groups for each in active):
        return None
    active.add(descendants := _Descendants(group))
    return descendants
