"""The GLB that cascadio makes of a STEP file. It is in metres, and its numbers are float32."""

import json
import struct
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.io.source import Source
from vsgpy.io.step.records import Records
from vsgpy.scene.arrays import Array

sys.modules["trimesh"] = None  # type: ignore[assignment]  # or cascadio spends half a second on importing it
import cascadio  # noqa: E402

_DEFLECTION, _ANGLE = 0.01, 0.35  # of a facet from its surface: a share of an edge's size, and radians
_TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_TRIANGLES = 4
_MILLIMETRE = 0.001  # which Open CASCADE assumes of a file that names no unit
_FAR = 1000.0  # metres from the origin, where float32 has steps of 0.06 mm


class Tessellation:
    """origin: the point of the file that its vertices are measured from
    scale: from metres to the file's unit
    """

    def __init__(self, source: Source, records: Records, origin: ArrayLike = (0, 0, 0)) -> None:
        self.origin, self.scale = np.array(origin), 1 / (records.unit.metres if records.unit else _MILLIMETRE)
        text = records.text_measured_from(self.origin) if self.origin.any() else records.text
        if not (glb := cascadio.load(text, tol_linear=_DEFLECTION, tol_angular=_ANGLE, tol_relative=True)):
            raise source.error("", "cascadio finds no shape in it that it can read")
        (length,) = struct.unpack_from("<I", glb, 12)
        self.document, self._binary = json.loads(glb[20 : 20 + length]), memoryview(glb)[28 + length :]
        self.nodes: list[Any] = self.document.get("nodes", [])

    def primitives(self, node: int) -> list[Any]:
        if "mesh" not in (entry := self.nodes[node]):
            return []
        mesh = self.document["meshes"][entry["mesh"]]
        return [each for each in mesh["primitives"] if each.get("mode", _TRIANGLES) == _TRIANGLES]

    def far_corner(self, node: int) -> Array | None:
        """A corner of the box round a node's vertices, if they are too far away to keep their millimetres."""
        for primitive in self.primitives(node)[:1]:
            corner = self.document["accessors"][primitive["attributes"]["POSITION"]]["min"]
            if max(map(abs, corner)) > _FAR:
                return np.array([each * self.scale for each in corner])
        return None

    def positions(self, primitive: Any) -> Array:
        metres = self.array(primitive["attributes"]["POSITION"]).astype(np.float64)
        positions: Array = metres * self.scale + self.origin
        return positions

    def array(self, number: int) -> Array:
        """In rows of three."""
        accessor = self.document["accessors"][number]
        start = self.document["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        count = accessor["count"] * (3 if accessor["type"] == "VEC3" else 1)
        start += accessor.get("byteOffset", 0)
        return np.frombuffer(self._binary, _TYPES[accessor["componentType"]], count, start).reshape(-1, 3)


def redone_nearby(source: Source, records: Records, first: Tessellation) -> dict[int, Tessellation]:
    """For each node whose vertices are at map coordinates, a tessellation that measures them from close by."""
    corners = {n: corner for n in range(len(first.nodes)) if (corner := first.far_corner(n)) is not None}
    if not corners:
        return {}
    origin = np.quantile([*corners.values()], 0.5, axis=0, method="lower").round()
    if len((second := Tessellation(source, records, origin)).nodes) != len(first.nodes):
        return {}
    return {
        node: second
        for node, corner in corners.items()
        for primitive in second.primitives(node)[:1]
        # A part that has a unit of its own has moved by another length.
        if np.abs(second.positions(primitive).min(axis=0) - corner).max() < 1e-5 * np.abs(corner).max()
        and np.abs(corner - origin).max() < np.abs(corner).max()
    }
