"""One of the frames that the host may be ahead of the device."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import cast

from vsgpy.compile import DeviceResources
from vsgpy.gpu.protocol import CommandBuffer, CommandPool, Fence
from vsgpy.record.frame_data import FrameData
from vsgpy.record.graph.bind_groups import BindGroups
from vsgpy.record.pieces import Piece, Script, ScriptRecording
from vsgpy.record.scene_pass import SceneRecording
from vsgpy.record.secondaries import Secondaries


class FrameInFlight:
    def __init__(self, pool: CommandPool, resources: DeviceResources) -> None:
        self.commands, self.data = pool.allocate(), FrameData(resources.device)
        self.fence: Fence | None = None
        self.state: object = None  # all that its recording depended on
        self._draw_calls = 0
        self._segment_offsets: tuple[int, ...] = ()
        self._resources, self._bind_groups = resources, BindGroups(resources.device)
        self._secondaries = Secondaries(resources.device, pool)

    @property
    def draw_calls(self) -> int:
        """Of its recording, but for those of segments that culling has emptied."""
        return self._draw_calls + sum(map(self.data.segment_calls.__getitem__, self._segment_offsets))

    @contextmanager
    def recording(
        self, state: object, timed: bool = False, budget: float = math.inf
    ) -> Iterator[SceneRecording]:
        """With a `budget`, render passes are broken off after so many primitives, and begun again."""
        self.state, script = None, None if budget == math.inf else Script(budget)
        self.commands.begin(timed)
        yield (recording := self._start(script))
        for step in chain.from_iterable(script.pieces()) if script is not None else ():
            step(self.commands)
        self.commands.end()
        self._draw_calls, self._segment_offsets = recording.draw_calls, recording.segment_offsets
        self.state = state

    def in_pieces(self, record: Callable[[SceneRecording], None], budget: float) -> list[Piece]:
        """What `record` records, with about so many primitives in each. They serve until it next records."""
        self.state, script = None, Script(budget)
        record(recording := self._start(script))
        self._draw_calls, self._segment_offsets = recording.draw_calls, recording.segment_offsets
        return script.pieces()

    def record_piece(self, piece: Piece) -> None:
        self.commands.begin()
        for step in piece:
            step(self.commands)
        self.commands.end()

    def destroy(self) -> None:
        self._secondaries.destroy()
        self._bind_groups.destroy()
        self.data.destroy()

    def _start(self, script: Script | None) -> SceneRecording:
        self._bind_groups.start_again()
        self._secondaries.start_again()
        shared = self._resources.device, self._resources.pipelines, self._bind_groups
        if script is None:
            return SceneRecording(self.commands, *shared, data=self.data, secondaries=self._secondaries)
        return ScriptRecording(cast(CommandBuffer, script), *shared, data=self.data, script=script)
