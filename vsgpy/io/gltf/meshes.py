"""Meshes as draws."""

from typing import NamedTuple

import numpy as np

from vsgpy.io.gltf.accessors import Accessors
from vsgpy.io.gltf.buffers import Buffers
from vsgpy.io.gltf.deformations import Deformations, Rig
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.geometry import Geometry
from vsgpy.io.gltf.glow import glows, with_glow_in_colors
from vsgpy.io.gltf.instances import Instances
from vsgpy.io.gltf.materials import Materials
from vsgpy.io.gltf.textures import IMAGES_SHARE
from vsgpy.io.gltf.vertices import VertexSets
from vsgpy.io.polygons import strip_triangles
from vsgpy.io.repairs import intact
from vsgpy.scene import Group, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import CORNERS, Topology
from vsgpy.scene.variants import VariantSet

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


class Subgraphs(NamedTuple):
    """A mesh's draws: those that its node places, and those that joints do."""

    rigid: Node | None
    skinned: Node | None


class Meshes:
    def __init__(
        self,
        accessors: Accessors,
        buffers: Buffers,
        materials: Materials,
        variants: VariantSet,
        mesh_count: int,
    ) -> None:
        self._accessors, self._buffers, self._materials = accessors, buffers, materials
        self._vertex_sets, self._deformations = VertexSets(), Deformations()
        self._shared: dict[tuple[int, Rig], Subgraphs] = {}
        self._begun: set[int] = set()
        self._variants, self._mesh_count = variants, mesh_count

    def subgraphs(self, mesh: Entry, rig: Rig, instances: Instances | None = None) -> Subgraphs:
        """The same nodes for every use of a mesh with the same rig, unless instances make this use its own."""
        if instances is not None:
            return self._subgraphs(mesh, rig, instances)
        if (key := (mesh.index, rig)) not in self._shared:
            self._shared[key] = self._subgraphs(mesh, rig, None)
        return self._shared[key]

    def _subgraphs(self, mesh: Entry, rig: Rig, instances: Instances | None) -> Subgraphs:
        self._begun.add(mesh.index)
        primitives, rigid, skinned = mesh.children("primitives"), list[Node](), list[Node]()
        for primitive in primitives:
            if "POSITION" in primitive.child("attributes"):
                draw = self._draw(primitive, rig, instances, mesh.name)
                (skinned if draw.deformation and draw.deformation.skin else rigid).append(draw)
            done = (len(self._begun) - 1 + (primitive.index + 1) / len(primitives)) / self._mesh_count
            mesh.source.progress(IMAGES_SHARE + (0.95 - IMAGES_SHARE) * done)
        return Subgraphs(_as_one(rigid, mesh.name), _as_one(skinned, mesh.name))

    def _draw(self, primitive: Entry, rig: Rig, instances: Instances | None, name: str) -> VertexIndexDraw:
        if (mode := primitive.integer("mode", _TRIANGLES)) > _TRIANGLE_FAN:
            raise primitive.error(f"{mode} is not a mode")
        geometry, surface = Geometry(primitive, self._accessors, self._buffers), self._materials.of(primitive)
        (vertices, usable), looks = self._vertex_sets.of(geometry, surface), surface.looks
        if geometry.draco is None:
            indices = _as_list(mode, geometry.order(), vertices.count)
        else:  # Draco holds points or separate triangles, even for a strip
            indices = None if mode == _POINTS else geometry.draco.triangles
            mode = _POINTS if indices is None else _TRIANGLES
        if usable is not None:
            indices = intact(indices, usable, CORNERS[_TOPOLOGIES[mode]])
        if mode < _TRIANGLES and "normals" not in vertices.layout.columns and glows(looks):
            vertices, looks = with_glow_in_colors(vertices, looks)
        if instances is not None:
            primitive.source.claim(instances.matrices.nbytes, primitive.place)
        with primitive.source.blaming(primitive.place):
            draw = VertexIndexDraw(
                vertices,
                indices,
                material=looks[None].material,
                topology=_TOPOLOGIES[mode],
                instances=None if instances is None else instances.matrices,
                instance_colors=None if instances is None else instances.colors,
                deformation=self._deformations.of(geometry, vertices, rig),
                name=name,
            )
        if len(looks) > 1:
            self._variants.add(draw, looks)
        return draw


def _as_one(draws: list[Node], name: str) -> Node | None:
    return Group(draws, name=name) if len(draws) > 1 else next(iter(draws), None)


def _as_list(mode: int, order: Array | None, vertex_count: int) -> Array | None:
    """Indices of separate points, lines or triangles; None if the vertices in order are that already."""
    count = vertex_count if order is None else len(order)
    corners: Array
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
