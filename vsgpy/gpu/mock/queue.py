"""Queues and fences. Work runs as late as Vulkan allows: when the host waits for it."""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from vsgpy.gpu.mock.commands import MockCommandBuffer
from vsgpy.gpu.mock.executor import Executor
from vsgpy.gpu.mock.hazards import Timeline
from vsgpy.gpu.mock.semaphore import MockSemaphore
from vsgpy.gpu.mock.state import GRAPHICS, TRANSFER, DeviceState, require
from vsgpy.gpu.mock.swapchain import SwapchainImage
from vsgpy.gpu.protocol import CommandBuffer, Fence, Resource

POLLS_BEFORE_DONE = 2


class Submission(NamedTuple):
    serial: int  # counts from 1 on each queue
    after: tuple[int, ...]  # by queue, the last serial number that a wait or a semaphore puts before it
    commands: MockCommandBuffer
    signals: bool


class Scheduler:
    """The submitted work of both queues."""

    def __init__(self, state: DeviceState) -> None:
        self.state = state
        self.executor = Executor()
        self.submitted = [0, 0]
        self.pending: tuple[deque[Submission], ...] = (deque(), deque())
        self._timelines = (Timeline(GRAPHICS), Timeline(TRANSFER))

    def wait(self, serials: Sequence[int]) -> None:
        """Run each queue up to its serial number."""
        with self.state.lock:
            self.state.check_working()
            for timeline in self._timelines:
                timeline.tick += 1
            for family in (GRAPHICS, TRANSFER):
                self._run_through(family, serials[family])
            self.executor.check_host_view()

    def _run_through(self, family: int, serial: int) -> None:
        while self.state.finished[family] < serial:
            other = TRANSFER if family == GRAPHICS else GRAPHICS
            self._run_through(other, self.pending[family][0].after[other])
            self._run_next(family)

    def _run_next(self, family: int) -> None:
        heads = [pending[0].after for pending in self.pending if pending]
        submission = self.pending[family].popleft()
        # Finished even if it raises, so that one mistake is reported once and cleaning up works.
        self.state.finished[family] = submission.serial
        timeline = self.executor.timeline = self._timelines[family]
        timeline.serial, timeline.after = submission.serial, submission.after
        timeline.settled = [min(serials) for serials in zip(*heads, strict=True)]
        started = time.perf_counter()
        for method, arguments in submission.commands.steps:
            method(self.executor, *arguments)
        submission.commands.seconds = time.perf_counter() - started if submission.commands.timed else None
        if submission.signals:
            timeline.tick += 1


class MockFence:
    def __init__(self, scheduler: Scheduler, family: int, serial: int) -> None:
        self._scheduler = scheduler
        self._family = family
        self._serial = serial
        self._polls = 0

    def done(self) -> bool:
        state = self._scheduler.state
        with state.lock:
            state.check_working()
            if state.finished[self._family] < self._serial:
                self._polls += 1
                if self._polls <= POLLS_BEFORE_DONE:
                    return False
                self.wait()
            return True

    def wait(self) -> None:
        self._scheduler.wait((self._serial, 0) if self._family == GRAPHICS else (0, self._serial))


class MockQueue:
    handle: Any = None

    def __init__(self, scheduler: Scheduler, family: int) -> None:
        self._scheduler = scheduler
        self.family = family
        self.last_fence: Fence | None = None

    def submit(
        self, commands: CommandBuffer, wait: Sequence[Resource] = (), signal: Sequence[Resource] = ()
    ) -> Fence:
        state = self._scheduler.state
        with state.lock:
            state.check_working()
            recorded = state.own(commands, MockCommandBuffer)
            waits = [state.own(semaphore, MockSemaphore) for semaphore in wait]
            signals = [state.own(semaphore, MockSemaphore) for semaphore in signal]
            self._check(recorded, waits, signals)
            self.last_fence = fence = self._enqueue(recorded, waits, signals)
            return fence

    def _check(
        self, commands: MockCommandBuffer, waits: list[MockSemaphore], signals: list[MockSemaphore]
    ) -> None:
        require(commands.ended, "not ended: a command buffer is submitted before its end")
        require(commands.pool.family == self.family, "wrong queue: the command pool is of the other queue")
        commands.check_submittable()
        for resource in commands.used:
            resource.check_alive()
            if isinstance(resource, SwapchainImage):
                resource.check_drawable(waits)
        require(len(set(waits)) == len(waits), "semaphore not signalled: one submission waits for it twice")
        require(len(set(signals)) == len(signals), "semaphore signalled twice: by one submission")
        for semaphore in signals:
            if semaphore not in waits:
                semaphore.check_signallable()

    def _enqueue(
        self, commands: MockCommandBuffer, waits: list[MockSemaphore], signals: list[MockSemaphore]
    ) -> MockFence:
        scheduler, family = self._scheduler, self.family
        pending = scheduler.pending[family]
        earlier = [tuple(scheduler.state.finished), *(semaphore.check_waitable() for semaphore in waits)]
        if pending:
            earlier.append(pending[-1].after)  # a semaphore holds back later submissions too
        after = tuple(max(serials) for serials in zip(*earlier, strict=True))
        serial = scheduler.submitted[family] = scheduler.submitted[family] + 1
        for resource in (commands, *commands.used, *waits, *signals):
            resource.last_use[family] = serial
            if isinstance(resource, SwapchainImage):
                resource.drawn = True
        for semaphore in waits:
            semaphore.signal = None
        for semaphore in signals:
            semaphore.signal = (serial, after[TRANSFER]) if family == GRAPHICS else (after[GRAPHICS], serial)
        pending.append(Submission(serial, after, commands, bool(signals)))
        return MockFence(scheduler, family, serial)
