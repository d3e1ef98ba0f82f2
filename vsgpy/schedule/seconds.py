"""Rules for times and durations, all in seconds."""

import math
from collections.abc import Callable

Clock = Callable[[], float]

AT_ONCE = -math.inf
NEVER = math.inf

# Ten steps of 0.1 add up to just under 1; without slack, that would cost a whole frame.
_SLACK = 1e-9


def has_come(deadline: float, now: float) -> bool:
    return now + _SLACK >= deadline


def checked_duration(seconds: float, what: str) -> float:
    """`seconds` as a float; infinity is allowed, NaN is not."""
    try:
        valid = seconds >= 0
    except TypeError:
        raise TypeError(f"{what} must be a number of seconds, not {seconds!r}") from None
    if not valid:
        raise ValueError(f"{what} must be 0 or more seconds, not {seconds!r}")
    return float(seconds)
