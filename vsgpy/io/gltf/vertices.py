"""The vertices of primitives."""

from contextlib import suppress
from typing import NamedTuple

from vsgpy.io.attributes import usable_normals
from vsgpy.io.gltf.geometry import Geometry
from vsgpy.io.gltf.materials import Surface
from vsgpy.scene import Vertices
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb


class VertexSet(NamedTuple):
    vertices: Vertices
    usable: Array | None  # flags, unless all are


class VertexSets:
    """Gives primitives that need the same accessors the same `Vertices`."""

    def __init__(self) -> None:
        self._sets: dict[tuple[object, ...], VertexSet] = {}

    def of(self, geometry: Geometry, surface: Surface) -> VertexSet:
        attributes = geometry.attributes
        # Exporters name uv sets that they do not write; another set is a better guess than none.
        spare = [name for name in (*surface.uv_names, "TEXCOORD_0") if name in attributes]
        uv_names = [name if name in attributes else spare[0] for name in surface.uv_names] if spare else []
        names = [name for name in ("NORMAL", "COLOR_0") if name in attributes]
        if surface.needs_tangents and "NORMAL" in attributes and "TANGENT" in attributes:
            names.append("TANGENT")
        key = geometry.identity("POSITION", *names, *uv_names, *(each.attribute for each in geometry.fields))
        if key not in self._sets:
            self._sets[key] = _vertices(geometry, names, uv_names)
            if geometry.fields:
                self._sets[key].vertices.fields.update(geometry.field_values())
        return self._sets[key]


def _vertices(geometry: Geometry, names: list[str], uv_names: list[str]) -> VertexSet:
    repairs = geometry.attributes.repairs
    positions = geometry.floats("POSITION", "VEC3")
    normals = geometry.floats("NORMAL", "VEC3") if "NORMAL" in names else None
    uv_sets = [geometry.floats(name, "VEC2") for name in uv_names]
    if "COLOR_0" not in names and "TANGENT" not in names and len(uv_sets) < 2:
        with suppress(ValueError):  # `Vertices` checks them, which spares a clean file a second pass
            vertices = Vertices(positions, None if normals is None else usable_normals(normals), *uv_sets)
            repairs.has_positions |= bool(vertices.count)
            return VertexSet(vertices, None)
    positions, usable = repairs.positions(positions)
    normals = None if normals is None else repairs.normals(normals, usable)
    colors = tangents = None
    if "COLOR_0" in names:
        colors = _srgb(repairs.filled("colour", geometry.floats("COLOR_0", "VEC3", "VEC4"), 1, usable))
    uvs, uvs2, *_ = *(repairs.filled("uv", each, 0, usable) for each in uv_sets), None, None
    if "TANGENT" in names and normals is not None:
        given = repairs.filled("tangent", geometry.floats("TANGENT", "VEC4"), 0, usable)
        tangents = given if given[:, :3].any() else None
    with geometry.attributes.source.blaming(geometry.attributes.place):
        return VertexSet(Vertices(positions, normals, uvs, colors, uvs2=uvs2, tangents=tangents), usable)


def _srgb(linear: Array) -> Array:
    colors = linear.clip(0, 1)
    colors[:, :3] = linear_to_srgb(colors[:, :3])
    return colors
