"""The draw table: a row for each thing drawn, with its bounds, and its twin on the device."""

from collections.abc import Callable

import numpy as np

from vsgpy.compile.interface import ROW_STRIDES, pack_rows
from vsgpy.compile.placements import Placement
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.tables.boxes import RowBoxes
from vsgpy.compile.tables.device_table import DeviceTable
from vsgpy.compile.tables.identities import Identities, Owners
from vsgpy.compile.tables.materials import Materials
from vsgpy.compile.tables.transforms import Transforms
from vsgpy.gpu.types import Array, BufferUsage
from vsgpy.memory.columns import Columns, as_index, column, distinct, rows_at
from vsgpy.scene.stacks import carried_boxes, determinants, items_last

_ROWS_AT_ONCE = 16384  # bounds the temporaries
_NONE = np.empty(0, np.intp)


class Rows(Columns):
    transform: Array = column(np.int32)
    mesh: Array = column(np.int64)
    vertex_set: Array = column(np.int64)
    material: Array = column(np.int64)
    level: Array = column(np.int64)
    order: Array = column(np.int32)  # its placement's row of the GraphOrder
    rank: Array = column(np.uint32)  # among the translucent rows, in the graph's order
    id: Array = column(np.uint32)
    placement: Array = column(object, fill=None)
    tint: Array = column(np.float32, 4, fill=1)  # an instance's colour, in linear light
    owner: Array = column(np.int32, fill=-1)  # see companions.py for these three
    has_own_color: Array = column(bool)
    replaced: Array = column(bool)
    mirrored: Array = column(bool)
    shown: Array = column(bool)
    settled: Array = column(bool)  # see draw_order.py
    stale: Array = column(bool)  # its matrix or factors on the device are out of date
    stamp: Array = column(np.int64)  # the `clock` when its shape, place or material last changed

    def __init__(self, resources: DeviceResources, transforms: Transforms, materials: Materials) -> None:
        super().__init__()
        self.identities, self.boxes = Identities(), RowBoxes()
        self.on_device = DeviceTable(resources, BufferUsage.VERTEX, ROW_STRIDES)
        self._geometry, self._transforms, self._materials = resources.geometry, transforms, materials
        self.clock = 0  # it goes on whenever a row comes, goes or changes
        self.any_tinted = self.any_companions = False
        self._any_stale = False
        self._reshaped: list[Array] = []  # rows whose boxes alone are out of date
        self._undescribed: list[Array] = []  # rows whose id, material record or rank on the device is
        self._shown_mask: Array | None = None
        self._owners: Owners | None = None

    @property
    def has_edits(self) -> bool:
        return self._any_stale or bool(self._reshaped or self._undescribed)

    @property
    def bounds(self) -> Array | None:
        """The (2, 3) world-space box round all that is shown."""
        return self.boxes.bounds(self.size)

    def shown_mask(self) -> Array:
        """A copy of `shown`, which is the very same array until that changes. Never write to it."""
        if self._shown_mask is None:
            self._shown_mask = self.shown[: self.size].copy()
        return self._shown_mask

    def owners(self) -> Owners:
        if self._owners is None:
            ids, *others = (
                column[: self.size].copy() for column in (self.id, self.placement, self.transform)
            )
            self._owners = Owners(
                ids * (self.owner[: self.size] < 0) if self.any_companions else ids, *others
            )
        return self._owners

    def with_companions(self, ids: Array) -> Array:
        """These rows, their companions, and those of their companions."""
        if not self.any_companions or not len(ids):
            return ids
        found, owners = np.zeros(self.size + 1, bool), self.owner[: self.size]
        found[ids] = True
        for _ in range(2):
            found[:-1] |= found[owners]
        return np.flatnonzero(found)

    def factors(self, index: Array | slice) -> Array:
        """(n, FACTORS): their materials', times their tints."""
        factors = self._materials.factors.take(self.material[index], axis=0)
        if self.any_tinted:
            factors[:, :4] *= self.tint[index]
        return factors

    def set_tints(self, ids: Array, tints: Array, turned: Callable[[Array], None]) -> None:
        """`turned` is told of rows that have become translucent, or have stopped being so."""
        if (changes_phase := (self.tint[ids, 3] < 1) != (tints[:, 3] < 1)).any():
            turned(ids[changes_phase])
        self.tint[ids], self.stale[ids] = tints, True
        self.any_tinted = self._any_stale = True

    def fill(self, ids: Array, placements: Array | Placement, **columns: Array | list[int] | int) -> None:
        """Set up rows that were just claimed. Each owns one use of its mesh and its material."""
        for name, values in columns.items():
            getattr(self, name)[ids] = values
        self.placement[ids], self.stale[ids] = placements, True
        if "id" not in columns:
            self.id[ids] = self.identities.fresh(len(ids))
        self.vertex_set[ids] = self._geometry.meshes.vertex_set[self.mesh[ids]]
        self._undescribed.append(ids)
        self._any_stale, self._shown_mask, self._owners = True, None, None

    def remove(self, ids: Array, placements: list[Placement]) -> None:
        self.identities.retire(placements, self.id)
        self._geometry.meshes.release(self.mesh[ids])
        self._materials.release(self.material[ids])
        measured = ids[ids < self.boxes.array.shape[1]]
        self.boxes.write(measured, np.full((6, len(measured)), np.nan))
        self.free(ids)
        self._shown_mask = self._owners = None
        self.clock += 1

    def using(self, reference: Array, changed: Array) -> Array:
        """A mask of the live rows whose value in a column is one of the ascending `changed`."""
        values = reference[: self.size]
        if len(changed) == 1:
            affected = values == int(changed[0])
        else:
            lookup = np.zeros(int(changed[-1]) + 2 if len(changed) else 1, bool)
            lookup[as_index(changed)] = True
            affected = lookup.take(values, mode="clip")
        mask: Array = affected & self.live[: self.size]
        return mask

    def touch(self, rows: Array | slice) -> None:
        self.stamp[rows] = self.clock = self.clock + 1

    def mark_stale(self, mask: Array) -> None:
        self.stale[: self.size] |= mask
        self._any_stale = True

    def mark_reshaped(self, mask: Array) -> None:
        self._reshaped.append(np.flatnonzero(mask))

    def mark_undescribed(self, ids: Array) -> None:
        if len(ids):
            self._undescribed.append(ids)

    def fit_capacity(self) -> None:
        self.on_device.fit(self.size)
        if (held := self.boxes.array.shape[1]) != self.on_device.capacity:
            self.boxes.resize(min(self.size, held), self.on_device.capacity)

    def update(self, turned: Callable[[Array], None]) -> None:
        """Recompute the rows that changed, and queue their upload. Call `fit_capacity` first.

        `turned` is told of rows that have become mirrored, or have stopped being so.
        """
        if (moved := self._transforms.update()) is not None and len(moved):
            self.mark_stale(self.using(self.transform, moved))
        if self._reshaped:
            reshaped = self._live_among(self._reshaped)
            self._refresh(reshaped[~self.stale[reshaped]], None)
            self._reshaped = []
        if self._any_stale:
            self._refresh(self.stale[: self.size].nonzero()[0], turned)
            self.stale[: self.size] = self._any_stale = False

    def describe(self) -> None:
        """Queue the upload of the ids, material records and ranks that changed."""
        if self._undescribed and len(ids := self._live_among(self._undescribed)):
            details = np.empty((len(ids), 3), np.uint32)
            details[:, 0], details[:, 2] = self.id[ids], self.rank[ids]
            details[:, 1] = np.maximum(self._materials.record[self.material[ids]], 0)
            self.on_device.write(1, ids, details)
        self._undescribed = []

    def _live_among(self, parts: list[Array]) -> Array:
        ids = parts[0] if len(parts) == 1 else distinct(np.concatenate([_NONE, *parts]))
        ids = ids[ids < self.size]
        return ids.compress(self.live[ids])

    def _refresh(self, ids: Array, turned: Callable[[Array], None] | None) -> None:
        """With no `turned`, only the boxes."""
        # What overflows has no finite bounds, and so is not shown.
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            for start in range(0, len(ids), _ROWS_AT_ONCE):
                chunk = ids[start : start + _ROWS_AT_ONCE]
                world, columns = self._measure(as_index(chunk))
                if turned is not None:
                    self._upload(chunk, world, columns, turned)

    def shapes(self, index: Array | slice) -> tuple[Array, Array]:
        """Each row's (3,) origin in its mesh's space, and the (2, 3) middle and half size of its box about that."""
        sets, poses, vertex_sets = self._geometry.vertex_sets, self._materials.poses, self.vertex_set[index]
        origins, local = rows_at(sets.origin, vertex_sets), rows_at(sets.box, vertex_sets)
        if poses.size:
            pose = self._materials.pose[self.material[index]]
            local = np.where((pose < 0)[:, None, None], local, poses.box[pose])
            origins = origins + (pose >= 0)[:, None] * poses.offset[pose]
        return origins, local

    def mirrored_by_pose(self, index: Array | slice) -> Array:
        pose = self._materials.pose[self.material[index]]
        return (pose >= 0) & self._materials.poses.mirrored[pose] if self._materials.poses.size else pose >= 0

    def _measure(self, index: Array | slice) -> tuple[Array, Array]:
        """Update the boxes. Return the world matrices about each mesh's origin, as (n, 3, 4) and (3, 4, n)."""
        world, columns, boxes, shown = placed(
            rows_at(self._transforms.world, self.transform[index])[:, :3], *self.shapes(index)
        )
        if np.count_nonzero(self.shown[index] != shown):
            self.shown[index], self._shown_mask = shown, None
        self.boxes.write(index, boxes)
        self.touch(index)
        return world, columns

    def _upload(self, ids: Array, world: Array, columns: Array, turned: Callable[[Array], None]) -> None:
        materials, index, (mirrored, normal_scale) = self._materials, as_index(ids), handedness(columns)
        if materials.poses.size:
            mirrored ^= self.mirrored_by_pose(index)
        if np.count_nonzero(flipped := self.mirrored[index] != mirrored):
            turned(ids[flipped])
            self.mirrored[index] = mirrored
        packed = pack_rows(world, columns[:, 3], normal_scale, self.factors(index))
        hidden = np.isnan(columns[0, 3])
        if np.count_nonzero(hidden):  # such a row is uploaded when it is next shown
            ids, packed = ids[~hidden], packed[~hidden]
        if len(ids):
            self.on_device.write(0, ids, packed)


def placed(world: Array, origins: Array, local: Array) -> tuple[Array, Array, Array, Array]:
    """From (n, 3, 4) matrices and what `Rows.shapes` gives: the matrices about the origins, as (n, 3, 4) and as
    (3, 4, n); the (6, n) boxes; and which of those are finite. The others are NaN."""
    if np.count_nonzero(origins):
        world = world.copy()
        world[..., 3] += np.einsum("nij,nj->ni", world[..., :3], origins)
    boxes = carried_boxes(columns := items_last(world), *items_last(local))
    shown = np.asarray(np.isfinite(boxes).all(axis=0))
    if np.count_nonzero(shown) < len(world):
        boxes[:, ~shown] = np.nan
    return world, columns, boxes, shown


def handedness(columns: Array) -> tuple[Array, Array]:
    """Of (3, 4, n) matrices: which are mirrored, and what undoes each one's scale and sign in a normal."""
    mirrored, linear = determinants(columns) < 0, columns[:, :3]
    return mirrored, (3.0 - 6.0 * mirrored) / np.maximum(np.einsum("ijn,ijn->n", linear, linear), 1e-37)
