"""Vertex arrays, held interleaved just as the device reads them, so that an upload is one copy."""

import copy
import operator
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from vsgpy.errors import HostCopyError
from vsgpy.scene.arrays import Array, all_finite, box_of, owned, read_only, require_finite, rows_of
from vsgpy.scene.changes import announce
from vsgpy.scene.color import as_rgba8
from vsgpy.scene.fields import Fields, checked_fields
from vsgpy.scene.origins import NO_ORIGIN, local_origin, origin_for_room
from vsgpy.scene.plain import FLOAT32, FLOAT32_MAX, is_finite, surely_fits_float32

HAS_NORMALS, HAS_UVS, HAS_COLORS, HAS_UVS2, HAS_TANGENTS = 1, 2, 4, 8, 16

_WIDTHS = {"positions": (3,), "normals": (3,), "uvs": (2,), "colors": (3, 4), "uvs2": (2,), "tangents": (4,)}
ARRAY_NAMES = tuple(_WIDTHS)
FEW_VERTICES = 2048  # so many are quicker to measure afresh than it is to follow their edits
# What an edit announces, unless it is the (start, stop) of some rows.
ALL_ROWS, LAYOUT = "all rows", "layout"

_UINT32 = np.dtype(np.uint32)


class Layout(NamedTuple):
    """Where each attribute sits in a vertex, in 4-byte words."""

    flags: int
    words: int
    columns: dict[str, slice]


@cache
def layout_of(flags: int) -> Layout:
    columns, words = {"positions": slice(0, 3)}, 3
    for bit, name in enumerate(ARRAY_NAMES[1:]):
        if flags >> bit & 1:
            width = 1 if name == "colors" else _WIDTHS[name][0]
            columns[name] = slice(words, words + width)
            words += width
    return Layout(flags, words, columns)


class Vertices:
    """The vertex arrays of a mesh. Draws that share one Vertices have its data on the device only once.

    positions: (n, 3). They are stored as float32, relative to `origin`
    normals: (n, 3)
    uvs, uvs2: two sets of (n, 2) texture coordinates, with (0, 0) at a texture's top-left corner
    colors: (n, 3) or (n, 4) sRGB, in 0..1 or as uint8. They are stored as bytes
    tangents: (n, 4), as in glTF. Without them, a normal map follows the uvs
    fields: {name: (n,) numbers}, for any other values
    count: the number of vertices, n
    origin: (3,). It is zero, unless the positions were more precise than float32 and lay far from zero
    """

    __slots__ = (
        "_box",
        "_fields",
        "_packed",
        "_transparency",
        "count",
        "fixed_count",
        "keepers",
        "label",
        "layout",
        "origin",
        "required_count",
        "shape_version",
        "shared",
        "version",
    )

    count: int
    layout: Layout
    origin: Array
    _box: Array | None
    _fields: Fields | None
    _packed: Array | None
    _transparency: bool | None  # until it is measured

    def __init__(
        self,
        positions: ArrayLike,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        *,
        uvs2: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        fields: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        self.required_count = 0  # one more than the largest index that refers to these vertices
        self.shared = self.fixed_count = False
        self.keepers = 0  # the draws of these vertices that want the host copy kept
        self.version = 0  # rises with each edit, so that what was measured of them can be kept until then
        self.shape_version = 0  # and this with each edit of the positions
        self.label = ""  # the node to name once the host copy is gone
        self._fields = None
        if not (
            colors is None and uvs2 is None and tangents is None and self._pack_plain(positions, normals, uvs)
        ):
            self._pack(positions, normals, uvs, colors, uvs2, tangents)
        if fields is not None:
            self.fields.reset(checked_fields(fields, self.count), self.count)

    @property
    def fields(self) -> Fields:
        if self._fields is None:
            self._fields = Fields(self.count)
        return self._fields

    @property
    def packed(self) -> Array:
        """The (count, words) uint32 array that is uploaded. For the pipeline: never write to it."""
        if self._packed is None:
            raise HostCopyError(
                f"{self.label} dropped its host copy after upload; leave keep_host_copy on to use it again"
            )
        return self._packed

    @property
    def has_host_copy(self) -> bool:
        """Whether the arrays are still in host memory. If not, reading them raises HostCopyError."""
        return self._packed is not None

    @property
    def has_transparency(self) -> bool:
        """Whether any colour has an alpha under 1."""
        if self._transparency is None:
            colors = self.layout.columns.get("colors")
            self._transparency = colors is not None and _any_translucent(self.packed[:, colors])
        return self._transparency

    def get(self, name: str) -> Array | None:
        """Return a read-only array by its argument's name, such as "normals", or None if there is none."""
        if name not in self.layout.columns:
            return None
        words = self.packed[:, self.layout.columns[name]]
        values = words.view(np.uint8 if name == "colors" else np.float32)
        return read_only(values + self.origin if name == "positions" and self.origin.any() else values)

    def refill(self, arrays: dict[str, Any]) -> bool:
        """`replace` for the usual edit: new numpy arrays, as long as the old, in place of some that it has.

        The others then need no checking or packing. For any other edit it does nothing, and returns False.
        """
        old, columns, count, origin = self._packed, self.layout.columns, self.count, self.origin
        if old is None or not arrays:
            return False
        if is_plain := _plain_row_count(arrays, columns) == count:
            origin = NO_ORIGIN if "positions" in arrays else origin
        elif not _are_like(arrays, columns, count):
            return False
        elif "positions" in arrays:
            origin = local_origin(arrays["positions"])
        # A new array, since views that were handed out, and work in the background, keep the old one.
        packed = old.copy() if len(arrays) < len(columns) else np.empty_like(old)
        floats = packed.view(FLOAT32)
        for name, values in arrays.items():
            floats[:, columns[name]] = values if is_plain else _as_stored(values, name, origin)
        self._packed = packed
        if "colors" in arrays:
            self._transparency = None
        if "positions" in arrays:
            self.origin, self._box = origin, None
            self.shape_version += 1
        self.version += 1
        announce(self, ALL_ROWS)
        return True

    def replace(self, arrays: dict[str, Any], required_count: int) -> None:
        """Replace whole arrays, keeping the others. Nothing changes if the result would be inconsistent.

        arrays: {name: array}
        required_count: the fewest vertices that the indices in use need. `VertexIndexDraw.replace` works it out
        """
        arrays, has_fields = dict(arrays), "fields" in arrays
        fields = arrays.pop("fields", None)
        kept = {name: self.get(name) for name in ARRAY_NAMES[1:] if name not in arrays}
        kept_origin = None if "positions" in arrays else self.origin
        if kept_origin is not None:
            kept["positions"] = self.local_positions()
        positions = rows_of((kept | arrays)["positions"], "positions", 3)  # type: ignore[arg-type]
        if len(positions) < required_count:
            raise ValueError(
                f"positions has {len(positions)} rows, but index {required_count - 1} is in use; "
                "pass new positions and indices together to replace()"
            )
        if self.fixed_count and len(positions) != self.count:
            raise ValueError("a Deformation has a row for each vertex, so their number cannot change")
        if self._fields and not has_fields and len(positions) != self.count:
            raise ValueError(
                f"positions has {len(positions)} rows, but the fields have {self.count}; "
                "pass new fields to replace() as well, or fields=None"
            )
        fields = checked_fields({} if fields is None else fields, len(positions))
        before = self.count, self.layout, self.has_host_copy
        self._pack(**(kept | arrays | {"positions": positions}))
        if has_fields or (self._fields is not None and self.count != before[0]):
            self.fields.reset(fields, self.count)
        if kept_origin is not None:
            self.origin = kept_origin
        self.version += 1
        self.shape_version += "positions" in arrays
        announce(self, ALL_ROWS if before == (self.count, self.layout, True) else LAYOUT)

    def update(
        self, start: int, arrays: dict[str, ArrayLike], fields: Mapping[str, ArrayLike] | None = None
    ) -> None:
        """Overwrite the vertices from `start` on, from {name: array}. Nothing changes if any array is wrong."""
        start = operator.index(start)
        if fields is not None:
            parts = self.fields.checked_parts(start, fields)
            self.update(start, arrays)
            self.fields.write_parts(start, parts)
            return
        if self._update_plain(start, arrays):
            return
        rows, columns, count, stop = {}, self.layout.columns, self.count, start
        for name, value in arrays.items():
            rows[name] = values = rows_of(value, name, *_WIDTHS[name])
            if name not in columns:
                raise ValueError(f"there are no {name} to update: assign the whole array first")
            if not 0 <= start <= (end := start + len(values)) <= count:
                raise ValueError(
                    f"{len(values)} rows of {name} from start={start} do not fit in {count} vertices"
                )
            stop = end if end > stop else stop
        if stop == start:
            return
        packed, origin, positions = self.packed, self.origin, rows.get("positions")
        if positions is not None:
            origin = local_origin(positions) if len(positions) == count else self._origin_for_part(positions)
        for name, values in rows.items():
            stored = _as_stored(values, name, origin)
            # One of several may be a view of what another overwrites.
            rows[name] = stored.copy() if len(rows) > 1 else stored
        is_whole = stop - start == count or origin is not self.origin
        if "colors" in rows and self._transparency is not None:
            self._follow_colors(packed[start:stop], rows["colors"])
        if positions is not None:
            self._follow_positions(start, rows["positions"], origin)
        floats = packed.view(FLOAT32)
        for name, values in rows.items():
            floats[start : start + len(values), columns[name]] = values
        self.version += 1
        announce(self, ALL_ROWS if is_whole else (start, stop))

    def local_box(self) -> Array:
        """Return the (2, 3) bounds of the positions, relative to `origin`. There must be at least one vertex."""
        if self._box is None:
            self._box = box_of(_local_positions(self.packed))
        return self._box

    def local_positions(self) -> Array:
        """Return the (n, 3) float32 positions, relative to `origin`."""
        return read_only(_local_positions(self.packed))

    def drop_host_copy(self, label: str) -> None:
        self.local_box()
        self._transparency, self._packed, self.label = self.has_transparency, None, label

    def _update_plain(self, start: int, arrays: dict[str, Any]) -> bool:
        """`update` for float32 rows of a small mesh about zero, in half the time. False leaves it undone."""
        packed, columns, count = self._packed, self.layout.columns, self.count
        if packed is None or count > FEW_VERTICES or self.origin is not NO_ORIGIN:
            return False
        if not 0 <= start < (stop := start + _plain_row_count(arrays, columns)) <= count:
            return False
        floats, are_several = packed.view(FLOAT32), len(arrays) > 1
        # One of several may be a view of what another overwrites.
        rows = floats[start:stop].copy() if are_several else floats[start:stop]
        for name, values in arrays.items():
            rows[:, columns[name]] = values
        if are_several:
            floats[start:stop] = rows
        if "positions" in arrays:
            self._box = None
            self.shape_version += 1
        self.version += 1
        announce(self, ALL_ROWS if stop - start == count else (start, stop))
        return True

    def _origin_for_part(self, positions: Array) -> Array:
        """Vertices that are all zero are room made in advance, so the first to arrive choose the origin."""
        if self.packed.item(0) or self.origin.any() or self.packed[0, :3].any() or self.local_box().any():
            return self.origin
        origin = origin_for_room(positions)
        return self.origin if origin is None else origin

    def _follow_positions(self, start: int, new: Array, origin: Array) -> None:
        """Bring the origin and the box up to date, before `new` positions about that origin are written."""
        if origin is not self.origin:
            if len(new) < self.count:
                _local_positions(self.packed)[:] += self.origin - origin
            self.origin, self._box = origin, None
        elif self._box is not None and len(new):
            old = _local_positions(self.packed[start : start + len(new)])
            is_worth_it = len(new) < self.count > FEW_VERTICES
            self._box = (
                _box_after_edit(self._box, old, new.astype(FLOAT32, copy=False)) if is_worth_it else None
            )
        self.shape_version += 1

    def _follow_colors(self, old_rows: Array, new: Array) -> None:
        """Only if an edit takes some transparency away, and brings none, must the rest be looked at."""
        if self.count <= FEW_VERTICES:
            self._transparency = None
        elif _any_translucent(new):
            self._transparency = True
        elif _any_translucent(old_rows[:, self.layout.columns["colors"]]):
            self._transparency = None

    def _pack(self, positions: Any, normals: Any, uvs: Any, colors: Any, uvs2: Any, tangents: Any) -> None:
        rows, flags = {"positions": rows_of(positions, "positions", 3)}, 0
        count = len(rows["positions"])
        for bit, (name, value) in enumerate(
            zip(ARRAY_NAMES[1:], (normals, uvs, colors, uvs2, tangents), strict=True)
        ):
            if value is not None:
                rows[name], flags = rows_of(value, name, *_WIDTHS[name]), flags | 1 << bit
                if len(rows[name]) != count:
                    raise ValueError(
                        f"{name} has {len(rows[name])} rows, but positions has {count}: give one a vertex"
                    )
        layout, origin = layout_of(flags), local_origin(rows["positions"])
        packed = np.empty((count, layout.words), np.uint32)
        for name, values in rows.items():
            packed.view(FLOAT32)[:, layout.columns[name]] = _as_stored(values, name, origin)
        self._packed, self._box, self._transparency = packed, None, None
        self.layout, self.origin, self.count = layout, origin, count

    def _pack_plain(self, positions: Any, normals: Any, uvs: Any) -> bool:
        """The usual small mesh, of sound float32 arrays, in a third of the time. False leaves it to `_pack`."""
        if type(positions) is not ndarray or positions.dtype is not FLOAT32 or positions.ndim != 2:
            return False
        arrays, flags, (count, width) = [positions], 0, positions.shape
        if normals is not None:
            if type(normals) is not ndarray or normals.dtype is not FLOAT32 or normals.shape != (count, 3):
                return False
            arrays, flags = [positions, normals], HAS_NORMALS
        if uvs is not None:
            if type(uvs) is not ndarray or uvs.dtype is not FLOAT32 or uvs.shape != (count, 2):
                return False
            arrays, flags = [*arrays, uvs], flags | HAS_UVS
        layout = layout_of(flags)
        packed = np.empty((count, layout.words), _UINT32)
        if width != 3 or not is_finite(np.concatenate(arrays, 1, packed.view(FLOAT32))):
            return False
        self._packed, self._box, self._transparency = packed, None, None
        self.layout, self.origin, self.count = layout, NO_ORIGIN, count
        return True

    def __getstate__(self) -> Any:
        state: Any = super().__getstate__()
        return state[0], state[1] | {"_packed": self.packed, "keepers": 0}  # draws count themselves in again

    def __setstate__(self, state: Any) -> None:
        for name, value in (
            {"_fields": None, "shape_version": 0} | state[1] | {"_transparency": None}
        ).items():
            setattr(self, name, value)
        self._packed = owned(self.packed)
        if not np.count_nonzero(self.origin):
            self.origin = NO_ORIGIN  # the quick edits look for this very array

    def __copy__(self) -> "Vertices":
        return copy.deepcopy(self)  # with one array between them, an edit would reach only one's picture


def packed_arrays(sets: Sequence[Vertices]) -> list[Array]:
    """`packed` of each, with no call but for the one that has to raise."""
    return [vertices.packed if vertices._packed is None else vertices._packed for vertices in sets]


def _local_positions(packed: Array) -> Array:
    return packed[:, :3].view(FLOAT32)


def _any_translucent(colors: Array) -> bool:
    """Of (n, 1) words."""
    return bool(colors.view(np.uint8)[:, 3].min(initial=255) < 255)


def _plain_row_count(arrays: dict[str, Any], columns: dict[str, slice]) -> int:
    """How many rows they have, if all are finite float32, equally long and as wide as their columns; else -1."""
    count = -1
    for name, values in arrays.items():
        if type(values) is not ndarray or values.dtype is not FLOAT32 or name == "colors":
            return -1
        place, shape = columns.get(name), values.shape
        if place is None or len(shape) != 2 or shape[1] != place.stop - place.start:
            return -1
        if 0 <= count != shape[0] or not is_finite(values):
            return -1
        count = shape[0]
    return count


def _are_like(arrays: dict[str, Any], columns: dict[str, slice], count: int) -> bool:
    """Whether all are numpy arrays of numbers, with `count` rows of a width that suits their columns."""
    for name, values in arrays.items():
        if name not in columns or type(values) is not ndarray or values.dtype.kind not in "fiu":
            return False
        if len(shape := values.shape) != 2 or shape[0] != count or shape[1] not in _WIDTHS[name]:
            return False
    return True


def _as_stored(values: Array, name: str, origin: Array) -> Array:
    """What to assign to an array's float32 columns, or an error. A colour's four bytes pass as one float."""
    if name == "colors":
        return as_rgba8(values, name).view(FLOAT32)
    stored = values - origin if origin is not NO_ORIGIN and name == "positions" else values
    if surely_fits_float32(stored):
        return stored
    if stored.dtype.itemsize > 4:
        with np.errstate(over="ignore"):
            stored = stored.astype(FLOAT32)
    if not all_finite(stored):
        require_finite(values, name)
        raise ValueError(f"{name} holds a number past {FLOAT32_MAX:.1e}, the largest that a GPU takes")
    return stored


def _box_after_edit(box: Array, old: Array, new: Array) -> Array | None:
    """The exact bounds after some positions change, or None if only measuring every vertex again can tell."""
    (old_low, old_high), (new_low, new_high) = box_of(old), box_of(new)
    if ((old_low <= box[0]) & (new_low > box[0]) | (old_high >= box[1]) & (new_high < box[1])).any():
        return None
    return np.array([np.minimum(box[0], new_low), np.maximum(box[1], new_high)])
