"""Running one group on several threads, when that has been measured to gain."""

import threading
from collections import deque
from typing import TYPE_CHECKING

from .errors import foremost
from .runner import FrameState, Runner

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor


class Pool:
    """Starts no thread until a group has two lots of work that each take `threshold` seconds or more."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold
        self._executor: ThreadPoolExecutor | None = None

    def run(self, runners: list[Runner], frame: FrameState) -> None:
        """Give each runner a timed turn. Whether this returns or raises, none is still running."""
        shared = [runner for runner in runners if runner.cost >= self.threshold and runner.system.threadsafe]
        if shared:
            elsewhere = set(shared)
            local = [runner for runner in runners if runner not in elsewhere]
            caller_is_busy = bool(local) and sum(runner.cost for runner in local) >= self.threshold
            helpers = len(shared) if caller_is_busy else len(shared) - 1
            if helpers:
                self._run_in_parallel(runners, local, _Batch(shared, frame), helpers)
                return
        for runner in runners:
            runner.take_turn(frame, True)

    def close(self) -> None:
        executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown()

    def _run_in_parallel(
        self, runners: list[Runner], local: list[Runner], batch: "_Batch", helpers: int
    ) -> None:
        if self._executor is None:
            from concurrent.futures import ThreadPoolExecutor

            self._executor = ThreadPoolExecutor(thread_name_prefix="vsgpy-schedule")
        interruptions: list[BaseException] = []
        try:
            for _ in range(helpers):
                self._executor.submit(batch.help)
            batch.lead(local)
        except BaseException as error:
            interruptions.append(error)
        while True:
            try:
                batch.end()
                break
            except BaseException as error:  # Ctrl+C must wait too: the caller will free what systems use
                interruptions.append(error)
        errors = [batch.errors.pop(runner) for runner in runners if runner in batch.errors]
        if errors or interruptions:
            raise foremost(errors + interruptions[:1])


class _Batch:
    """A group's slow, threadsafe systems, each taken by whichever thread is free first.

    Only helpers count themselves in and out. Ctrl+C falls on the calling thread, between any two
    statements, so that thread has no count to leave wrong.
    """

    def __init__(self, shared: list[Runner], frame: FrameState) -> None:
        self.errors: dict[Runner, BaseException] = {}
        self._waiting = deque(sorted(shared, key=lambda runner: -runner.cost))
        self._frame = frame
        self._helpers = 0
        self._changed = threading.Condition()

    def lead(self, local: list[Runner]) -> None:
        for runner in local:
            self._run(runner)
        self._run_waiting()

    def help(self) -> None:
        with self._changed:
            self._helpers += 1
        try:
            self._run_waiting()
        finally:
            with self._changed:
                self._helpers -= 1
                self._changed.notify()

    def end(self) -> None:
        """Start nothing more, and wait for what has started."""
        self._waiting.clear()
        with self._changed:
            self._changed.wait_for(lambda: self._helpers == 0)

    def _run_waiting(self) -> None:
        while True:
            try:
                runner = self._waiting.popleft()
            except IndexError:
                return
            self._run(runner)

    def _run(self, runner: Runner) -> None:
        if self.errors:  # as in a serial run, nothing starts after a failure
            return
        try:
            runner.take_turn(self._frame, True)
        except BaseException as error:
            self.errors[runner] = error
