"""Meshes as draws."""

import numpy as np

from vsgpy.io.gltf.accessors import Accessors
from vsgpy.io.gltf.container import unsupported
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.materials import Materials
from vsgpy.io.gltf.vertices import Pose, VertexSets
from vsgpy.io.polygons import strip_triangles
from vsgpy.scene import Group, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import CORNERS, Topology

_POINTS, _LINES, _LINE_LOOP, _LINE_STRIP, _TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = range(7)
_TOPOLOGIES: tuple[Topology, ...] = (
    "points",
    "lines",
    "lines",
    "lines",
    "triangles",
    "triangles",
    "triangles",
)
_DRACO = "KHR_draco_mesh_compression"


class Meshes:
    def __init__(self, accessors: Accessors, materials: Materials, mesh_count: int) -> None:
        self._accessors, self._materials, self._mesh_count = accessors, materials, mesh_count
        self._vertex_sets = VertexSets(accessors)
        self._shared: dict[tuple[int, tuple[float, ...]], Node] = {}
        self._begun: set[int] = set()

    def subgraph(self, mesh: Entry, pose: Pose, instances: Array | None = None) -> Node:
        """The same node for every use of a mesh, unless a skin or instances make this use its own."""
        if pose.skin or instances is not None:
            return self._subgraph(mesh, pose, instances)
        if (key := (mesh.index, pose.weights)) not in self._shared:
            self._shared[key] = self._subgraph(mesh, pose, None)
        return self._shared[key]

    def _subgraph(self, mesh: Entry, pose: Pose, instances: Array | None) -> Node:
        self._begun.add(mesh.index)
        primitives, draws = mesh.children("primitives"), []
        for primitive in primitives:
            if "POSITION" in primitive.child("attributes"):
                draws.append(self._draw(primitive, pose, instances, mesh.name))
            unfinished = 1 - (primitive.index + 1) / len(primitives)
            mesh.source.progress(0.95 * (len(self._begun) - unfinished) / self._mesh_count)
        return draws[0] if len(draws) == 1 else Group(draws, name=mesh.name)

    def _draw(self, primitive: Entry, pose: Pose, instances: Array | None, name: str) -> Node:
        positions = primitive.child("attributes").target("POSITION", "accessors")
        if primitive.extension(_DRACO) and "bufferView" not in positions:
            raise unsupported(primitive.source, primitive.place, [_DRACO])
        if (mode := primitive.integer("mode", _TRIANGLES)) > _TRIANGLE_FAN:
            raise primitive.error(f"{mode} is not a mode")
        material, uv_choice = self._materials.of(primitive)
        vertices = self._vertex_sets.of(primitive, uv_choice, pose)
        order = None
        if "indices" in primitive:
            order = self._accessors.integers(primitive.target("indices", "accessors"), "SCALAR")[:, 0]
        if instances is not None:
            primitive.source.claim(instances.nbytes, primitive.place)
        indices = _as_list(mode, order, vertices.count)
        with primitive.source.blaming(primitive.place):
            return VertexIndexDraw(
                vertices,
                indices,
                material=material,
                topology=_TOPOLOGIES[mode],
                instances=instances,
                name=name,
            )


def _as_list(mode: int, order: Array | None, vertex_count: int) -> Array | None:
    """Indices of separate points, lines or triangles; None if the vertices in order are that already."""
    count = vertex_count if order is None else len(order)
    if mode in (_POINTS, _LINES, _TRIANGLES):
        spare = count % CORNERS[_TOPOLOGIES[mode]]  # a GPU ignores an unfinished primitive too
        if not spare:
            return order
        corners = np.arange(count - spare)
    elif mode == _TRIANGLE_STRIP:
        corners = strip_triangles(np.array([count]))
    elif mode == _TRIANGLE_FAN:
        rim = np.arange(1, count - 1)
        corners = np.stack([rim, rim + 1, np.zeros_like(rim)], axis=1)
    else:
        first = np.arange(count if mode == _LINE_LOOP and count > 1 else count - 1)
        corners = np.stack([first, (first + 1) % max(count, 1)], axis=1)
    return corners if order is None else order[corners]
