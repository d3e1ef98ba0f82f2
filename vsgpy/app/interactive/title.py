"""The window's title."""

import math
import time
from collections.abc import Callable

from vsgpy.app.stats import FrameStats
from vsgpy.app.viewer import Viewer
from vsgpy.app.window import Window
from vsgpy.schedule import System, Tick

_TIMING_SECONDS = 0.25  # between changes of the frame time, so that it can be read


def keep_title(
    viewer: Viewer, window: Window, subject: Callable[[], str], uncounted_triangles: Callable[[], int]
) -> None:
    """Rewrite the title at the end of each frame. It never asks for a frame itself."""
    began = seconds = 0.0
    timed_at = -math.inf

    def start_timing(tick: Tick) -> None:
        nonlocal began
        began = time.perf_counter()

    def write(tick: Tick) -> None:
        nonlocal seconds, timed_at
        if (now := time.perf_counter()) - timed_at > _TIMING_SECONDS:
            seconds, timed_at = now - began, now
        stats = viewer.stats
        stats = stats._replace(triangles=max(stats.triangles - uncounted_triangles(), 0))
        window.title = title_of(subject(), stats, seconds)

    viewer.add_system(System("start timing", run=start_timing, passive=True), "events")
    viewer.add_system(System("title", reads=[window], run=write, passive=True), None)


def title_of(subject: str, stats: FrameStats, seconds: float) -> str:
    parts = [
        f"{stats.triangles:,} triangles",
        f"{seconds * 1000:.1f} ms",
        f"{stats.reserved_bytes / 2**20:,.1f} MiB",
    ]
    if stats.pending_tiles:
        parts.append(f"{_tiles(stats.pending_tiles)} pending")
    if stats.failed_tiles:
        parts.append(f"{_tiles(stats.failed_tiles)} failed")
    if stats.limited_by_memory:
        parts.append("limited by memory")
    return f"{subject} - {', '.join(parts)}"


def _tiles(count: int) -> str:
    return f"{count:,} tile{'' if count == 1 else 's'}"
