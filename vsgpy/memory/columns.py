"""Tables held as numpy columns, whose rows keep their ids while others come and go."""

from collections.abc import Iterator
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from vsgpy.gpu.types import Array


class _Column(NamedTuple):
    dtype: DTypeLike
    shape: tuple[int, ...]
    fill: Any


def column(dtype: DTypeLike, *shape: int, fill: Any = 0) -> Any:
    """Declare a column of a `Columns` subclass. Free rows hold `fill`."""
    return _Column(dtype, shape, fill)


class Columns:
    """Ids below `size` may be live. The lowest free ids are used first, which keeps the table dense."""

    live: Array = column(bool)

    def __init__(self) -> None:
        declared = (item for kind in type(self).__mro__ for item in vars(kind).items())
        self._columns = {name: spec for name, spec in declared if isinstance(spec, _Column)}
        self.size = self.live_count = 0
        self._resize(16)

    def spare_ids(self) -> Iterator[int]:
        """Free ids, lowest first, for a caller that learns only as it goes how many it will `claim`."""
        return chain(self._each_hole(), count(self.size))

    def claim(self, ids: Array) -> None:
        """Make these ascending free ids live."""
        if len(ids):
            size = max(self.size, int(ids[-1]) + 1)
            if size > len(self.live):
                self._resize(max(size, len(self.live) * 3 // 2))
            self.size = size
            self.live[ids] = True
            self.live_count += len(ids)

    def allocate(self, number: int) -> Array:
        if self.live_count == self.size:
            ids = np.arange(self.size, self.size + number)
        elif number == 1:
            ids = self.live.argmin(0, keepdims=True)  # it stops at the first
        else:
            holes = self._holes()[:number]
            ids = np.concatenate([holes, np.arange(self.size, self.size + number - len(holes))])
        self.claim(ids)
        return ids

    def free(self, ids: Array) -> None:
        if not len(ids):
            return
        for name, spec in self._columns.items():
            getattr(self, name)[ids] = spec.fill
        self.live_count -= len(ids)
        if not self.live[self.size - 1]:
            self.size = self.size - int(self.live[self.size - 1 :: -1].argmax()) if self.live_count else 0
            if len(self.live) > max(4 * self.size, 1024):
                self._resize(max(2 * self.size, 16))

    def _each_hole(self) -> Iterator[int]:
        """The first few are found one by one, since a small edit needs no more."""
        start, few = 0, min(self.size - self.live_count, 4)
        for _ in range(few):
            start += int(self.live[start:].argmin()) + 1
            yield start - 1
        yield from self._holes()[few:].tolist()

    def _holes(self) -> Array:
        return (~self.live[: self.size if self.live_count < self.size else 0]).nonzero()[0]

    def _resize(self, capacity: int) -> None:
        for name, spec in self._columns.items():
            array = np.zeros((capacity, *spec.shape), spec.dtype)
            if spec.fill != 0:
                array[self.size :] = spec.fill
            if self.size:
                array[: self.size] = getattr(self, name)[: self.size]
            setattr(self, name, array)


def distinct(ids: Array) -> Array:
    """The sorted distinct values of non-negative ids. Quicker than np.unique, which hashes or sorts."""
    if len(ids) < 64:
        return np.array(sorted(set(ids.tolist())), np.intp)
    return np.flatnonzero(np.bincount(ids))


def as_index(ids: Array) -> Array | slice:
    """Ascending distinct ids as a slice if they are consecutive, since that indexes with no copy."""
    return slice(ids[0], ids[-1] + 1) if len(ids) and ids[-1] - ids[0] == len(ids) - 1 else ids


def rows_at(column: Array, ids: Array) -> Array:
    """`column[ids]`, which is a view, and must not be written to, if the ids count up in ones."""
    if len(ids) and ids[-1] - ids[0] == len(ids) - 1 and (len(ids) < 3 or (ids[1:] > ids[:-1]).all()):
        return column[ids[0] : ids[-1] + 1]
    return column.take(ids, axis=0)
