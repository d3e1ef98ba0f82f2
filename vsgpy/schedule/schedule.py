"""The frame loop's body: runs the plan, group by group."""

import time
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

from .declarations import Declarations
from .errors import PlanError, mention
from .jobs import JobQueue
from .planning import Plan
from .pool import Pool
from .profiler import Profiler
from .routine import Cancellations, Handle
from .runner import FrameState, Runner
from .seconds import Clock, checked_duration, has_come
from .system import System, Tick


class Schedule:
    """Runs declared systems, their coroutines and queued jobs, one frame at a time.

    Call the methods from the thread that runs the frames, or from systems and jobs. Changes made during a frame take
    effect at the next barrier, which is the pause between two groups of the plan.

    clock: a function that returns the time in seconds
    frame_budget: the seconds that a frame should take. Jobs get the time that the systems leave
    parallel_threshold: a threadsafe system goes to the thread pool once it and the rest of its group each take this
        many seconds. 0 means always, and `math.inf` never
    """

    def __init__(
        self,
        clock: Clock = time.perf_counter,
        frame_budget: float = 1 / 60,
        *,
        parallel_threshold: float = 0.0005,
    ) -> None:
        self.frame_budget = checked_duration(frame_budget, "frame_budget")
        self.profiler = Profiler(clock)
        self.jobs = JobQueue(clock, self.profiler)
        self._frame = FrameState(clock, self.profiler)
        self._cancellations = Cancellations()
        self._declarations = Declarations(self._cancellations)
        self._pool = Pool(checked_duration(parallel_threshold, "parallel_threshold"))
        self._first_start: float | None = None
        self._in_frame = False
        self._closed = False
        self.profiler.start_from_environment()

    @property
    def systems(self) -> list[System]:
        """A new list of the systems, registered ones included, in declaration order."""
        return [runner.system for runner in self._declarations.runners()]

    @property
    def plan(self) -> Plan:
        """The Plan of the present systems."""
        return self._declarations.planned()[0]

    @property
    def tick(self) -> Tick:
        """The current frame, or between frames the last one."""
        return self._frame.tick

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._closed

    def add(self, system: System, before: str | None = None) -> None:
        """Add a system that runs in every frame. If it is a coroutine, it starts again whenever it ends.

        before: the name of the system that it goes just ahead of; None puts it last
        """
        self._check_open()
        self._declarations.insert(Runner(system), before)

    def register(self, system: System, before: str | None = None) -> None:
        """Like `add`, but the system only holds its place in the plan until `start` runs it once."""
        self._check_open()
        self._declarations.insert(Runner(system, on_demand=True), before)

    def remove(self, name: str) -> None:
        """Take a system out, cancelling its coroutine."""
        self._declarations.remove(name)
        self._cancellations.unwind_unless_held()

    def declare(self, systems: Iterable[System]) -> None:
        """Replace the whole list. `System` objects that stay keep their state; the others are removed."""
        self._check_open()
        self._declarations.replace(systems)
        self._cancellations.unwind_unless_held()

    def start(self, name: str) -> Handle:
        """Run a registered system once, from its next turn, and return a Handle for that run.

        If the system is already running, that run goes on.
        """
        self._check_open()
        runner = self._declarations.find(name)
        if not runner.on_demand:
            raise PlanError(f"system {name!r} runs in every frame; only a registered one can be started")
        return Handle(runner.start(), self._cancellations)

    def cancel(self, name: str) -> None:
        """End a coroutine's current run, if any, and run its `finally` blocks.

        A coroutine that was given to `add` then starts afresh.
        """
        self._cancellations.add(self._declarations.find(name).routine)
        self._cancellations.unwind_unless_held()

    def run_frame(self) -> None:
        """Run one frame: give every system its turn, then run the jobs unless a system has run them.

        An exception ends the frame and reaches the caller with a note that names the system or job. No
        system is running by then, and the next frame can be run as usual.
        """
        self._check_open()
        if self._in_frame:
            raise RuntimeError("run_frame was called during a frame")
        try:
            self._run_turns()
        except BaseException as error:
            try:
                self._end_frame()
            except Exception as cleanup_error:
                mention(error, cleanup_error)
            raise
        self._end_frame()

    def idle_time(self) -> float:
        """Return the seconds until a frame is needed: 0 if one is now, and `math.inf` if none is due.

        A background call or another thread can shorten the answer at any time, so ask again now and then.
        """
        wake_at = min(
            self.jobs.wake_at(),
            self.profiler.wake_at(),
            *(runner.wake_at() for runner in self._declarations.runners()),
        )
        now = self._frame.clock()
        return 0.0 if has_come(wake_at, now) else wake_at - now

    def close(self) -> None:
        """Cancel the coroutines, drop the systems and jobs, and stop the pool. Safe to call again.

        It does not wait for background calls. Called during a frame, it ends the frame at the next barrier.
        """
        self._closed = True
        self._declarations.replace(())
        self.jobs.close()
        if not self._in_frame:
            with ExitStack() as steps:
                steps.callback(self.profiler.close)
                steps.callback(self._pool.close)
                self._cancellations.unwind()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("the schedule is closed")

    def _run_turns(self) -> None:
        try:
            self._in_frame = self._cancellations.held = True
            self._begin_frame()
            self._run_groups()
            self.jobs.run(self._frame.tick)
        finally:
            self._in_frame = self._cancellations.held = False

    def _begin_frame(self) -> None:
        frame = self._frame
        now = frame.clock()
        if self._first_start is None:
            self._first_start = now
        else:
            frame.tick.frame += 1
            frame.tick.time = now - self._first_start
            frame.tick.delta = now - frame.start
        frame.start = now
        self.jobs.begin_frame(now + self.frame_budget)

    def _run_groups(self) -> None:
        frame, declarations, cancellations = self._frame, self._declarations, self._cancellations
        # By name, so that a system that redeclares itself as a new object does not run without end.
        had_turn: set[str] = set()
        while True:
            version = declarations.version
            groups = declarations.planned()[1]
            for group in groups:
                runners = group.runners
                if had_turn:
                    runners = [runner for runner in runners if runner.system.name not in had_turn]
                if group.may_use_pool:
                    self._pool.run(runners, frame)
                else:
                    for runner in runners:
                        runner.take_turn(frame, False)
                if cancellations.pending:
                    cancellations.unwind()
                if declarations.version != version:
                    break
            else:
                return
            had_turn.update(
                runner.system.name
                for group in groups
                for runner in group.runners
                if runner.last_frame == frame.tick.frame
            )

    def _end_frame(self) -> None:
        try:
            if self._cancellations.pending:
                self._cancellations.unwind()
            if self.profiler.enabled:
                self.profiler.end_frame(self._frame.tick.frame, self._frame.start, self.frame_budget)
        finally:
            if self._closed:
                self.close()
