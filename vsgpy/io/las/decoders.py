"""A pool of the processes that decode LAZ.

On damaged data lazrs can overflow its stack or loop for ever, which must not take the program with it. It also
holds the interpreter's lock, which would stall a window and leave all cores but one idle.
"""

import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import lazrs

from vsgpy.errors import Error
from vsgpy.io import child_limits
from vsgpy.io.child_processes import ChildProcess, IdleProcesses
from vsgpy.io.las import decoder_process

Request = tuple[str, list[tuple[Any, ...]]]

_AT_ONCE = min(os.cpu_count() or 1, 8)
_SHORT_OF_MEMORY = -9, -signal.SIGABRT  # killed by the system, or by Rust after a failed allocation


class _Decoder(ChildProcess):
    def __init__(self) -> None:
        folders = Path(lazrs.__file__).parents[1], Path(child_limits.__file__).parent
        try:
            super().__init__([sys.executable, "-I", "-S", decoder_process.__file__, *folders])
        except OSError as error:
            raise _no_start(str(error.strerror)) from None
        self._is_ready = False

    def send(self, request: object) -> None:
        with suppress(OSError):  # a death shows when the answer is read
            super().send(request)

    def receive(self) -> list[Any] | MemoryError | None:
        try:
            self._is_ready = self._is_ready or pickle.load(self._process.stdout) == "ready"
            return pickle.load(self._process.stdout)  # type: ignore[no-any-return]
        except (EOFError, pickle.UnpicklingError):
            status = self._process.wait()
        if status in _SHORT_OF_MEMORY:
            return MemoryError(
                "the process that was decoding LAZ was killed, as happens when memory runs out"
            )
        if not self._is_ready:
            raise _no_start(f"status {status}")
        if status == -signal.SIGTERM:
            raise Error("the process that was decoding LAZ was stopped from outside. Try again.")
        return None


_idle = IdleProcesses(_Decoder)
close_idle = _idle.close


def answers(requests: Iterable[Request]) -> Generator[list[Any] | None]:
    """As `decoder_process.answer` gives them, in order. Several are worked on at a time."""
    if getattr(sys, "frozen", False):  # then sys.executable is the application, and no interpreter
        yield from (_checked(decoder_process.answer(*request)) for request in requests)
        return
    busy, waiting = deque[_Decoder](), iter(requests)

    def start_next() -> None:
        if (request := next(waiting, None)) is not None:
            busy.append(_idle.borrow())
            busy[-1].send(request)

    try:
        for _ in range(_AT_ONCE):
            start_next()
        while busy:
            answer = busy[0].receive()
            _idle.give_back(busy.popleft())
            start_next()
            yield _checked(answer)
    finally:
        for decoder in busy:
            decoder.close()


def _checked(answer: list[Any] | MemoryError | None) -> list[Any] | None:
    if isinstance(answer, MemoryError):
        raise answer
    return answer


def _no_start(why: str) -> Error:
    return Error(f"Python could not be started to decode LAZ ({why}). Check that {sys.executable} runs.")
