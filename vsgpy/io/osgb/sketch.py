"""A stand-in of a few kilobytes for a tile that is a few pixels across."""

import numpy as np

from vsgpy.io.osgb.building import grouped
from vsgpy.scene import Material, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array, box_of
from vsgpy.scene.world_visitor import WorldVisitor

CELLS = 12  # along the longest side of a tile's box
LARGEST_PIXELS = 24  # the size on screen up to which that many are enough

_VERTEX_COLORS = Material(unlit=True, double_sided=True)


def sketch_of(tile: Node) -> Node:
    """Its triangles, with the vertices in each cell of a grid merged, and its textures as their colours."""
    surface = _Surface(tile)
    if not surface.triangles:
        return grouped([])
    points, colors, triangles = map(np.concatenate, (surface.points, surface.colors, surface.triangles))
    low, high = box_of(points)
    counts = np.maximum(np.ceil((high - low) * CELLS / ((high - low).max() or 1)), 1)
    places = np.rint((points - low) * counts / np.where(high > low, high - low, 1))
    cells = places @ (1, CELLS + 2, (CELLS + 2) ** 2)
    _, first, cell_of = np.unique(cells, return_index=True, return_inverse=True)
    merged = _means(points, cell_of)
    # Cells at the sides stay on them, or gaps would open between neighbouring tiles.
    merged[:, :2] = np.where(places[first] == 0, low, np.where(places[first] == counts, high, merged))[:, :2]
    kept = np.unique(np.sort(cell_of[triangles]), axis=0)
    kept = kept[(kept[:, 0] < kept[:, 1]) & (kept[:, 1] < kept[:, 2])]
    if not len(kept):
        return grouped([])
    tints = np.clip(_means(colors, cell_of), 0, 1)
    return VertexIndexDraw(merged, kept, colors=tints, material=_VERTEX_COLORS)


def _means(rows: Array, group_of: Array) -> Array:
    sums = np.stack([np.bincount(group_of, column) for column in rows.T], axis=1)
    means: Array = sums / np.bincount(group_of)[:, None]
    return means


class _Surface(WorldVisitor):
    """A subgraph's triangles in its own space, and the colours at their corners."""

    def __init__(self, root: Node) -> None:
        super().__init__()
        self.points: list[Array] = []
        self.colors: list[Array] = []
        self.triangles: list[Array] = []
        self._count = 0
        self.traverse(root)

    def visit_vertex_index_draw(self, draw: VertexIndexDraw) -> None:
        if draw.topology == "triangles" and draw.indices is not None and draw.primitive_count:
            matrix = self.matrix
            used, corners = np.unique(draw.indices, return_inverse=True)
            self.points.append(draw.positions[used] @ matrix[:3, :3].T + matrix[:3, 3])
            self.colors.append(_colors_of(draw)[used])
            self.triangles.append(corners.reshape(-1, 3) + self._count)
            self._count += len(used)


def _colors_of(draw: VertexIndexDraw) -> Array:
    material = draw.material or _VERTEX_COLORS
    colors = np.tile(material.color[:3], (draw.vertices.count, 1))
    if draw.colors is not None:
        colors *= draw.colors[:, :3] / 255
    if material.texture is not None and draw.uvs is not None:
        size = np.array(material.texture.size)
        uvs = np.where(np.array(material.texture.wrap) == "clamp", draw.uvs, draw.uvs % 1)
        columns, rows = np.clip(uvs * size, 0, size - 1).astype(int).T
        colors *= material.texture.pixels[rows, columns, :3] / 255
    return colors
