"""The window's title."""

import math
import time
from collections.abc import Callable, Hashable
from typing import cast

from vsgpy.app.stats import FrameStats
from vsgpy.app.viewer import Viewer
from vsgpy.schedule import System, Tick
from vsgpy.ui.canvas import InteractiveCanvas

_TIMING_SECONDS = 0.5  # between timed frames, so that the time can be read and few frames wait


class Title:
    """Rewritten at the end of each frame. It never asks for a frame itself.

    A frame that is timed runs alone, from its events until the device has finished it.
    """

    def __init__(self, viewer: Viewer, window: InteractiveCanvas, subject: Callable[[], str]) -> None:
        self._viewer, self._window = viewer, window
        self._subject = subject
        self._seconds, self._timed_at = 0.0, -math.inf
        self._drained = False
        self._began: float | None = None
        viewer.add_system(System("start timing", run=self._start_timing, passive=True), "events")
        viewer.add_system(
            System("title", reads=[cast("Hashable", window)], run=lambda tick: self._write(), passive=True),
            None,
        )

    def between_frames(self) -> None:
        """The waits are here so that they take nothing from a frame's budget."""
        if self._viewer.closed:
            return
        if self._began is not None:
            self._window.device.wait_idle()
            self._timed_at = time.perf_counter()
            self._seconds, self._began = self._timed_at - self._began, None
            self._write()
        elif not self._drained and time.perf_counter() - self._timed_at > _TIMING_SECONDS:
            self._window.device.wait_idle()
            self._drained = True

    def _start_timing(self, tick: Tick) -> None:
        self._began, self._drained = time.perf_counter() if self._drained else None, False

    def _write(self) -> None:
        self._window.title = title_of(self._subject(), self._viewer.stats, self._seconds)


def title_of(subject: str, stats: FrameStats, seconds: float) -> str:
    parts = [
        *[f"{stats.triangles:,} triangles"] * bool(stats.triangles or not stats.points),
        *[f"{stats.points:,} points"] * bool(stats.points),
        f"{seconds * 1000:.1f} ms",
        f"{stats.reserved_bytes / 2**20:,.1f} MiB",
    ]
    if stats.refined < 1:
        parts.append(f"refining {stats.refined:.0%}")
    if stats.pending_tiles:
        parts.append(f"{_tiles(stats.pending_tiles)} pending")
    if stats.failed_tiles:
        parts.append(f"{_tiles(stats.failed_tiles)} failed")
    if stats.limited_by_memory:
        parts.append("limited by memory")
    return f"{subject} - {', '.join(parts)}"


def _tiles(count: int) -> str:
    return f"{count:,} tile{'' if count == 1 else 's'}"
