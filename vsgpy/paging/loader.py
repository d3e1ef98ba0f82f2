"""The background threads that read and decode pages."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from vsgpy.io.concurrency import AT_ONCE, while_waiting
from vsgpy.paging.cost import Cost, cost_of
from vsgpy.scene import Level, Node
from vsgpy.scene.lod import read_page

_MOST_WAITING = 32  # decoded pages that the frame has yet to take; they are outside the budget
_MOST_WAITING_BYTES = 32 * 2**20


class Arrival(NamedTuple):
    level: Level
    content: Node | BaseException
    cost: Cost


class Loader:
    """Its threads start on first use, and never keep the program from exiting.

    threads: how many pages are decoded at a time. One that waits for a server lets another start.
    """

    def __init__(self, threads: int, on_arrival: Callable[[], None]) -> None:
        self._on_arrival, self._most_busy = on_arrival, threads
        self._threads = self._waiting_for_servers = 0
        self._changed = threading.Condition()
        self._queue: list[Level] = []  # the most wanted last
        self._reading: set[Level] = set()
        self._arrived: dict[Level, Arrival] = {}
        self._closed = False

    def want(self, levels: Sequence[Level]) -> None:
        """Replace all earlier requests that have not been started. The most wanted comes first."""
        with self._changed:
            self._queue = [
                level
                for level in reversed(levels)
                if level not in self._reading and level not in self._arrived
            ]
            if self._queue:
                self._changed.notify_all()
                self._start_threads(self._most_busy)

    def oldest(self) -> Arrival | None:
        with self._changed:
            return next(iter(self._arrived.values()), None)

    def forget(self, arrival: Arrival) -> None:
        with self._changed:
            self._arrived.pop(arrival.level, None)
            self._changed.notify_all()

    def wait(self, seconds: float) -> None:
        """Until something has arrived."""
        with self._changed:
            self._changed.wait_for(lambda: self._arrived, seconds)

    def close(self) -> None:
        """A read that has begun runs to its end, and is thrown away."""
        with self._changed:
            self._closed, self._queue, self._arrived = True, [], {}
            self._changed.notify_all()

    def _may_start(self) -> bool:
        waiting_bytes = sum(arrival.cost.total for arrival in self._arrived.values())
        has_room = len(self._arrived) < _MOST_WAITING and waiting_bytes < _MOST_WAITING_BYTES
        return (
            bool(self._queue)
            and has_room
            and len(self._reading) < self._most_busy + self._waiting_for_servers
        )

    def _start_threads(self, count: int) -> None:
        while self._threads < count:
            threading.Thread(target=self._work, name="vsgpy pager", daemon=True).start()
            self._threads += 1

    @contextmanager
    def _waiting_for_a_server(self) -> Iterator[None]:
        with self._changed:
            self._start_threads(min(self._most_busy + self._waiting_for_servers + 1, AT_ONCE))
            self._waiting_for_servers += 1
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._waiting_for_servers -= 1

    def _work(self) -> None:
        while_waiting.set(self._waiting_for_a_server)
        while self._read_one():
            self._on_arrival()

    def _read_one(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._may_start())
            if self._closed:
                return False
            self._reading.add(level := self._queue.pop())
        arrival = _read(level)
        with self._changed:
            self._reading.remove(level)
            if not self._closed:
                self._arrived[level] = arrival
                self._changed.notify_all()
            return not self._closed


def _read(level: Level) -> Arrival:
    try:
        content = read_page(level)
        return Arrival(level, content, cost_of(content))
    except BaseException as error:  # whatever is wrong with one tile, the rest of the city must load
        return Arrival(level, error.with_traceback(None), Cost(0, 0))
