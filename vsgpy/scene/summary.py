"""What a subgraph draws: counts and tight bounds."""

from dataclasses import dataclass

import numpy as np

from vsgpy.runs import slices
from vsgpy.scene.arrays import Array, corners_of
from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.lod import PagedLOD
from vsgpy.scene.material import Material
from vsgpy.scene.matrices import translate
from vsgpy.scene.node import Node
from vsgpy.scene.point_cloud import PointCloud
from vsgpy.scene.state_group import StateGroup
from vsgpy.scene.switch import Switch
from vsgpy.scene.transform import MatrixTransform
from vsgpy.scene.world_visitor import WorldVisitor

_POINTS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Summary:
    """The counts and bounds of a subgraph, as `summarize` returns them.

    Every level of a LOD that is held in the graph counts. Paged levels do not.

    triangles, lines, points: how many are drawn, counting every instance
    nodes, meshes, materials, textures: how many distinct ones there are
    bounds: the (2, 3) minimum and maximum in world space; None if nothing is drawn
    extent: the (2, 3) box that a default camera frames. It leaves out shadow catchers and the stray points of clouds,
        and includes the `bounds` of each PagedLOD whose `is_hollow` is true
    """

    triangles: int
    lines: int
    points: int
    nodes: int
    meshes: int
    materials: int
    textures: int
    bounds: Array | None
    extent: Array | None


def summarize(root: Node) -> Summary:
    """Return a Summary of a subgraph, measuring every drawn vertex. Children that a Switch hides are left out."""
    visitor = _Collector()
    visitor.traverse(root)
    counts = {"triangles": 0, "lines": 0, "points": 0}
    boxes, bulks = [], []
    for draw, placements in visitor.placements.items():
        matrices = np.array(placements)
        if draw.instances is not None:
            matrices = (matrices[:, None] @ draw.instances).reshape(-1, 4, 4)
        counts[draw.topology] += draw.primitive_count * len(matrices)
        if draw.primitive_count:
            extremes, bulk = _measured(draw, matrices)
            boxes += extremes
            if not (draw.material and draw.material.shadow_catcher):
                bulks += bulk
    materials = visitor.materials.keys() - {None}
    textures = {texture for material in materials if material for texture in material.textures} - {None}
    return Summary(
        **counts,
        nodes=len(visitor.nodes),
        meshes=len(visitor.placements),
        materials=len(materials),
        textures=len(textures),
        bounds=_box_round(boxes),
        extent=_box_round(bulks + visitor.volume_corners),
    )


def materials_of(root: Node) -> list[Material]:
    """Return the distinct materials of a subgraph's draws and state groups, in the graph's order."""
    visitor = _Collector()
    visitor.traverse(root)
    return list(filter(None, visitor.materials))


def extent_along(axes: Array, nodes: list[Node]) -> Array | None:
    """The (2, 3) extent of some nodes, measured along the rows of a (3, 3) rotation."""
    turn = np.eye(4)
    turn[:3, :3] = axes
    return summarize(MatrixTransform(turn, nodes)).extent


def _box_round(points: list[Array]) -> Array | None:
    return np.array([np.min(points, axis=0), np.max(points, axis=0)]) if points else None


class _Collector(WorldVisitor):
    def __init__(self) -> None:
        super().__init__()
        self.placements: dict[VertexIndexDraw, list[Array]] = {}
        self.materials: dict[Material | None, None] = {}
        self.nodes: set[Node] = set()
        self.volume_corners: list[Array] = []

    def children_of(self, node: Node) -> tuple[Node, ...]:
        self.nodes.add(node)
        return node.enabled_children if isinstance(node, Switch) else node.children

    def visit_paged_lod(self, node: PagedLOD) -> None:
        if node.bounds is not None and node.is_hollow:
            self.volume_corners.extend(node.bounds.box(self.matrix))

    def visit_state_group(self, node: StateGroup) -> None:
        self.materials.update(dict.fromkeys((node.material, node.override_material)))

    def visit_vertex_index_draw(self, node: VertexIndexDraw) -> None:
        self.placements.setdefault(node, []).append(self.matrix)
        self.materials[node.material] = None


def _measured(draw: VertexIndexDraw, matrices: Array) -> tuple[list[Array], list[Array]]:
    """The extremes of all that it draws, and those of its bulk."""
    if isinstance(draw, PointCloud) and draw.is_pageable:
        return _measured_scan(draw, matrices)
    positions = draw.drawn_positions()
    extremes, bulk = _placed_extremes(positions, matrices), draw.bulk_of(positions)
    return extremes, extremes if bulk is positions else _placed_extremes(bulk, matrices)


def _measured_scan(cloud: PointCloud, matrices: Array) -> tuple[list[Array], list[Array]]:
    """With no copy of its positions, and no pass over them unless it is turned."""
    vertices, bulk = cloud.vertices, cloud.bulk_box()
    is_turned = np.count_nonzero(matrices[:, :3, :3], axis=2).max() > 1
    offsets = vertices.local_positions() if is_turned else vertices.local_box()
    extremes = _placed_extremes(offsets, matrices @ translate(vertices.origin))
    return extremes, extremes if bulk is None else _placed_extremes(corners_of(bulk), matrices)


def _placed_extremes(positions: Array, matrices: Array) -> list[Array]:
    """(3,) minima and maxima that together bound `positions` under every one of `matrices`."""
    extremes = []
    for run in slices(len(positions), _POINTS_AT_ONCE):
        columns = np.ascontiguousarray(positions[run].T, np.float64)
        for some in slices(len(matrices), _POINTS_AT_ONCE // columns.shape[1]):
            placed = matrices[some, :3, :3] @ columns + matrices[some, :3, 3:]
            extremes += [placed.min(axis=(0, 2)), placed.max(axis=(0, 2))]
    return extremes
