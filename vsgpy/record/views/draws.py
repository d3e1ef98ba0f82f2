"""The draw commands of many views: one for every row in every view, which draws nothing where the row is culled.

So the runs, and the command buffer that has them, stay the same however the cameras and the worlds move.
"""

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.render_state import Phase
from vsgpy.gpu.types import Array
from vsgpy.record.draw_list import LOOSE, Run
from vsgpy.record.views.world_rows import Rows
from vsgpy.runs import run_lengths, run_starts


class Draws:
    def __init__(self, scene: CompiledScene, rows: Rows) -> None:
        self._made_from, blended = _inputs(scene, rows), np.zeros(scene.rows.size, bool)
        blended[rows.blended] = True
        self._batches, self._mirrored = batches, _ = scene.draw_order.in_one_layer(blended, rows.flipped)
        self.count, self.unbounded = len(batches.rows), batches.unbounded
        self.unculled, self._is_indexed = batches.unculled, batches.indexed
        firsts, materials = run_starts(batches.batch), scene.materials
        casts = materials.states.casts_shadows[
            materials.state[scene.rows.material[batches.rows[firsts]]]
        ].tolist()
        spans = firsts.tolist(), run_lengths(firsts, self.count).tolist()
        self.runs: dict[Phase, list[Run]] = {}
        self.casting_runs: dict[Phase, list[Run]] = {}
        for batch, first, length, may_cast in zip(
            batches.bound(batches.batch[firsts].tolist()), *spans, casts, strict=True
        ):
            self.runs.setdefault(batch.phase, []).append(run := Run(batch, LOOSE, first, length))
            if may_cast and batch.key.corners == 3:
                self.casting_runs.setdefault(batch.phase, []).append(run)

    def serve(self, scene: CompiledScene, rows: Rows) -> bool:
        return self._made_from == _inputs(scene, rows)

    def commands(self, rows: Rows, worlds: Array, visible: Array) -> Array:
        """(n, count, 5) uint32, for views of these worlds that see an (n, rows) mask."""
        ids, commands = self._batches.rows, np.tile(self._batches.commands, (len(worlds), 1, 1))
        commands[..., 1] = visible.take(ids, axis=1)
        if rows.mirrored is not None:
            commands[..., 1] &= rows.mirrored[:, ids][worlds] == self._mirrored
        if rows.table is not None:
            commands[..., 4] = rows.instances.take(ids, axis=1)[worlds]
            commands[:, ~self._is_indexed, 3] = commands[:, ~self._is_indexed, 4]
        return commands

    def primitives(self, commands: Array) -> tuple[int, int]:
        """How many triangles, and how many points."""
        batches, instances = self._batches, commands[..., 1].sum(axis=0, dtype=np.int64)
        return int(instances @ batches.triangles), int(
            instances @ (batches.commands[:, 0] * (batches.corners == 1))
        )

    def sort_back_to_front(self, commands: Array, boxes: Array, backward: Array) -> None:
        """Within each run of the phases that are sorted, by (n or 1, 6, rows) boxes along (n, 3) directions."""
        for _, _, first, length in (*self.runs.get(Phase.SORTED, ()), *self.runs.get(Phase.OVERLAY, ())):
            own, span = boxes[..., self._batches.rows[first : first + length]], slice(first, first + length)
            order = np.argsort((backward[:, None] @ (own[:, :3] + own[:, 3:]))[:, 0], axis=1, kind="stable")
            commands[:, span] = np.take_along_axis(commands[:, span], order[..., None], axis=1)


def _inputs(scene: CompiledScene, rows: Rows) -> object:
    return scene.draw_order.loose, scene.structure, rows.blended.tobytes(), rows.flipped.tobytes()
