"""Rows in drawing order, in runs that bind the same things."""

import struct
from typing import NamedTuple

import numpy as np

from vsgpy.compile.render_state import Phase, PipelineKey
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.stores.chunks import LARGE
from vsgpy.compile.tables.materials import Materials
from vsgpy.compile.tables.rows import Rows
from vsgpy.gpu.protocol import Buffer, Resource
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import distinct
from vsgpy.runs import run_starts
from vsgpy.scene.state_group import Form


class Batch(NamedTuple):
    """All that a run of draws binds."""

    phase: Phase
    key: PipelineKey
    textures: Resource | None
    constants: bytes
    vertices: Buffer
    indices: Buffer | None


class Batches:
    """Its arrays have an entry for each of `ids`: rows in drawing order, whose data is all on the device.

    A `Batch` is made only when asked for, since a paged scene draws few of those that it holds.

    kinds: for each row, what `kinds_of` gives
    large: and what `are_large` does
    """

    def __init__(
        self,
        ids: Array,
        kinds: Array,
        large: Array,
        rows: Rows,
        materials: Materials,
        resources: DeviceResources,
    ) -> None:
        geometry = resources.geometry
        meshes, sets, ranges = geometry.meshes, geometry.vertex_sets, geometry.pools.reservations
        self.rows, self.mesh, self.phase = ids, rows.mesh[ids], kinds >> PHASE_SHIFT
        vertex_set, indexed = rows.vertex_set[ids], meshes.index_count[self.mesh] >= 0
        vertex_range, index_range = sets.reservation[vertex_set], meshes.reservation[self.mesh]
        (self.large,) = large.nonzero()  # entries
        index_start = meshes.index_start[self.mesh]
        if len(chunked := self.large[meshes.chunk_reservation[self.mesh[self.large]] >= 0]):
            index_range[chunked] = meshes.chunk_reservation[self.mesh[chunked]]
            indexed[chunked], index_start[chunked] = True, 0
        vertex_block, index_block = (
            ranges.block[vertex_range],
            np.where(indexed, ranges.block[index_range], -1),
        )

        counts = geometry.element_counts(self.mesh)
        first_vertex = ranges.offset[vertex_range] // sets.stride[vertex_set]
        first_index = (ranges.offset[index_range] + index_start) // 4
        self.commands = np.empty((len(ids), 5), np.uint32)  # Vulkan's indirect commands, for one instance
        self.commands[:, 0], self.commands[:, 1], self.commands[:, 4] = counts, 1, ids
        self.commands[:, 2] = np.where(indexed, first_index, first_vertex)
        self.commands[:, 3] = np.where(indexed, first_vertex, ids)
        self.indexed, self.corners = indexed, meshes.corners[self.mesh]
        self.triangles = np.where(self.corners == 3, counts // 3, 0)
        self.has_points = bool((self.corners == 1).any())
        self.has_chunks, self.large_primitives, self.most_primitives = False, 0, 0
        if len(self.large):
            self.has_chunks = bool(meshes.chunk_count[self.mesh[self.large]].any())
            primitives = counts[self.large] // self.corners[self.large]
            self.large_primitives, self.most_primitives = int(primitives.sum()), int(primitives.max())

        starts = run_starts(kinds, vertex_block, index_block)
        self.batch, self.batch_count = np.zeros(len(ids), np.intp), len(starts)
        self.batch[starts[1:]] = 1
        self.batch = self.batch.cumsum()
        self.row_limit = int(ids.max(initial=-1)) + 1
        self.unsorted_count = int(self.phase.searchsorted(Phase.SORTED))
        custom = materials.states.custom[states := kinds >> _STATE_SHIFT & _STATE_MASK]
        self.unbounded = ids[custom]  # a user's shader may move these out of their bounds
        overhanging = materials.states.form[states] >= Form.WIDE_LINES
        self.unculled = ids[custom | overhanging]
        self._leaders = np.array(
            [each[starts] for each in (kinds, vertex_block, index_block, first_vertex)]
        ).T
        self._states, self._resources = materials.states, resources
        self._made: dict[int, Batch] = {}

    def bound(self, numbers: list[int]) -> list[Batch]:
        """These batches, each of which must still have a live row."""
        if missing := [number for number in numbers if number not in self._made]:
            buffer_of, last_kind = self._resources.geometry.pools.buffer, None
            for number, (kind, vertices, indices, first) in zip(
                missing, self._leaders[missing].tolist(), strict=True
            ):
                if kind != last_kind:
                    last_kind, shared = kind, self._bindings(kind, first)
                self._made[number] = Batch(
                    *shared, buffer_of(vertices), buffer_of(indices) if indices >= 0 else None
                )
        return [self._made[number] for number in numbers]

    def opaque_pipeline_keys(self, entries: Array | None = None) -> set[PipelineKey]:
        """Of all its rows or of some, which must still be live."""
        kinds = self._leaders[:, 0] if entries is None else self._leaders[distinct(self.batch[entries]), 0]
        return {self._key(kind) for kind in set(kinds.tolist()) if kind >> PHASE_SHIFT == Phase.OPAQUE}

    def are_plain(self) -> Array:
        """A mask of the batches of opaque triangles that every pass treats alike."""
        kinds, states = self._leaders[:, 0], self._states
        state = kinds >> _STATE_SHIFT & _STATE_MASK
        plain: Array = (kinds >> CORNERS_SHIFT == 0) & (states.plain[state] > states.annotation[state])
        return plain

    def count_inside(self, cuts: Array) -> int:
        """How many of the distinct places among its rows have the same batch on both sides."""
        cuts = distinct(cuts[(cuts > 0) & (cuts < len(self.rows))])
        return int(np.count_nonzero(self.batch[cuts - 1] == self.batch[cuts]))

    def _key(self, kind: int) -> PipelineKey:
        state = self._states.keys[kind >> _STATE_SHIFT & _STATE_MASK]
        return state.pipeline_key(
            kind >> 2 & 0x7F, 3 - (kind >> CORNERS_SHIFT & 3), bool(kind & 1), bool(kind & 2)
        )

    def _bindings(self, kind: int, first_vertex: int) -> tuple[Phase, PipelineKey, Resource | None, bytes]:
        """A state that counts vertices has one set of vertices, so its batch's first vertex is every draw's."""
        state, key = self._states.keys[kind >> _STATE_SHIFT & _STATE_MASK], self._key(kind)
        samples = key.slots or key.deforms or (key.shader and key.shader.texture_slots)
        textures = self._resources.textures.binding(state.maps.by_binding) if samples else None
        return (
            Phase(kind >> PHASE_SHIFT),
            key,
            textures,
            struct.pack("i", first_vertex if key.counts_vertices else 0),
        )


# A kind is all that splits a batch except the pools' blocks, as one number. From its top bits down: the phase;
# 3 less the corners, so that lines and points follow triangles, and win a tie in depth with the surface that
# they lie on; the render state; the vertex layout; whether its vertices' alpha makes it blend; whether it is
# mirrored.
PHASE_SHIFT, CORNERS_SHIFT, _STATE_SHIFT, _STATE_MASK = 35, 33, 9, 0xFFFFFF


def kinds_of(
    ids: Array, rows: Rows, materials: Materials, resources: DeviceResources, blended: Array | None = None
) -> Array:
    """`blended` says which rows have transparency besides that of their vertices."""
    state, geometry = materials.state[rows.material[ids]], resources.geometry
    sets, states = rows.vertex_set[ids], materials.states
    clear = geometry.vertex_sets.has_transparency[sets]
    if rows.any_tinted:
        clear = clear | (rows.tint[ids, 3] < 1)
    clear = states.follows_vertex_alpha[state] & (clear if blended is None else clear | blended)
    kinds: Array = np.maximum(states.phase[state], clear * Phase.TRANSLUCENT) << PHASE_SHIFT
    kinds |= 3 - geometry.meshes.corners[rows.mesh[ids]] << CORNERS_SHIFT | state << _STATE_SHIFT
    kinds |= geometry.vertex_sets.flags[sets] << 2 | clear << 1 | rows.mirrored[ids]
    return kinds


def are_large(
    ids: Array, rows: Rows, materials: Materials, resources: DeviceResources, paged: Array | None
) -> Array:
    """A mask of the rows that a view may draw in part, and in the order of their chunks.

    That takes vertices that stay where the host has them, and primitives whose order does not show.

    paged: a mask over the levels. A page of triangles has coarser levels of its own
    """
    geometry, mesh = resources.geometry, rows.mesh[ids]
    corners = geometry.meshes.corners[mesh]
    large: Array = geometry.element_counts(mesh) >= LARGE * corners
    if paged is not None:
        large = np.where(paged[rows.level[ids]], corners == 1, large)
    if large.any():
        material, states = rows.material[ids], materials.states
        state = materials.state[material]
        large &= (materials.pose[material] < 0) & ~states.custom[state] & (states.phase[state] < Phase.SORTED)
        large &= states.form[state] < Form.EDGES
    return large
