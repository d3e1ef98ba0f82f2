"""Depth-first traversal that does not recurse."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from vsgpy.scene.node import Node

_Handler = Callable[["Visitor", Node], object]


class Visitor:
    """Walks a scene graph depth first, and calls a method for each node.

    Subclass it, and define `visit_<class>(node)` and `leave_<class>(node)` for the nodes that matter. The class name
    is in snake case, as in `visit_matrix_transform`, and the most specific method is called: a MatrixTransform falls
    back on `visit_group`, then `visit_node`. A visit that returns False skips the node's children and its `leave_`
    method. A node that is reached by two paths is visited twice.
    """

    def children_of(self, node: Node) -> tuple[Node, ...]:
        """Return the children to descend into: by default all, even those that a Switch hides."""
        return node.children

    def traverse(self, root: Node) -> None:
        """Visit `root` and everything below it. It does not recurse, so a graph may have any depth."""
        handlers: dict[type, tuple[_Handler | None, _Handler | None]] = {}
        path: list[tuple[Node, _Handler | None, Iterator[Node]]] = [(root, None, iter((root,)))]
        while path:
            for node in path[-1][2]:
                kind = type(node)
                if kind not in handlers:
                    handlers[kind] = self._handler("visit", kind), self._handler("leave", kind)
                visit, leave = handlers[kind]
                if visit is None or visit(self, node) is not False:
                    path.append((node, leave, iter(self.children_of(node))))
                    break
            else:
                node, leave, _ = path.pop()
                if leave is not None:
                    leave(self, node)

    def _handler(self, verb: str, kind: type) -> _Handler | None:
        methods = (getattr(type(self), f"{verb}_{_snake_case(base.__name__)}", None) for base in kind.__mro__)
        return next((method for method in methods if method is not None), None)


@cache
def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
