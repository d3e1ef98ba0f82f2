"""What runs every frame: declared systems, coroutines that span frames, a time budget and a profiler.

This package needs only the standard library and is useful without the rest of vsgpy.
"""

from .awaitables import in_background, next_frame, noop, sleep
from .errors import Cancelled, ForeignAwaitError, PlanError
from .jobs import JobQueue
from .planning import Plan, plan
from .profiler import Profiler
from .routine import Handle
from .schedule import Schedule
from .system import System, Tick
from .timings import Timing

__all__ = [
    "Cancelled",
    "ForeignAwaitError",
    "Handle",
    "JobQueue",
    "Plan",
    "PlanError",
    "Profiler",
    "Schedule",
    "System",
    "Tick",
    "Timing",
    "in_background",
    "next_frame",
    "noop",
    "plan",
    "sleep",
]
