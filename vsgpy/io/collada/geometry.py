"""From a COLLADA geometry to triangles and lines whose corners each choose their own attributes."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from collada.geometry import Geometry

from vsgpy.io.attributes import color_bytes, top_left_uvs, with_alpha
from vsgpy.io.collada.document import Document, place_of
from vsgpy.io.collada.mending import mend_mesh
from vsgpy.io.polygons import triangulate
from vsgpy.io.repairs import Repairs
from vsgpy.scene.arrays import Array


class Attribute(NamedTuple):
    """values: (n, width). indices: (primitives, corners) rows of those"""

    values: Array
    indices: Array


class Piece(NamedTuple):
    """symbol: what its material is bound to. uvs: by the number of the set, as written"""

    name: str
    symbol: str | None
    positions: Attribute
    normals: Attribute | None
    colors: Attribute | None
    uvs: dict[str | None, Attribute]


class Geometries:
    """Each is decoded once."""

    def __init__(self, document: Document, repairs: Repairs) -> None:
        self._document, self._repairs = document, repairs
        self._pieces: dict[Element, list[Piece]] = {}
        self._values: dict[tuple[Any, str], Any] = {}  # by pycollada's source, and its meaning

    def pieces(self, geometry: Element) -> list[Piece]:
        if geometry not in self._pieces:
            with self._document.source.blaming(place_of(geometry)):
                self._pieces[geometry] = list(self._decoded(geometry))
        return self._pieces[geometry]

    def _decoded(self, geometry: Element) -> Iterator[Piece]:
        if (mesh := geometry.find("mesh")) is None:
            cause = "loaded without the geometry that is not a mesh, such as splines, which is not supported"
            self._document.source.warn(cause, "Export it as polygons")
            return
        mend_mesh(self._document, mesh)
        for primitive in self._document.decode(Geometry, geometry).primitives:
            if len(primitive.index):
                yield self._piece(geometry.get("name") or geometry.get("id", ""), primitive)

    def _piece(self, name: str, primitive: Any) -> Piece:
        """Each of pycollada's inputs is (offset, semantic, URL, set, source)."""
        offset, *_, source = primitive.sources["VERTEX"][0]
        positions, usable = self._repaired(source, "VERTEX")
        corners = primitive.index
        if corners[..., offset].min() < 0:
            raise ValueError("the index of a vertex is negative")
        if (counts := getattr(primitive, "vcounts", None)) is not None:
            if counts.sum() != len(corners) or counts.min() < 0:
                raise ValueError(
                    f"its polygons have {counts.sum()} corners, but it has indices for {len(corners)}"
                )
            corners = corners[triangulate(positions, corners[:, offset], counts.astype(np.intp))]
        if usable is not None:
            corners = corners[usable[corners[..., offset]].all(axis=1)]
        normals, colors, uvs = (
            {each[3]: self._attribute(each, corners) for each in primitive.sources.get(semantic, ())}
            for semantic in ("NORMAL", "COLOR", "TEXCOORD")
        )
        return Piece(
            name,
            primitive.material,
            Attribute(positions, corners[..., offset]),
            next(iter(normals.values()), None),
            next(iter(colors.values()), None),
            {number: each for number, each in uvs.items() if each is not None},
        )

    def _attribute(self, given: tuple[Any, ...], corners: Array) -> Attribute | None:
        offset, semantic, *_, source = given
        values, indices = self._repaired(source, semantic), corners[..., offset]
        if values is None or not len(values):
            return None
        if indices.max(initial=0) >= len(values):
            raise ValueError(f"the index of a {semantic} is {indices.max()}, but there are {len(values)}")
        return Attribute(values, np.maximum(indices, 0))  # exporters write -1 for a corner that has none

    def _repaired(self, source: Any, semantic: str) -> Any:
        if (source, semantic) not in self._values:
            values, repairs = source.data, self._repairs
            if semantic == "VERTEX":
                values = repairs.positions(values)
            elif semantic == "NORMAL":
                values = repairs.normals(values)
            elif semantic == "TEXCOORD":
                values = top_left_uvs(repairs.filled("uv", values))
            else:
                values = color_bytes(repairs.filled("colour", values, 1))
                values = with_alpha(values[:, :3], values[:, 3:])
            self._values[source, semantic] = values
        return self._values[source, semantic]
