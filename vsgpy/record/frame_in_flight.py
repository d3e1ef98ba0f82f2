"""One of the frames that the host may be ahead of the device."""

from collections.abc import Iterator
from contextlib import contextmanager

from vsgpy.compile import DeviceResources
from vsgpy.gpu.protocol import CommandBuffer, Fence
from vsgpy.record.frame_data import FrameData
from vsgpy.record.graph.bind_groups import BindGroups
from vsgpy.record.scene_pass import SceneRecording


class FrameInFlight:
    def __init__(self, commands: CommandBuffer, resources: DeviceResources) -> None:
        self.commands, self.data = commands, FrameData(resources.device)
        self.fence: Fence | None = None
        self.state: object = None  # all that its recording depended on
        self.draw_calls = 0
        self._resources, self._bind_groups = resources, BindGroups(resources.device)

    @contextmanager
    def recording(self, state: object, timed: bool = False) -> Iterator[SceneRecording]:
        resources, self.state = self._resources, None
        self.commands.begin(timed)
        self._bind_groups.start_again()
        yield (
            recording := SceneRecording(
                self.commands, resources.device, resources.pipelines, self._bind_groups, data=self.data
            )
        )
        self.commands.end()
        self.state, self.draw_calls = state, recording.draw_calls

    def destroy(self) -> None:
        self._bind_groups.destroy()
        self.data.destroy()
