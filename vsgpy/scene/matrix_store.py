"""The local matrices of every MatrixTransform in the process, in one array.

Many nodes move in one array write, and a draw table finds those that moved in one comparison: each write
stamps its slots with the next value of a clock.
"""

import threading
from collections import deque
from functools import reduce

import numpy as np

from vsgpy.scene.arrays import Array


class MatrixStore:
    def __init__(self) -> None:
        self.matrices = np.zeros((1024, 4, 4))
        self.stamps = np.zeros(1024, np.int64)
        self.clock = 0
        self._recent: deque[int | None] = deque(maxlen=4)  # the last writes' slots; None for many at once
        self._size = 1  # slot 0 is never written: it stands for "no matrix"
        self._free: list[int] = []
        self._lock = threading.RLock()  # a write must not land in an array that growth is replacing

    def allocate(self, matrix: Array) -> int:
        with self._lock:
            if self._free:
                slot = self._free.pop()
            else:
                slot = self._size
                self._size += 1
                if slot == len(self.stamps):
                    self.matrices, self.stamps = _doubled(self.matrices), _doubled(self.stamps)
            self.matrices[slot] = matrix
            return slot

    def free(self, slot: int) -> None:
        self._free.append(slot)

    def write(self, slots: int | slice | Array, matrices: Array) -> None:
        with self._lock:
            self.matrices[slots] = matrices
            self.stamps[slots] = self.clock + 1
            self._recent.append(slots if isinstance(slots, int) else None)
            self.clock += 1

    def written_since(self, clock: int, slots: Array) -> tuple[Array, int]:
        """A mask of those of `slots` that were written after `clock`, and the clock now."""
        with self._lock:
            count = self.clock - clock
            recent = list(self._recent)[-count:]
            if count > len(recent) or None in recent:
                return self.stamps.take(slots) > clock, self.clock
            return reduce(np.logical_or, (slots == slot for slot in recent)), self.clock


def _doubled(array: Array) -> Array:
    """The new half takes no memory until it is written."""
    doubled = np.zeros((2 * len(array), *array.shape[1:]), array.dtype)
    doubled[: len(array)] = array
    return doubled


STORE = MatrixStore()
