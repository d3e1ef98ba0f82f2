"""From a Geometry's arrays to draws."""

import numpy as np

from vsgpy.io.attributes import color_bytes, finite, top_left_uvs, usable_normals
from vsgpy.io.osgb.looks import Look
from vsgpy.io.osgb.primitives import assemble
from vsgpy.io.osgb.records import OVERALL, PER_SET, PER_VERTEX, Mesh, VertexArray
from vsgpy.io.repairs import intact
from vsgpy.io.source import Source
from vsgpy.scene import VertexIndexDraw, Vertices
from vsgpy.scene.arrays import Array

_BYTES_PER_VERTEX = 36


def draws_of(source: Source, mesh: Mesh, look: Look, name: str) -> list[VertexIndexDraw]:
    """One for each topology in the mesh; and for each of its sets, if they have colours of their own."""
    count = len(mesh.positions)
    if look.uvs is not None and len(look.uvs) < count:
        raise source.error("", f"a geometry has {count} vertices but {len(look.uvs)} texture coordinates")
    uvs = None if look.uvs is None else top_left_uvs(look.uvs[:count])
    normals = None if look.material.unlit else _per_vertex(mesh.normals, count)
    normals = None if normals is None else usable_normals(finite(normals[:, :3]))
    colors = mesh.colors if look.uses_colors else None
    parts = [(mesh.sets, colors)]
    if colors is not None and colors.binding == PER_SET and len(colors.values) >= len(mesh.sets):
        parts = [([each], VertexArray(colors.values[n:], OVERALL)) for n, each in enumerate(mesh.sets)]
    draws = []
    for sets, part_colors in parts:
        source.claim(count * _BYTES_PER_VERTEX, "a geometry")
        by_topology = assemble(source, sets, mesh.positions)
        if mesh.usable is not None:
            by_topology = {key: intact(each, mesh.usable, each.shape[1]) for key, each in by_topology.items()}
        channels = _per_vertex(part_colors, count)
        with source.blaming("a geometry"):
            vertices = Vertices(mesh.positions, normals, uvs, None if channels is None else _bytes(channels))
            draws += [
                VertexIndexDraw(vertices, indices, material=look.material, topology=topology, name=name)
                for topology, indices in by_topology.items()
            ]
    return draws


def _per_vertex(array: VertexArray | None, count: int) -> Array | None:
    if array is None or array.values.shape[1] < 3 or not len(array.values):
        return None
    if array.binding == OVERALL:
        return np.broadcast_to(array.values[0], (count, array.values.shape[1]))
    return array.values[:count] if array.binding == PER_VERTEX and len(array.values) >= count else None


def _bytes(channels: Array) -> Array:
    return color_bytes(np.clip(channels, 0, 1) if channels.dtype.kind == "f" else channels)
