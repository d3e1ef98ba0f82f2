"""Waiting for several servers' answers at the same time."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

AT_ONCE = 8
POLL_SECONDS = 0.1

Item = TypeVar("Item")
Result = TypeVar("Result")

# What a thread enters while it only waits for a server. A pool of threads sets it, to keep the cores in use.
while_waiting: ContextVar[Callable[[], AbstractContextManager[object]]] = ContextVar(
    "while_waiting", default=nullcontext
)


def concurrently(
    function: Callable[[Item, Callable[[float], object]], Result],
    items: Sequence[Item],
    poll: Callable[[], object] = lambda: None,
) -> Iterator[Result]:
    """The results of `function(item, progress)` in order, or the first error in that order.

    `poll` is called here now and then, and may raise. Once the caller has left, no further item is begun, and
    `progress` raises. The threads are no executor's, since those keep a program from exiting while a server stalls.
    """
    futures = [Future[Result]() for _ in items]
    queue, left = deque(zip(items, futures, strict=True)), threading.Event()

    def progress(fraction: float) -> None:
        if left.is_set():
            raise CancelledError

    def work() -> None:
        while not left.is_set():
            try:
                item, future = queue.popleft()
            except IndexError:
                return
            try:
                future.set_result(function(item, progress))
            except BaseException as error:
                future.set_exception(error)

    try:
        for _ in items[:AT_ONCE]:
            threading.Thread(target=work, name="vsgpy fetch", daemon=True).start()
        for future in futures:
            while not wait([future], POLL_SECONDS).done:
                poll()
            yield future.result()
    finally:
        left.set()
