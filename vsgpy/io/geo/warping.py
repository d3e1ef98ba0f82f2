"""Moving a loaded file into another map frame.

Where no one matrix does that, each small part gets the matrix that fits at its own centre. A paged tree is
rebuilt down to such parts, page by page as it loads. A large mesh or cloud has its vertices converted.
"""

from dataclasses import dataclass

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io import earth
from vsgpy.io.geo.conversion import Conversion, ConversionError
from vsgpy.runs import slices
from vsgpy.scene import (
    LOD,
    Group,
    Level,
    MatrixTransform,
    Node,
    PagedLOD,
    PointCloud,
    VertexIndexDraw,
    Vertices,
    Volume,
    summarize,
)
from vsgpy.scene.arrays import Array, box_of, corners_of
from vsgpy.scene.lod import PageSource
from vsgpy.scene.matrices import largest_scale
from vsgpy.scene.point_cloud import is_bare_cloud, vertices_about
from vsgpy.scene.world_visitor import WorldVisitor

SMALL_RADIUS = 100.0  # metres; within it the Earth leaves a plane by under a millimetre


def sphere_round(box: Array) -> tuple[Array, float]:
    """The centre and the radius, for a (2, 3) box."""
    return box.mean(axis=0), float(np.linalg.norm(box[1] - box[0])) / 2


def warped(node: Node, conversion: Conversion) -> Node:
    """For the nodes of a survey, a tileset or a scan. It shares what it can with `node`, which it leaves as it is."""
    if (matrix := conversion.exact_matrix) is not None:
        return MatrixTransform(matrix, [node])
    if isinstance(node, LOD):
        return _warped_lod(node, conversion)
    if type(node) is Group:
        return Group([warped(child, conversion) for child in node.children], name=node.name)
    if isinstance(node, VertexIndexDraw) and is_bare_cloud(node):
        return _warped_cloud(node, conversion)
    if (box := summarize(node).extent) is None:
        return node
    return MatrixTransform(conversion.matrix_at(*sphere_round(box)), [node])


def bend(node: Node, conversion: Conversion, matrix: Array) -> None:
    """Move the vertices under `node`, so that `matrix` puts each just where `conversion` would."""
    for vertices, (placement, *others) in _Placements(node).of.items():
        if not others and placement is not None and np.linalg.det(whole := matrix @ placement):
            points = vertices.local_positions().astype(np.float64) + vertices.origin
            exact = conversion(points @ placement[:3, :3].T + placement[:3, 3])
            positions = (exact - whole[:3, 3]) @ np.linalg.inv(whole[:3, :3]).T
            vertices.replace({"positions": positions}, vertices.required_count)


class _Placements(WorldVisitor):
    """The distinct matrices of each set of vertices. None stands for instances and deformations."""

    def __init__(self, root: Node) -> None:
        super().__init__()
        self.of: dict[Vertices, list[Array | None]] = {}
        self.traverse(root)

    def visit_vertex_index_draw(self, draw: VertexIndexDraw) -> None:
        matrix = self.matrix if draw.instances is None and draw.deformation is None else None
        known = self.of.setdefault(draw.vertices, [])
        if not known or known[-1] is not matrix:
            known.append(matrix)


def _warped_cloud(draw: VertexIndexDraw, conversion: Conversion) -> Node:
    vertices = draw.vertices
    centre, radius = sphere_round(vertices.local_box() + vertices.origin)
    if radius <= SMALL_RADIUS:
        return MatrixTransform(conversion.matrix_at(centre, radius), [draw])
    origin, offsets = conversion(centre), np.empty((vertices.count, 3), np.float32)
    for run in slices(vertices.count):
        offsets[run] = conversion(vertices.local_positions()[run] + vertices.origin) - origin
    fields = {name: values.copy() for name, values in draw.fields.items()}
    moved = vertices_about(origin, offsets, draw.colors, fields)
    cloud = type(draw)(moved, material=draw.material, topology="points", name=draw.name)
    if isinstance(draw, PointCloud) and isinstance(cloud, PointCloud) and draw.framed is not None:
        cloud.framed = box_of(conversion(corners_of(draw.framed)))
    return cloud


def _warped_lod(lod: LOD, conversion: Conversion) -> Node:
    volume, scale = lod.volume, 1.0
    bounds = lod.bounds if isinstance(lod, PagedLOD) else None
    if volume is not None:
        radius = _radius(volume)
        try:
            matrix = conversion.matrix_at(volume.center, radius)
        except ConversionError as error:  # it fails alone, as a damaged tile does
            return PagedLOD([Level(_Unplaceable(lod.name or "a tile", str(error)))], None, name=lod.name)
        if radius <= SMALL_RADIUS and lod.metric != "inside":  # that volume does not bound the levels
            return MatrixTransform(matrix, [lod])
        volume, scale = volume.moved(matrix, radius**2 / earth.RADIUS), largest_scale(matrix)
        bounds = bounds and bounds.moved(matrix)
    stretch = scale if lod.metric == "distance" else 1.0
    levels = [
        Level(_content(level, conversion), *(end * stretch for end in level.range), name=level.name)
        for level in lod.levels
    ]
    if isinstance(lod, PagedLOD):
        return PagedLOD(levels, volume, lod.metric, lod.error * scale, name=lod.name, bounds=bounds)
    return LOD(levels, volume, lod.metric, lod.error * scale, name=lod.name)


def _content(level: Level, conversion: Conversion) -> Node | PageSource:
    if level.source is not None:
        return _WarpedPage(level.source, conversion)
    return warped(Group(level.children), conversion)


def _radius(volume: Volume) -> float:
    return float(np.linalg.norm(volume.half_axes)) + volume.radius


@dataclass(frozen=True, slots=True)
class _WarpedPage:
    page: PageSource
    conversion: Conversion

    def __call__(self) -> Node:
        try:
            return warped(self.page(), self.conversion)
        except ConversionError as error:
            return _Unplaceable(str(self), str(error))()

    def __str__(self) -> str:
        return str(self.page)


@dataclass(frozen=True, slots=True)
class _Unplaceable:
    name: str
    cause: str

    def __call__(self) -> Node:
        raise LoadError(f"{self.name}: it cannot be placed: {self.cause}.")

    def __str__(self) -> str:
        return self.name
