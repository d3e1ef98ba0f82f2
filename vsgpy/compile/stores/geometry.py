"""The geometry that one device holds, shared by every scene on it.

A draw's vertices and indices take one reservation, vertices first. A draw whose vertices are on the device
already reserves only its indices. A reservation starts at a multiple of its vertex stride, so that draws
anywhere in a block are reached by `vertexOffset` with the block bound once.

The store announces MOVED when a mesh that was placed moves, is vacated or changes its kind, and
`(id, origin_moved)` for each vertex set whose bounds may have changed.
"""

from collections.abc import Sequence

import numpy as np

from vsgpy.compile.registry import Registry
from vsgpy.compile.stores.chunks import ChunkStore
from vsgpy.compile.tables.boxes import middle_and_half
from vsgpy.errors import HostCopyError
from vsgpy.gpu.types import Array
from vsgpy.memory import MemoryBufferPools
from vsgpy.memory.columns import column
from vsgpy.memory.compaction import ranges_of_partial_blocks
from vsgpy.scene import VertexIndexDraw, Vertices
from vsgpy.scene.changes import ChangeLog, announce, announce_each
from vsgpy.scene.draw import gather
from vsgpy.scene.vertices import HAS_COLORS, NO_ORIGIN, local_boxes, packed_arrays
from vsgpy.transfer import Destinations, TransferTask

MOVED = "moved"
_PADDING = [np.zeros(words, np.uint32) for words in range(32)]


class VertexSets(Registry[Vertices]):
    reservation: Array = column(np.int64, fill=-1)
    count: Array = column(np.int64)
    flags: Array = column(np.int64)
    stride: Array = column(np.int64)
    has_transparency: Array = column(bool)
    origin: Array = column(np.float64, 3)
    box: Array = column(np.float64, 2, 3, fill=np.nan)  # its middle and half its size, about the origin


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
        self._mesh_log, self._vertex_log = ChangeLog(self.meshes.ids), ChangeLog(self.vertex_sets.ids)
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
            self._describe(new_sets, new_vertices)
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
        writes: list[tuple[int, int, Array]] = []  # reservation, byte offset in it, data
        resized_sets: list[int] = []
        edited = {v: spans for v, spans in self._vertex_log.take().items() if v in self.vertex_sets.ids}
        for vertices, spans in edited.items():
            number = self.vertex_sets.ids[vertices]
            reservation = int(self.vertex_sets.reservation[number])
            if "layout" in spans:
                resized_sets.append(number)
            elif number in self.chunks.sorted:
                self.chunks.write_sorted(number, _merged(list(spans)))
            elif reservation >= 0:
                stride = 4 * vertices.layout.words
                writes += [(reservation, a * stride, vertices.packed[a:b]) for a, b in _merged(list(spans))]
        if edited:
            ids = np.array([self.vertex_sets.ids[vertices] for vertices in edited])
            origins, clear = self.vertex_sets.origin[ids], self.vertex_sets.has_transparency[ids]
            counts = self.vertex_sets.count[ids]
            self._describe(ids, list(edited))
            self.chunks.notice_edits(ids)
            if len(recounted := ids[self.vertex_sets.count[ids] != counts]):
                self.chunks.drop(
                    np.flatnonzero(np.isin(self.meshes.vertex_set, recounted) & self.meshes.live)
                )
            if (self.vertex_sets.has_transparency[ids] != clear).any():
                self.announce_move()
            displaced = (self.vertex_sets.origin[ids] != origins).any(axis=1)
            announce_each(self, zip(ids.tolist(), displaced.tolist(), strict=True))

        resized: list[int] = []
        for draw, changes in self._mesh_log.take().items():
            if "indices" in changes and draw in self.meshes.ids:
                number = self.meshes.ids[draw]
                reservation = int(self.meshes.reservation[number])
                announce(
                    self, (int(self.meshes.vertex_set[number]), False)
                )  # what is framed follows the indices
                self.chunks.drop(np.array([number]))
                (count,) = _index_counts([draw])
                if count != self.meshes.index_count[number]:
                    self.meshes.index_count[number] = count
                    resized.append(number)
                    if not draw.vertices.shared and draw.vertices.has_host_copy:
                        resized_sets.append(int(self.meshes.vertex_set[number]))
                elif reservation >= 0:
                    writes.append((reservation, int(self.meshes.index_start[number]), draw.packed_indices))
        if resized or resized_sets:
            self._vacate_resized(resized, resized_sets)
        self._write_in_place([write for write in writes if self._holders[write[0]]])

    def _vacate_resized(self, meshes: list[int], sets: list[int]) -> None:
        reservations = self.vertex_sets.reservation[sets]
        # Indices that sit behind resized vertices go with them, or the old vertices' room would stay taken.
        roommates = np.flatnonzero(
            np.isin(self.meshes.reservation[: self.meshes.size], reservations[reservations >= 0])
        )
        movable = [_has_host_indices(draw) for draw in self.meshes.keys_of(roommates)]
        self._vacate(self.meshes, np.union1d(np.array(meshes, np.intp), roommates[movable]))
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

    def _write_in_place(self, writes: list[tuple[int, int, Array]]) -> None:
        if writes:
            ids, starts, arrays = zip(*writes, strict=True)
            table, rows = self.pools.reservations, list(ids)
            sizes = np.array([array.nbytes for array in arrays])
            ranges = Destinations(self.pools.buffer, table.block[rows], table.offset[rows] + starts, sizes)
            self._transfer.write(ranges, arrays)

    def _describe(self, ids: Array, sets: list[Vertices]) -> None:
        table = self.vertex_sets
        table.count[ids] = counts = np.array([vertices.count for vertices in sets], np.int64)
        table.flags[ids] = flags = np.array([vertices.layout.flags for vertices in sets], np.int64)
        table.box[ids], table.has_transparency[ids] = np.nan, False
        if len(colored := np.flatnonzero(flags & HAS_COLORS)):
            table.has_transparency[ids[colored]] = [
                sets[index].has_transparency for index in colored.tolist()
            ]
        for kind in np.flatnonzero(np.bincount(flags[counts > 0])):
            picks = np.flatnonzero((flags == kind) & (counts > 0))
            alike = sets if len(picks) == len(sets) else [sets[index] for index in picks.tolist()]
            table.stride[ids[picks]] = 4 * alike[0].layout.words
            table.box[ids[picks]] = middle_and_half(local_boxes(alike))
        origins = np.zeros((len(ids), 3))
        for index in [index for index, vertices in enumerate(sets) if vertices.origin is not NO_ORIGIN]:
            origins[index] = sets[index].origin
        table.origin[ids] = origins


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
    parts.append(
        [d.packed_indices if size else nothing for d, size in zip(draws, index_bytes.tolist(), strict=True)]
    )
    if padding.any():
        parts.append([_PADDING[words] for words in (padding // 4).tolist()])
    stream = [nothing] * (len(parts) * len(draws))
    for turn, part in enumerate(parts):
        stream[turn :: len(parts)] = part
    return stream


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], stop)
        elif stop > start:
            merged.append((start, stop))
    return merged
