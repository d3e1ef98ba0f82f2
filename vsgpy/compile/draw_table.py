"""A scene as columns: a row for each thing drawn, with its bounds, and its twin in a buffer on the device."""

import numpy as np

from vsgpy.compile.frames import Frames
from vsgpy.compile.identities import Identities, Owners
from vsgpy.compile.interface import ROW_BYTES, pack_rows
from vsgpy.compile.levels import Levels
from vsgpy.compile.pages import Pages
from vsgpy.compile.placements import Placement, Removal
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.styles import Styles
from vsgpy.gpu.types import Array, BufferUsage
from vsgpy.memory.allocation import OwnedBuffer
from vsgpy.memory.columns import Columns, column, distinct, run_starts
from vsgpy.transfer import Destinations

_ROWS_AT_ONCE = 16384  # keeps the temporaries in cache


class Rows(Columns):
    frame: Array = column(np.int64)
    mesh: Array = column(np.int64)
    vertex_set: Array = column(np.int64)
    style: Array = column(np.int64)
    level: Array = column(np.int64)
    id: Array = column(np.uint32)
    placement: Array = column(object, fill=None)
    mirrored: Array = column(bool)
    shown: Array = column(bool)
    stale: Array = column(bool)  # its twin on the device is out of date


class DrawTable:
    """`boxes` is (6, rows): world-space minimum x, y, z, then maximum, NaN for a row that is not shown."""

    def __init__(self, resources: DeviceResources, pages: Pages) -> None:
        self._resources, self._geometry = resources, resources.geometry
        self.rows, self.frames, self.levels = Rows(), Frames(), Levels(pages)
        self.styles = Styles(resources.textures.registry)
        self.identities = Identities()
        self._posed: list[int] = []  # styles whose box has changed
        self.boxes = np.empty((6, 0))
        self.buffer: OwnedBuffer | None = None
        self.regrouped = True  # rows came, went or changed kind since the batches were made
        self._bounds: Array | None = None
        self._bounds_stale = self._rows_stale = False
        self._seen_shapes = self._geometry.shape_clock

    @property
    def has_edits(self) -> bool:
        return (
            self._rows_stale
            or self.regrouped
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
        if self._bounds_stale:
            self._bounds, self._bounds_stale = _box_round(self.boxes[:, : self.rows.size]), False
        return self._bounds

    def extent(self) -> Array | None:
        """What to frame: like `bounds`, but the same whichever pages are loaded."""
        if not self.levels:
            return self.bounds
        lasting = np.flatnonzero(~self.levels.transient[self.rows.level[: self.rows.size]])
        return _box_round(np.hstack([self.boxes[:, lasting], self.levels.hollow_boxes(self.frames)]))

    def meshes(self) -> Array:
        rows = self.rows
        return distinct(rows.mesh[: rows.size][rows.live[: rows.size]])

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
        self._rows_stale = self.regrouped = True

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
            self.boxes[:, ids[ids < self.boxes.shape[1]]] = np.nan
            self.rows.free(ids)
            self._bounds_stale = self.regrouped = True

    def apply_style_edits(self) -> None:
        self._posed += self.styles.apply_poses()
        if self.styles.has_edits:
            recoloured, reprogrammed = self.styles.apply_edits()
            self.regrouped |= reprogrammed
            if len(recoloured):
                changed = np.zeros(self.styles.size, bool)
                changed[recoloured] = True
                self._mark(changed, self.rows.style)
            self.styles.sweep()

    def update(self) -> None:
        """Recompute the rows that changed, and queue their upload. Call `fit_capacity` first."""
        rows, sets = self.rows, self._geometry.vertex_sets
        if (moved := self.frames.update()) is not None:
            self._mark(moved, rows.frame)
        if self._seen_shapes != self._geometry.shape_clock and rows.size:
            self._mark(sets.origin_stamp > self._seen_shapes, rows.vertex_set)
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

    def _mark(self, changed: Array, reference: Array) -> None:
        size = self.rows.size
        self.rows.stale[:size] |= changed[reference[:size]] & self.rows.live[:size]
        self._rows_stale = True

    def fit_capacity(self) -> None:
        """Resize the device's buffer and `boxes`. What the old buffer held is copied on the device."""
        size, capacity = self.rows.size, self.boxes.shape[1]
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
        self.boxes = np.concatenate([self.boxes[:, :kept], np.full((6, capacity - kept), np.nan)], axis=1)

    def _refresh(self, ids: Array, upload: bool) -> None:
        for start in range(0, len(ids), _ROWS_AT_ONCE):
            chunk = ids[start : start + _ROWS_AT_ONCE]
            # What overflows has no finite bounds, and so is not shown.
            with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
                linear, translation = self._measure(chunk)
                if upload:
                    self._upload(chunk, linear, translation)

    def _measure(self, ids: Array) -> tuple[Array, Array]:
        """Update the bounds. Return the world matrices about each mesh's origin, as (3, 3, n) and (3, n)."""
        rows, sets = self.rows, self._geometry.vertex_sets
        world = np.ascontiguousarray(
            self.frames.world.take(rows.frame[ids], axis=0)[:, :3].transpose(1, 2, 0)
        )
        linear, translation, vertex_sets = world[:, :3], world[:, 3], rows.vertex_set[ids]
        origins = sets.origin.take(vertex_sets, axis=0)
        if origins.any():
            translation += np.einsum("ijn,nj->in", linear, origins)
        local = sets.box.take(vertex_sets, axis=0)
        if self.styles.deformed:
            posed = self.styles.box.take(rows.style[ids], axis=0)
            local = np.where(np.isnan(posed), local, posed)
        low, high = np.ascontiguousarray(local.transpose(1, 2, 0))
        centre = np.einsum("ijn,jn->in", linear, (low + high) / 2) + translation
        reach = np.einsum("ijn,jn->in", np.abs(linear), (high - low) / 2)
        boxes = np.concatenate([centre - reach, centre + reach])
        rows.shown[ids] = shown = np.isfinite(boxes).all(axis=0)
        boxes[:, ~shown] = np.nan
        self.boxes[:, ids] = boxes
        self._bounds_stale = True
        return linear, translation

    def _upload(self, ids: Array, linear: Array, translation: Array) -> None:
        rows = self.rows
        placed = ~np.isnan(translation[0])
        if not placed.all():  # a hidden row is uploaded when it is next shown
            ids, linear, translation = ids[placed], linear[..., placed], translation[:, placed]
            if not len(ids):
                return
        (a, b, c), (d, e, f), (g, h, i) = linear
        mirrored = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0
        if (rows.mirrored[ids] != mirrored).any():
            rows.mirrored[ids], self.regrouped = mirrored, True
        normal_scale = np.where(mirrored, -3.0, 3.0) / np.maximum(
            np.einsum("ijn,ijn->n", linear, linear), 1e-37
        )
        packed = pack_rows(
            linear, translation, normal_scale, self.styles.factors.take(rows.style[ids], axis=0)
        )
        starts = run_starts(ids - np.arange(len(ids)))
        sizes = np.diff(starts, append=len(ids)) * ROW_BYTES
        assert self.buffer is not None
        ranges = Destinations(
            [self.buffer.buffer].__getitem__, np.zeros_like(starts), ids[starts] * ROW_BYTES, sizes
        )
        self._resources.transfer.write(ranges, [packed])


def _box_round(boxes: Array) -> Array | None:
    low = np.fmin.reduce(boxes[:3], axis=1, initial=np.inf)
    high = np.fmax.reduce(boxes[3:], axis=1, initial=-np.inf)
    return np.array([low, high]) if low[0] <= high[0] else None
