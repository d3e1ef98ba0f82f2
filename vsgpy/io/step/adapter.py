"""From the GLB that cascadio makes of a STEP file to nodes. It runs in the library's process."""

import hashlib
from typing import Any

import numpy as np

from vsgpy.io.attributes import GREY, usable_normals
from vsgpy.io.printable import quoted
from vsgpy.io.source import PLACEMENT_BYTES, Source
from vsgpy.io.step.records import Records, Use
from vsgpy.io.step.tessellation import Tessellation, redone_nearby
from vsgpy.scene import Group, Material, MatrixTransform, Model, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb
from vsgpy.scene.node import Z_UP


def convert(source: Source, data: bytes) -> tuple[Model, dict[str, list[Group]], int]:
    """The model; by the name of each other file, the groups that its shape belongs in; and a count of the nodes."""
    records = Records(source, data)
    source.progress(0.1)
    first = Tessellation(source, records)
    source.progress(0.5)
    graph = _Graph(source, records, first)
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

    def __init__(self, source: Source, records: Records, first: Tessellation) -> None:
        self._source, self._records, self._first = source, records, first
        self.nodes = first.nodes
        source.claim(PLACEMENT_BYTES * len(self.nodes), "parts")
        self._redone = redone_nearby(source, records, first)
        self._shapes: dict[object, Node] = {}
        self._identities: dict[tuple[Tessellation, int], bytes] = {}
        self._materials: dict[tuple[float, ...], Material] = {}
        self.elsewhere: dict[str, list[Group]] = {}
        self.faces, self.has_empty_parts = 0, False

    def roots(self) -> list[Node]:
        return [self._node(number) for number in self._first.document["scenes"][0].get("nodes", ())]

    def _node(self, number: int) -> Node:
        entry = self.nodes[number]
        use = self._records.uses.get(entry.get("name"), Use("", "", ""))
        children = [self._node(child) for child in entry.get("children", ())]
        if use.product != use.name and (children or use.file):
            children = [Group(children, name=use.product)]
        holder = children[0] if children and use.file else None
        if "mesh" in entry:
            children.append(self._shape(self._redone.get(number, self._first), number, use.product))
        node = MatrixTransform(self._matrix(entry, use), children, name=use.name)
        if not entry.keys() & {"mesh", "children"}:
            self.has_empty_parts = True
            if use.file:
                self.elsewhere.setdefault(use.file, []).append(holder if isinstance(holder, Group) else node)
        return node

    def _matrix(self, entry: Any, use: Use) -> Array:
        """With all the file's digits, where the file's own placement is what the library rounded."""
        rounded: Array = np.reshape(entry.get("matrix", np.eye(4)), (4, 4)).T
        rounded[:3, 3] *= self._first.scale
        slack = 1e-6 * np.maximum(np.abs(rounded).max(axis=0), 1)
        choices = self._records.placements(use.transformation)
        return next((each for each in choices if (np.abs(each - rounded) <= slack).all()), rounded)

    def _shape(self, glb: Tessellation, node: int, name: str) -> Node:
        """The GLB has a mesh for each placement, but those of one part share their arrays."""
        primitives = glb.primitives(node)
        key = name, *((self._identity(glb, each), each.get("material")) for each in primitives)
        if key not in self._shapes:
            draws = [self._draw(glb, each, name) for each in primitives]
            self._shapes[key] = draws[0] if len(draws) == 1 else Group(draws, name=name)
        return self._shapes[key]

    def _identity(self, glb: Tessellation, primitive: Any) -> bytes:
        """Equal for equal arrays, which the GLB repeats for placements that have styles of their own."""
        if (key := (glb, primitive["indices"])) not in self._identities:
            triangles, positions = glb.array(primitive["indices"]), glb.positions(primitive)
            self._identities[key] = hashlib.sha256(triangles.tobytes() + positions.tobytes()).digest()
            self.faces += _face_count(triangles)
        return self._identities[key]

    def _draw(self, glb: Tessellation, primitive: Any, name: str) -> VertexIndexDraw:
        normals = primitive["attributes"].get("NORMAL")
        look = glb.document["materials"][primitive["material"]] if "material" in primitive else {}
        return VertexIndexDraw(
            glb.positions(primitive),
            glb.array(primitive["indices"]),
            None if normals is None else usable_normals(glb.array(normals)),
            material=self._material(tuple(look.get("pbrMetallicRoughness", {}).get("baseColorFactor", ()))),
            name=name,
        )

    def _material(self, color: tuple[float, ...]) -> Material:
        """color: linear RGBA, or empty"""
        if color not in self._materials:
            self._materials[color] = material = Material(GREY, double_sided=True)
            if color:
                material.color = (*linear_to_srgb(color[:3]).clip(0, 1), color[3])
            else:
                self._source.placeholders.add(material)
        return self._materials[color]


def _face_count(triangles: Array) -> int:
    """Each face has a range of vertices to itself, so one ends where no later triangle reaches back."""
    highest, lowest = np.maximum.accumulate(triangles.max(1)), np.minimum.accumulate(triangles.min(1)[::-1])
    return 1 + int(np.count_nonzero(highest[:-1] < lowest[-2::-1]))
