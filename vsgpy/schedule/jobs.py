"""Work that can wait, run in the time that a frame has left.

Waiting jobs sit in one heap, keyed by their class plus the number of promotions made before they came.
Moving every class up by one is then a single increment, and a promoted job stays ahead of newcomers.
"""

import heapq
import itertools
import operator
import threading
from collections.abc import Callable
from types import CoroutineType
from typing import NamedTuple

from .errors import blame
from .overload import OverloadLog
from .profiler import Profiler
from .seconds import AT_ONCE, NEVER, Clock, checked_duration, has_come
from .system import Tick

JobFunction = Callable[[float], object]


class _Job(NamedTuple):
    name: str
    function: JobFunction
    priority: int
    owner: str


class JobQueue:
    """Work that can wait for a frame that has time to spare. It is a Schedule's `jobs`.

    Any thread may queue a job. A job runs once, as `function(seconds_left)`. Any job that it queues, itself included,
    waits for the next frame.

    A job's `priority` is a class number from 1 up. Class 1 always runs. The other classes run in order while the
    frame has time left. When the time runs out, every waiting job moves up by one class, so a job of class n runs
    within n frames. A job's `owner` groups it in the profile.
    """

    def __init__(self, clock: Clock, profiler: Profiler) -> None:
        self._clock = clock
        self._profiler = profiler
        self._overloads = OverloadLog()
        self._lock = threading.RLock()  # a finalizer may queue a job at any allocation
        self._tickets = itertools.count()
        self._arriving: list[tuple[float, int, _Job]] = []  # a heap by due time; under the lock
        self._waiting: list[tuple[int, int, _Job]] = []  # a heap by class; only `run` changes it
        self._promotions = 0
        self._deadline: float | None = None  # None once the jobs have had their turn in this frame
        self._closed = False

    def add(self, name: str, function: JobFunction, priority: int, owner: str = "user") -> None:
        """Queue a named job in class `priority`."""
        self._queue(AT_ONCE, name, function, priority, owner)

    def soon(self, function: JobFunction, priority: int, owner: str = "user") -> None:
        """Queue `function` in class `priority`, as a job that is named after the function."""
        self._queue(AT_ONCE, _name_of(function), function, priority, owner)

    def later(self, delay: float, function: JobFunction, priority: int = 4, owner: str = "user") -> None:
        """Like `soon`, but the job joins the queue only after `delay` seconds."""
        due = self._clock() + checked_duration(delay, "a job's delay")
        self._queue(due, _name_of(function), function, priority, owner)

    @property
    def pending(self) -> int:
        """How many jobs have yet to run, delayed ones included."""
        return len(self._arriving) + len(self._waiting)

    def run(self, tick: Tick) -> None:
        """Run this frame's jobs, if they have not run yet.

        Use it as a System's `run` to choose where in the frame the jobs run.
        """
        deadline, self._deadline = self._deadline, None
        if deadline is None or not (self._arriving or self._waiting):
            return
        self._admit()
        ran: list[tuple[str, float]] = []
        try:
            while self._waiting and not self._closed:
                start = self._clock()
                if start >= deadline and self._waiting[0][0] - self._promotions > 1:
                    break
                job = heapq.heappop(self._waiting)[2]
                ran.append((job.name, self._call(job, start, max(0.0, deadline - start))))
        finally:
            self._defer_waiting()
        now = self._clock()
        if self._waiting or (ran and now > deadline):
            self._overloads.report(now, tick.frame, now - deadline, ran, len(self._waiting))

    def begin_frame(self, deadline: float) -> None:
        """For the schedule: a frame has begun that should end when the clock reads `deadline`."""
        self._deadline = deadline

    def wake_at(self) -> float:
        """For the schedule: the clock's reading at which a job wants a frame."""
        with self._lock:
            if self._waiting:
                return AT_ONCE
            return self._arriving[0][0] if self._arriving else NEVER

    def close(self) -> None:
        """For the schedule: drop every job, and those that a thread still at work may queue later."""
        with self._lock:
            self._closed = True
            self._arriving, self._waiting = [], []

    def _queue(self, due: float, name: str, function: JobFunction, priority: int, owner: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a job's name must be a string, not {name!r}")
        if not callable(function):
            raise TypeError(f"job {name!r} needs a function, not {function!r}")
        try:
            priority = operator.index(priority)
        except TypeError:
            raise TypeError(f"job {name!r}: priority must be an integer, not {priority!r}") from None
        if priority < 1:
            raise ValueError(f"job {name!r}: priority classes start at 1, not {priority}")
        entry = (due, next(self._tickets), _Job(name, function, priority, owner))
        with self._lock:
            if not self._closed:
                heapq.heappush(self._arriving, entry)

    def _admit(self) -> None:
        now = self._clock()
        with self._lock:
            while self._arriving and has_come(self._arriving[0][0], now):
                job = heapq.heappop(self._arriving)[2]
                heapq.heappush(self._waiting, (job.priority + self._promotions, next(self._tickets), job))

    def _call(self, job: _Job, start: float, seconds_left: float) -> float:
        try:
            result = job.function(seconds_left)
            if isinstance(result, CoroutineType):
                result.close()
                raise TypeError("a job cannot be an async def: register it as a system and start that")
        except BaseException as error:
            blame(error, "job", job.name)
            raise
        finally:
            seconds = self._clock() - start
            self._profiler.add_span("job", job.name, job.owner, start, seconds)
        return seconds

    def _defer_waiting(self) -> None:
        self._promotions += 1
        if self._profiler.enabled:
            for _, _, job in self._waiting:
                self._profiler.add_deferral(job.name, job.owner)


def _name_of(function: object) -> str:
    function = getattr(function, "func", function)  # looks through functools.partial
    return str(getattr(function, "__name__", type(function).__name__))
