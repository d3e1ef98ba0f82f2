"""Recording and submitting the command graphs of one device."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from vsgpy.compile import Context, DeviceResources
from vsgpy.compile.pages import Pages
from vsgpy.compile.pipelines import is_measuring
from vsgpy.gpu.protocol import CommandBuffer, Fence, TargetImage
from vsgpy.record.command_graph import CommandGraph
from vsgpy.record.view_recorder import ViewRecorder
from vsgpy.transfer import TransferTask

Upload = Literal["deferred", "immediate"]


@dataclass
class _Slot:
    commands: CommandBuffer
    fence: Fence | None = None
    recipe: object = None  # all that its recording depended on
    draw_calls: int = 0


class RecordAndSubmitTask:
    """Records its CommandGraphs, in order, into one command buffer a frame, and submits it.

    upload: "deferred" leaves new data in the device's TransferTask until the frame; "immediate" has it on
        the device before compile returns
    frames_in_flight: how many frames the host may be ahead of the device
    """

    def __init__(
        self,
        command_graphs: CommandGraph | Iterable[CommandGraph],
        *,
        upload: Upload = "deferred",
        frames_in_flight: int = 2,
        name: str = "",
    ) -> None:
        graphs = (command_graphs,) if isinstance(command_graphs, CommandGraph) else tuple(command_graphs)
        if not graphs or not all(isinstance(graph, CommandGraph) for graph in graphs):
            raise TypeError("command_graphs must be one or more CommandGraph objects")
        if any(graph.target.device is not graphs[0].target.device for graph in graphs):
            raise ValueError("the targets of one task must share a device; use a task for each device")
        if upload not in ("deferred", "immediate"):
            raise ValueError(f'upload must be "deferred" or "immediate", not {upload!r}')
        if frames_in_flight < 1:
            raise ValueError(f"frames_in_flight must be at least 1, not {frames_in_flight}")
        self.command_graphs, self.device = graphs, graphs[0].target.device
        self.upload, self.frames_in_flight, self.name = upload, frames_in_flight, name
        self.transfer_task: TransferTask | None = None
        self.recorders: dict[CommandGraph, list[ViewRecorder]] = {}
        self.draw_calls = self.triangles = 0
        self.gpu_seconds: float | None = None  # of the timed frame that last finished
        self._slots: list[_Slot] = []
        self._current = 0
        self._ready: list[CommandGraph] = []
        self._backgrounds: list[Any] = []

    @property
    def contexts(self) -> list[Context]:
        return [recorder.context for recorders in self.recorders.values() for recorder in recorders]

    @property
    def has_edits(self) -> bool:
        """Whether a frame would differ from the last."""
        return self._backgrounds != [graph.background for graph in self.command_graphs] or any(
            recorder.has_edits for recorders in self.recorders.values() for recorder in recorders
        )

    def open(self, resources: DeviceResources, pages: Pages) -> None:
        """Make a context for each view. A Viewer calls this, and the rest."""
        if self._slots:
            raise ValueError("this task belongs to a viewer already")
        self.transfer_task = resources.transfer if self.upload == "deferred" else None
        self._resources, self._pool = resources, self.device.create_command_pool(self.device.queue)
        self._slots = [_Slot(self._pool.allocate()) for _ in range(self.frames_in_flight)]
        for graph in self.command_graphs:
            contexts = (
                Context(graph.target, v, resources, self._pool, self.transfer_task, pages)
                for v in graph.views
            )
            self.recorders[graph] = [ViewRecorder(context, self.frames_in_flight) for context in contexts]

    def wait_for_slot(self) -> None:
        """Choose the next frame's command buffer: the last one if its frame is over, or else the oldest."""
        slot = self._slots[self._current]
        if slot.fence is not None and not slot.fence.done():
            self._current = (self._current + 1) % self.frames_in_flight
            slot = self._slots[self._current]
        if slot.fence is not None:
            slot.fence.wait()
            slot.fence, self.gpu_seconds = None, slot.commands.gpu_seconds()

    def cull(self) -> None:
        self.wait_for_slot()
        self._backgrounds = [graph.background for graph in self.command_graphs]
        self._ready = [graph for graph in self.command_graphs if graph.target.prepare()]
        for graph in self._ready:
            for recorder in self.recorders[graph]:
                recorder.cull(self._current, recorder.choose_shot())

    def record_and_submit(self, timed: bool = False) -> None:
        self.draw_calls = self.triangles = 0
        images = {graph: image for graph in self._ready if (image := graph.target.acquire()) is not None}
        if not images:
            return
        slot = self._slots[self._current]
        recipe = [timed, *(self._recipe(graph, image) for graph, image in images.items())]
        if (
            recipe != slot.recipe
        ):  # the camera and the indirect commands are in buffers, so it often is the same
            slot.recipe = None
            slot.commands.begin(timed)
            slot.draw_calls = sum(
                self._record(graph, image, slot.commands) for graph, image in images.items()
            )
            slot.commands.end()
            slot.recipe = recipe
        self.draw_calls = slot.draw_calls
        self.triangles = sum(
            each.triangles for graph in images for each in self.recorders[graph] if each.has_work
        )
        wait = [semaphore for image in images.values() for semaphore in image.wait]
        signal = [semaphore for image in images.values() for semaphore in image.signal]
        slot.fence = self.device.queue.submit(slot.commands, wait, signal)
        for graph in images:
            graph.target.submitted(slot.fence)

    def close(self) -> None:
        if self._slots:
            for recorders in self.recorders.values():
                for recorder in recorders:
                    recorder.release()
                    recorder.context.close()
            self._resources.retirement.defer(self._pool.destroy)
            self.recorders, self._slots, self._ready = {}, [], []

    def _recipe(self, graph: CommandGraph, image: TargetImage) -> object:
        views = [recorder.recipe() for recorder in self.recorders[graph]]
        return graph.clear_color, image.framebuffers, graph.target.recipe(), views

    def _record(self, graph: CommandGraph, image: TargetImage, commands: CommandBuffer) -> int:
        """Return the number of draw calls."""
        recorders, calls = [recorder for recorder in self.recorders[graph] if recorder.has_work], 0
        for render_pass, framebuffer in zip(graph.target.passes, image.framebuffers, strict=True):
            commands.begin_pass(framebuffer, (0, 0, 0, 0) if is_measuring(render_pass) else graph.clear_color)
            for recorder in recorders:
                if recorder is not recorders[0]:
                    commands.clear(recorder.viewport)
                calls += recorder.record(commands, render_pass)
            commands.end_pass()
        graph.target.record_after_pass(commands)
        return calls
