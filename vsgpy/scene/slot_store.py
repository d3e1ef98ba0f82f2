"""One value of many objects, held in one array, so that all of them can change in one write.

Each write stamps its slots with the next value of a clock. A table finds what has changed in one comparison.
"""

import threading
from collections import deque
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array


class SlotStore:
    def __init__(self, *shape: int) -> None:
        self._values = np.zeros((1024, *shape))
        self._stamps = np.zeros(1024, np.int64)
        self._clock = 0
        self._recent: deque[int | None] = deque(maxlen=4)  # the last writes' slots; None for many at once
        self._size = 1  # slot 0 is never written: it stands for "no value"
        self._free: list[int] = []
        self._lock = threading.RLock()  # a write must not land in an array that growth is replacing

    @property
    def values(self) -> Array:
        return self._values

    @property
    def clock(self) -> int:
        return self._clock

    def allocate(self, value: ArrayLike) -> int:
        with self._lock:
            if self._free:
                slot = self._free.pop()
            else:
                slot = self._size
                self._size += 1
                if slot == len(self._stamps):
                    self._values, self._stamps = _doubled(self._values), _doubled(self._stamps)
            self._values[slot] = value
            return slot

    def free(self, slot: int) -> None:
        self._free.append(slot)

    def write(self, slots: int | slice | Array, values: ArrayLike) -> None:
        with self._lock:
            self._values[slots] = values
            self._stamps[slots] = self._clock + 1
            self._recent.append(slots if isinstance(slots, int) else None)
            self._clock += 1

    def last_write(self, slots: slice | Array) -> int:
        """The clock after the last write to any of them."""
        return int(self._stamps[slots].max(initial=0))

    def written_since(self, clock: int, slots: Array) -> tuple[Array, int]:
        """A mask of those of `slots` that were written after an earlier `clock`, and the clock now."""
        with self._lock:
            count = self._clock - clock
            recent = list(self._recent)[-count:]
            if count > len(recent) or None in recent:
                return self._stamps.take(slots) > clock, self._clock
            return reduce(np.logical_or, (slots == slot for slot in recent)), self._clock


def index_of(slots: Array) -> slice | Array:
    """Slots as a slice if they count up in ones, since that is read and written with no gather."""
    return slice(slots[0], slots[-1] + 1) if len(slots) and (np.diff(slots) == 1).all() else slots


def _doubled(array: Array) -> Array:
    """The new half takes no memory until it is written."""
    doubled = np.zeros((2 * len(array), *array.shape[1:]), array.dtype)
    doubled[: len(array)] = array
    return doubled
