"""From the geometries that one node shows, and the materials bound to them, to draws."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from vsgpy.io.collada.document import Document
from vsgpy.io.collada.geometry import Attribute, Geometries, Piece
from vsgpy.io.collada.materials import Materials
from vsgpy.io.printable import plain
from vsgpy.io.repairs import Repairs
from vsgpy.io.sides import FrontSides, back_to_back, may_be_backed
from vsgpy.io.source import PLACEMENT_BYTES
from vsgpy.io.welding import groups, weld
from vsgpy.scene import Material, VertexIndexDraw
from vsgpy.scene.arrays import Array


class Binding(NamedTuple):
    """uv_sets: pairs of what the material's textures call some uvs, and the number of that set"""

    symbol: str | None
    material: str | None
    uv_sets: tuple[tuple[str | None, str | None], ...]


class Instance(NamedTuple):
    geometry: Element
    bindings: tuple[Binding, ...] = ()

    @classmethod
    def of(cls, geometry: Element, instance: Element) -> "Instance":
        bindings = (
            Binding(
                each.get("symbol"),
                each.get("target"),
                tuple(
                    (uvs.get("semantic"), uvs.get("input_set")) for uvs in each.findall("bind_vertex_input")
                ),
            )
            for each in instance.findall("bind_material/technique_common/instance_material")
        )
        return cls(geometry, tuple(bindings))


class _Dressed(NamedTuple):
    piece: Piece
    material: Material
    uvs: Attribute | None


class Draws:
    def __init__(self, document: Document) -> None:
        self._document, self._source, self._repairs = document, document.source, Repairs()
        self._geometries, self._materials = Geometries(document, self._repairs), Materials(document)
        self._draws: dict[tuple[Instance, ...], list[VertexIndexDraw]] = {}
        self._backed: list[VertexIndexDraw] = []

    def of(self, instances: tuple[Instance, ...]) -> list[VertexIndexDraw]:
        """Nodes that show the same share them."""
        if instances not in self._draws:
            parts = [part for instance in instances for part in self._dressed(instance)]
            # Each corner may become a vertex, and a geometry is copied for each set of materials.
            self._source.claim(sum(40 * part.piece.positions.indices.size for part in parts), "geometry")
            self._draws[instances] = draws = []
            for part, flags in zip(parts, _backed(parts), strict=True):
                for is_backed, rows in groups(flags):
                    draws.append(self._draw(part, rows))
                    self._backed += draws[-1:] * is_backed
        self._source.claim(PLACEMENT_BYTES * len(self._draws[instances]), "nodes")
        return self._draws[instances]

    def finish(self) -> None:
        """Call once every draw has been asked for."""
        self._materials.finish()
        front_sides = FrontSides()
        for draw in self._backed:
            assert draw.material is not None
            is_placeholder, draw.material = (
                draw.material in self._source.placeholders,
                front_sides.of(draw.material),
            )
            if is_placeholder:
                self._source.placeholders.add(draw.material)
        self._repairs.report(self._source)

    def _dressed(self, instance: Instance) -> Iterator[_Dressed]:
        bindings = {binding.symbol: binding for binding in instance.bindings}
        for piece in self._geometries.pieces(instance.geometry):
            if (binding := bindings.get(piece.symbol)) is None:
                # Exporters leave out the symbol of an only material, or bind none and name the material itself.
                named = piece.symbol if self._document.get("material", piece.symbol) is not None else None
                binding = (
                    instance.bindings[0]
                    if len(bindings) == 1 and not piece.symbol
                    else Binding(None, named, ())
                )
            material, uv_name = self._materials.surface(
                binding.material, bool(piece.uvs), piece.colors is not None
            )
            uvs = None
            if piece.uvs and (uv_name is not None or material in self._source.placeholders):
                uvs = piece.uvs.get(dict(binding.uv_sets).get(uv_name), next(iter(piece.uvs.values())))
            yield _Dressed(piece, material, uvs)

    def _draw(self, part: _Dressed, rows: Array | slice) -> VertexIndexDraw:
        piece = part.piece
        named = {
            "positions": piece.positions,
            "normals": piece.normals,
            "uvs": part.uvs,
            "colors": piece.colors,
        }
        present = {name: attribute for name, attribute in named.items() if attribute is not None}
        indices, used = weld(*(attribute.indices[rows].ravel() for attribute in present.values()))
        arrays = {name: each.values[own] for (name, each), own in zip(present.items(), used, strict=True)}
        with self._source.blaming("vertices"):
            return VertexIndexDraw(
                arrays["positions"],
                indices,
                arrays.get("normals"),
                arrays.get("uvs"),
                arrays.get("colors"),
                material=part.material,
                topology="triangles" if piece.positions.indices.shape[1] == 3 else "lines",
                name=plain(piece.name),
            )


def _backed(parts: list[_Dressed]) -> list[Array]:
    """For each part, flags for the triangles that have a face behind them, if that may look different."""
    flags = [np.zeros(len(part.piece.positions.indices), bool) for part in parts]
    faces = {number: part for number, part in enumerate(parts) if part.piece.positions.indices.shape[1] == 3}
    if len({part.material for part in faces.values()}) < 2 and not any(part.uvs for part in faces.values()):
        return flags
    pools, starts, triangles = list[Array](), dict[int, int](), []
    for values, indices in (part.piece.positions for part in faces.values()):
        if id(values) not in starts:
            starts[id(values)] = sum(map(len, pools))
            pools.append(values)
        triangles.append(indices + starts[id(values)])
    positions, joined = np.concatenate(pools), np.concatenate(triangles)
    if may_be_backed(positions, joined) and (found := back_to_back(positions, joined)) is not None:
        for number, own in zip(faces, np.split(found, np.cumsum([*map(len, triangles)])[:-1]), strict=True):
            flags[number] = own
    return flags
