"""Joints that bend meshes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, affine_matrices, read_only
from vsgpy.scene.group import Group
from vsgpy.scene.hierarchy import multiply_down
from vsgpy.scene.node import Node
from vsgpy.scene.old_pickles import skin_state
from vsgpy.scene.transform import MatrixTransform, TransformSet
from vsgpy.scene.visitor import Visitor


@dataclass(frozen=True, eq=False)
class Skeleton:
    """How a skin's links, which are its joints and the transforms above them, hang together.

    slots: of each link, in the matrix store
    parents: the link above each, or -1
    joint_links: the link that each joint is
    groups: those in which adding or removing a child may give a joint a new parent
    """

    slots: Array
    parents: Array
    joint_links: Array
    groups: tuple[Group, ...]


class Skin:
    """A skeleton. Move its joints like any other MatrixTransform, and the meshes that use it follow.

    Joint poses are measured in the space of the parent of `root`. So put the meshes beside `root`, or under it if it
    is a plain Group. A joint may be given a new parent under `root`. While a joint is not under `root` at all, it
    keeps following its last parent.

    root: a node that has all the joints under it
    inverse_bind: (joints, 4, 4), from the mesh's space to each joint's space at rest; None for identity matrices
    """

    def __init__(
        self,
        root: Node,
        joints: Sequence[MatrixTransform],
        inverse_bind: ArrayLike | None = None,
        *,
        name: str = "",
    ) -> None:
        self.name, self._root, self._joints = name, root, tuple(joints)
        identities = np.tile(np.eye(4), (len(self.joints), 1, 1))
        self._inverse_bind = np.array(
            affine_matrices(identities if inverse_bind is None else inverse_bind, "inverse_bind"), np.float64
        )
        if not self.joints or len(self._inverse_bind) != len(self.joints):
            raise ValueError("a skin needs one or more joints, and an inverse_bind matrix for each")
        parents = _Parents(root).found
        for joint in self.joints:
            if joint not in parents or not isinstance(joint, MatrixTransform):
                raise ValueError(f"the joint {joint!r} is not a MatrixTransform under {root!r}")
        self._chain: dict[Group, Group | None] = {}  # the parent of each joint, and of each group above one
        self._pose: tuple[int, Array] | None = None
        self._linkage: Skeleton | None = None
        self._link(parents)

    @property
    def joints(self) -> tuple[MatrixTransform, ...]:
        return self._joints

    @property
    def inverse_bind(self) -> Array:
        return read_only(self._inverse_bind)

    @property
    def links(self) -> TransformSet:
        """The joints, and the transforms above them."""
        return self._links

    def skeleton(self) -> dict[MatrixTransform, MatrixTransform | None]:
        """Each of the `links`, and the one that it now hangs from."""
        self.linkage()
        return {link: _transform_above(link, self._chain) for link in self._links.nodes}

    def linkage(self) -> Skeleton:
        """For the pipeline. It is the very same object until a joint gets a new parent."""
        if self._lacks_a_joint or not all(up is None or up.count(node) for node, up in self._chain.items()):
            self._link(_Parents(self._root).found)
        if self._linkage is None:
            self._linkage = Skeleton(self._links.slots, self._parents, self._joint_links, self._groups)
        return self._linkage

    def matrices(self) -> Array:
        """Return (joints, 4, 4): the matrix that each joint now applies to the mesh's vertices."""
        linkage, stamp = self.linkage(), self._links.stamp
        if self._pose is None or self._pose[0] != stamp:
            world = np.concatenate([np.eye(4)[None], self._links.matrices])
            parents = np.append(0, linkage.parents + 1)
            multiply_down(world, parents, parents.nonzero()[0])
            self._pose = stamp, read_only(world[1:][linkage.joint_links] @ self._inverse_bind)
        return self._pose[1]

    def _link(self, found: dict[Group, Group | None]) -> None:
        parents = self._chain | found
        chain: dict[Group, Group | None] = {}
        for joint in self.joints:
            node: Group | None = joint
            while node is not None and node not in chain:
                chain[node] = parents[node]
                node = parents[node]
        numbers = {
            node: number for number, node in enumerate(n for n in chain if isinstance(n, MatrixTransform))
        }
        self._parents = np.array([numbers.get(_transform_above(link, chain), -1) for link in numbers])
        self._chain, self._links = chain, TransformSet(numbers)
        self._joint_links = np.array([numbers[joint] for joint in self.joints])
        self._lacks_a_joint = not found.keys() >= chain.keys()
        self._groups = tuple(found if self._lacks_a_joint else chain)
        self._pose = self._linkage = None

    def __getstate__(self) -> dict[str, Any]:
        # Slots and stamps mean nothing in another process.
        return self.__dict__ | {"_pose": None, "_linkage": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ |= state if "_root" in state else skin_state(state)


def _transform_above(node: Group, chain: dict[Group, Group | None]) -> Any:
    above = chain[node]
    while above is not None and not isinstance(above, MatrixTransform):
        above = chain[above]
    return above


class _Parents(Visitor):
    """Each group under a root, and its parent on the first path to it."""

    def __init__(self, root: Node) -> None:
        self.found: dict[Group, Group | None] = {}
        self._path: list[Group | None] = [None]
        self.traverse(root)

    def visit_group(self, node: Group) -> bool:
        if node in self.found:
            return False
        self.found[node] = self._path[-1]
        self._path.append(node)
        return True

    def leave_group(self, node: Group) -> None:
        self._path.pop()
