"""From the GLB that cascadio makes of a STEP file to nodes. It runs in the library's process."""

import hashlib
import json
import struct
import sys
from typing import Any

import numpy as np

from vsgpy.io.attributes import GREY, usable_normals
from vsgpy.io.printable import quoted
from vsgpy.io.source import PLACEMENT_BYTES, Source
from vsgpy.io.step.records import Records, Use
from vsgpy.scene import Group, Material, MatrixTransform, Model, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb
from vsgpy.scene.node import Z_UP

sys.modules["trimesh"] = None  # type: ignore[assignment]  # or cascadio spends half a second on importing it
import cascadio  # noqa: E402

_DEFLECTION, _ANGLE = 0.01, 0.35  # of a facet from its surface: a share of an edge's size, and radians
_TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_TRIANGLES = 4
_MILLIMETRE = 0.001  # which Open CASCADE assumes of a file that names no unit


def convert(source: Source, data: bytes) -> tuple[Model, dict[str, list[Group]], int]:
    """The model; by the name of each other file, the groups that its shape belongs in; and a count of the nodes."""
    records = Records(source, data)
    source.progress(0.1)
    glb = cascadio.load(records.text, tol_linear=_DEFLECTION, tol_angular=_ANGLE, tol_relative=True)
    if not glb:
        raise source.error("", "cascadio finds no shape in it that it can read")
    source.progress(0.5)
    graph = _Graph(source, records, glb)
    model = Model(graph.roots())
    model.up, model.unit = Z_UP, records.unit
    if not graph.faces and not graph.elsewhere:
        cause = "it has no surface that can be drawn, and curves and points alone are not supported"
        raise source.error("", cause, "Export its solids or surfaces, in one file")
    lost = [f"{records.missing:,} records that it refers to and does not have"] * bool(records.missing)
    if graph.faces < records.faces:
        lost.append(f"{records.faces - graph.faces:,} of its {records.faces:,} faces")
    if graph.has_empty_parts:
        lost += map(quoted, sorted(records.files - graph.elsewhere.keys())[:3])
    if lost:
        source.warn(f"loaded without {', and '.join(lost)}", "Export it again, as one file")
    return model, graph.elsewhere, len(graph.nodes)


class _Graph:
    """faces: how many were cut into triangles, with each part counted once"""

    def __init__(self, source: Source, records: Records, glb: bytes) -> None:
        (length,) = struct.unpack_from("<I", glb, 12)
        self._document, self._binary = json.loads(glb[20 : 20 + length]), memoryview(glb)[28 + length :]
        self._source, self._uses = source, records.uses
        self._scale = 1 / (records.unit.metres if records.unit else _MILLIMETRE)  # a GLB is in metres
        self._shapes: dict[object, Node] = {}
        self._identities: dict[int, bytes] = {}
        self._materials: dict[int | None, Material] = {}
        self.nodes: list[Any] = self._document.get("nodes", [])
        self.elsewhere: dict[str, list[Group]] = {}
        self.faces, self.has_empty_parts = 0, False
        source.claim(PLACEMENT_BYTES * len(self.nodes), "parts")

    def roots(self) -> list[Node]:
        return [self._node(number) for number in self._document["scenes"][0].get("nodes", ())]

    def _node(self, number: int) -> Node:
        entry = self.nodes[number]
        use = self._uses.get(entry.get("name"), Use("", "", ""))
        children = [self._node(child) for child in entry.get("children", ())]
        if use.product != use.name and (children or use.file):
            children = [Group(children, name=use.product)]
        holder = children[0] if children and use.file else None
        if "mesh" in entry:
            children.append(self._shape(self._document["meshes"][entry["mesh"]], use.product))
        node = MatrixTransform(self._matrix(entry), children, name=use.name)
        if not entry.keys() & {"mesh", "children"}:
            self.has_empty_parts = True
            if use.file:
                self.elsewhere.setdefault(use.file, []).append(holder if isinstance(holder, Group) else node)
        return node

    def _matrix(self, entry: Any) -> Array:
        matrix: Array = np.reshape(entry.get("matrix", np.eye(4)), (4, 4)).T
        matrix[:3, 3] *= self._scale
        return matrix

    def _shape(self, mesh: Any, name: str) -> Node:
        """The GLB has a mesh for each placement, but those of one part share their arrays."""
        primitives = [each for each in mesh["primitives"] if each.get("mode", _TRIANGLES) == _TRIANGLES]
        key = name, *((self._identity(each), each.get("material")) for each in primitives)
        if key not in self._shapes:
            draws = [self._draw(each, name) for each in primitives]
            self._shapes[key] = draws[0] if len(draws) == 1 else Group(draws, name=name)
        return self._shapes[key]

    def _identity(self, primitive: Any) -> bytes:
        """Equal for equal arrays, which the GLB repeats for placements that have styles of their own."""
        if (number := primitive["indices"]) not in self._identities:
            triangles, positions = self._array(number), self._array(primitive["attributes"]["POSITION"])
            self._identities[number] = hashlib.sha256(triangles.tobytes() + positions.tobytes()).digest()
            self.faces += _face_count(triangles)
        return self._identities[number]

    def _draw(self, primitive: Any, name: str) -> VertexIndexDraw:
        attributes, triangles = primitive["attributes"], self._array(primitive["indices"])
        return VertexIndexDraw(
            self._array(attributes["POSITION"]).astype(np.float64) * self._scale,
            triangles,
            usable_normals(self._array(attributes["NORMAL"])) if "NORMAL" in attributes else None,
            material=self._material(primitive.get("material")),
            name=name,
        )

    def _array(self, number: int) -> Array:
        """In rows of three."""
        accessor = self._document["accessors"][number]
        start = self._document["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        count = accessor["count"] * (3 if accessor["type"] == "VEC3" else 1)
        start += accessor.get("byteOffset", 0)
        return np.frombuffer(self._binary, _TYPES[accessor["componentType"]], count, start).reshape(-1, 3)

    def _material(self, number: int | None) -> Material:
        if number not in self._materials:
            self._materials[number] = material = Material(GREY, double_sided=True)
            entry = {} if number is None else self._document["materials"][number]
            if (color := entry.get("pbrMetallicRoughness", {}).get("baseColorFactor")) is not None:
                material.color = (*linear_to_srgb(color[:3]).clip(0, 1), color[3])
            else:
                self._source.placeholders.add(material)
        return self._materials[number]


def _face_count(triangles: Array) -> int:
    """Each face has a range of vertices to itself, so one ends where no later triangle reaches back."""
    highest, lowest = np.maximum.accumulate(triangles.max(1)), np.minimum.accumulate(triangles.min(1)[::-1])
    return 1 + int(np.count_nonzero(highest[:-1] < lowest[-2::-1]))
