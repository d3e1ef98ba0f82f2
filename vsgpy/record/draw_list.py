"""What one layer draws in one frame: indirect commands, and the runs of them that share their bindings."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from vsgpy.compile.batches import Batch, Batches
from vsgpy.compile.pipelines import Stage
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import run_starts
from vsgpy.scene import Camera

_MOST_STRUCK = 8  # in one frame; for more, a new list is quicker


class Run(NamedTuple):
    batch: Batch
    first: int
    length: int


class DrawList:
    """Opaque rows keep their order; the rest go back to front.

    visible: a mask over the table's rows
    boxes: (6, rows)
    """

    def __init__(self, batches: Batches, visible: Array, boxes: Array, camera: Camera) -> None:
        self.batches, self.visible = batches, visible
        self.struck: list[int] = []  # the commands whose instance count has since been set to 0
        picks = np.flatnonzero(visible.take(batches.rows))
        opaque = int(np.searchsorted(picks, batches.opaque_count))
        self._depends_on_camera = opaque < len(picks)
        if self._depends_on_camera:
            late = picks[opaque:]
            doubled_centres = boxes[:3, batches.rows[late]] + boxes[3:, batches.rows[late]]
            nearness = np.einsum("i,in->n", camera.rotation[2], doubled_centres)
            picks[opaque:] = late[np.lexsort((batches.rows[late], nearness, batches.phase[late]))]

        # Neighbouring rows of one mesh become one instanced command.
        batch, rows = batches.batch.take(picks), batches.rows.take(picks)
        starts = run_starts(batch, batches.mesh.take(picks), rows - np.arange(len(picks)))
        self.commands = batches.commands.take(picks.take(starts), axis=0)  # (n, 5) uint32
        self.commands[:, 1] = np.diff(starts, append=len(picks))
        self._first_rows = rows.take(starts).astype(np.int32)

        batch = batch.take(starts)
        firsts = run_starts(batch)
        self._firsts, self._drawing = firsts.tolist(), np.diff(firsts, append=len(starts)).tolist()
        self._lengths, self._numbers = list(self._drawing), batch[firsts].tolist()
        self._runs: dict[Stage, list[Run]] = {}
        self.triangles = int(batches.triangles.take(picks).sum())

    def runs(self, stage: Stage) -> list[Run]:
        if stage not in self._runs:
            bound = self.batches.bound(stage, self._numbers)
            self._runs[stage] = list(map(Run, bound, self._firsts, self._lengths))
        return self._runs[stage]

    def serves(self, batches: Batches, visible: Array) -> bool:
        """Whether it can be drawn again as it is."""
        return (
            batches is self.batches and not self._depends_on_camera and np.array_equal(visible, self.visible)
        )

    def strike_out(self, batches: Batches, visible: Array) -> bool:
        """Make a list of triangles serve, if a few rows have gone from it and nothing else has changed.

        False leaves it unfit to draw. A run is never emptied, since the buffers that it binds may then go.
        """
        if batches is not self.batches or len(visible) != len(self.visible):
            return False
        changed = np.flatnonzero(visible != self.visible)
        if len(changed) > _MOST_STRUCK or visible[changed].any():
            return False
        self.visible = visible[:0]
        for row in changed.tolist():
            command = int((self._first_rows == row).argmax())
            run = bisect_right(self._firsts, command) - 1
            if self._first_rows[command] != row or self.commands[command, 1] != 1 or self._drawing[run] == 1:
                return False
            self._drawing[run] -= 1
            self.triangles -= int(self.commands[command, 0]) // 3
            self.commands[command, 1] = 0
            self.struck.append(command)
        self.visible = visible
        return True
