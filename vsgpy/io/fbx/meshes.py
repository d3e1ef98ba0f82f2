"""From FBX meshes to draws, one for each material."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from vsgpy.io.attributes import color_bytes, top_left_uvs, with_alpha
from vsgpy.io.fbx.binding import integers, numbers
from vsgpy.io.fbx.deformations import Deformers
from vsgpy.io.fbx.materials import Materials
from vsgpy.io.polygons import triangulate
from vsgpy.io.printable import plain
from vsgpy.io.repairs import Repairs
from vsgpy.io.sides import back_to_back, may_be_backed
from vsgpy.io.source import Source
from vsgpy.io.welding import groups, weld
from vsgpy.runs import spans
from vsgpy.scene import Group, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array


class Meshes:
    def __init__(self, source: Source, repairs: Repairs, materials: Materials, deformers: Deformers) -> None:
        self._source, self._repairs, self._materials, self._deformers = source, repairs, materials, deformers
        self._shapes: dict[tuple[object, ...], Node | None] = {}

    def of(self, node: Any) -> Node | None:
        """Nodes that show one mesh in the same materials share it."""
        mesh = node.mesh
        key = (
            mesh.typed_id,
            Deformers.is_skinned(mesh) and node.typed_id,
            *(each.typed_id for each in node.materials),
        )
        if key not in self._shapes:
            self._source.claim(40 * mesh.num_indices, "geometry")
            draws = (
                list(self._draws(node, mesh, name := plain(mesh.name or node.name)))
                if mesh.num_triangles
                else []
            )
            self._shapes[key] = Group(draws, name=name) if len(draws) > 1 else next(iter(draws), None)
        return self._shapes[key]

    def _draws(self, node: Any, mesh: Any, name: str) -> Iterator[VertexIndexDraw]:
        positions, usable = self._repairs.positions(numbers(mesh.vertices))
        vertices, (starts, counts) = integers(mesh.vertex_indices), numbers(mesh.faces).astype(np.intp).T
        corners = spans(starts, counts)
        triangles = corners[triangulate(positions, vertices[corners], counts)]
        faces = np.repeat(np.arange(len(counts)), np.maximum(counts - 2, 0))
        if usable is not None:
            kept = usable[vertices[triangles]].all(axis=1)
            triangles, faces = triangles[kept], faces[kept]
        slots = integers(mesh.face_material)[faces] if len(mesh.face_material) else np.zeros_like(faces)
        backed = None
        if slots.any() and may_be_backed(positions, vertices[triangles]):
            backed = back_to_back(positions, vertices[triangles], faces)
        shared, uv_sets = self._normals_and_colors(mesh), dict[str, Array]()
        deformation_for = self._deformers.of(node, mesh)
        for key, rows in groups(2 * slots + (0 if backed is None else backed)):
            given = node.materials[key // 2] if key // 2 < len(node.materials) else None
            material, uv_name = self._materials.surface(
                given, mesh.vertex_uv.exists, "colors" in shared, key % 2 == 1
            )
            arrays = dict(shared)
            if mesh.vertex_uv.exists and uv_name is not None:
                if uv_name not in uv_sets:
                    uvs = next(
                        (each.vertex_uv for each in mesh.uv_sets if each.name == uv_name), mesh.vertex_uv
                    )
                    uv_sets[uv_name] = top_left_uvs(self._repairs.filled("uv", _at_corners(uvs)))
                arrays["uvs"] = uv_sets[uv_name]
            indices, used, arrays = _welded(vertices, arrays, triangles[rows].ravel())
            yield VertexIndexDraw(
                positions[used],
                indices,
                arrays.get("normals"),
                arrays.get("uvs"),
                arrays.get("colors"),
                material=material,
                deformation=deformation_for(used),
                name=name,
            )

    def _normals_and_colors(self, mesh: Any) -> dict[str, Array]:
        arrays = {}
        if (
            mesh.vertex_normal.exists
            and (normals := self._repairs.normals(_at_corners(mesh.vertex_normal))) is not None
        ):
            arrays["normals"] = normals
        if mesh.vertex_color.exists:
            colors = color_bytes(self._repairs.filled("colour", _at_corners(mesh.vertex_color), 1).clip(0, 1))
            if (
                colors[:, :3].any() and colors.min() < 255
            ):  # exporters write an unused layer as black or white
                arrays["colors"] = with_alpha(colors[:, :3], colors[:, 3:])
        return arrays


def _at_corners(attribute: Any) -> Array:
    values: Array = numbers(attribute.values)[integers(attribute.indices)]
    return values


def _welded(
    vertices: Array, arrays: dict[str, Array], corners: Array
) -> tuple[Array, Array, dict[str, Array]]:
    """FBX repeats a value at every corner that has it, so corners are merged by their values."""
    columns = [column for each in arrays.values() for column in each[corners].T]
    indices, (used, *_) = weld(vertices[corners], *columns)
    chosen = np.empty(len(used), np.intp)
    chosen[indices] = corners
    return indices, used, {name: each[chosen] for name, each in arrays.items()}
