"""When one device's large meshes get their chunks, which are made in the background once a mesh has stood still.

A window does not wait for that with a mesh of triangles, since its simplified levels serve wherever its vertices go.
What is finished and uploaded goes to held_chunks.py.

They are an aid and never a need. A mesh is drawn from its own indices until they are there, and they take room only
while there is plenty: they are the first thing to go when memory runs out.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from vsgpy.compile.chunks import (
    Check,
    Chunks,
    looseness,
    measured,
    reach_of,
    split,
    with_levels,
    with_sorted_vertices,
)
from vsgpy.compile.stores.held_chunks import ChunkTable, HeldChunks
from vsgpy.compile.worker import Job, Worker
from vsgpy.errors import HostCopyError, OutOfMemoryError
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import distinct
from vsgpy.transfer import TransferTask

if TYPE_CHECKING:
    from vsgpy.compile.stores.geometry import GeometryStore

LARGE = 2**14  # primitives. A window thins a mesh from this size on,
WORTH_CULLING = 2**17  # and any picture culls inside one from this size on
WORTH_SORTING = 2**20  # points. Fewer stay in the processor's caches
_MOST_SCATTERED = 1 / 16  # of a sorted cloud, that an edit writes point by point
_BUDGET_SHARE = 0.8  # of a memory budget, past which they take no room
_FRAME_BYTES = 12 * 2**20  # that a window uploads of them in one frame
_RESTLESS = 4  # the patience past which even a window waits: its indices keep changing
_LOOSEST = 4.0  # once edits have made its chunks so many times as large, a mesh is split again


class Progress(IntEnum):
    """A column of `Meshes`."""

    NONE = 0  # or its vertices have moved since
    WORKING = 1
    SPLIT = 2
    SIMPLIFIED = 3
    GIVEN_UP = 4


@dataclass(eq=False, kw_only=True)
class _Job(Job[Chunks]):
    mesh: int
    progress: Progress
    is_for_window: bool
    is_outdated: bool = False  # the vertices have moved, so the result's boxes are of no use
    version: int = 0  # of the vertices, when it began
    reservation: int = -1  # for the result's indices or vertices,
    uploaded: int = 0  # and how many words of them are there


class ChunkStore:
    """A part of a GeometryStore."""

    def __init__(self, geometry: "GeometryStore", transfer: TransferTask) -> None:
        self._geometry, self._transfer = geometry, transfer
        self._meshes, self._pools = geometry.meshes, geometry.pools
        self._held = HeldChunks(geometry, transfer)
        self.sorted = self._held.sorted
        self._jobs: dict[int, _Job] = {}
        self._shapes: dict[int, int] = {}  # for each mesh that has been wanted, its vertices' `shape_version`
        self._worker = Worker[_Job]()  # splitting goes first, since it is quick and culling waits for it
        self._finished = self._worker.finished

    @property
    def has_edits(self) -> bool:
        return bool(self._finished)

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    @property
    def table(self) -> ChunkTable:
        """The very same object until a mesh's chunks change."""
        return self._held.table

    def want(self, ids: Array, frame: int, for_window: bool) -> None:
        """These distinct meshes are being drawn. A single picture starts no work."""
        meshes = self._meshes
        progress = meshes.progress[ids]
        if len(new := ids[progress == Progress.NONE]):
            for mesh in (unseen := new[meshes.due[new] == 0]).tolist():
                self._shapes.setdefault(mesh, meshes.keys[mesh].vertices.shape_version)
            meshes.due[unseen] = frame + meshes.patience[unseen]
            for mesh in new[meshes.due[new] <= frame].tolist():
                if mesh not in self._jobs:
                    self._start(mesh, Progress.SPLIT, for_window)
            for mesh in new[meshes.patience[new] <= _RESTLESS].tolist() if for_window else ():
                if mesh not in self._jobs and self._lacks_levels(mesh):
                    self._start(mesh, Progress.SIMPLIFIED if mesh in self._held.of else Progress.SPLIT, True)
        if for_window:
            for mesh in ids[(progress == Progress.SPLIT) & (meshes.corners[ids] == 3)].tolist():
                if mesh not in self._jobs:
                    self._start(mesh, Progress.SIMPLIFIED, for_window)

    def reaches(self, ids: Array, exactly: bool) -> Array:
        """For meshes of triangles, the (n, 3) that `reach_of` gives. What is not known yet is measured now."""
        meshes, kind = self._meshes, int(exactly)
        for mesh in distinct(ids[np.isnan(meshes.reach[ids, kind, 0])]).tolist():
            draw, meshes.reach[mesh, kind] = meshes.keys[mesh], np.inf
            self._shapes.setdefault(mesh, (vertices := draw.vertices).shape_version)
            with suppress(HostCopyError):
                indices = None if draw.index_count is None else draw.packed_indices
                meshes.reach[mesh, kind] = reach_of(
                    vertices.local_positions(), indices, vertices.local_box(), exactly
                )
        reaches: Array = meshes.reach[ids, kind]
        return reaches

    def wait(self) -> None:
        """Until the work that has been started is finished."""
        self._worker.join()

    def place(self) -> None:
        """Queue the upload of what has been finished."""
        while self._finished:
            job = self._finished[0]
            if self._jobs.get(job.mesh) is job:
                if not self._upload(job):
                    return
                del self._jobs[job.mesh]
                self._meshes.progress[job.mesh] = self._take(job)
            self._finished.popleft()

    def write_sorted(self, vertex_set: int, spans: list[tuple[int, int]]) -> None:
        """Queue the upload of edits to sorted vertices; or if they are many, have all uploaded in the host's order."""
        count = self._geometry.vertex_sets.count[vertex_set]
        if sum(stop - start for start, stop in spans) > _MOST_SCATTERED * count:
            self.unsort(np.array([vertex_set]))
        elif spans:
            self._held.write_sorted(vertex_set, spans)

    def unsort(self, vertex_sets: Array) -> None:
        """Those of these that are sorted are vacated, for the next `place` to upload as the host has them."""
        if self.sorted:
            self.drop(
                np.array([self.sorted[each] for each in self.sorted.keys() & vertex_sets.tolist()], np.intp)
            )

    def notice_edits(self, vertex_sets: Array) -> None:
        """Those whose vertices have moved keep their order, but are not culled until they are measured again."""
        meshes = self._meshes
        ids = np.array(list(self._shapes), np.intp)
        for mesh in ids[np.isin(meshes.vertex_set[ids], vertex_sets)].tolist() if len(ids) else ():
            if self._shapes[mesh] != meshes.keys[mesh].vertices.shape_version:
                job = self._jobs.get(mesh)
                if job and job.is_for_window and self._lacks_levels(mesh):
                    job.is_outdated = True
                else:
                    self._cancel(mesh)
                self._restart(mesh)

    def drop(self, ids: Array) -> None:
        """These meshes are about to go, or have other primitives."""
        for mesh in self._shapes.keys() & ids.tolist() if self._shapes else ():
            self._cancel(mesh)
            self._restart(mesh)
            self._held.release(mesh)
            del self._shapes[mesh]

    def give_way(self) -> bool:
        """Give up all of their memory, for good. False if they have none."""
        uploading = {job.mesh for job in self._jobs.values() if job.reservation >= 0}
        for mesh in uploading & {*self.sorted.values()}:
            self._cancel(mesh)
        held = list({*self._held.of, *uploading} - {*self.sorted.values()})
        self.drop(np.array(held, np.intp))
        self._meshes.progress[held] = Progress.GIVEN_UP
        return bool(held or uploading)

    def close(self) -> None:
        while self._jobs:
            self._jobs.popitem()[1].work = None

    def _start(self, mesh: int, progress: Progress, for_window: bool) -> None:
        draw, held = self._meshes.keys[mesh], self._held.of.get(mesh)
        try:
            positions, corners = draw.vertices.local_positions(), draw.corners
            indices = None if draw.index_count is None else draw.packed_indices
            has_room = held is not None or self._has_room(4 * corners * draw.primitive_count)
        except HostCopyError:
            has_room = False
        if not has_room or draw.primitive_count >= 2**30:
            self._meshes.progress[mesh] = Progress.GIVEN_UP
            return
        work: Callable[[Check], Chunks] = partial(split, positions, indices, corners)
        if held is not None and progress == Progress.SIMPLIFIED:
            work = partial(with_levels, held, positions, draw.uvs)
        elif held is not None:
            work = partial(_refitted, held, positions, corners, work)
        elif self._may_sort(mesh):
            work = partial(_split_and_sorted, work, draw.vertices.packed)
        if progress == Progress.SPLIT:
            self._meshes.progress[mesh] = Progress.WORKING
        self._jobs[mesh] = _Job(work, progress, mesh=mesh, progress=progress, is_for_window=for_window)
        self._jobs[mesh].is_outdated = self._meshes.progress[mesh] == Progress.NONE
        self._jobs[mesh].version = draw.vertices.version
        self._worker.add(self._jobs[mesh])

    def _may_sort(self, mesh: int) -> bool:
        """A field is looked up by its vertex's number."""
        vertices = (draw := self._meshes.keys[mesh]).vertices
        is_large_cloud = draw.corners == 1 and draw.index_count is None and vertices.count >= WORTH_SORTING
        is_tied = (
            vertices.shared or vertices.fields or self._meshes.was_sorted[mesh] or not draw.keep_host_copy
        )
        return is_large_cloud and not is_tied and self._has_room(vertices.packed.nbytes)

    def _lacks_levels(self, mesh: int) -> bool:
        meshes, held = self._meshes, self._held.of.get(mesh)
        may_have_them = meshes.corners[mesh] == 3 and meshes.progress[mesh] != Progress.GIVEN_UP
        return bool(may_have_them) and (held is None or held.ranges.shape[1] == 1)

    def _cancel(self, mesh: int) -> None:
        meshes = self._meshes
        if job := self._jobs.pop(mesh, None):
            job.work, meshes.patience[mesh] = None, min(2 * meshes.patience[mesh], 1024)
            self._undo_upload(job)

    def _undo_upload(self, job: _Job) -> None:
        if job.reservation >= 0:
            self._pools.release(np.array([job.reservation]))
        job.reservation, job.uploaded = -1, 0

    def _restart(self, mesh: int) -> None:
        meshes = self._meshes
        if meshes.progress[mesh] != Progress.GIVEN_UP:
            meshes.progress[mesh] = Progress.NONE
        meshes.due[mesh], meshes.reach[mesh] = 0, np.nan
        self._held.outdate_table()
        self._shapes[mesh] = meshes.keys[mesh].vertices.shape_version

    def _take(self, job: _Job) -> Progress:
        mesh, chunks = job.mesh, job.result
        if chunks is None:  # a mesh that could not be simplified is still culled
            is_culled = job.progress == Progress.SIMPLIFIED and not job.is_outdated
            return Progress.SIMPLIFIED if is_culled else Progress.GIVEN_UP
        self._held.hold(mesh, chunks, job.reservation)
        if job.is_outdated:
            return Progress.NONE
        return Progress.SIMPLIFIED if chunks.ranges.shape[1] > 1 else job.progress

    def _has_room(self, size: int) -> bool:
        """A software driver's memory is the host's, whatever size it gives its heap."""
        budget, info = self._pools.budget, self._pools.device.info
        limit = budget.limit or (math.inf if info.is_software else info.local_bytes)
        return budget.reserved_bytes + size <= _BUDGET_SHARE * limit

    def _upload(self, job: _Job) -> bool:
        """False if there is more for the next frame. With no room, the job loses its result."""
        held = self._held.of.get(job.mesh)
        if job.result is None or (held is not None and job.result.indices is held.indices):
            return True
        if job.result.vertices is not None:
            is_current = self._meshes.keys[job.mesh].vertices.version == job.version
            may_go_on = is_current and (job.reservation >= 0 or self._may_sort(job.mesh))
            if may_go_on and (done := self._upload_part(job, job.result.vertices)) is not None:
                return done
            self._undo_upload(job)
            job.result = job.result._replace(vertices=None)
        if (done := self._upload_part(job, job.result.indices)) is None:
            job.result = None
        return done is not False

    def _upload_part(self, job: _Job, rows: Array) -> bool | None:
        """Whether that was the last of them; None if there is no room."""
        pools, words = self._pools, rows.reshape(-1)
        if job.reservation < 0 and self._has_room(rows.nbytes):
            with suppress(OutOfMemoryError):
                job.reservation = int(pools.reserve(np.array([rows.nbytes]), np.array([rows[0].nbytes]))[0])
        if job.reservation < 0:
            return None
        part = words[job.uploaded :][: _FRAME_BYTES // 4 if job.is_for_window else None]
        buffer, offset, _ = pools.info(job.reservation)
        self._transfer.write_range(buffer, offset + 4 * job.uploaded, part)
        job.uploaded += len(part)
        return job.uploaded == len(words)


def _split_and_sorted(split: Callable[[Check], Chunks], packed: Array, check: Check) -> Chunks:
    return with_sorted_vertices(split(check), packed, check)


def _refitted(
    chunks: Chunks, positions: Array, corners: int, split_again: Callable[[Check], Chunks], check: Check
) -> Chunks:
    new = measured(chunks, positions, corners, check)
    return new if looseness(new) <= _LOOSEST * chunks.first_looseness else split_again(check)
