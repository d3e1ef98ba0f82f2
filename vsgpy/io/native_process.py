"""The program that runs a native library for native.py.

To each pickled Request it sends pickled pairs: any number of "progress", and then "done", "refused", "failed" or
"out of memory".
"""

import importlib
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.child_limits import forbid_core_dumps, limit_memory, limit_time
from vsgpy.io.machine import is_lack_of_memory
from vsgpy.io.source import Source

_SECONDS_BETWEEN_REPORTS = 0.05
_CLOCK_FACTOR = 3

_replies: BinaryIO
_seconds = _reported = 0.0


class Request(NamedTuple):
    """seconds: the most that may pass between reports of progress. memory: the most bytes that it may take"""

    source: Source
    data: bytes
    seconds: float
    memory: int


def serve(adapter: str, lifeline: str) -> None:
    """lifeline: the number of a pipe that closes when the parent ends"""
    global _replies, _seconds
    _replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints goes nowhere
    try:
        convert = importlib.import_module(adapter).convert
    except Exception as error:
        _replies.write(f"not started: {error!r}\n".encode(errors="replace"))
        return _replies.flush()
    forbid_core_dumps()
    _replies.write(b"vsgpy is ready\n")
    _replies.flush()
    while True:
        try:
            request = pickle.load(sys.stdin.buffer)
        except EOFError:  # the parent has ended without tidying up, as a forked worker does
            with suppress(OSError):
                Path.cwd().rmdir()
            return None
        _seconds = request.seconds
        limit_memory(request.memory)
        limit_time(_seconds, _CLOCK_FACTOR)
        _end_with_parent(int(lifeline), True)
        answer = _answer(convert, request)
        _end_with_parent(int(lifeline), False)
        _send(*answer)
        limit_time(0, _CLOCK_FACTOR)
        del request, answer


def report_progress(fraction: float) -> None:
    """It also ends this process if its parent has gone."""
    global _reported
    if (now := time.monotonic()) > _reported + _SECONDS_BETWEEN_REPORTS:
        _reported = now
        limit_time(_seconds, _CLOCK_FACTOR)
        _send("progress", fraction)


def _answer(convert: Callable[[Source, bytes], object], request: Request) -> tuple[str, object]:
    try:
        with np.errstate(all="ignore"):
            result = convert(request.source, request.data)
        return "done", pickle.dumps((request.source, result), pickle.HIGHEST_PROTOCOL)
    except LoadError as error:
        return "refused", error
    except Exception as error:  # the libraries raise many kinds on damaged data
        return "out of memory" if is_lack_of_memory(error) else "failed", str(error) or type(error).__name__


def _send(kind: str, value: object) -> None:
    pickle.dump((kind, value), _replies, pickle.HIGHEST_PROTOCOL)
    _replies.flush()


def _end_with_parent(lifeline: int, is_on: bool) -> None:
    """By SIGIO, since no thread of Python's can run while a library holds the lock."""
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC if is_on else 0)
