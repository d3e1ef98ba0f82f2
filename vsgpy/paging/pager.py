"""The DatabasePager."""

import os
import time
from typing import Any

import numpy as np

from vsgpy.compile import CompileManager, DeviceResources
from vsgpy.compile.pages import ABSENT, FAILED, LOADED, Pages
from vsgpy.errors import DeviceError, Error, OutOfMemoryError
from vsgpy.gpu.types import Array, DeviceInfo, MemoryFlags
from vsgpy.paging.failures import Failures
from vsgpy.paging.loader import Arrival, Loader
from vsgpy.paging.policy import Ledger
from vsgpy.scene import Node
from vsgpy.schedule import JobQueue

_FILL = 0.8  # of the budget; the rest is for the pools' gaps, and for what frames in flight still read
_SLACK = 0.05  # of the budget, before it evicts unasked: drivers pad images, so costs are only estimates
_LARGEST_DEFAULT = 4 * 2**30
_QUEUE_LENGTH = 128
_JOB_CLASS = 2


def default_budget(info: DeviceInfo) -> int:
    """Half of the device's own memory, up to a limit, since the host keeps a copy of each page."""
    local = {heap for flags, heap in info.memory_types if MemoryFlags.DEVICE_LOCAL in flags}
    return min(max(info.heap_sizes[heap] for heap in local) // 2, _LARGEST_DEFAULT)


class DatabasePager:
    """Keeps in memory the pages that a viewer's views need most. The scene graph itself is never changed.

    `request` runs after culling. Pages are read on threads, compiled by a job, and drawn in that same frame.
    """

    def __init__(self, pages: Pages, compile_manager: CompileManager, jobs: JobQueue) -> None:
        self.pending = self.failed = 0  # of the pages that the last frame's views needed
        self.limited_by_memory = False
        self.loads = self.evictions = 0  # since it was made
        self.failures = Failures()
        self._pages, self._manager, self._jobs = pages, compile_manager, jobs
        self._loader = Loader(min(max(os.cpu_count() or 1, 2), 8), self._queue_job)
        self._job_queued = False
        self._allowance = 0
        self._refused_above = float("inf")  # what a device once had no room for, whatever its budget said
        self._evicted_since_compile = False

    @property
    def resident_bytes(self) -> int:
        return int(self._pages.cost[self._pages.state == LOADED].sum())

    @property
    def resident_pages(self) -> int:
        return len(self._pages.content)

    def request(self) -> None:
        """Read the marks that culling left, and tell the threads what to load, or to drop, next."""
        pages = self._pages
        pages.sweep()
        if not (pages.size or self.pending or self.failed or self.limited_by_memory):
            return
        self._evicted_since_compile = False
        on_device = int(pages.device_bytes[pages.state == LOADED].sum())
        budget, self._allowance = min(
            (
                (_budget(each), int(_budget(each) * _FILL) - max(each.used_bytes - on_device, 0))
                for each in self._manager.devices
            ),
            key=lambda pair: pair[1],
        )
        self._allowance = int(min(self._allowance, self._refused_above))
        ledger = Ledger(pages, self._allowance)
        if ledger.free < -_SLACK * budget:
            self._evict(ledger.victims_for(0))
            ledger = Ledger(pages, self._allowance)
        wanted, self.limited_by_memory = ledger.requests()
        self._loader.want(pages.keys_of(wanted[:_QUEUE_LENGTH]))
        self.pending = len(wanted)
        self.failed = int(np.count_nonzero((pages.state == FAILED) & (pages.seen == pages.frame)))
        if not self.pending:
            self.failures.report()
        if self._loader.oldest() is not None:
            self._queue_job()

    def wait(self, seconds: float = 0.1) -> None:
        """Sleep until a page is ready to compile, or for this long."""
        self._loader.wait(seconds)

    def shed(self) -> bool:
        """Evict half of what is held, to make room for something else. False if nothing is."""
        held = self.resident_bytes
        self._evict(Ledger(self._pages, held // 2).victims_for(0))
        return held > 0

    def close(self) -> None:
        self._loader.close()
        self.failures.report()
        self._pages.content.clear()

    def _queue_job(self) -> None:
        if not self._job_queued:
            self._job_queued = True
            self._jobs.add("compile pages", self._compile_arrivals, _JOB_CLASS, owner="vsgpy")

    def _compile_arrivals(self, seconds_left: float) -> None:
        """At least one, and more while the frame has time. `request` queues it again for any that are left."""
        self._job_queued, deadline = (
            False,
            time.perf_counter() + seconds_left / 2,
        )  # flattening them comes on top
        while (arrival := self._loader.oldest()) is not None and self._admit(arrival):
            self._loader.forget(arrival)
            if time.perf_counter() > deadline:
                return

    def _admit(self, arrival: Arrival) -> bool:
        """Show a page, or turn it away. False if it must wait for the next frame."""
        pages, (level, content, cost) = self._pages, arrival
        page = pages.ids.get(level)
        if page is None or pages.state[page] != ABSENT:
            return True
        if isinstance(content, Exception):
            return self._fail(page, content)
        pages.cost[page], pages.device_bytes[page] = cost
        ledger = Ledger(pages, self._allowance)
        if pages.wanted[page] != pages.frame or ledger.room_for(pages.priority[page]) < cost.total:
            return True
        self._evict(ledger.victims_for(cost.total))
        crowded = any(
            each.used_bytes + cost.on_device > (_FILL + _SLACK) * _budget(each)
            for each in self._manager.devices
        )
        if crowded and self._evicted_since_compile:
            return False
        try:
            self._manager.preload(content)
        except OutOfMemoryError:
            if self._evicted_since_compile:
                return False
            self._allowance = self._refused_above = int(0.9 * (self.resident_bytes + cost.total))
            return True
        except Error as error:
            if isinstance(error, DeviceError):
                raise
            return self._fail(page, error)
        pages.state[page], pages.content[level] = LOADED, content
        self._tell_contexts(level, content)
        self.loads += 1
        return True

    def _fail(self, page: int, error: Exception) -> bool:
        self._pages.state[page] = FAILED
        self.failures.add(str(self._pages.keys[page].source), error)
        return True

    def _evict(self, ids: Array) -> None:
        for level in self._pages.keys_of(ids):
            self._tell_contexts(level, self._pages.content.pop(level))
            self._evicted_since_compile = True
        self._pages.state[ids] = ABSENT
        self.evictions += len(ids)

    def _tell_contexts(self, level: Any, content: Node) -> None:
        for context in self._manager.traversal.contexts:
            context.log.note(level, content)


def _budget(resources: DeviceResources) -> int:
    return resources.budget.limit or default_budget(resources.device.info)
