"""Nodes that move their children, singly or many at once."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, affine_matrices, read_only
from vsgpy.scene.group import Group
from vsgpy.scene.matrix_store import STORE
from vsgpy.scene.node import Node
from vsgpy.scene.plain import checked_matrix
from vsgpy.scene.slot_store import index_of

_IDENTITY = np.eye(4)


class MatrixTransform(Group):
    """A group that moves, turns or scales its children by a (4, 4) matrix.

    matrix: acts on column vectors, so the translation is its last column. None is the identity
    """

    __slots__ = ("slot",)
    _store = STORE  # reachable from __del__ even while the interpreter shuts down

    def __init__(
        self, matrix: ArrayLike | None = None, children: Iterable[Node] = (), *, name: str = ""
    ) -> None:
        self.slot = 0
        Group.__init__(self, children, name=name)
        self.slot = STORE.allocate(_IDENTITY if matrix is None else checked_matrix(matrix))

    @property
    def matrix(self) -> Array:
        """A read-only (4, 4) copy. Assign a whole matrix to move the node."""
        return read_only(STORE.matrices[self.slot].copy())

    @matrix.setter
    def matrix(self, matrix: ArrayLike) -> None:
        STORE.write(self.slot, checked_matrix(matrix))

    def __del__(self) -> None:
        if slot := getattr(self, "slot", 0):
            self._store.free(slot)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"slot": self.matrix}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"slot": STORE.allocate(state["slot"])})


class TransformSet:
    """Reads and writes the matrices of many MatrixTransforms in one array operation."""

    def __init__(self, nodes: Iterable[MatrixTransform]) -> None:
        self._nodes = tuple(nodes)
        for node in self._nodes:
            if not isinstance(node, MatrixTransform):
                raise TypeError(f"a TransformSet holds MatrixTransform nodes, not {type(node).__name__}")
        if len(set(self._nodes)) != len(self._nodes):
            raise ValueError("nodes holds a node twice, which would give it two matrices")

    @cached_property
    def _slots(self) -> slice | Array:
        """Found on first use: while a graph is being unpickled, its nodes may not have theirs yet."""
        return index_of(self.slots)

    @property
    def slots(self) -> Array:
        """Where the matrix store has each node's matrix."""
        return np.array([node.slot for node in self._nodes], np.intp)

    @property
    def nodes(self) -> tuple[MatrixTransform, ...]:
        return self._nodes

    @property
    def matrices(self) -> Array:
        """A read-only (n, 4, 4) copy. Assign a whole stack to move the nodes."""
        return read_only(STORE.matrices[self._slots].copy())

    @matrices.setter
    def matrices(self, matrices: ArrayLike) -> None:
        stack = affine_matrices(matrices, "matrices")
        if len(stack) != len(self):
            raise ValueError(f"matrices must have shape ({len(self)}, 4, 4), one a node, not {stack.shape}")
        STORE.write(self._slots, stack)

    @property
    def stamp(self) -> int:
        """Rises whenever one of the nodes moves."""
        return STORE.last_write(self._slots)

    def __len__(self) -> int:
        return len(self._nodes)

    def __getstate__(self) -> dict[str, Any]:
        return {"_nodes": self._nodes}
