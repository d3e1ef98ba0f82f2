"""Child processes, which are kept for a few seconds after their work, since more of it often follows."""

import atexit
import os
import pickle
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

_IDLE_SECONDS = 3.0


class ChildProcess:
    """It takes pickles on its input. It has a session of its own, so Ctrl+C in a terminal does not reach it.

    options: for subprocess.Popen
    """

    def __init__(self, command: Sequence[str | Path], **options: Any) -> None:
        self._process: Any = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            **options,
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, request: object) -> None:
        pickle.dump(request, self._process.stdin, pickle.HIGHEST_PROTOCOL)
        self._process.stdin.flush()

    def close(self) -> None:
        self._stop()
        for pipe in self._process.stdin, self._process.stdout:
            with suppress(OSError):
                pipe.close()

    def _stop(self) -> None:
        self._process.kill()
        self._process.wait()


P = TypeVar("P", bound=ChildProcess)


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
