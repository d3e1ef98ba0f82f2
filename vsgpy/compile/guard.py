"""The lock that gives one frame at a time the use of a device's shared resources."""

import threading
from collections.abc import Callable


class Guard:
    """A re-entrant lock that lets a finalizer, which may run in the middle of anything, wait its turn."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._depth = 0
        self._postponed: list[Callable[[], None]] = []

    def __enter__(self) -> None:
        self._lock.acquire()
        self._depth += 1

    def __exit__(self, *exception: object) -> None:
        try:
            while self._depth == 1 and self._postponed:
                self._postponed.pop(0)()
        finally:
            self._depth -= 1
            self._lock.release()

    def when_free(self, function: Callable[[], None]) -> None:
        """Run it now if nothing holds the lock; otherwise as the holder leaves. Never blocks."""
        self._postponed.append(function)
        if self._lock.acquire(blocking=False):
            self._depth += 1
            self.__exit__()
