"""Joints that bend meshes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, affine_matrices, read_only
from vsgpy.scene.node import Node
from vsgpy.scene.transform import MatrixTransform, TransformSet
from vsgpy.scene.visitor import Visitor


class Skin:
    """A skeleton. Move its joints like any other MatrixTransform, and the meshes that use it follow.

    Joints are measured in the space that `root` itself sits in, so put those meshes beside `root`, or under
    it if it is a plain Group. Which joint hangs from which is read once, here.

    inverse_bind: (joints, 4, 4), from the mesh's space to each joint's at rest; None for identities
    """

    def __init__(
        self,
        root: Node,
        joints: Sequence[MatrixTransform],
        inverse_bind: ArrayLike | None = None,
        *,
        name: str = "",
    ) -> None:
        self.name, self._joints = name, tuple(joints)
        identities = np.tile(np.eye(4), (len(self.joints), 1, 1))
        self._inverse_bind = np.array(
            affine_matrices(identities if inverse_bind is None else inverse_bind, "inverse_bind"), np.float64
        )
        if not self.joints or len(self._inverse_bind) != len(self.joints):
            raise ValueError("a skin needs one or more joints, and an inverse_bind matrix for each")
        finder = _Ancestry()
        finder.traverse(root)
        numbers: dict[MatrixTransform, int] = {}
        for joint in self.joints:
            if joint not in finder.parent:
                raise ValueError(f"the joint {joint!r} is not a MatrixTransform under {root!r}")
            link: MatrixTransform | None = joint
            while link is not None and link not in numbers:
                numbers[link], link = len(numbers), finder.parent[link]
        self._links = TransformSet(numbers)
        parents = [finder.parent[link] for link in numbers]
        self._parents = np.array([-1 if parent is None else numbers[parent] for parent in parents])
        self._joint_links = np.array([numbers[joint] for joint in self.joints])
        self._pose: tuple[int, Array] | None = None

    @property
    def joints(self) -> tuple[MatrixTransform, ...]:
        return self._joints

    @property
    def stamp(self) -> int:
        """Rises whenever a joint moves."""
        return self._links.stamp

    def matrices(self) -> Array:
        """(joints, 4, 4): where each joint now takes the mesh's vertices."""
        stamp = self.stamp
        if self._pose is None or self._pose[0] != stamp:
            world, above = np.array(self._links.matrices), self._parents.copy()
            while len(waiting := np.flatnonzero(above >= 0)):  # each step doubles the reach up the skeleton
                world[waiting] = world[above[waiting]] @ world[waiting]
                above[waiting] = above[above[waiting]]
            self._pose = stamp, read_only(world[self._joint_links] @ self._inverse_bind)
        return self._pose[1]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_pose": None}  # stamps mean nothing in another process


class _Ancestry(Visitor):
    def __init__(self) -> None:
        self.parent: dict[MatrixTransform, MatrixTransform | None] = {}
        self._path: list[MatrixTransform | None] = [None]

    def visit_matrix_transform(self, node: MatrixTransform) -> bool:
        if node in self.parent:
            return False
        self.parent[node] = self._path[-1]
        self._path.append(node)
        return True

    def leave_matrix_transform(self, node: MatrixTransform) -> None:
        self._path.pop()
