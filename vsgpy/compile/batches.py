"""Rows in drawing order, grouped by what they must bind."""

from typing import NamedTuple

import numpy as np

from vsgpy.compile.draw_table import DrawTable
from vsgpy.compile.interface import pack_batch
from vsgpy.compile.pipelines import Kind, Stage
from vsgpy.compile.programs import OPAQUE, Program
from vsgpy.compile.resources import DeviceResources
from vsgpy.gpu.protocol import Buffer, Resource
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import run_starts
from vsgpy.scene.material import PLAIN_MAPPINGS

_PLAIN_CONSTANTS = pack_batch(PLAIN_MAPPINGS, 1.0, 0)

# A kind as one sortable number, from its top bits down: phase; 3 less the corners, so that lines and points
# follow triangles and win a tie in depth with the surface that they lie on; program; vertex layout; mirrored.
_PHASE_SHIFT, _CORNERS_SHIFT, _PROGRAM_SHIFT = 50, 48, 16


class Batch(NamedTuple):
    """All that a run of draws binds."""

    phase: int
    pipeline: Resource
    textures: Resource | None
    constants: bytes
    vertices: Buffer
    indices: Buffer | None


class Batches:
    """For ascending `rows` that draw something, and whose meshes and textures are on the device.

    Its arrays have an entry for each row. A `Batch` is made only when asked for, since a paged scene draws
    few of those that it holds.
    """

    def __init__(self, table: DrawTable, resources: DeviceResources, rows: Array) -> None:
        geometry, programs = resources.geometry, table.styles.programs
        meshes, sets, ranges = geometry.meshes, geometry.vertex_sets, geometry.pools.reservations
        mesh, vertex_set = table.rows.mesh[rows], table.rows.vertex_set[rows]
        program = table.styles.program[table.rows.style[rows]]
        phase, corners, indexed = programs.phase[program], meshes.corners[mesh], meshes.index_count[mesh] >= 0
        vertex_range, index_range = sets.reservation[vertex_set], meshes.reservation[mesh]
        vertex_block, index_block = (
            ranges.block[vertex_range],
            np.where(indexed, ranges.block[index_range], -1),
        )

        kind = phase << _PHASE_SHIFT | 3 - corners << _CORNERS_SHIFT
        kind |= sets.flags[vertex_set] << 1 | table.rows.mirrored[rows]
        blocks = vertex_block.astype(np.int64) << 32 | index_block + 1
        # Programs go by their first rows: their ids depend on earlier scenes, and order decides ties in depth.
        first_rows = np.empty(programs.size, np.int64)
        first_rows[program[::-1]] = rows[::-1]
        order = np.lexsort((blocks, kind | first_rows[program] << _PROGRAM_SHIFT))
        kind |= program << _PROGRAM_SHIFT
        starts = run_starts(kind[order], blocks[order])

        counts = geometry.element_counts(mesh)
        first_vertex = ranges.offset[vertex_range] // sets.stride[vertex_set]
        first_index = (ranges.offset[index_range] + meshes.index_start[mesh]) // 4
        commands = np.empty((len(rows), 5), np.uint32)
        commands[:, 0], commands[:, 1], commands[:, 4] = counts, 1, rows
        commands[:, 2] = np.where(indexed, first_index, first_vertex)
        commands[:, 3] = np.where(indexed, first_vertex, rows)

        self.rows, self.mesh, self.phase = rows[order], mesh[order], phase[order]
        self.batch = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows)))
        self.commands = commands.take(order, axis=0)  # Vulkan's indirect commands, for one instance
        self.triangles = np.where(corners == 3, counts // 3, 0)[order]
        custom = programs.custom[program[order]]
        self.unbounded = (
            custom if custom.any() else None
        )  # a user's shader may move these out of their bounds
        self.count = len(starts)
        self.opaque_count = int(np.count_nonzero(phase == OPAQUE))
        self.row_limit = int(rows[-1]) + 1 if len(rows) else 0
        self.glow = table.styles.glow
        self._leaders = np.stack(
            [each[order[starts]] for each in (kind, vertex_block, index_block, first_vertex)], 1
        )
        self._programs, self._resources = programs, resources
        self._made: dict[Stage, dict[int, Batch]] = {}

    def bound(self, stage: Stage, numbers: list[int]) -> list[Batch]:
        """These batches, each of which must still have a live row. Pipelines are made as needed."""
        made = self._made.setdefault(stage, {})
        if missing := [number for number in numbers if number not in made]:
            buffer_of, last_key = self._resources.geometry.pools.buffer, None
            for number, (key, vertices, indices, first) in zip(
                missing, self._leaders[missing].tolist(), strict=True
            ):
                if key != last_key:
                    last_key, state = key, self._state(stage, key, first)
                made[number] = Batch(
                    *state, buffer_of(vertices), buffer_of(indices) if indices >= 0 else None
                )
        return [made[number] for number in numbers]

    def _state(
        self, stage: Stage, key: int, first_vertex: int
    ) -> tuple[int, Resource, Resource | None, bytes]:
        program = self._programs.keys[key >> _PROGRAM_SHIFT & 0xFFFFFFFF]
        kind = Kind(program, (key & 0xFFFF) >> 1, 3 - (key >> _CORNERS_SHIFT & 3), bool(key & 1))
        pipeline, samples = self._resources.pipelines.get(stage, kind)
        textures = self._resources.textures.binding(program.maps) if samples else None
        return key >> _PHASE_SHIFT, pipeline, textures, _constants(program, first_vertex)


def _constants(program: Program, first_vertex: int) -> bytes:
    """A program that deforms has one set of vertices, so its batch's first vertex is every draw's."""
    if program.mappings is None and program.occlusion_strength == 1 and not program.deforms:
        return _PLAIN_CONSTANTS
    return pack_batch(program.mappings or PLAIN_MAPPINGS, program.occlusion_strength, first_vertex)
