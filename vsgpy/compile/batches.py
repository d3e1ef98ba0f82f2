"""Rows in drawing order, grouped by what they must bind."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vsgpy.compile.draw_table import DrawTable
from vsgpy.compile.interface import pack_batch
from vsgpy.compile.pipelines import Kind, Stage
from vsgpy.compile.programs import OPAQUE, PLAIN_MAPPINGS, Program
from vsgpy.compile.resources import DeviceResources
from vsgpy.gpu.protocol import Buffer, Resource
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import run_starts

_PLAIN_CONSTANTS = pack_batch(PLAIN_MAPPINGS, 1.0, 0)


class Batch(NamedTuple):
    phase: int
    kind: int  # an index into `Batches.kinds`
    constants: bytes
    vertices: Buffer
    indices: Buffer | None


class Binding(NamedTuple):
    pipeline: Resource
    textures: Resource | None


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
    row_limit: int  # one past the highest row
    glow: bool
    kinds: list[Kind]
    resources: DeviceResources
    _bindings: dict[Stage, list[Binding]] = field(default_factory=dict)

    def bindings(self, stage: Stage) -> list[Binding]:
        """One for each kind. Pipelines are made as needed."""
        if stage not in self._bindings:
            pipelines, textures = self.resources.pipelines, self.resources.textures
            found = [pipelines.get(stage, kind) for kind in self.kinds]
            self._bindings[stage] = [
                Binding(pipeline, textures.binding(kind.program.maps) if samples else None)
                for kind, (pipeline, samples) in zip(self.kinds, found, strict=True)
            ]
        return self._bindings[stage]


def make_batches(table: DrawTable, resources: DeviceResources, rows: Array) -> Batches:
    """For ascending `rows` that draw something. Their meshes and textures must be on the device."""
    geometry, programs = resources.geometry, table.styles.programs
    meshes, sets, ranges = geometry.meshes, geometry.vertex_sets, geometry.pools.reservations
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

    batches: list[Batch] = []
    kinds: list[Kind] = []
    last_key = None
    leaders = (values[order[starts]].tolist() for values in (kind, vertex_block, index_block, first_vertex))
    for key, vertices, indices, first in zip(*leaders, strict=True):
        if key != last_key:
            last_key, drawn = key, programs.keys[key >> 16 & 0xFFFFFFFF]
            kinds.append(Kind(drawn, (key & 0xFFFF) >> 1, 3 - (key >> 48 & 3), bool(key & 1)))
            constants = _constants(drawn, first)
        index_buffer = geometry.pools.buffer(indices) if indices >= 0 else None
        batches.append(
            Batch(key >> 50, len(kinds) - 1, constants, geometry.pools.buffer(vertices), index_buffer)
        )
    unbounded = programs.custom[program[order]]
    return Batches(
        batches=batches,
        rows=rows[order],
        batch=np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows))),
        mesh=mesh[order],
        phase=phase[order],
        commands=commands.take(order, axis=0),
        triangles=np.where(corners == 3, counts // 3, 0)[order],
        unbounded=unbounded if unbounded.any() else None,
        opaque_count=int(np.count_nonzero(phase == OPAQUE)),
        row_limit=int(rows[-1]) + 1 if len(rows) else 0,
        glow=table.styles.glow,
        kinds=kinds,
        resources=resources,
    )


def _constants(program: Program, first_vertex: int) -> bytes:
    """A program that deforms has one set of vertices, so its batch's first vertex is every draw's."""
    if program.mappings is None and program.occlusion_strength == 1 and not program.deforms:
        return _PLAIN_CONSTANTS
    return pack_batch(program.mappings or PLAIN_MAPPINGS, program.occlusion_strength, first_vertex)
