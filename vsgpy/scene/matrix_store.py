"""The local matrices of every MatrixTransform in the process, in one array.

A write may be postponed, so that many are worked out together. Anything that reads or writes the store has those
done first, so nobody can tell.
"""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array
from vsgpy.scene.slot_store import SlotStore

Evaluate = Callable[[dict[Any, float]], tuple[slice | Array, Array]]


class MatrixStore(SlotStore):
    def __init__(self) -> None:
        super().__init__(4, 4)
        self._postponed: dict[Any, float] = {}
        self._evaluate: Evaluate

    @property
    def matrices(self) -> Array:
        self.catch_up()
        return self._values

    @property
    def clock(self) -> int:
        self.catch_up()
        return self._clock

    def write(self, slots: int | slice | Array, values: ArrayLike) -> None:
        if self._postponed:
            self.catch_up()
        SlotStore.write(self, slots, values)

    def last_write(self, slots: slice | Array) -> int:
        self.catch_up()
        return super().last_write(slots)

    def postpone(self, evaluate: Evaluate, source: object, seconds: float) -> None:
        """`evaluate` will be given {source: seconds}, oldest first, and must return slots and their matrices."""
        with self._lock:
            self._postponed.pop(source, None)
            self._evaluate, self._postponed[source] = evaluate, seconds

    def catch_up(self) -> None:
        if self._postponed:
            with self._lock:
                if self._postponed:
                    super().write(*self._evaluate(self._postponed))
                    self._postponed = {}  # only now, so that another thread waits and Ctrl+C loses nothing


STORE = MatrixStore()
