"""The deformations of a compiled scene, where each has put its mesh, and the one texture that holds their poses."""

from collections.abc import Sequence

import numpy as np

from vsgpy.compile.posing import Crowd
from vsgpy.compile.registry import Registry
from vsgpy.compile.tables.readers import Readers
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import column
from vsgpy.scene import Deformation, MorphWeights
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.deformation import Rig
from vsgpy.scene.matrix_store import STORE
from vsgpy.scene.texture import DataTexture

_NONE = np.empty(0, np.intp)


class Poses(Registry[Deformation]):
    # These three are as in Posed. The box takes the place of its vertices' own.
    box: Array = column(np.float64, 2, 3, fill=np.nan)
    offset: Array = column(np.float64, 3)
    mirrored: Array = column(bool)
    stale: Array = column(bool)

    def __init__(self) -> None:
        super().__init__()
        self.texture = DataTexture(1)
        self._readers = Readers()
        self._rigs: dict[int, Rig] = {}
        self._log: ChangeLog | None = None  # every log slows every setter, so it waits until it is needed
        self._crowd: Crowd | None = None  # None from a change of any rig until the next `apply_edits`
        self._seen_clock, self._any_stale = STORE.clock, False

    @property
    def has_edits(self) -> bool:
        if self._log is None:
            return False
        # The store is asked first, since an animation that it has postponed may set morph weights.
        return self._moved()[0] is not None or self._any_stale or bool(self._log.edits)

    def add(self, deformations: Sequence[Deformation]) -> Array:
        """Their ids, each with one more user."""
        ids, new, new_deformations = self.acquire(deformations)
        self._log = self._log or ChangeLog(self._readers.rows)
        for number, deformation in zip(new.tolist(), new_deformations, strict=True):
            self._watch(number, deformation.rig())
        return ids

    def take_moves(self) -> None:
        """Mark those whose joints have been moved since the last call."""
        if self._log is not None:
            moved, clock = self._moved()
            if moved is not None:
                self.stale[moved] = self._any_stale = True
            self._seen_clock = clock

    def apply_edits(self) -> Array:
        """Write the poses that have changed, and return their ids."""
        self._take_log()
        if not self._any_stale:
            return _NONE
        if is_new := self._crowd is None:
            self._gather()
            self.take_moves()
        (ids,) = self.stale[: self.size].nonzero()
        # In a new crowd every pose has a new place in the texture, though only the stale ones look different.
        if self._crowd is not None and (is_new or len(ids)):
            chosen = self.stale[self._crowd.ids] | is_new
            posed, start, stop = self._crowd.pose(chosen, self.texture.vectors)
            own = self._crowd.ids[chosen]
            self.box[own], self.offset[own], self.mirrored[own] = posed
            self.texture.announce_written(0 if is_new else start, stop)
        self.stale[ids] = self._any_stale = False
        return ids

    def sweep(self) -> None:
        if len(dead := self.unused()):
            for number in dead.tolist():
                self._readers.unwatch(number)
                del self._rigs[number]
            self._crowd, self._any_stale = None, True
            self.forget(dead)

    def _take_log(self) -> None:
        for subject in self._log.take() if self._log else ():
            numbers = list(self._readers.of(subject))
            for number in () if isinstance(subject, MorphWeights) else numbers:
                if (rig := self.keys[number].rig()) is not self._rigs[number]:
                    self._watch(number, rig)
            self.stale[numbers] = self._any_stale = True

    def _gather(self) -> None:
        (ids,) = self.live.nonzero()
        if len(ids):
            self._crowd = Crowd(ids, [self._rigs[number] for number in ids.tolist()])
        needed = self._crowd.texel_count if self._crowd else 1
        if not needed <= len(self.texture.vectors) <= 4 * needed:
            self.texture.resize(needed + needed // 2)
        if self._crowd is not None:
            self._crowd.write_headers(self.texture.vectors)

    def _moved(self) -> tuple[Array | None, int]:
        if self._seen_clock == STORE.clock or self._crowd is None:
            return None, self._seen_clock
        links, clock = STORE.written_since(self._seen_clock, self._crowd.link_slots)
        return self._crowd.ids[self._crowd.moved_by(links)] if links.any() else None, clock

    def _watch(self, number: int, rig: Rig) -> None:
        self._rigs[number], self._crowd = rig, None
        self.stale[number] = self._any_stale = True
        self._readers.watch(number, rig.inputs)
