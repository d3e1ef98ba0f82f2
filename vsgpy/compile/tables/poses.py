"""The deformations of a compiled scene, and where each has put its mesh."""

from collections.abc import Sequence

import numpy as np

from vsgpy.compile.registry import Registry
from vsgpy.compile.tables.boxes import middle_and_half
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import column, distinct
from vsgpy.scene import Deformation
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.matrix_store import STORE


class Poses(Registry[Deformation]):
    box: Array = column(np.float64, 2, 3, fill=np.nan)  # in place of its vertices' own, and in the same form
    offset: Array = column(np.float64, 3)  # see Deformation
    mirrored: Array = column(bool)

    def __init__(self) -> None:
        super().__init__()
        self._readers: dict[object, set[int]] = {}
        self._inputs: dict[int, tuple[object, ...]] = {}
        self._log: ChangeLog | None = None  # every log slows every setter, so it waits until it is needed
        self._joints: tuple[Array, Array] | None = None  # each link's slot in the matrix store, and its pose
        self._seen_clock = STORE.clock

    @property
    def has_edits(self) -> bool:
        return self._log is not None and (bool(self._log.edits) or len(self._moved()[0]) > 0)

    def add(self, deformations: Sequence[Deformation]) -> Array:
        """Their ids, each with one more user."""
        ids, new, new_deformations = self.acquire(deformations)
        self._log = self._log or ChangeLog(self._readers)
        for number, deformation in zip(new.tolist(), new_deformations, strict=True):
            self._readers[deformation], self._inputs[number] = {number}, (deformation,)
            self._log.note(deformation, "new")
        return ids

    def take_moves(self) -> None:
        """Turn what the matrix store says of joints into entries of the log."""
        if self._log is not None:
            moved, clock = self._moved()
            for deformation in self.keys_of(moved):
                self._log.note(deformation, "joints")
            self._seen_clock = clock

    def apply_edits(self) -> Array:
        """Have each deformation whose inputs changed rewrite its pose. Return their ids."""
        subjects = self._log.take() if self._log else {}
        numbers = sorted({number for subject in subjects for number in self._readers.get(subject, ())})
        for number in numbers:
            deformation = self.keys[number]
            self.box[number] = middle_and_half(deformation.refresh() - deformation.offset)
            self.offset[number], self.mirrored[number] = deformation.offset, deformation.mirrored
            if (inputs := (deformation, *deformation.inputs)) != self._inputs[number]:
                self._unwatch(number)
                self._inputs[number] = inputs
                for subject in inputs:
                    self._readers.setdefault(subject, set()).add(number)
        if self._joints is None and self._inputs:
            links = {n: each.skin.links.slots for n, each in self.keys.items() if each.skin is not None}
            slots = np.concatenate([np.empty(0, np.intp), *links.values()])
            self._joints = slots, np.repeat(np.array(list(links), np.intp), list(map(len, links.values())))
        return np.array(numbers, np.intp)

    def sweep(self) -> None:
        if len(dead := self.unused()):
            for number in dead.tolist():
                self._unwatch(number)
            self.forget(dead)

    def _moved(self) -> tuple[Array, int]:
        if self._joints is None or self._seen_clock == STORE.clock:
            return np.empty(0, np.intp), self._seen_clock
        slots, poses = self._joints
        moved, clock = STORE.written_since(self._seen_clock, slots)
        return distinct(poses[moved]), clock

    def _unwatch(self, number: int) -> None:
        self._joints = None
        for subject in self._inputs.pop(number):
            self._readers[subject].remove(number)
            if not self._readers[subject]:
                del self._readers[subject]
