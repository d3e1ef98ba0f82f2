"""The finished chunks that one device holds, and the memory that they take there.

A large, scattered cloud has its vertices sorted on the device, in place of the host's order and with no indices.
That order is put back, for good, as soon as anything needs it.
"""

from typing import TYPE_CHECKING

import numpy as np

from vsgpy.compile.chunks import MOST_LEVELS, Chunks
from vsgpy.gpu.types import Array
from vsgpy.runs import starts_of
from vsgpy.transfer import Destinations, TransferTask

if TYPE_CHECKING:
    from vsgpy.compile.stores.geometry import GeometryStore


class ChunkTable:
    """The chunks of all meshes, end to end. A mesh's start at its `first_chunk`."""

    def __init__(self, chunks: list[Chunks]) -> None:
        self.boxes = np.concatenate([np.empty((0, 6)), *(each.boxes for each in chunks)])
        self.areas = np.concatenate([np.empty(0), *(each.areas for each in chunks)])
        self.reaches = np.concatenate([np.empty((0, 3)), *(each.reaches for each in chunks)])
        padded = (
            np.pad(each.ranges, ((0, 0), (0, MOST_LEVELS - each.ranges.shape[1]), (0, 0)), constant_values=-1)
            for each in chunks
        )
        self.ranges = np.concatenate([np.empty((0, MOST_LEVELS, 2), np.int64), *padded])


class HeldChunks:
    """Read `of` and `sorted`, and change them only through its methods."""

    def __init__(self, geometry: "GeometryStore", transfer: TransferTask) -> None:
        self.of: dict[int, Chunks] = {}  # by mesh
        self.sorted: dict[int, int] = {}  # the vertex sets that are sorted on the device, with their meshes
        self._geometry, self._transfer = geometry, transfer
        self._meshes, self._pools = geometry.meshes, geometry.pools
        self._slots: dict[int, Array] = {}  # for sorted meshes that have been edited, where each vertex is
        self._table: ChunkTable | None = None

    @property
    def table(self) -> ChunkTable:
        if self._table is None:
            counts = np.array([len(each.ranges) for each in self.of.values()], np.int64)
            self._meshes.first_chunk[list(self.of)] = starts_of(counts)
            self._table = ChunkTable(list(self.of.values()))
        return self._table

    def outdate_table(self) -> None:
        self._table = None

    def hold(self, mesh: int, chunks: Chunks, reservation: int) -> None:
        """`reservation` has their sorted vertices, or else their indices. It is -1 if the indices are as before."""
        meshes = self._meshes
        if chunks.vertices is not None:
            self._geometry.replace_vertices(vertex_set := int(meshes.vertex_set[mesh]), reservation)
            self.sorted[vertex_set], meshes.was_sorted[mesh] = mesh, True
            chunks = chunks._replace(vertices=None)
        elif reservation >= 0:
            self.release(mesh)
            meshes.chunk_reservation[mesh] = reservation
            self._geometry.announce_move()
        self.of[mesh], meshes.chunk_count[mesh], self._table = chunks, len(chunks.ranges), None

    def release(self, mesh: int) -> None:
        """Sorted vertices are vacated, for the next `place` to upload as the host has them."""
        if self.of.pop(mesh, None) is not None:
            meshes = self._meshes
            if self.sorted.get(vertex_set := int(meshes.vertex_set[mesh])) == mesh:
                del self.sorted[vertex_set]
                self._slots.pop(mesh, None)
                self._geometry.replace_vertices(vertex_set, -1)
            else:
                self._pools.release(meshes.chunk_reservation[[mesh]])
            meshes.chunk_reservation[mesh], meshes.chunk_count[mesh], self._table = -1, 0, None
            self._geometry.announce_move()

    def write_sorted(self, vertex_set: int, spans: list[tuple[int, int]]) -> None:
        """Queue the upload of edited rows, each to the place where sorting put it."""
        mesh, table = self.sorted[vertex_set], self._pools.reservations
        order, packed = self.of[mesh].indices, self._meshes.keys[mesh].vertices.packed
        if mesh not in self._slots:
            self._slots[mesh] = np.empty_like(order)
            self._slots[mesh][order] = np.arange(len(order), dtype=np.uint32)
        slots = np.concatenate([self._slots[mesh][start:stop] for start, stop in spans]).astype(np.int64)
        held, stride = self._geometry.vertex_sets.reservation[vertex_set], packed[0].nbytes
        blocks, sizes = np.full(len(slots), table.block[held]), np.full(len(slots), stride)
        places = Destinations(self._pools.buffer, blocks, table.offset[held] + stride * slots, sizes)
        self._transfer.write(places, [packed[start:stop] for start, stop in spans])
