"""Nodes that move their children, singly or many at once."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, affine_matrices, affine_matrix, read_only
from vsgpy.scene.group import Group
from vsgpy.scene.matrix_store import STORE
from vsgpy.scene.node import Node

_IDENTITY = np.eye(4)


class MatrixTransform(Group):
    """A group placed by a 4x4 matrix that acts on column vectors."""

    __slots__ = ("slot",)
    _store = STORE  # reachable from __del__ even while the interpreter shuts down

    def __init__(
        self, matrix: ArrayLike | None = None, children: Iterable[Node] = (), *, name: str = ""
    ) -> None:
        self.slot = 0
        Group.__init__(self, children, name=name)
        self.slot = STORE.allocate(_IDENTITY if matrix is None else affine_matrix(matrix, "matrix"))

    @property
    def matrix(self) -> Array:
        """A read-only copy. Assign a whole matrix to move the node."""
        return read_only(STORE.matrices[self.slot].copy())

    @matrix.setter
    def matrix(self, matrix: ArrayLike) -> None:
        STORE.write(self.slot, affine_matrix(matrix, "matrix"))

    def __del__(self) -> None:
        if slot := getattr(self, "slot", 0):
            self._store.free(slot)

    def __getstate__(self) -> Any:
        attributes, slots = super().__getstate__()
        del slots["slot"]
        return attributes, slots, self.matrix

    def __setstate__(self, state: Any) -> None:
        attributes, slots, matrix = state
        for name, value in (slots | (attributes or {})).items():
            setattr(self, name, value)
        self.slot = STORE.allocate(matrix)


class TransformSet:
    """Reads and writes the matrices of many MatrixTransforms in one array operation."""

    __slots__ = ("_nodes", "_slots")

    def __init__(self, nodes: Iterable[MatrixTransform]) -> None:
        self._nodes = tuple(nodes)
        for node in self._nodes:
            if not isinstance(node, MatrixTransform):
                raise TypeError(f"a TransformSet holds MatrixTransform nodes, not {type(node).__name__}")
        slots = np.array([node.slot for node in self._nodes], np.intp)
        if len(np.unique(slots)) != len(slots):
            raise ValueError("nodes holds a node twice, which would give it two matrices")
        consecutive = len(slots) and (np.diff(slots) == 1).all()
        self._slots: slice | Array = slice(slots[0], slots[-1] + 1) if consecutive else slots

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
        return int(STORE.stamps[self._slots].max(initial=0))

    def __len__(self) -> int:
        return len(self._nodes)

    def __reduce__(self) -> tuple[Any, ...]:
        return TransformSet, (self._nodes,)
