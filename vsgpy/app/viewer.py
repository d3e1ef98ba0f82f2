"""The viewer, and the one declaration of its frame."""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from typing import Protocol, Self

from vsgpy.app.canvas import Canvas, take_events
from vsgpy.app.held_devices import HeldDevices
from vsgpy.app.interleave import OWNER, interleave
from vsgpy.app.interrupts import ctrl_c_deferred
from vsgpy.app.stats import FrameStats
from vsgpy.app.task_order import producers_first, sampled_by, targets_of
from vsgpy.compile import (
    CompileManager,
    CompileTraversal,
    Context,
    DeviceResources,
    MemoryOptions,
    ResourceRequirements,
)
from vsgpy.errors import OutOfMemoryError
from vsgpy.gpu.protocol import Device
from vsgpy.gpu.types import Array
from vsgpy.paging import DatabasePager
from vsgpy.record import CommandGraph, RecordAndSubmitTask
from vsgpy.scene import Group, Hit, Node, View
from vsgpy.schedule import Schedule, System, Tick

_UPDATE_BUDGET = 1 / 120  # for systems and jobs: half a 60 Hz frame, leaving the rest for drawing
_IDLE_POLL = 0.1  # seconds between looks at background work while nothing is happening
_BUSY_POLL = 0.01  # and while tiles are on their way
_COMPILE_CLASS, _COMPACTION_CLASS = 2, 2

Tasks = RecordAndSubmitTask | CommandGraph


class Drawing(Protocol):
    """What a Viewer asks of a task in each frame."""

    def cull(self) -> None: ...
    def record_and_submit(self) -> None: ...


class Viewer:
    """Runs the frame loop for one or more windows or framebuffers.

    tasks: a RecordAndSubmitTask or a CommandGraph, or a list of them. Each bare CommandGraph gets a task of its own
    memory: the memory budget, and how device memory is managed
    animations: a list of functions that are called with the Tick of each frame. While it has any, a window never idles
    """

    def __init__(self, tasks: Tasks | Iterable[Tasks], *, memory: MemoryOptions | None = None) -> None:
        given = [tasks] if isinstance(tasks, Tasks) else list(tasks)
        self.tasks = [
            task if isinstance(task, RecordAndSubmitTask) else RecordAndSubmitTask(task) for task in given
        ]
        self._graphs = [graph for task in self.tasks for graph in task.command_graphs]
        self._targets = [target for task in self.tasks for target in targets_of(task)]
        if len(set(self._targets)) < len(self._targets):
            raise ValueError("two CommandGraphs draw to one target; give one of them both views")
        for number, task in enumerate(self.tasks):
            task.name = task.name or str(number)
        if len({task.name for task in self.tasks}) < len(self.tasks):
            raise ValueError("two tasks have the same name")
        self.windows = [target for target in self._targets if isinstance(target, Canvas)]
        self.animations: list[Callable[[Tick], object]] = []
        self.schedule = Schedule(frame_budget=_UPDATE_BUDGET)
        self.closed = False
        self._frame_wanted = True
        self._last_uploaded = 0
        self._arrivals: list[tuple[Group, Node]] = []
        self._waiting_for_tiles, self._drawing, self._ends_with_windows = False, True, False
        self._compacting: set[DeviceResources] = set()
        self._memory = memory or MemoryOptions()
        self.resources: dict[Device, DeviceResources] = {}  # what the views on each device share
        self._devices = HeldDevices()
        self._opened: list[RecordAndSubmitTask] = []
        self.compile_manager = CompileManager(CompileTraversal())
        self.pager = DatabasePager(self.compile_manager.pages, self.compile_manager, self.schedule.jobs)
        try:
            for task in self.tasks:
                if task.device not in self.resources:
                    self.resources[task.device] = DeviceResources.acquire(task.device, self._memory)
                with self.resources[task.device].guard:
                    task.open(self.resources[task.device])
                self._opened.append(task)
        except BaseException:
            self.close()
            raise
        self._devices.hold(self.resources.values())
        contexts = self.compile_manager.traversal.contexts
        contexts += (context for task in self.tasks for context in task.contexts)
        self._contexts = {context.view: context for context in reversed(contexts)}
        self._declared_for: object = []
        self._declare()

    def _declare(self) -> None:
        """The frame. Users' systems keep their places, ahead of the built-in one that each was put before."""
        step = partial(System, owner=OWNER, passive=True)
        recording = [
            step(
                f"record {task.name}",
                reads=["draw lists", "device data", *sampled_by(task)],
                writes=targets_of(task),
                run=partial(self._record, task),
                threadsafe=not any(context.commands.placed for context in task.contexts)
                and not any(graph.passes for graph in task.command_graphs),
            )
            for task in producers_first(self.tasks)
        ]
        built_in = [
            step("events", writes=["input", "camera", "scene"], run=self._handle_events),
            step("animation", reads=["input"], writes=["scene", "camera"], run=self._animate),
            step("jobs", writes=["scene", "device data"], run=self.schedule.jobs.run),
            step("paging", writes=["scene"], run=self._attach_arrivals),
            step("compile", reads=["scene"], writes=["draw tables", "device data"], run=self._compile),
            step("transfer", writes=["device data"], run=self._transfer),
            step(
                "cull", reads=["draw tables", "camera"], writes=["draw lists", "page marks"], run=self._cull
            ),
            step("request pages", reads=["page marks"], writes=["draw lists"], run=self._request_pages),
            *recording,
            step("present", writes=self._targets, run=self._present),
        ]
        self.schedule.declare(interleave(built_in, self.schedule.systems))

    def add_system(self, system: System, before: str | None = "jobs") -> None:
        """Run a system in every frame.

        before: the name of the system that it goes ahead of. By default it runs before compiling and culling, so its
            edits show in the same frame
        """
        self.schedule.add(system, before)
        self._declare()

    def register(self, system: System, before: str | None = "jobs") -> None:
        """Like `add_system`, for a coroutine that runs once each time `schedule.start` names it."""
        self.schedule.register(system, before)
        self._declare()

    def remove_system(self, name: str) -> None:
        """Remove a system that you added or registered. Raises ValueError if none has that name."""
        if name not in [system.name for system in self.schedule.systems if system.owner != OWNER]:
            raise ValueError(f"no system named {name!r} was added")
        kept = [system for system in self.schedule.systems if system.name != name]
        self.schedule.declare(interleave([system for system in kept if system.owner == OWNER], kept))

    def context(self, view: View) -> Context:
        """Return the Context of a view. Raises ValueError if this viewer does not draw the view."""
        if view not in self._contexts:
            raise ValueError("that view is not one of this viewer's")
        return self._contexts[view]

    def compile(self) -> dict[Device, ResourceRequirements]:
        """Prepare the scenes for drawing now, instead of in the next frame.

        Returns {device: ResourceRequirements}: the new data that each device had to make room for.
        """
        with self._devices:
            return {resources.device: needs for resources, needs in self._compile().items()}

    def attach(self, parent: Group, subgraph: Node) -> None:
        """Add `subgraph` to `parent` later, once a frame has had the spare time to compile it.

        Any thread may call this.
        """

        def compile_subgraph(seconds_left: float) -> None:
            self.compile_manager.preload(subgraph)
            self._arrivals.append((parent, subgraph))

        self.schedule.jobs.add("compile subgraph", compile_subgraph, _COMPILE_CLASS, owner=OWNER)

    def pick(self, view: View, x: float, y: float, *, roughly: bool = False) -> Array | None:
        """Return the (3,) world point that a view shows at a position, or None if nothing is there.

        x, y: in pixels from the top left of the view's window or framebuffer
        roughly: in a window, skip part of large meshes and clouds if a quick answer needs that
        """
        with self._devices:
            self._compile()
            return self._task_of(view).pick(self.context(view), x, y, roughly)

    def hit(self, view: View, x: float, y: float, *, roughly: bool = False) -> Hit | None:
        """Like `pick`, but return a Hit, which also has the draw, the path to it, and the normal."""
        with self._devices:
            self._compile()
            return self._task_of(view).hit(self.context(view), x, y, roughly)

    def frame(self, wait_for_tiles: bool = False) -> None:
        """Run one frame. It returns once the work is submitted to the device, which may still be drawing.

        wait_for_tiles: first run frames that draw nothing, until every tile that the views want and that can be
            loaded has arrived. Then even a window draws in full detail
        """
        if not self.windows:
            self._run_frame(wait_for_tiles)
            return
        for window in self.windows:
            window.pace()
        resized = take_events(self.windows, 0, self._run_whole_frame)
        if wait_for_tiles or not resized:
            self._run_whole_frame(wait_for_tiles)

    def _run_whole_frame(self, wait_for_tiles: bool = False) -> None:
        with ctrl_c_deferred():
            self._run_frame(wait_for_tiles)

    def _run_frame(self, wait_for_tiles: bool) -> None:
        with self._devices:
            self._frame_wanted, self._waiting_for_tiles = False, wait_for_tiles
            while True:
                for task in self.tasks:
                    task.wait_for_slot()  # here, so that the wait is not taken out of the jobs' time
                self.schedule.run_frame()
                if not (wait_for_tiles and self.pager.pending):
                    break
                self.pager.wait()
        self._last_uploaded, self._devices.uploaded_bytes = self._devices.uploaded_bytes, 0

    def advance(self) -> None:
        """Run a frame's systems and compile, but draw nothing. `draw` can then show that moment repeatedly."""
        with self._devices:
            self._drawing = False
            try:
                self.schedule.run_frame()
            finally:
                self._drawing = True

    def draw(self, instead: Drawing | None = None) -> None:
        """Draw the scenes as they are now, without running any system or animation.

        It first waits for every tile that the views want and that can be loaded.

        instead: an object with `cull()` and `record_and_submit()`, which draws in place of the viewer's tasks.
            `Renderer.render_views` uses this
        """
        with self._devices:
            while True:
                self.pager.compile_arrivals()
                for step in (
                    self._compile,
                    self._transfer,
                    partial(self._cull, instead=instead, exact=True),
                    self._request_pages,
                ):
                    step()
                if not self.pager.pending:
                    break
                self.pager.wait()
            if instead is not None:
                instead.record_and_submit()
            else:
                for task in producers_first(self.tasks):
                    self._record(task)
                self._present()
        self._last_uploaded, self._devices.uploaded_bytes = self._devices.uploaded_bytes, 0

    def run(self, frames: int | None = None, until: Callable[[], object] = lambda: False) -> None:
        """Run until a window is closed or `until()` is true, drawing only when something changes.

        frames: draw at most this many, whether or not anything changes. Without a window it is required
        """
        if frames is None and not self.windows:
            raise ValueError("with no window to close, run needs a number of frames")
        drawn = 0
        while drawn != frames and not self._is_over:
            if until():
                return
            if frames is not None or self._await_reason():
                self._frame_unless_closing()
                drawn += 1

    def step(self) -> float:
        """Do one turn of `run` without sleeping, for a program that has its own event loop.

        Returns the seconds until the next call is due, unless an event comes first. That is `math.inf` once the
        viewer or a window is closed.
        """
        if not self._is_over and self._await_reason(may_sleep=False):
            self._frame_unless_closing()
        return math.inf if self._is_over else self._idle_time()

    def request_frame(self) -> None:
        """Have `run` draw again, for a change that it cannot see, such as one inside a Command."""
        self._frame_wanted = True

    @property
    def stats(self) -> FrameStats:
        """The FrameStats of the last frame, over all tasks and devices."""
        draw_calls = triangles = points = allocations = reserved = used = 0
        refined = 1.0
        for task in self.tasks:
            draw_calls, triangles = draw_calls + task.draw_calls, triangles + task.triangles
            points, refined = points + task.points, min(refined, task.refined)
        for device, resources in self.resources.items():
            allocations += device.allocation_count
            reserved, used = reserved + resources.budget.reserved_bytes, used + resources.used_bytes
        paging = self.pager.pending, self.pager.failed, self.pager.limited_by_memory
        return FrameStats(
            draw_calls, triangles, self._last_uploaded, allocations, reserved, used, points, refined, *paging
        )

    def close(self) -> None:
        """Stop the systems and the pager, and free the scenes' device memory. Closing twice is harmless.

        The windows and framebuffers stay open: close them yourself.
        """
        if self.closed:
            return
        self.closed = self._devices.closed = True
        with ExitStack() as steps:  # in reverse, and each even if another raises
            for resources in self.resources.values():
                steps.enter_context(resources.guard)
                steps.callback(resources.release, self._memory)
            for task in self._opened:
                steps.callback(task.close)
            steps.callback(self.compile_manager.close)
            steps.callback(self.pager.close)
            steps.callback(self.schedule.close)
        self._arrivals, self.animations = [], []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _is_over(self) -> bool:
        return self.closed or any(window.should_close for window in self.windows)

    @property
    def _is_minimised(self) -> bool:
        return all(window.minimised for window in self.windows)

    def _frame_unless_closing(self) -> None:
        self._ends_with_windows = True
        try:
            self.frame()
        finally:
            self._ends_with_windows, self._drawing = False, True

    def _idle_time(self) -> float:
        """Seconds until it must look again for a reason to run a frame: 0 if there is one."""
        if any(window.wants_frame for window in self.windows):
            return 0.0
        if self._is_minimised:  # nothing paces the frames, so they are held to a crawl
            return _IDLE_POLL
        if self._frame_wanted or self.animations or any(task.has_edits for task in self.tasks):
            return 0.0
        return min(self.schedule.idle_time(), _BUSY_POLL if self.pager.pending else _IDLE_POLL)

    def _await_reason(self, may_sleep: bool = True) -> bool:
        """Whether to run a frame now. If not, it has slept a little, or until something happened."""
        if not (seconds := self._idle_time()):
            return True
        with self._devices:
            for resources in self.resources.values():
                self._collect(resources)
        take_events(self.windows, seconds if may_sleep else 0, self._run_whole_frame)
        return self._is_minimised and self.schedule.idle_time() == 0

    def _task_of(self, view: View) -> RecordAndSubmitTask:
        context = self.context(view)
        return next(task for task in self.tasks if context in task.contexts)

    def _handle_events(self, tick: Tick) -> None:
        for window in self.windows:
            window.dispatch_events()
        if self._ends_with_windows and any(window.should_close for window in self.windows):
            self._drawing, self._frame_wanted = False, True  # Esc need not wait for one more picture

    def _animate(self, tick: Tick) -> None:
        for animation in list(self.animations):
            animation(tick)

    def _attach_arrivals(self, tick: Tick) -> None:
        while self._arrivals:
            parent, subgraph = self._arrivals.pop(0)
            parent.add(subgraph)

    def _compile(self, tick: Tick | None = None) -> dict[DeviceResources, ResourceRequirements]:
        while True:
            try:
                requirements = self.compile_manager.compile()
                break
            except OutOfMemoryError:
                if not self.pager.shed():  # pages give way to the rest of the scene
                    raise
        signature: list[object] = []  # of what bears on the order of tasks, or on their threads
        for scene in self.compile_manager.scenes:
            for target in scene.sampled_targets:
                target.require_open()
            if scene.sampled_targets or scene.commands:
                viewing = [
                    context for context in self.compile_manager.traversal.contexts if context.scene is scene
                ]
                drawn = [target.drawn for target in scene.sampled_targets]  # a resize undoes that
                signature.append((viewing, scene.sampled_targets, drawn, bool(scene.commands)))
        for graph in self._graphs:
            if graph.passes:
                signature.append(graph)
        if signature != self._declared_for:
            self._declare()
            self._declared_for = signature
        return requirements

    def _transfer(self, tick: Tick | None = None) -> None:
        for resources in self.resources.values():
            resources.transfer.flush()
            self._collect(resources)

    def _collect(self, resources: DeviceResources) -> None:
        resources.collect()
        if resources not in self._compacting and resources.wants_compaction:
            self._compacting.add(resources)
            self.schedule.jobs.add(
                "compact memory", partial(self._compact, resources), _COMPACTION_CLASS, OWNER
            )

    def _compact(self, resources: DeviceResources, seconds_left: float) -> None:
        self._compacting.discard(resources)
        resources.compact()

    def _cull(self, tick: Tick | None = None, instead: Drawing | None = None, exact: bool = False) -> None:
        while self._drawing:
            self.compile_manager.pages.frame += 1
            try:
                if instead is not None:
                    instead.cull()
                for task in self.tasks if instead is None else ():
                    task.cull(exact or self._waiting_for_tiles)
                return
            except OutOfMemoryError:  # new passes need images and buffers
                if not (any(each.shed_chunks() for each in self.resources.values()) or self.pager.shed()):
                    raise
            self._compile()
            for resources in self.resources.values():
                resources.settle()

    def _request_pages(self, tick: Tick | None = None) -> None:
        if self._drawing:
            self.pager.request()

    def _record(self, task: RecordAndSubmitTask, tick: Tick | None = None) -> None:
        if not self._drawing or (self._waiting_for_tiles and self.pager.pending):
            return
        profiler = self.schedule.profiler
        if task.gpu_seconds is not None:
            profiler.record(f"task {task.name}", task.gpu_seconds, "GPU")
            task.gpu_seconds = None
        task.record_and_submit(timed=profiler.enabled)

    def _present(self, tick: Tick | None = None) -> None:
        for target in self._targets:
            target.present()
