"""Vertex arrays as accessors, within the rules that glTF has for each."""

import re
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from vsgpy.io.export.gltf.document import INDICES, VERTICES, Document, Json, single
from vsgpy.io.gltf.fields import NO_VALUE
from vsgpy.scene import Deformation, VertexIndexDraw, Vertices
from vsgpy.scene.arrays import Array, unit
from vsgpy.scene.color import LINEAR

# Eight bits of linear light would merge dark colours.
_LINEAR = np.rint(65535 * LINEAR.astype(np.float64)).astype(np.uint16)
_UNIT_TOLERANCE = 5e-4  # of a squared length
_MOST_JOINTS = 2**16

T = TypeVar("T")


class Attributes:
    """Writes each array once, for all the draws that share it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._written: dict[Hashable, Any] = {}

    def once(self, key: Hashable, write: Callable[[], T]) -> T:
        if key not in self._written:
            self._written[key] = write()
        found: T = self._written[key]
        return found

    def floats(self, values: Array, bounded: bool = False) -> int:
        return self._document.accessor(values, VERTICES, bounded=bounded)

    def colors(self, srgb: Array) -> int:
        return self._document.accessor(srgb, VERTICES, linear_colors, normalized=True)

    def indices(self, draw: VertexIndexDraw) -> int:
        flat = draw.packed_indices
        kind = np.uint16 if draw.vertices.count < 2**16 else np.uint32  # the largest number is no index
        return self.once(
            (id(flat), kind),
            lambda: self._document.accessor(flat, INDICES, lambda part: part.astype(kind, copy=False)),
        )

    def shape(self, draw: VertexIndexDraw) -> Json:
        """Its positions, normals and tangents."""
        return self.once((draw.vertices, "shape"), lambda: self._shape(draw))

    def fields(self, vertices: Vertices) -> tuple[Json, list[Json]]:
        """Their attributes, and the listing by which `io.gltf.fields` finds them."""
        return self.once((vertices, "fields"), lambda: self._fields(vertices))

    def influences(self, deformation: Deformation) -> Json:
        return self.once((deformation, "influences"), lambda: self._influences(deformation))

    def targets(self, deformation: Deformation, shape: Json) -> list[Json]:
        def write() -> list[Json]:
            kinds = list(zip(("POSITION", "NORMAL", "TANGENT"), deformation.morph_offsets(), strict=False))
            return [
                {
                    name: self.floats(offsets[target], name == "POSITION")
                    for name, offsets in kinds
                    if name in shape
                }
                for target in range(len(kinds[0][1]))
            ]

        return self.once((deformation, "targets"), write)

    def _shape(self, draw: VertexIndexDraw) -> Json:
        vertices = draw.vertices
        shape = {"POSITION": self.floats(vertices.local_positions(), bounded=True)}
        if (normals := vertices.get("normals")) is None:
            return shape
        shape["NORMAL"] = self.floats(_of_unit_length(normals, lambda: _face_normals(draw)))
        if (tangents := vertices.get("tangents")) is not None:
            along = _of_unit_length(tangents[:, :3], lambda: np.zeros((vertices.count, 3)))
            shape["TANGENT"] = self.floats(single(np.hstack([along, np.where(tangents[:, 3:] < 0, -1, 1)])))
        return shape

    def _fields(self, vertices: Vertices) -> tuple[Json, list[Json]]:
        attributes: Json = {}

        def add(wanted: str, accessor: int) -> str:
            while wanted in attributes:
                wanted += "_"
            attributes[wanted] = accessor
            return wanted

        listing = []
        for name, values in vertices.fields.items():
            if values.itemsize > 8:
                values = values.astype(np.float64)
            wanted = "_" + "_".join(re.findall("[A-Z0-9]+", name.upper()) or ["FIELD"])
            plain = self._document.accessor(values, VERTICES, _as_numbers)
            listing.append({"name": name, "type": values.dtype.name, "attribute": add(wanted, plain)})
            if not _survives_float32(values):
                exact = np.ascontiguousarray(values, values.dtype if values.itemsize > 2 else np.float32)
                words = exact.view(np.uint16).reshape(len(values), -1)
                listing[-1]["bits"] = add(f"{wanted}_BITS", self._document.accessor(words, VERTICES))
        return attributes, listing

    def _influences(self, deformation: Deformation) -> Json:
        joints, weights = deformation.influences()
        if joints.max() >= _MOST_JOINTS:
            raise ValueError(f"glTF holds at most {_MOST_JOINTS:,} joints in a skin")
        weights = weights.astype(np.float64)
        for later in range(1, joints.shape[1]):  # a vertex may name a joint only once
            for earlier in range(later):
                moved = weights[:, later] * (joints[:, later] == joints[:, earlier])
                weights[:, earlier] += moved
                weights[:, later] -= moved
        weights = single(weights / weights.sum(axis=1, keepdims=True))
        joints = (joints * (weights > 0)).astype(np.uint8 if joints.max() < 256 else np.uint16)
        return {
            f"{kind}_{number}": self._document.accessor(values[:, 4 * number : 4 * number + 4], VERTICES)
            for number in range(joints.shape[1] // 4)
            for kind, values in (("JOINTS", joints), ("WEIGHTS", weights))
        }


def linear_colors(srgb: Array) -> Array:
    """(n, 4) uint16 from sRGB bytes with alpha."""
    colors: Array = _LINEAR.take(srgb)
    colors[:, 3] = srgb[:, 3].astype(np.uint16) * 257
    return colors


def _of_unit_length(vectors: Array, in_place_of_zeros: Callable[[], Array]) -> Array:
    """The very same array, if they are that already."""
    x, y, z = vectors.T
    with np.errstate(over="ignore"):
        if np.abs(x * x + y * y + z * z - 1).max() < _UNIT_TOLERANCE:
            return vectors
    directions = vectors.astype(np.float64)
    if (are_zero := ~directions.any(axis=1)).any():
        directions[are_zero] = in_place_of_zeros()[are_zero]
        directions[~directions.any(axis=1)] = 0, 0, 1
    return single(unit(directions))


def _face_normals(draw: VertexIndexDraw) -> Array:
    """For each vertex, the sum of those of the draw's triangles that meet there."""
    sums = np.zeros((draw.vertices.count, 3))
    if draw.corners == 3:
        first, second, third = draw.vertices.local_positions()[draw.primitives.T].astype(np.float64)
        np.add.at(sums, draw.primitives, np.cross(second - first, third - first)[:, None])
    return sums


def _as_numbers(values: Array) -> Array:
    """glTF allows neither NaN nor infinity."""
    return np.nan_to_num(single(values), nan=NO_VALUE)


def _survives_float32(values: Array) -> bool:
    if values.dtype.kind != "f":
        return values.itemsize <= 2 or max(int(values.max()), -int(values.min())) <= 2**24
    return bool((np.isnan(values) | ((single(values) == values) & (values != np.float32(NO_VALUE)))).all())
