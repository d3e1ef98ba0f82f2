"""What one view draws in one frame: indirect commands, and the runs of them that share their bindings."""

from typing import NamedTuple

import numpy as np

from vsgpy.compile.batches import Batch, Batches
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import run_starts
from vsgpy.scene import Camera


class Run(NamedTuple):
    batch: Batch
    first: int
    length: int


class DrawList(NamedTuple):
    commands: Array  # (n, 5) uint32
    runs: list[Run]
    triangles: int


def make_draw_list(batches: Batches, visible: Array, boxes: Array, camera: Camera) -> DrawList:
    """`visible` is a mask over `batches.rows`. Opaque rows keep their order; the rest go back to front."""
    picks = np.flatnonzero(visible)
    opaque = int(np.searchsorted(picks, batches.opaque_count))
    if opaque < len(picks):
        late = picks[opaque:]
        doubled_centres = boxes[:3, batches.rows[late]] + boxes[3:, batches.rows[late]]
        nearness = np.einsum("i,in->n", camera.rotation[2], doubled_centres)
        picks[opaque:] = late[np.lexsort((batches.rows[late], nearness, batches.phase[late]))]

    # Neighbouring rows of one mesh become one instanced command.
    batch = batches.batch[picks]
    starts = run_starts(batch, batches.mesh[picks], batches.rows[picks] - np.arange(len(picks)))
    commands = batches.commands.take(picks[starts], axis=0)
    commands[:, 1] = np.diff(starts, append=len(picks))

    firsts = run_starts(batch[starts])
    lengths = np.diff(firsts, append=len(starts))
    runs = [
        Run(batches.batches[index], first, length)
        for index, first, length in zip(
            batch[starts[firsts]].tolist(), firsts.tolist(), lengths.tolist(), strict=True
        )
    ]
    return DrawList(commands, runs, int(batches.triangles[picks].sum()))
