"""Keeping numbers that are not finite from spoiling more than what uses them."""

from collections import Counter

import numpy as np

from vsgpy.io.attributes import usable_normals
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array, all_finite

_FLOAT32_MAX = np.finfo(np.float32).max


def finite_rows(values: Array) -> Array | None:
    """(n,) flags for the rows that float32 holds as finite numbers; None if it holds them all."""
    if values.dtype.kind != "f" or not values.size:
        return None
    if all_finite(values) if values.itemsize <= 4 else _fits(values.min()) and _fits(values.max()):
        return None
    return np.asarray(_fits(values).reshape(len(values), -1).all(axis=1))


def intact(indices: Array | None, usable: Array, corners: int) -> Array:
    """(m, corners) indices of the primitives whose vertices are all usable. None means those in order."""
    primitives = (np.arange(len(usable)) if indices is None else indices).reshape(-1, corners)
    # An index out of range stays, for the draw to refuse.
    kept: Array = primitives[(usable.take(primitives, mode="clip") | (primitives >= len(usable))).all(axis=1)]
    return kept


class Repairs:
    """Counts what one file has that is unusable, for one warning.

    Where a method takes `among`, only those rows count: a vertex that is left out needs no other values.
    """

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._places: dict[str, None] = {}
        self.has_positions = False

    def __bool__(self) -> bool:
        return any(self._counts.values())

    def count(self, kind: str, number: int = 1) -> None:
        self._counts[kind] += number

    def count_once(self, kind: str, place: str) -> None:
        self.count(kind, place not in self._places)
        self._places[place] = None

    def usable(self, kind: str, values: Array, among: Array | None = None) -> Array | None:
        """As `finite_rows`, counting the others."""
        if (flags := finite_rows(values)) is not None:
            self.count(kind, int(np.count_nonzero(~flags if among is None else among & ~flags)))
        return flags

    def positions(self, positions: Array) -> tuple[Array, Array | None]:
        """And the flags of `finite_rows`. The others move onto a usable one, so they widen no bounds."""
        flags = self.usable("position", positions)
        self.has_positions |= bool(len(positions) if flags is None else flags.any())
        if flags is None:
            return positions, None
        return np.where(flags[:, None], positions, positions[flags.argmax()] if flags.any() else 0), flags

    def filled(self, kind: str, values: Array, fill: float = 0, among: Array | None = None) -> Array:
        """With `fill` throughout each row that is unusable."""
        flags = self.usable(kind, values, among)
        return values if flags is None else np.where(flags[:, None], values, fill)

    def normals(self, normals: Array, among: Array | None = None) -> Array | None:
        """None, with nothing counted, if all are zero or NaN: that is how exporters say that there are none."""
        flags = finite_rows(normals)
        if flags is not None and not normals[flags].any():
            return None
        return usable_normals(normals if flags is None else self.filled("normal", normals, 0, among))

    def __str__(self) -> str:
        counts = (f"{number:,} {kind}{'s' * (number > 1)}" for kind, number in self._counts.items() if number)
        return f"loaded without what is NaN, infinite or too large to draw: {', '.join(counts)}"

    def report(self, source: Source) -> None:
        """Call it last. A file with nothing left to draw is refused."""
        if self._counts["position"] and not self.has_positions:
            raise source.error("", "each of its positions holds a value that is not a finite number")
        if self:
            first = f"The first such number is {next(iter(self._places))}. " if self._places else ""
            source.warn(str(self), f"{first}Export it again if that matters")


def _fits(values: Array) -> Array:
    flags: Array = np.abs(values) <= _FLOAT32_MAX
    return flags
