"""Recording and submitting the command graphs of one device."""

from collections.abc import Iterable
from typing import Literal

from vsgpy.compile import Context, DeviceResources
from vsgpy.gpu.protocol import Resource
from vsgpy.gpu.types import Array
from vsgpy.record.command_graph import CommandGraph
from vsgpy.record.frame_in_flight import FrameInFlight
from vsgpy.record.graph_recorder import GraphRecorder
from vsgpy.record.outputs import MEASURES
from vsgpy.record.picker import Picked, Picker
from vsgpy.record.visible_set import ALL, Share
from vsgpy.scene import Hit
from vsgpy.scene.changes import ChangeLog
from vsgpy.transfer import TransferTask

Upload = Literal["deferred", "immediate"]

_DEPTH = ("depth",)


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
        self.recorders: list[GraphRecorder] = []
        self.draw_calls = self.triangles = self.points = 0
        self.gpu_seconds: float | None = None  # of the timed frame that last finished
        self._frames: list[FrameInFlight] = []
        self._current, self._exact = 0, False
        self._visible: list[GraphRecorder] = []  # those whose windows were not minimised at the last cull
        self._ready: list[GraphRecorder] = []  # the same, until they are recorded
        self._pickers: dict[tuple[str, ...], Picker] = {}  # by their outputs
        self._log = ChangeLog({*graphs, *(view for graph in graphs for view in graph.views)})

    @property
    def contexts(self) -> list[Context]:
        """One for each of its views."""
        return [view.context for recorder in self.recorders for view in recorder.views]

    @property
    def has_edits(self) -> bool:
        """Whether a frame would differ from the last."""
        if any(each.progressive and each.progressive.wants_frame for each in self._visible):
            return True
        return bool(self._log.edits) or any(
            not each.is_compiled or (each.scene is not None and each.scene.has_edits)
            for each in self.contexts
        )

    @property
    def is_progressive(self) -> bool:
        """Whether a target's scenes are too large to be simply drawn in each frame."""
        return any(each.progressive for each in self.recorders)

    @property
    def refined(self) -> float:
        """Under 1 while a window shows less than everything."""
        return min([each.progressive.refined for each in self.recorders if each.progressive], default=1.0)

    def open(self, resources: DeviceResources) -> None:
        """Make a context for each view. A Viewer calls this, and the rest."""
        if self._frames:
            raise ValueError("this task belongs to a viewer already")
        device, count = self.device, self.frames_in_flight
        self.transfer_task = resources.transfer if self.upload == "deferred" else None
        self._resources, self._pool = resources, device.create_command_pool(device.queue)
        self._frames = [FrameInFlight(self._pool, resources) for _ in range(count)]
        for graph in self.command_graphs:
            contexts = [
                Context(graph.target, view, resources, self._pool, self.transfer_task, graph)
                for view in graph.views
            ]
            self.recorders.append(GraphRecorder(graph, contexts))
        try:
            self._frames[0].data.reserve()  # for a pick that comes before any frame
            self._picker_of(_DEPTH)
        except BaseException:
            self.close()
            raise

    def wait_for_slot(self) -> None:
        """Choose the next frame's command buffer: the last one if its frame is over, or else the oldest."""
        frame = self._frames[self._current]
        if frame.fence is not None and not frame.fence.done():
            self._current = (self._current + 1) % self.frames_in_flight
        self._finish(self._frames[self._current])

    def cull(self, exact: bool = False) -> None:
        """With `exact`, even a window draws everything at once."""
        self.wait_for_slot()
        self._log.take()
        self._ready = self._visible = [recorder for recorder in self.recorders if recorder.target.prepare()]
        self._exact = exact
        self._cull_ready()

    def record_and_submit(self, timed: bool = False) -> None:
        ready, self._ready = self._ready, []
        shown = [each for each in ready if each.progressive is None or each.progressive.draw()]
        if ready and not shown:
            return
        self.draw_calls = self.triangles = self.points = 0
        pictures = [(each, acquired) for each in shown if (acquired := each.target.acquire()) is not None]
        if not pictures:
            return
        frame = self._frames[self._current]
        state = (
            timed,
            frame.data.buffer,
            frame.data.light_tables,
            [recorder.state(acquired) for recorder, acquired in pictures],
        )
        if (
            state != frame.state
        ):  # the cameras and the indirect commands are in buffers, so it often is the same
            budget = max(recorder.pass_budget for recorder, _ in pictures)
            with frame.recording(state, timed, budget) as recording:
                for recorder, acquired in pictures:
                    recorder.record(recording, acquired)
        self.draw_calls, wait, signal = frame.draw_calls, list[Resource](), list[Resource]()
        for recorder, acquired in pictures:
            self._count(recorder)
            wait += acquired.wait
            signal += acquired.signal
        frame.fence = self.device.queue.submit(frame.commands, wait, signal)
        for recorder, _ in pictures:
            recorder.submitted(frame.fence)

    def pick(self, context: Context, x: float, y: float, roughly: bool) -> Array | None:
        picked = self._pick(context, x, y, roughly, _DEPTH)
        return None if picked is None else picked.point

    def hit(self, context: Context, x: float, y: float, roughly: bool) -> Hit | None:
        if (picked := self._pick(context, x, y, roughly, MEASURES)) is None or context.scene is None:
            return None
        owners = context.scene.rows.owners()
        (row,) = owners.rows_of(picked.measures["id"][None])
        placement = owners.placements[row]
        instance = None if placement.instances is None else int((placement.instances[0] == row).argmax())
        return Hit(
            picked.point, tuple(placement.ancestry())[::-1], instance, picked.measures["normal"].astype(float)
        )

    def close(self) -> None:
        """Free its command buffers once the device has finished with them. Its Viewer calls this as it closes."""
        if self._frames:
            for parts in self._frames, self.recorders, self._pickers.values(), [self._pool]:
                for part in parts:
                    self._resources.retirement.defer(part.destroy)
            self.recorders, self._frames, self._visible, self._ready, self._pickers = [], [], [], [], {}

    def _picker_of(self, outputs: tuple[str, ...]) -> Picker:
        if outputs not in self._pickers:
            self._pickers[outputs] = Picker(self._resources, self._pool.allocate(), outputs)
        return self._pickers[outputs]

    def _pick(
        self, context: Context, x: float, y: float, roughly: bool, outputs: tuple[str, ...]
    ) -> Picked | None:
        """It borrows the largest of the frames' buffers, so it waits for that frame, as its own submission would."""
        frame = max(self._frames, key=lambda each: each.data.size)
        self._finish(frame)
        recorder = next(each for each in self.recorders if each.target is context.target)
        share = Share(recorder.progressive.pick_budget) if roughly and recorder.progressive else ALL
        try:
            return self._picker_of(outputs).pick(
                context, x, y, recorder.target.pixel_scale, frame.data, share
            )
        finally:
            if self._ready:  # a system may pick between this frame's culling and its recording
                self._cull_ready()  # the pick has compiled its edits, so what the lists bind may have gone

    def _count(self, recorder: GraphRecorder) -> None:
        views, kept = recorder.working, recorder.progressive
        if kept is not None:
            views, self.draw_calls = kept.overlays, self.draw_calls + kept.shown.draw_calls
            self.triangles, self.points = (
                self.triangles + kept.shown.triangles,
                self.points + kept.shown.points,
            )
        for view in views:
            self.triangles, self.points = (
                self.triangles + view.visible.triangles,
                self.points + view.visible.points,
            )

    def _finish(self, frame: FrameInFlight) -> None:
        if frame.fence is not None:
            frame.fence.wait()
            frame.fence, self.gpu_seconds = None, frame.commands.gpu_seconds()

    def _cull_ready(self) -> None:
        for recorder in self._ready:
            recorder.cull(self._exact)
        self._frames[self._current].data.write(
            [view for recorder in self._ready for view in recorder.drawn_views],
            [each for recorder in self._ready for each in recorder.huds],
        )
