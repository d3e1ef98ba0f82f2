"""When to try again the pages that failed. A cause can pass, as an outage does."""

import heapq
import itertools
import math
import time
from weakref import WeakKeyDictionary

from vsgpy.scene import Level

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 60.0


class Retries:
    """Each failure of a page in a row doubles the pause before its next try."""

    def __init__(self) -> None:
        self._pauses = WeakKeyDictionary[Level, float]()
        self._waiting: list[tuple[float, int, Level]] = []  # a heap, by the monotonic clock
        self._tickets = itertools.count()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    @property
    def next_at(self) -> float:
        return self._waiting[0][0] if self._waiting else math.inf

    def seconds_to_next(self) -> float:
        return max(self.next_at - time.monotonic(), 0.0)

    def failed(self, level: Level) -> None:
        pause = self._pauses.get(level, FIRST_PAUSE_SECONDS)
        self._pauses[level] = min(2 * pause, LONGEST_PAUSE_SECONDS)
        heapq.heappush(self._waiting, (time.monotonic() + pause, next(self._tickets), level))

    def loaded(self, level: Level) -> None:
        self._pauses.pop(level, None)

    def take_due(self) -> list[Level]:
        due, now = [], time.monotonic()
        while self.next_at <= now:
            due.append(heapq.heappop(self._waiting)[2])
        return due
