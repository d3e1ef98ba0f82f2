"""Keeping helper processes for a few seconds after their work, since more of it often follows."""

import atexit
import os
import threading
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

_IDLE_SECONDS = 3.0


class Process(Protocol):
    @property
    def is_alive(self) -> bool: ...

    def close(self) -> None: ...


P = TypeVar("P", bound=Process)


class IdleProcesses(Generic[P]):
    def __init__(self, start: Callable[[], P]) -> None:
        self._start, self._lock = start, threading.Lock()
        self._idle: dict[int, list[P]] = {}  # by process, since a forked child must not use its parent's
        self._closer: threading.Timer | None = None
        atexit.register(self.close)

    def borrow(self) -> P:
        with self._lock:
            idle = self._idle.get(os.getpid(), [])
            while idle:
                if (process := idle.pop()).is_alive:
                    return process
                process.close()
        return self._start()

    def give_back(self, process: P) -> None:
        with self._lock:
            self._idle.setdefault(os.getpid(), []).append(process)
            if self._closer is not None:
                self._closer.cancel()
            self._closer = threading.Timer(_IDLE_SECONDS, self.close)
            self._closer.daemon = True
            self._closer.start()

    def close(self) -> None:
        with self._lock:  # held throughout, so that an exit waits for a timer that has begun
            for process in self._idle.pop(os.getpid(), []):
                process.close()
