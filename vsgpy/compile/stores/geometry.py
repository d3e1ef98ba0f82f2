"""The geometry that one device holds, shared by every scene on it.

A draw's vertices and indices take one reservation, vertices first. A draw whose vertices are on the device
already reserves only its indices. A reservation starts at a multiple of its vertex stride, so that draws
anywhere in a block are reached by `vertexOffset` with the block bound once.

The store announces MOVED when a mesh that was placed moves, is vacated or changes its kind, and
RESHAPED when the bounds of vertex sets may have changed. `VertexSets.edited_since` says which.
"""

from collections.abc import Sequence
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np

from vsgpy.compile.registry import Registry
from vsgpy.compile.stores.chunks import ChunkStore
from vsgpy.compile.stores.vertex_sets import VertexSets
from vsgpy.errors import HostCopyError
from vsgpy.gpu.types import Array
from vsgpy.memory import MemoryBufferPools
from vsgpy.memory.columns import column
from vsgpy.memory.compaction import ranges_of_partial_blocks
from vsgpy.scene import VertexIndexDraw, Vertices
from vsgpy.scene.changes import ChangeLog, announce
from vsgpy.scene.draw import gather
from vsgpy.scene.vertices import ALL_ROWS, LAYOUT, packed_arrays
from vsgpy.transfer import Destinations, TransferTask

MOVED, RESHAPED = "moved", "reshaped"
_Spans = dict[Any, int]  # what the edits of one vertex set announced
_PADDING = [np.zeros(words, np.uint32) for words in range(32)]


class Meshes(Registry[VertexIndexDraw]):
    vertex_set: Array = column(np.int64)
    corners: Array = column(np.int64)
    index_count: Array = column(np.int64)  # -1 draws the vertices in order
    reservation: Array = column(np.int64, fill=-1)  # of its indices
    index_start: Array = column(np.int64)  # bytes into the reservation
    # The rest are the ChunkStore's.
    progress: Array = column(np.int8)
    due: Array = column(np.int64)  # the frame in which work on it starts, or 0
    patience: Array = column(np.int64, fill=1)  # how many frames it must first stand still
    was_sorted: Array = column(bool)
    chunk_reservation: Array = column(np.int64, fill=-1)
    first_chunk: Array = column(np.int64)
    chunk_count: Array = column(np.int64)
    reach: Array = column(np.float64, 2, 3, fill=np.nan)  # of a sample of its triangles, and of all


class GeometryStore:
    def __init__(self, pools: MemoryBufferPools, transfer: TransferTask) -> None:
        self.pools, self._transfer = pools, transfer
        self.meshes, self.vertex_sets = Meshes(), VertexSets()
        self.chunks = ChunkStore(self, transfer)
        self._uploaded_once: list[VertexIndexDraw] = []  # draws whose host copy may now go
        self._mesh_log = ChangeLog(self.meshes.ids, VertexIndexDraw)
        self._vertex_log = ChangeLog(self.vertex_sets.ids, Vertices)
        self._holders = np.zeros(0, np.int8)  # by reservation: its vertex set, its mesh, or both

    @property
    def has_edits(self) -> bool:
        return bool(self._mesh_log.edits or self._vertex_log.edits)

    def acquire(self, draws: Sequence[VertexIndexDraw]) -> Array:
        """Mesh ids, each with one more user. Nothing reaches the device until `place`."""
        ids, new, new_draws = self.meshes.acquire(draws)
        if new_draws:
            sets, new_sets, new_vertices = self.vertex_sets.acquire(gather(new_draws, "vertices"))
            self.meshes.vertex_set[new] = sets
            self.meshes.corners[new] = gather(new_draws, "corners")
            self.meshes.index_count[new] = _index_counts(new_draws)
            self.vertex_sets.describe(new_sets, new_vertices)
            self.vertex_sets.measure(new_sets, new_vertices)
        return ids

    def sweep(self) -> None:
        """Give up the memory of what nothing uses."""
        if len(dead := self.meshes.unused()):
            self.chunks.drop(dead)
            self._vacate(self.meshes, dead)
            self.vertex_sets.release(self.meshes.vertex_set[dead])
            self.meshes.forget(dead)
            dead = self.vertex_sets.unused()
            self._vacate(self.vertex_sets, dead)
            self.vertex_sets.forget(dead)

    def element_counts(self, meshes: Array) -> Array:
        """How many indices, or else vertices, each mesh draws. 0 means that it needs no memory either."""
        indices = self.meshes.index_count[meshes]
        vertices = self.vertex_sets.count[self.meshes.vertex_set[meshes]]
        return np.where(indices < 0, vertices - vertices % self.meshes.corners[meshes], indices)

    def missing(self, meshes: Array) -> tuple[Array, Array, Array]:
        """Of distinct `meshes`: those with something to upload, and how many vertex and index bytes."""
        meshes = meshes[self.element_counts(meshes) > 0]
        sets = self.meshes.vertex_set[meshes]
        first_user = np.empty(self.vertex_sets.size, np.intp)
        first_user[sets[::-1]] = meshes[::-1]
        brings_vertices = (self.vertex_sets.reservation[sets] < 0) & (first_user[sets] == meshes)
        vertex_bytes = brings_vertices * self.vertex_sets.count[sets] * self.vertex_sets.stride[sets]
        index_bytes = (
            (self.meshes.reservation[meshes] < 0) * np.maximum(self.meshes.index_count[meshes], 0) * 4
        )
        wanted = vertex_bytes + index_bytes > 0
        return meshes[wanted], vertex_bytes[wanted], index_bytes[wanted]

    def place(self, meshes: Array) -> None:
        """Reserve for, and queue the upload of, whatever distinct `meshes` lack: all of it, or none."""
        meshes, vertex_bytes, index_bytes = self.missing(meshes)
        if not len(meshes):
            return
        alignments = np.where(vertex_bytes > 0, self.vertex_sets.stride[self.meshes.vertex_set[meshes]], 4)
        # In the order that the pools pack them, so that neighbours merge into one copy.
        order = np.argsort(alignments, kind="stable")
        meshes, vertex_bytes, index_bytes, alignments = (
            values[order] for values in (meshes, vertex_bytes, index_bytes, alignments)
        )
        draws = self.meshes.keys_of(meshes)
        arrays = _upload_stream(draws, vertex_bytes, index_bytes, -(vertex_bytes + index_bytes) % alignments)
        self._transfer.prepare()
        ids = self.pools.reserve(vertex_bytes + index_bytes, alignments)
        table = self.pools.reservations
        ranges = Destinations(self.pools.buffer, table.block[ids], table.offset[ids], table.bytes[ids])
        self._transfer.write(ranges, arrays, fresh=True)
        has_vertices, has_indices = vertex_bytes > 0, index_bytes > 0
        self._hold(ids, has_vertices.astype(np.int8) + has_indices)
        self.vertex_sets.reservation[self.meshes.vertex_set[meshes[has_vertices]]] = ids[has_vertices]
        self.meshes.reservation[meshes[has_indices]] = ids[has_indices]
        self.meshes.index_start[meshes[has_indices]] = vertex_bytes[has_indices]
        if not all(gather(draws, "keep_host_copy")):
            self._uploaded_once += [draw for draw in draws if not draw.keep_host_copy]

    def replace_vertices(self, vertex_set: int, reservation: int) -> None:
        """For the chunks: give it another reservation, or with -1 none."""
        self._vacate(self.vertex_sets, np.array([vertex_set]))
        if reservation >= 0:
            self.vertex_sets.reservation[vertex_set] = reservation
            self._hold(np.array([reservation]), 1)
        self.announce_move()

    def announce_move(self) -> None:
        announce(self, MOVED)

    def drop_host_copies(self) -> None:
        """Of the draws that asked for it, and that a failed compile has not since lost its hold on."""
        if self._uploaded_once:
            draws, self._uploaded_once = self._uploaded_once, []
            ids = self.meshes.ids
            meshes = np.unique(np.array([ids[draw] for draw in draws if draw in ids], np.intp))
            meshes = meshes[self.element_counts(meshes) > 0]
            for draw in self.meshes.keys_of(np.setdiff1d(meshes, self.missing(meshes)[0])):
                draw.drop_host_copy()

    def evict_partial_blocks(self) -> Array:
        """Vacate each block that is not full and can be uploaded again. Return the meshes to `place`."""
        meshes = np.flatnonzero(self.meshes.live)
        sets = self.meshes.vertex_set[meshes]
        evicted = np.zeros(len(meshes), bool)
        for reservations in ranges_of_partial_blocks(self.pools):
            by_indices = np.isin(self.meshes.reservation[meshes], reservations)
            by_vertices = np.isin(self.vertex_sets.reservation[sets], reservations)
            if all(draw.has_host_copy for draw in self.meshes.keys_of(meshes[by_indices | by_vertices])):
                self._vacate(self.meshes, meshes[by_indices])
                self._vacate(self.vertex_sets, np.unique(sets[by_vertices]))
                evicted |= by_indices | by_vertices
                self.announce_move()
        return meshes[evicted]

    def apply_edits(self) -> None:
        """Queue the upload of changed ranges. What changed size is vacated, for `place` to upload afresh."""
        edits, known = self._vertex_log.take(), self.vertex_sets.ids
        if not edits.keys() <= known.keys():
            edits = {vertices: spans for vertices, spans in edits.items() if vertices in known}
        ids, sets, spans = (
            np.array([known[each] for each in edits], np.intp),
            list(edits),
            list(edits.values()),
        )
        resized_sets = self._take_vertex_edits(ids, sets, spans) if edits else []
        rewritten, resized = self._take_index_edits()
        for draw in self.meshes.keys_of(resized):
            if not draw.vertices.shared and draw.vertices.has_host_copy:
                resized_sets.append(known[draw.vertices])
        if len(resized) or resized_sets:
            self._vacate_resized(resized, resized_sets)
        if edits:
            self._write_vertices(ids, sets, spans)
        if len(placed := rewritten[self.meshes.reservation[rewritten] >= 0]):
            arrays = [draw.packed_indices for draw in self.meshes.keys_of(placed)]
            starts, sizes = self.meshes.index_start[placed], 4 * self.meshes.index_count[placed]
            self._write_in_place(self.meshes.reservation[placed], starts, sizes, arrays)

    def _take_vertex_edits(self, ids: Array, sets: list[Vertices], spans: list[_Spans]) -> list[int]:
        """Bring the table up to date, and return the sets whose count or layout has changed."""
        table = self.vertex_sets
        origins, had_transparency, counts = table.origin[ids], table.has_transparency[ids], table.count[ids]
        if resized := [index for index, edited in enumerate(spans) if LAYOUT in edited]:
            table.describe(ids[resized], [sets[index] for index in resized])
        table.measure(ids, sets)
        self.chunks.notice_edits(ids)
        if len(recounted := ids[table.count[ids] != counts]):
            self.chunks.drop(np.flatnonzero(np.isin(self.meshes.vertex_set, recounted) & self.meshes.live))
        if (table.has_transparency[ids] != had_transparency).any():
            self.announce_move()
        table.stamp(ids, ids[(table.origin[ids] != origins).any(axis=1)])
        announce(self, RESHAPED)
        return list(ids[resized].tolist())

    def _take_index_edits(self) -> tuple[Array, Array]:
        """Bring the table up to date. Return the meshes that have as many new indices as before, and the others."""
        known = self.meshes.ids
        draws = [draw for draw, news in self._mesh_log.take().items() if "indices" in news and draw in known]
        ids = np.array([known[draw] for draw in draws], np.intp)
        if not draws:
            return ids, ids
        self.vertex_sets.stamp(self.meshes.vertex_set[ids], ids[:0])  # what is framed follows the indices
        announce(self, RESHAPED)
        self.chunks.drop(ids)
        counts = np.array(_index_counts(draws))
        is_resized, self.meshes.index_count[ids] = counts != self.meshes.index_count[ids], counts
        return ids[~is_resized], ids[is_resized]

    def _write_vertices(self, ids: Array, sets: list[Vertices], spans: list[_Spans]) -> None:
        """Queue the upload of the edited rows of those that are on the device."""
        table = self.vertex_sets
        is_in_place, is_whole = table.reservation[ids] >= 0, np.array([ALL_ROWS in each for each in spans])
        for index in (
            np.flatnonzero(np.isin(ids, list(self.chunks.sorted))).tolist() if self.chunks.sorted else ()
        ):
            rows = [(0, sets[index].count)] if is_whole[index] else _merged(spans[index])
            self.chunks.write_sorted(int(ids[index]), rows)
            is_in_place[index] = False
        if len(whole := np.flatnonzero(is_in_place & is_whole)):
            arrays, own = packed_arrays([sets[index] for index in whole.tolist()]), ids[whole]
            self._write_in_place(table.reservation[own], 0, table.count[own] * table.stride[own], arrays)
        if picks := np.flatnonzero(is_in_place & ~is_whole).tolist():
            self._write_rows(ids[picks], [sets[index] for index in picks], [spans[index] for index in picks])

    def _write_rows(self, ids: Array, sets: list[Vertices], spans: list[Any]) -> None:
        """Each of `spans` holds the (start, stop) of one or more edits."""
        for index in np.flatnonzero(np.fromiter(map(len, spans), np.intp) > 1).tolist():
            spans[index] = _merged(spans[index])
        arrays = [rows[a:b] for rows, each in zip(packed_arrays(sets), spans, strict=True) for a, b in each]
        owners = ids.repeat(np.fromiter(map(len, spans), np.intp))
        bounds = np.fromiter(chain.from_iterable(chain.from_iterable(spans)), np.int64).reshape(-1, 2)
        starts, stops = bounds.T * self.vertex_sets.stride[owners]
        self._write_in_place(self.vertex_sets.reservation[owners], starts, stops - starts, arrays)

    def _vacate_resized(self, meshes: Array, sets: list[int]) -> None:
        reservations = self.vertex_sets.reservation[sets]
        # Indices that sit behind resized vertices go with them, or the old vertices' room would stay taken.
        roommates = np.flatnonzero(
            np.isin(self.meshes.reservation[: self.meshes.size], reservations[reservations >= 0])
        )
        movable = [_has_host_indices(draw) for draw in self.meshes.keys_of(roommates)]
        self._vacate(self.meshes, np.union1d(meshes, roommates[movable]))
        self._vacate(self.vertex_sets, np.unique(np.array(sets, np.intp)))
        self.announce_move()

    def _hold(self, reservations: Array, counts: Array | int) -> None:
        if (size := self.pools.reservations.size) > len(self._holders):
            self._holders = np.concatenate([self._holders, np.zeros(size, np.int8)])
        self._holders[reservations] = counts

    def _vacate(self, table: Meshes | VertexSets, ids: Array) -> None:
        if table is self.vertex_sets:
            self.chunks.unsort(ids)
        reservations = table.reservation[ids]
        reservations = reservations[reservations >= 0]
        table.reservation[ids] = -1
        self._holders[reservations] -= 1
        self.pools.release(reservations[self._holders[reservations] == 0])

    def _write_in_place(
        self, reservations: Array, starts: Array | int, sizes: Array, arrays: list[Array]
    ) -> None:
        """`starts` and `sizes` are in bytes, within each reservation."""
        table = self.pools.reservations
        offsets = table.offset[reservations] + starts
        self._transfer.write(
            Destinations(self.pools.buffer, table.block[reservations], offsets, sizes), arrays
        )


def _index_counts(draws: list[VertexIndexDraw]) -> list[int]:
    return [-1 if count is None else count for count in gather(draws, "index_count")]


def _has_host_indices(draw: VertexIndexDraw) -> bool:
    try:
        return draw.packed_indices is not None
    except HostCopyError:
        return False


def _upload_stream(
    draws: list[VertexIndexDraw], vertex_bytes: Array, index_bytes: Array, padding: Array
) -> list[Array]:
    """Each draw's vertices, indices and padding, as far as it has them."""
    nothing = _PADDING[0]
    if vertex_bytes.all():
        parts = [packed_arrays(gather(draws, "vertices"))]
    else:
        parts = [
            [
                d.vertices.packed if size else nothing
                for d, size in zip(draws, vertex_bytes.tolist(), strict=True)
            ]
        ]
    indices = gather(draws, "indices")
    if index_bytes.all() and NoneType not in map(type, indices):
        parts.append(indices)
    else:
        sizes = index_bytes.tolist()
        parts.append([d.packed_indices if size else nothing for d, size in zip(draws, sizes, strict=True)])
    if padding.any():
        parts.append([_PADDING[words] for words in (padding // 4).tolist()])
    stream = [nothing] * (len(parts) * len(draws))
    for turn, part in enumerate(parts):
        stream[turn :: len(parts)] = part
    return stream


def _merged(spans: _Spans) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], stop)
        elif stop > start:
            merged.append((start, stop))
    return merged
