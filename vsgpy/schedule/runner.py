"""A declared system together with its state from frame to frame."""

from types import AsyncGeneratorType, CoroutineType, GeneratorType

from .awaitables import NextFrame
from .errors import blame
from .profiler import Profiler
from .routine import Routine
from .seconds import AT_ONCE, NEVER, Clock, has_come
from .system import System, Tick


class FrameState:
    """What every system's turn needs. `start` is the clock's reading when the frame began."""

    def __init__(self, clock: Clock, profiler: Profiler) -> None:
        self.clock = clock
        self.profiler = profiler
        self.tick = Tick()
        self.start = 0.0


class Runner:
    """Gives one system its turn in each frame."""

    def __init__(self, system: System, on_demand: bool = False) -> None:
        self.system = system
        self.on_demand = on_demand
        self.routine: Routine | None = None
        self.removed = False
        self.last_frame = -1
        # The lesser of the last two timed turns: one hiccup is no reason to start threads.
        self.cost = 0.0
        self._last_seconds = 0.0
        self._replaced: Routine | None = None

    def start(self) -> Routine:
        """The run in progress, or else a new one."""
        routine = self.routine
        if routine is None or routine.done or routine.cancelled:
            if routine is not None and routine.coroutine is not None:
                self._replaced = routine
            routine = self.routine = Routine(self.system.name)
        return routine

    def wake_at(self) -> float:
        """The clock's reading at which this system wants a frame."""
        routine = self.routine
        if routine is None or routine.done:
            if self.on_demand or self.system.run is None:
                return NEVER
        elif routine.coroutine is None:
            return AT_ONCE
        elif not isinstance(routine.wait, NextFrame):
            return routine.wait.wake_at
        return NEVER if self.system.passive else AT_ONCE

    def take_turn(self, frame: FrameState, timed: bool) -> None:
        if self.removed:
            return
        self.last_frame = frame.tick.frame
        if (self.routine is not None or self.on_demand) and not self._is_due(frame.start):
            self.cost = self._last_seconds = 0.0
        elif not (timed or frame.profiler.enabled):
            self._advance(frame)
        else:
            start = frame.clock()
            try:
                self._advance(frame)
            finally:
                seconds = frame.clock() - start
                self.cost, self._last_seconds = min(seconds, self._last_seconds), seconds
                frame.profiler.add_span("system", self.system.name, self.system.owner, start, seconds)

    def _is_due(self, now: float) -> bool:
        if self._replaced is not None:
            if not self._replaced.done:  # the old run's `finally` blocks come before the new run
                return False
            self._replaced = None
        routine = self.routine
        if routine is None or routine.done:
            self.routine = None
            return not self.on_demand
        return not routine.cancelled and has_come(routine.wait.wake_at, now)

    def _advance(self, frame: FrameState) -> None:
        routine, run = self.routine, self.system.run
        try:
            if routine is None or routine.coroutine is None:
                # The result decides what `run` is, so that a lambda or partial of an async def works too.
                result = None if run is None else run(frame.tick)
                if result is None and routine is None:
                    return
                routine = self._adopt(result, routine)
            if routine is not None and not routine.done:
                routine.step(frame.tick.time, frame.clock)
        except BaseException as error:
            blame(error, "system", self.system.name)
            if routine is not None:
                routine.finish(error=error)
            raise

    def _adopt(self, result: object, routine: Routine | None) -> Routine | None:
        """The routine to which what `run` returned belongs; None for an ordinary function."""
        if isinstance(result, GeneratorType | AsyncGeneratorType):
            raise TypeError("a system cannot yield: use an async def that awaits next_frame()")
        if not isinstance(result, CoroutineType):
            if routine is not None:
                routine.finish(result)
            return routine
        if routine is None:
            routine = self.routine = Routine(self.system.name)
        routine.coroutine = result
        if self.removed:  # removed just now, too early for its run to be cancelled
            routine.finish()
        return routine
