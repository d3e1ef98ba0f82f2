"""Where a frame's time goes."""

import os
import sys
import threading
from collections import deque
from copy import copy
from typing import TextIO

from .seconds import NEVER, Clock, checked_duration, has_come
from .timings import Timing, TimingTable
from .trace import Span, write_chrome_trace

_VARIABLE = "VSGPY_PROFILE"
_TRACE_LENGTH = 100_000


class Profiler:
    """Times a schedule's systems and jobs while `enabled`. Switched off, it reads no clock."""

    def __init__(self, clock: Clock) -> None:
        self.enabled = False
        self._clock = clock
        self._lock = threading.RLock()
        self._table = TimingTable()
        self._frame_table: TimingTable | None = None  # this frame alone, kept only for live dumps
        self._spans: deque[Span] = deque(maxlen=_TRACE_LENGTH)
        self._frames = 0
        self._overloads = 0
        self._dump_at = NEVER
        self._output: TextIO | None = None

    def start(
        self,
        dump_after: float | None = None,
        output: TextIO | None = None,
        trace_length: int = _TRACE_LENGTH,
    ) -> None:
        """Forget earlier measurements and measure from now on.

        The report goes to `output` (stderr by default) once, after `dump_after` seconds or when the
        schedule closes if that is sooner. With 0, each frame that overruns its budget is printed as it
        ends. The trace keeps the last `trace_length` calls.
        """
        delay = NEVER if dump_after is None else checked_duration(dump_after, "dump_after")
        with self._lock:
            self._spans = deque(maxlen=trace_length)
            self._table = TimingTable()
            self._frame_table = TimingTable() if delay == 0 else None
            self._frames = self._overloads = 0
            self._dump_at = NEVER if delay == 0 else self._clock() + delay
            self._output = output
            self.enabled = True

    def start_from_environment(self) -> None:
        """Start if `VSGPY_PROFILE` is set, with its value as `dump_after`."""
        text = os.environ.get(_VARIABLE, "").strip()
        if text:
            try:
                self.start(float(text))
            except ValueError:
                raise ValueError(f"{_VARIABLE} must be 0 or more seconds, not {text!r}") from None

    def stop(self) -> None:
        """Stop measuring and dumping. What was measured can still be read."""
        self.enabled = False
        self._dump_at = NEVER

    def record(self, name: str, seconds: float, owner: str = "user") -> None:
        """Count a time that was measured elsewhere, such as on the GPU. Ignored while switched off."""
        if self.enabled:
            seconds = checked_duration(seconds, f"the time of {name!r}")
            self._add(Span("external", name, owner, f"{owner}: {name}", self._clock() - seconds, seconds))

    @property
    def timings(self) -> list[Timing]:
        """A copy of the totals so far: a Timing for each system, job and recorded name."""
        with self._lock:
            return [copy(row) for row in self._table]

    def report(self) -> str:
        """Return the totals as a table of text, grouped by owner."""
        with self._lock:
            return f"Profile: frames {self._frames}, over budget {self._overloads}\n{self._table}"

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the most recent calls as a file that Perfetto and chrome://tracing open."""
        with self._lock:
            spans = list(self._spans)
        write_chrome_trace(spans, path)

    def add_span(self, kind: str, name: str, owner: str, start: float, seconds: float) -> None:
        """For the schedule: a system or job has run on this thread."""
        if self.enabled:
            self._add(Span(kind, name, owner, threading.current_thread().name, start, seconds))

    def add_deferral(self, name: str, owner: str) -> None:
        """For the schedule: a job has to wait for another frame."""
        with self._lock:
            self._table.row("job", name, owner).deferrals += 1
            if self._frame_table is not None:
                self._frame_table.row("job", name, owner).deferrals += 1

    def end_frame(self, frame: int, start: float, budget: float) -> None:
        """For the schedule: count the frame, and dump if it is time to."""
        now = self._clock()
        seconds = now - start
        overloaded = now > start + budget
        thread = threading.current_thread().name
        with self._lock:
            self._frames += 1
            self._overloads += overloaded
            self._spans.append(Span("frame", f"frame {frame}", "schedule", thread, start, seconds))
            frame_table = self._frame_table
            if frame_table is not None:
                self._frame_table = TimingTable()
        if frame_table is not None and overloaded:
            self._print(f"Frame {frame} took {seconds * 1e3:.1f} ms of {budget * 1e3:.1f}\n{frame_table}")
        if has_come(self._dump_at, now):
            self._dump()

    def wake_at(self) -> float:
        """For the schedule: the clock's reading at which a dump wants a frame."""
        return self._dump_at if self.enabled else NEVER

    def close(self) -> None:
        """For the schedule: print a dump that is still owed, and stop."""
        if self.wake_at() < NEVER:
            self._dump()
        self.stop()

    def _add(self, span: Span) -> None:
        with self._lock:
            self._spans.append(span)
            self._table.row(span.kind, span.name, span.owner).add(span.seconds)
            if self._frame_table is not None:
                self._frame_table.row(span.kind, span.name, span.owner).add(span.seconds)

    def _dump(self) -> None:
        self._dump_at = NEVER
        self._print(self.report())

    def _print(self, text: str) -> None:
        print(text, file=sys.stderr if self._output is None else self._output, flush=True)
