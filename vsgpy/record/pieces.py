"""One picture's commands, cut into pieces that are each submitted by themselves.

The passes record as ever, but to a list. Where a piece ends inside a render pass, the next begins the pass again with
what has been drawn, and binds all that was bound. So the picture is the same as from one submission.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from vsgpy.gpu.descriptors import Access, Attachment, FramebufferSpec
from vsgpy.gpu.protocol import Buffer, CommandBuffer
from vsgpy.gpu.types import INDIRECT_STRIDE, Array
from vsgpy.record.draw_list import Run
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.graph import Pass, Transients
from vsgpy.record.graph.passes import joint_name
from vsgpy.record.scene_pass import SceneRecording

Step = Callable[[CommandBuffer], object]
Piece = list[Step]


@dataclass(frozen=True)
class _Begin:
    transients: Transients
    spec: FramebufferSpec
    clear_color: Sequence[float]
    name: str

    def __call__(self, commands: CommandBuffer) -> None:
        commands.begin_pass(self.transients.framebuffer(self.spec), self.clear_color, self.name)

    def changed(self, change: Callable[[Attachment], Attachment], **others: Any) -> "_Begin":
        colors, depth = tuple(each and change(each) for each in self.spec.colors), self.spec.depth
        return replace(self, spec=self.spec._replace(colors=colors, depth=depth and change(depth), **others))


class Script:
    """It stands in for a command buffer. No piece has over `budget` primitives, unless one command does."""

    def __init__(self, budget: float) -> None:
        self._budget, self._pieces = budget, list[Piece]()
        self._steps: list[Step] = []
        self._primitives, self._has_drawn = 0, False
        self._begun_at = 0  # the step that began the render pass
        self._bound: list[Step] = []  # since the layout was set, which a view does first

    def __getattr__(self, name: str) -> Callable[..., None]:
        return partial(self._add, name)

    def pieces(self) -> list[Piece]:
        return [*self._pieces, self._steps]

    def begin(self, step: _Begin) -> None:
        if self._has_drawn:  # a pass over the whole picture may be all that a frame has time for
            self._pieces.append(self._steps)
            self._steps, self._primitives, self._has_drawn = [], 0, False
        self._begun_at = len(self._steps)
        self._steps.append(step)

    def draw_in_pieces(self, buffer: Buffer, offset: int, primitives: Array, indexed: bool) -> None:
        """`primitives` has a number for each command."""
        ends, start = np.concatenate([[0], primitives.cumsum()]), 0
        while start < len(primitives):
            stop = int(ends.searchsorted(ends[start] + self._budget - self._primitives, "right")) - 1
            if stop <= start and self._primitives:
                self._cut()
                continue
            stop = max(stop, start + 1)
            self._add("draw_indirect", buffer, offset + start * INDIRECT_STRIDE, stop - start, indexed)
            self._primitives, start = self._primitives + int(ends[stop] - ends[start]), stop

    def _add(self, name: str, /, *arguments: Any, **named: Any) -> None:
        self._steps.append(step := methodcaller(name, *arguments, **named))
        self._has_drawn |= name.startswith("draw")
        if name == "set_layout":
            self._bound = []
        if name.startswith(("set_", "bind_", "push_")):
            self._bound.append(step)

    def _cut(self) -> None:
        begin = self._steps[self._begun_at]
        assert isinstance(begin, _Begin)
        self._steps[self._begun_at] = begin.changed(lambda each: each._replace(store=True), resolve=None)
        self._pieces.append([*self._steps, methodcaller("end_pass")])
        self._steps, self._primitives, self._has_drawn = [methodcaller("memory_barrier")], 0, False
        self._steps += (
            methodcaller("transition", each.image, each.layout, each.layout)
            for each in begin.spec.attachments
        )
        self.begin(
            begin.changed(
                lambda each: each._replace(access=Access.LOAD) if each.access is Access.CLEAR else each
            )
        )
        self._steps += self._bound


@dataclass
class ScriptRecording(SceneRecording):
    """Its `commands` are its `script`."""

    script: Script = field(kw_only=True)

    def begin_pass(
        self,
        transients: Transients,
        spec: FramebufferSpec,
        clear_color: Sequence[float],
        passes: Sequence[Pass],
    ) -> None:
        self.script.begin(_Begin(transients, spec, clear_color, joint_name(passes)))

    def draw_run(self, view: DrawnView, run: Run, buffer: Buffer, offset: int) -> None:
        draws = (*view.visible.lists, view.visible.segment_list)[run.layer]
        assert draws is not None
        counts, instances = draws.commands[run.first : run.first + run.length, :2].T.astype(np.int64)
        primitives = counts * instances // run.batch.key.corners
        self.script.draw_in_pieces(buffer, offset, primitives, run.batch.indices is not None)
