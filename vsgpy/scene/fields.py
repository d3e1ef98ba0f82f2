"""Named numbers for each vertex, such as a scan's intensity or a simulation's stress."""

import math
import weakref
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, owned, read_only, real_array
from vsgpy.scene.changes import announce
from vsgpy.scene.texture import DataTexture

AXES = "x", "y", "z"  # a draw's own coordinates serve as fields, unless it has fields of these names
_MISSING = 3e38  # what stands for NaN on the device, as in shaders/field.glsl
_SAMPLE_SIZE, _AT_ONCE = 256, 2**16


def spread_over(count: int, share: float) -> Array:
    """That share of the indices below `count`, in order. Their steps are uneven, so they follow no scan line."""
    if (size := math.ceil(count * share)) >= count:
        return np.arange(count)
    steps = np.arange(size)
    places: Array = (steps + steps * steps * 0.618034 % 1) * (count / size)
    return places.astype(np.intp).clip(max=count - 1)


class FieldTexture(DataTexture):
    """One field as the device reads it: four float32 to a texel, each `(value - origin) / unit`.

    The origin lets times keep their digits. It has no copy of the field: a part is converted as it is uploaded.
    """

    pixels: Any = property(lambda self: self)  # an upload only slices them

    def __init__(self, values: Array) -> None:
        super().__init__(1)
        texels = max(-(-len(values) // 4), 1)
        self._size = min(texels, self.WIDTH), -(-texels // self.WIDTH)
        self.origin, self.unit = 0.0, 1.0
        self.follow(values, 0, len(values))

    def follow(self, values: Array, start: int, stop: int) -> None:
        """Those from `start` to `stop` have changed."""
        self._values = values
        if stop - start == len(values) or not self._has_seen_values:
            before = self.origin, self.unit
            self._choose_origin(np.concatenate([_sample_of(values), _sample_of(values[start:stop])]))
            if (self.origin, self.unit) != before:
                start, stop = 0, len(values)
        self.announce_written(start // 4, -(-stop // 4))

    def __getitem__(self, area: tuple[Any, Any]) -> Array:
        """As if it were the (height, width, 4) array of its texels."""
        width, rows = self.size[0], range(self.size[1])[area[0]]
        if isinstance(rows, int):
            row: Array = self[rows : rows + 1, area[1]][0]
            return row
        texels = np.zeros((len(rows), width, 4), np.float32)
        values = self._values[4 * width * rows.start : 4 * width * rows.stop]
        held = texels.reshape(-1)[: len(values)]
        with np.errstate(over="ignore"):
            is_plain = (self.origin, self.unit) == (0, 1)
            held[:] = values if is_plain else np.subtract(values, self.origin, dtype=np.float64) / self.unit
        if values.dtype.kind == "f":
            held.clip(-_MISSING / 4, _MISSING / 4, held)
            np.copyto(held, _MISSING, where=np.isnan(held))
        return texels[:, area[1]]

    def _choose_origin(self, sample: Array) -> None:
        """Each value counts once, so that a code for "no data" sways nothing, and nor does room made in advance."""
        values = np.unique(sample[np.isfinite(sample) & (sample != 0)].astype(np.float64).clip(-1e300, 1e300))
        self.origin, self.unit, self._has_seen_values = 0.0, 1.0, len(values) > 1
        if not len(values):
            return
        low, middle, high = values[np.arange(1, 4) * len(values) // 4].tolist()
        if sample.itemsize > (4 if sample.dtype.kind == "f" else 2) and abs(middle) > 16 * (
            high - low or 2**12
        ):
            self.origin = middle
        sizes = np.sort(np.abs(values[values != self.origin] - self.origin))
        if len(sizes) and not 1e-20 < (size := sizes[(len(sizes) - 1) // 2]) < 1e20:
            self.unit = float(size)


def _sample_of(values: Array) -> Array:
    return values[spread_over(len(values), _SAMPLE_SIZE / max(len(values), 1))]


class Fields(MutableMapping[str, Array]):
    """Read-only (n,) arrays by name, each in the type that it was given in. NaN marks a missing value.

    They stay in host memory. Only one that a ColorScale shows is also on the device.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._arrays: dict[str, Array] = {}
        self._textures = weakref.WeakValueDictionary[str, FieldTexture]()
        self._whole_numbers: dict[str, dict[tuple[int, int], frozenset[int]]] = {}

    def __getitem__(self, name: str) -> Array:
        return read_only(self._arrays[name])

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        self._arrays |= checked_fields({name: values}, self._count)
        self._changed(name, 0, self._count)

    def __delitem__(self, name: str) -> None:
        del self._arrays[name]
        self._textures.pop(name, None)
        self._changed(name, 0, 0)

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    @property
    def nbytes(self) -> int:
        return sum(values.nbytes for values in self._arrays.values())

    def texture(self, name: str) -> FieldTexture:
        """For the pipeline. It lasts while something holds it."""
        if (texture := self._textures.get(name)) is None:
            texture = self._textures[name] = FieldTexture(self._arrays[name])
        return texture

    def whole_numbers(self, name: str, low: int, high: int) -> frozenset[int]:
        """Those that occur in a field, once it is rounded and clipped to these ends. NaN counts as `low`."""
        known, values = self._whole_numbers.setdefault(name, {}), self._arrays[name]
        if (low, high) not in known:
            seen = np.zeros(high - low + 1, bool)
            for start in range(0, len(values), _AT_ONCE):
                part = values[start : start + _AT_ONCE]
                if part.dtype == np.uint8:  # as a scan's classes are: it is many times quicker
                    part = np.flatnonzero(np.bincount(part))
                seen[(np.fmin(np.fmax(np.rint(part, dtype=np.float64), low), high) - low).astype(np.intp)] = (
                    True
                )
            known[low, high] = frozenset((low + np.flatnonzero(seen)).tolist())
        return known[low, high]

    def reset(self, checked: dict[str, Array], count: int) -> None:
        """For `Vertices`: take over what `checked_fields` gave."""
        self._arrays, self._count = checked, count
        self._textures.clear()
        self._whole_numbers.clear()
        announce(self, "values")

    def checked_parts(self, start: int, parts: Mapping[str, ArrayLike]) -> dict[str, Array]:
        checked = checked_fields(parts, None)
        for name, values in checked.items():
            if name not in self._arrays:
                raise ValueError(f"there is no field {name!r} to update: assign the whole array first")
            if not 0 <= start <= self._count - len(values):
                raise ValueError(
                    f"{len(values)} values of {name!r} from start={start} do not fit in {self._count} vertices"
                )
            with np.errstate(invalid="ignore", over="ignore"):
                checked[name] = values.astype(kind := self._arrays[name].dtype)
            if kind.kind != "f" and (checked[name] != values).any():
                raise ValueError(f"the field {name!r} holds {kind}, which these values do not fit")
        return checked

    def write_parts(self, start: int, checked: dict[str, Array]) -> None:
        for name, values in checked.items():
            if len(values):
                self._arrays[name][start : start + len(values)] = values
                self._changed(name, start, start + len(values))

    def _changed(self, name: str, start: int, stop: int) -> None:
        if stop > start and (texture := self._textures.get(name)) is not None:
            texture.follow(self._arrays[name], start, stop)
        self._whole_numbers.pop(name, None)
        announce(self, "values")

    def __getstate__(self) -> Any:
        return self._count, self._arrays

    def __setstate__(self, state: Any) -> None:
        Fields.__init__(self, state[0])
        self._arrays = {name: owned(values) for name, values in state[1].items()}

    def __repr__(self) -> str:
        return f"<Fields {', '.join(map(repr, self))}>"


def checked_fields(fields: Mapping[str, ArrayLike], count: int | None) -> dict[str, Array]:
    """Copies, each of `count` numbers."""
    if not isinstance(fields, Mapping):
        raise TypeError(f"fields must map names to arrays, not be a {type(fields).__name__}")
    checked = {}
    for name, given in fields.items():
        if not isinstance(name, str):
            raise TypeError(f"the name of a field must be a str, not {name!r}")
        is_mask = isinstance(given, np.ndarray) and given.dtype.kind == "b"
        values = np.asarray(given, np.uint8) if is_mask else real_array(given, f"the field {name!r}")
        if values.ndim != 1 or count not in (None, len(values)):
            raise ValueError(
                f"the field {name!r} must have shape ({'n' if count is None else count},), one number a vertex, "
                f"not {values.shape}"
            )
        checked[name] = values.astype(values.dtype.newbyteorder("="))
    return checked
