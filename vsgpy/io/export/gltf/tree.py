"""glTF's nodes: a tree in which each has a translation, a rotation and a scale, and so no shear."""

from typing import NamedTuple

import numpy as np

from vsgpy.io.export.gltf.document import Json, named
from vsgpy.scene.arrays import Array
from vsgpy.scene.matrices import translate
from vsgpy.scene.trs import compose, decompose

TOP = -1  # the parent of the outermost nodes
PARTS = {"translation": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10)}
AT_REST = np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 1], np.float64)
LARGEST_SLIP = 1e-4  # how far rounding may move anything: a tenth of a millimetre, on a map

_IDENTITY = np.eye(4)
_NOISE = 1e-6  # shear that comes of single precision


class Pose(NamedTuple):
    """How a node's matrix is written.

    mover: the node that has `parts`. For a matrix with shear that is a new parent, and the node keeps a rotation
    """

    mover: int
    parts: Array


class Tree:
    """A node is added after its parent, and its number is its index in the file."""

    def __init__(self) -> None:
        self.entries: list[Json] = []
        self._parents: list[int] = []
        self._matrices: list[Array] = []
        self._movers: dict[int, int] = {}
        self._parts = np.empty((0, 10))

    def add(self, parent: int, name: str = "", matrix: Array = _IDENTITY) -> int:
        self.entries.append(named(name))
        self._parents.append(parent)
        self._matrices.append(matrix)
        return len(self.entries) - 1

    def world(self, number: int) -> Array:
        matrix = _IDENTITY
        while number != TOP:
            matrix, number = self._matrices[number] @ matrix, self._parents[number]
        return matrix

    def outermost(self, number: int) -> int:
        while self._parents[number] != TOP:
            number = self._parents[number]
        return number

    def pass_down_translation(self, number: int) -> None:
        """Add a node's translation to the next ones below it, which moves nothing that shows.

        Many programs keep transforms in single precision. There, going to the Earth's centre in one node and back
        in another would leave each tile up to half a metre from its neighbours.
        """
        children: dict[int, list[int]] = {}
        for child, parent in enumerate(self._parents):
            children.setdefault(parent, []).append(child)
        waiting = [number]
        for node in waiting:
            matrix = self._matrices[node]
            is_bare = self.entries[node].keys() <= {"name", "extras"}
            if not (is_bare and node in children and np.linalg.det(matrix)):
                continue
            shift = translate(np.linalg.solve(matrix[:3, :3], matrix[:3, 3]))
            self._matrices[node] = np.column_stack([matrix[:, :3], _IDENTITY[3]])
            for child in children[node]:
                if not self._matrices[child][:3, 3].any():
                    waiting.append(child)
                self._matrices[child] = shift @ self._matrices[child]

    def settle(self, root_name: str, root_matrix: Array | None) -> list[int]:
        """Write each node's transform and children, and return the scene's roots. A matrix puts one over them all."""
        order = range(len(self.entries))
        if root_matrix is not None:
            self._parents = [len(order) if parent == TOP else parent for parent in self._parents]
            self.add(TOP, root_name, root_matrix)
        if not self.entries:
            return []
        self._split_matrices(np.array(self._matrices), order)
        roots: list[int] = []
        for number, parent in enumerate(self._parents):
            siblings = roots if parent == TOP else self.entries[parent].setdefault("children", [])
            siblings.append(self._movers.get(number, number))
        for path, columns in PARTS.items():
            values = self._parts[:, columns]
            changed = np.flatnonzero((np.abs(values - AT_REST[columns]) > 1e-15).any(axis=1))
            for number, value in zip(changed.tolist(), values[changed].tolist(), strict=True):
                self.entries[number][path] = value
        return roots

    def pose(self, number: int) -> Pose:
        """After `settle`."""
        mover = self._movers.get(number, number)
        return Pose(mover, self._parts[mover])

    def _split_matrices(self, matrices: Array, parents_first: range) -> None:
        """Any matrix is a rotation, then a scale, then a rotation and a translation: two nodes at most."""
        parts, errors, has_shear = parts_of(matrices)
        if (errors > 1e-12).any():
            has_shear |= errors * self._reaches(matrices, parents_first) > LARGEST_SLIP
        sheared = np.flatnonzero(has_shear)
        outer, inner = np.tile(_IDENTITY, (2, len(sheared), 1, 1))
        outer[:, :3, :3], scales, inner[:, :3, :3] = np.linalg.svd(matrices[sheared, :3, :3])
        for turns, last_axis in (outer, outer[:, :3, 2]), (inner, inner[:, 2, :3]):
            signs = np.sign(np.linalg.det(turns))
            last_axis *= signs[:, None]
            scales[:, 2] *= signs
        movers = np.hstack([parts[sheared, :3], parts_of(outer)[0][:, 3:7], scales])
        parts[sheared] = parts_of(inner)[0]
        self._parts = np.vstack([parts, movers])
        for number in sheared.tolist():
            self._movers[number] = len(self.entries)
            self.entries.append({"children": [number]})

    def _reaches(self, matrices: Array, parents_first: range) -> Array:
        """About how far from each node's origin those below it lie, which magnifies an error in its matrix."""
        offsets = np.abs(matrices[:, :3, 3]).max(axis=1).tolist()
        scales = np.abs(matrices[:, :3, :3]).max(axis=(1, 2)).tolist()
        reaches = [0.0] * (len(matrices) + 1)  # the last is that of TOP
        for number in reversed(parents_first):
            parent = self._parents[number]
            reaches[parent] = max(reaches[parent], offsets[number] + scales[number] * reaches[number])
        return np.array(reaches[:-1])


def parts_of(matrices: Array) -> tuple[Array, Array, Array]:
    """(n, 10) parts; the largest error that they leave in each matrix; and whether that is shear."""
    parts = decompose(matrices)
    parts[:, 3:7] = (parts[:, 3:7] * np.where(parts[:, 6:7] < 0, -1, 1)).clip(-1, 1)
    errors = np.abs(compose(parts[:, :3], parts[:, 3:7], parts[:, 7:]) - matrices)[:, :3, :3].max(axis=1)
    return parts, errors.max(axis=1), (errors > _NOISE * np.abs(parts[:, 7:])).any(axis=1)
