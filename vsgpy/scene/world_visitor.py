"""A visitor that knows where it is."""

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.transform import MatrixTransform
from vsgpy.scene.visitor import Visitor


class WorldVisitor(Visitor):
    def __init__(self) -> None:
        self._matrices: list[Array] = [np.eye(4)]

    @property
    def matrix(self) -> Array:
        """The (4, 4) product of the transforms above the node being visited."""
        return self._matrices[-1]

    def visit_matrix_transform(self, node: MatrixTransform) -> None:
        self._matrices.append(self._matrices[-1] @ node.matrix)

    def leave_matrix_transform(self, node: MatrixTransform) -> None:
        self._matrices.pop()
