"""Instanced models: i3dm."""

import numpy as np

from vsgpy.io import earth
from vsgpy.io.repairs import Repairs
from vsgpy.io.source import Source
from vsgpy.io.tiles.feature_table import FeatureTable
from vsgpy.scene import Node, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.world_visitor import WorldVisitor

_MATRIX_BYTES = 128


def placements_of(table: FeatureTable) -> tuple[Array, Array]:
    """(instances, 4, 4) matrices, and the (3,) point among them that they are relative to."""
    count = table.count("INSTANCES_LENGTH")
    positions, center = table.positions(count)
    table.entry.source.claim(count * _MATRIX_BYTES, table.entry.place)
    positions = positions + center
    known = positions[np.isfinite(positions).all(axis=1)]
    center = known.mean(axis=0) if len(known) else center
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, 3] = positions - center
    up, right = (
        table.directions(name, f"{name}_OCT32P", "<u2", count) for name in ("NORMAL_UP", "NORMAL_RIGHT")
    )
    if up is not None and right is not None:
        matrices[:, :3, :3] = np.stack([right, up, np.cross(right, up)], axis=2)
    elif table.entry.flag("EAST_NORTH_UP"):
        matrices[:, :3, :3] = earth.axes_at(positions)
    for name, width in ("SCALE", 1), ("SCALE_NON_UNIFORM", 3):
        if name in table:
            matrices[:, :3, :3] *= table.rows(name, "<f4", count, width)[:, None]
    repairs = Repairs()
    if (usable := repairs.usable("instance", matrices)) is not None:
        if not usable.any():
            raise table.entry.error("each of its instances holds a value that is not a finite number")
        matrices = matrices[usable]
    repairs.report(table.entry.source)
    return matrices, center


def instanced(source: Source, model: Node, placements: Array) -> list[Node]:
    """One draw for each of the model's, however many placements there are."""
    draws: list[Node] = []
    for draw, matrix in _Draws(model).placed:
        own = matrix[None] if draw.instances is None else matrix @ draw.instances
        source.claim(len(placements) * len(own) * _MATRIX_BYTES, "instances")
        instances = (placements[:, None] @ own).reshape(-1, 4, 4)
        draws.append(
            VertexIndexDraw(
                draw.vertices,
                draw.indices,
                material=draw.material,
                topology=draw.topology,
                instances=instances,
                deformation=draw.deformation,
                name=draw.name,
            )
        )
    return draws


class _Draws(WorldVisitor):
    def __init__(self, root: Node) -> None:
        super().__init__()
        self.placed: list[tuple[VertexIndexDraw, Array]] = []
        self.traverse(root)

    def visit_vertex_index_draw(self, draw: VertexIndexDraw) -> None:
        self.placed.append((draw, self.matrix))
