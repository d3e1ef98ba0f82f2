"""The local matrices of every MatrixTransform in the process, in one array.

Many nodes move in one array write, and a draw table finds those that moved in one comparison: each write
stamps its slots with the next value of a clock.
"""

import threading

import numpy as np

from vsgpy.scene.arrays import Array


class MatrixStore:
    def __init__(self) -> None:
        self.matrices = np.zeros((1024, 4, 4))
        self.stamps = np.zeros(1024, np.int64)
        self.clock = 0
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
                    self.matrices = np.concatenate([self.matrices, np.zeros_like(self.matrices)])
                    self.stamps = np.concatenate([self.stamps, np.zeros_like(self.stamps)])
            self.matrices[slot] = matrix
            return slot

    def free(self, slot: int) -> None:
        self._free.append(slot)

    def write(self, slots: int | slice | Array, matrices: Array) -> None:
        with self._lock:
            self.matrices[slots] = matrices
            self.stamps[slots] = self.clock + 1
            self.clock += 1


STORE = MatrixStore()
