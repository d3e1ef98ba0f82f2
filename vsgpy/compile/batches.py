"""Rows in drawing order, grouped by what they must bind."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vsgpy.compile.draw_table import DrawTable
from vsgpy.compile.pipelines import pipeline_spec
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.styles import OPAQUE
from vsgpy.gpu.protocol import Buffer, Resource
from vsgpy.gpu.types import Array, PassSpec
from vsgpy.memory.columns import run_starts


class Batch(NamedTuple):
    phase: int
    pipeline: Resource
    texture: Resource | None
    vertices: Buffer
    indices: Buffer | None


@dataclass(frozen=True)
class Batches:
    """The arrays have an entry for each row that has something to draw."""

    batches: list[Batch]
    rows: Array
    batch: Array
    mesh: Array
    phase: Array
    commands: Array  # (n, 5) uint32: Vulkan's indirect commands, for one instance
    triangles: Array
    unbounded: Array | None  # a mask of those under a user's shader, which may move them out of their bounds
    opaque_count: int


def drawn_rows(table: DrawTable, resources: DeviceResources) -> Array:
    rows = np.flatnonzero(table.rows.live[: table.rows.size])
    return rows[resources.geometry.element_counts(table.rows.mesh[rows]) > 0]


def make_batches(table: DrawTable, resources: DeviceResources, render_pass: PassSpec) -> Batches:
    """Every mesh and texture must be on the device. Pipelines are made as needed."""
    geometry, programs = resources.geometry, table.styles.programs
    meshes, sets, ranges = geometry.meshes, geometry.vertex_sets, geometry.pools.reservations
    rows = drawn_rows(table, resources)
    mesh, vertex_set = table.rows.mesh[rows], table.rows.vertex_set[rows]
    program = table.styles.program[table.rows.style[rows]]
    indexed = meshes.index_count[mesh] >= 0
    vertex_range, index_range = sets.reservation[vertex_set], meshes.reservation[mesh]
    vertex_block, index_block = ranges.block[vertex_range], np.where(indexed, ranges.block[index_range], -1)

    # Lines and points come after triangles, and so win a tie in depth with the surface that they lie on.
    phase, corners = programs.phase[program], meshes.corners[mesh]
    kind = (
        (phase << 2 | 3 - corners) << 48
        | program << 16
        | sets.flags[vertex_set] << 1
        | table.rows.mirrored[rows]
    )
    blocks = vertex_block.astype(np.int64) << 32 | index_block + 1
    order = np.lexsort((blocks, kind))
    starts = run_starts(kind[order], blocks[order])

    counts = geometry.element_counts(mesh)
    first_vertex = ranges.offset[vertex_range] // sets.stride[vertex_set]
    commands = np.empty((len(rows), 5), np.uint32)
    commands[:, 0], commands[:, 1] = counts, 1
    commands[:, 2] = np.where(
        indexed, (ranges.offset[index_range] + meshes.index_start[mesh]) // 4, first_vertex
    )
    commands[:, 3] = np.where(indexed, first_vertex, rows)
    commands[:, 4] = rows

    batches, bound = [], {}
    leaders = order[starts]
    for key, vertices, indices in zip(
        *(a[leaders].tolist() for a in (kind, vertex_block, index_block)), strict=True
    ):
        if key not in bound:
            bound[key] = _bindings(key, table, resources, render_pass)
        index_buffer = geometry.pools.buffer(indices) if indices >= 0 else None
        batches.append(Batch(*bound[key], geometry.pools.buffer(vertices), index_buffer))
    custom = [number for number, key in programs.keys.items() if key.shader is not None]
    return Batches(
        batches=batches,
        rows=rows[order],
        batch=np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows))),
        mesh=mesh[order],
        phase=phase[order],
        commands=commands.take(order, axis=0),
        triangles=np.where(corners == 3, counts // 3, 0)[order],
        unbounded=np.isin(program[order], custom) if custom else None,
        opaque_count=int(np.count_nonzero(phase == OPAQUE)),
    )


def _bindings(
    kind: int, table: DrawTable, resources: DeviceResources, render_pass: PassSpec
) -> tuple[int, Resource, Resource | None]:
    program = table.styles.programs.keys[kind >> 16 & 0xFFFFFFFF]
    spec = pipeline_spec(render_pass, program, (kind & 0xFFFF) >> 1, 3 - (kind >> 48 & 3), bool(kind & 1))
    texture = resources.textures.binding(program.texture) if spec.textured and program.texture else None
    return program.phase, resources.pipelines.get(spec), texture
