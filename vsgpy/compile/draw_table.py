"""A scene as columns: a row for each thing drawn, with its bounds, and its twin in a buffer on the device."""

import numpy as np

from vsgpy.compile.frames import Frames
from vsgpy.compile.identities import Identities, Owners
from vsgpy.compile.interface import ROW_BYTES, pack_rows
from vsgpy.compile.levels import Levels
from vsgpy.compile.pages import Pages
from vsgpy.compile.placements import Placement, Removal
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.row_boxes import RowBoxes, box_round
from vsgpy.compile.styles import Styles
from vsgpy.gpu.types import Array, BufferUsage
from vsgpy.memory.allocation import OwnedBuffer
from vsgpy.memory.columns import Columns, as_index, column, rows_at, run_starts
from vsgpy.scene.bulk import bulk_of
from vsgpy.transfer import Destinations

_ROWS_AT_ONCE = 16384  # bounds the temporaries


class Rows(Columns):
    frame: Array = column(np.int32)
    mesh: Array = column(np.int64)
    vertex_set: Array = column(np.int64)
    style: Array = column(np.int64)
    level: Array = column(np.int64)
    id: Array = column(np.uint32)
    placement: Array = column(object, fill=None)
    mirrored: Array = column(bool)
    shown: Array = column(bool)
    settled: Array = column(bool)  # see layers.py
    stale: Array = column(bool)  # its twin on the device is out of date


class DrawTable:
    def __init__(self, resources: DeviceResources, pages: Pages) -> None:
        self._resources, self._geometry = resources, resources.geometry
        self.rows, self.frames, self.levels = Rows(), Frames(), Levels(pages)
        self.styles = Styles(resources.textures.registry)
        self.identities = Identities()
        self._posed: list[int] = []  # styles whose box has changed
        self.boxes = RowBoxes()
        self.buffer: OwnedBuffer | None = None
        self.rows_came_or_went = True  # since the batches were made
        self.regrouped = False  # likewise: rows that stayed have changed their kind
        self._rows_stale = False
        self._seen_shapes = self._geometry.shape_clock

    @property
    def has_edits(self) -> bool:
        return (
            self._rows_stale
            or self.frames.has_edits
            or self.styles.has_edits
            or self.styles.has_new_poses
            or bool(self._posed)
            or self._seen_shapes != self._geometry.shape_clock
        )

    @property
    def orphaned(self) -> bool:
        """Whether the stores that its ids refer to were destroyed."""
        return self._geometry is not self._resources.geometry

    @property
    def bounds(self) -> Array | None:
        """The (2, 3) world-space box round all that is shown."""
        return self.boxes.bounds(self.rows.size)

    def extent(self) -> Array | None:
        """What to frame: the bulk of what is drawn, and the same whichever pages are loaded."""
        rows, meshes = self.rows, self._geometry.meshes
        boxes, empty = self.boxes.array[:, : rows.size], meshes.live & (meshes.index_count == 0)
        if self.levels or empty.any():
            ids = np.flatnonzero(rows.live[: rows.size])
            boxes = boxes.copy()
            boxes[:, ids[self.levels.transient[rows.level[ids]] | empty[rows.mesh[ids]]]] = np.nan
        bulk = bulk_of(
            boxes, lambda ids: (meshes.keys_of(rows.mesh[ids]), self.frames.world[rows.frame[ids]])
        )
        return box_round(np.hstack([bulk, self.levels.hollow_boxes(self.frames)]) if self.levels else bulk)

    def owners(self) -> Owners:
        self.identities.watched = True
        return Owners(self.rows.id[: self.rows.size].copy(), self.rows.placement[: self.rows.size].copy())

    def fill(
        self, ids: Array, frames: Array, meshes: Array, styles: Array, owners: Array | Placement
    ) -> None:
        """Set up rows that were just claimed. Each owns one use of its mesh and its style."""
        rows = self.rows
        rows.frame[ids], rows.mesh[ids], rows.style[ids], rows.stale[ids] = frames, meshes, styles, True
        rows.placement[ids], rows.id[ids] = owners, self.identities.fresh(len(ids))
        rows.vertex_set[ids] = self._geometry.meshes.vertex_set[meshes]
        self._rows_stale = self.rows_came_or_went = True

    def remove(self, removal: Removal) -> None:
        ids = np.concatenate([np.array(removal.rows, np.intp), *(rows for rows, _ in removal.instances)])
        frames = np.concatenate(
            [np.array(removal.frames, np.intp), *(frames for _, frames in removal.instances)]
        )
        self.frames.detach(frames)
        self.levels.discard(removal.placements)
        if len(ids):
            self.identities.retire(removal.placements, self.rows.id)
            self._geometry.meshes.release(self.rows.mesh[ids])
            self.styles.release(self.rows.style[ids])
            measured = ids[ids < self.boxes.array.shape[1]]
            self.boxes.write(measured, np.full((6, len(measured)), np.nan))
            self.rows.free(ids)
            self.rows_came_or_went = True

    def apply_style_edits(self) -> None:
        self._posed += self.styles.apply_poses()
        if self.styles.has_edits:
            recoloured, reprogrammed = self.styles.apply_edits()
            self.regrouped |= reprogrammed
            if len(recoloured):
                self._mark(recoloured, self.rows.style, self.styles.size)
            self.styles.sweep()

    def update(self) -> None:
        """Recompute the rows that changed, and queue their upload. Call `fit_capacity` first."""
        rows, sets = self.rows, self._geometry.vertex_sets
        if (moved := self.frames.update()) is not None:
            self._mark(moved, rows.frame, self.frames.size)
        if self._seen_shapes != self._geometry.shape_clock and rows.size:
            self._mark(np.flatnonzero(sets.origin_stamp > self._seen_shapes), rows.vertex_set, sets.size)
            reshaped = (sets.box_stamp > self._seen_shapes)[rows.vertex_set[: rows.size]]
            self._refresh(np.flatnonzero(reshaped & (rows.live & ~rows.stale)[: rows.size]), upload=False)
        self._seen_shapes = self._geometry.shape_clock
        if self._posed:
            posed = np.isin(rows.style[: rows.size], self._posed) & (rows.live & ~rows.stale)[: rows.size]
            self._refresh(np.flatnonzero(posed), upload=False)
            self._posed = []
        if self._rows_stale:
            self._refresh(np.flatnonzero(rows.stale[: rows.size]), upload=True)
            rows.stale[: rows.size] = self._rows_stale = False

    def retire_buffer(self) -> None:
        buffer, self.buffer = self.buffer, None
        if buffer is not None:
            self._resources.retirement.defer(buffer.destroy)

    def _mark(self, changed: Array, reference: Array, limit: int) -> None:
        """Make stale the rows whose `reference` column, with values below `limit`, is one of `changed`."""
        if not len(changed):
            return
        size = self.rows.size
        if len(changed) == 1:
            affected = reference[:size] == int(changed[0])
        else:
            lookup = np.zeros(limit, bool)
            lookup[as_index(changed)] = True
            affected = lookup.take(reference[:size])
        self.rows.stale[:size] |= affected & self.rows.live[:size]
        self._rows_stale = True

    def fit_capacity(self) -> None:
        """Resize the device's buffer and `boxes`. What the old buffer held is copied on the device."""
        size, capacity = self.rows.size, self.boxes.array.shape[1]
        if size <= capacity <= max(4 * size, 1024 if size else 0):
            return
        resources, old = self._resources, self.buffer
        kept, capacity = min(size, capacity), size and size + size // 2 + 64
        new = None
        if capacity:
            resources.transfer.prepare()
            usage = BufferUsage.VERTEX | BufferUsage.TRANSFER_SRC | BufferUsage.TRANSFER_DST
            new = OwnedBuffer(resources.device, capacity * ROW_BYTES, usage)
        self.buffer = new
        if old is not None:
            resources.retirement.defer(old.destroy)  # it is sealed later, with a fence that covers the copy
            if new is not None:
                resources.transfer.copy(old.buffer, new.buffer, kept * ROW_BYTES)
        self.boxes.resize(kept, capacity)

    def _refresh(self, ids: Array, upload: bool) -> None:
        # What overflows has no finite bounds, and so is not shown.
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            for start in range(0, len(ids), _ROWS_AT_ONCE):
                chunk = ids[start : start + _ROWS_AT_ONCE]
                world, columns = self._measure(as_index(chunk))
                if upload:
                    self._upload(chunk, world, columns)

    def _measure(self, index: Array | slice) -> tuple[Array, Array]:
        """Update the boxes. Return the world matrices about each mesh's origin, as (n, 3, 4) and (3, 4, n)."""
        rows, sets = self.rows, self._geometry.vertex_sets
        world, vertex_sets = rows_at(self.frames.world, rows.frame[index])[:, :3], rows.vertex_set[index]
        origins, local = rows_at(sets.origin, vertex_sets), rows_at(sets.box, vertex_sets)
        if origins.any():
            world = world.copy()
            world[..., 3] += np.einsum("nij,nj->ni", world[..., :3], origins)
        if self.styles.deformed:
            posed = self.styles.box.take(rows.style[index], axis=0)
            local = np.where(np.isnan(posed), local, posed)
        columns = np.ascontiguousarray(world.transpose(1, 2, 0))
        middle, half = np.ascontiguousarray(local.transpose(1, 2, 0))
        centre = np.einsum("ijn,jn->in", columns[:, :3], middle)
        centre += columns[:, 3]
        reach = np.einsum("ijn,jn->in", np.abs(columns[:, :3]), half)
        boxes = np.empty((6, len(world)))
        np.subtract(centre, reach, out=boxes[:3])
        np.add(centre, reach, out=boxes[3:])
        rows.shown[index] = shown = np.isfinite(boxes).all(axis=0)
        if not shown.all():
            boxes[:, ~shown] = np.nan
        self.boxes.write(index, boxes)
        return world, columns

    def _upload(self, ids: Array, world: Array, columns: Array) -> None:
        hidden = np.isnan(columns[0, 3])
        if hidden.any():  # such a row is uploaded when it is next shown
            ids, world, columns = ids[~hidden], world[~hidden], columns[..., ~hidden]
            if not len(ids):
                return
        rows, index, linear = self.rows, as_index(ids), columns[:, :3]
        (a, b, c), (d, e, f), (g, h, i) = linear
        mirrored = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0
        if (flipped := rows.mirrored[index] != mirrored).any():
            rows.mirrored[index], self.rows_came_or_went = mirrored, True
            self.regrouped |= bool((flipped & rows.settled[index]).any())
        normal_scale = (3.0 - 6.0 * mirrored) / np.maximum(np.einsum("ijn,ijn->n", linear, linear), 1e-37)
        packed = pack_rows(
            world, columns[:, 3], normal_scale, self.styles.factors.take(rows.style[index], axis=0)
        )
        assert self.buffer is not None
        if isinstance(index, slice):
            self._resources.transfer.write_range(self.buffer.buffer, int(ids[0]) * ROW_BYTES, packed)
        else:
            starts = run_starts(ids - np.arange(len(ids)))
            offsets, sizes = ids[starts] * ROW_BYTES, np.diff(starts, append=len(ids)) * ROW_BYTES
            ranges = Destinations([self.buffer.buffer].__getitem__, np.zeros_like(starts), offsets, sizes)
            self._resources.transfer.write(ranges, [packed])
