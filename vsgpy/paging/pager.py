"""The DatabasePager."""

import math
import os
import time

import numpy as np

from vsgpy.compile import CompileManager
from vsgpy.compile.tables.pages import ABSENT, FAILED, LOADED, Pages
from vsgpy.errors import DeviceError, Error, OutOfMemoryError
from vsgpy.gpu.types import Array
from vsgpy.paging.allowance import Allowance
from vsgpy.paging.failures import Failures
from vsgpy.paging.loader import Arrival, Loader
from vsgpy.paging.policy import Ledger
from vsgpy.paging.retries import Retries
from vsgpy.scene import Level, Node
from vsgpy.schedule import JobQueue

_QUEUE_LENGTH = 128
_JOB_CLASS = 2


class DatabasePager:
    """Loads and drops the paged levels of PagedLOD nodes, keeping those that a viewer's views need most.

    Each Viewer has one, as its `pager`. After culling, the pager asks its threads to read the missing pages. A job
    compiles each page that arrives, and it is drawn in that same frame. The scene graph itself never changes.

    pending: how many pages the last frame's views needed that are yet to arrive
    failed: how many pages the last frame's views needed that could not be loaded
    limited_by_memory: whether detail was lowered to fit the budget
    loads, evictions: how many pages have been loaded, and dropped, since the pager was made
    """

    def __init__(self, pages: Pages, compile_manager: CompileManager, jobs: JobQueue) -> None:
        self.pending = self.failed = 0  # of the pages that the last frame's views needed
        self.limited_by_memory = False
        self.loads = self.evictions = 0  # since it was made
        self.failures = Failures()
        self._pages, self._manager, self._jobs = pages, compile_manager, jobs
        self._loader = Loader(min(max(os.cpu_count() or 1, 2), 8), self._queue_job)
        self._job_queued = False
        self._retries, self._wake_at, self._waited = Retries(), math.inf, False
        self._allowance = Allowance(compile_manager)
        self._evicted_since_compile = False

    @property
    def resident_bytes(self) -> int:
        """The memory that the loaded pages take, in bytes."""
        return int(self._pages.cost[self._pages.state == LOADED].sum())

    @property
    def resident_pages(self) -> int:
        """How many pages are loaded."""
        return len(self._pages.content)

    def request(self) -> None:
        """Read the marks that culling left, and tell the threads what to load, or to drop, next."""
        pages, allowance = self._pages, self._allowance
        pages.sweep()
        if self._retries and not (
            self._waited and self.pending
        ):  # or slow failures could keep a wait from ever ending
            self._revive_failed()
        self._waited = False
        if not (pages.size or self.pending or self.failed or self.limited_by_memory):
            return
        self._evicted_since_compile = False
        allowance.update(int(pages.device_bytes[pages.state == LOADED].sum()))
        ledger = Ledger(pages, allowance.bytes)
        if ledger.free < -allowance.slack:
            self._evict(ledger.victims_for(0))
            ledger = Ledger(pages, allowance.bytes)
        wanted, self.limited_by_memory = ledger.requests()
        pages.requested[wanted] = pages.frame
        allowance.wants_more = self.limited_by_memory
        self._loader.want(pages.keys_of(wanted[:_QUEUE_LENGTH]))
        self.pending = len(wanted)
        self.failed = int(np.count_nonzero((pages.state == FAILED) & (pages.seen == pages.frame)))
        if self.failed and self._retries.next_at < self._wake_at:
            self._wake_at = self._retries.next_at
            self._jobs.later(self._retries.seconds_to_next(), self._wake, _JOB_CLASS, owner="vsgpy")
        if not self.pending:
            self.failures.report()
        if self._loader.oldest() is not None:
            self._queue_job()

    def compile_arrivals(self, seconds: float = math.inf) -> None:
        """Show the pages that have been read: at least one, and more while there is time."""
        deadline = time.perf_counter() + seconds
        while (arrival := self._loader.oldest()) is not None and self._admit(arrival):
            self._loader.forget(arrival)
            if time.perf_counter() > deadline:
                return

    def wait(self, seconds: float = 0.1) -> None:
        """Sleep until a page is ready to compile, or for this long."""
        self._waited = True
        self._loader.wait(seconds)

    def shed(self) -> bool:
        """Make room for something else: evict half of what is held, or else page the clouds. False if neither helps."""
        held = self.resident_bytes
        self._evict(Ledger(self._pages, held // 2).victims_for(0))
        clouds = self._manager.traversal.clouds
        return held > 0 or any(
            clouds[scene].give_way(scene) for scene in self._manager.scenes if scene in clouds
        )

    def close(self) -> None:
        self._loader.close()
        self._allowance.close()
        self.failures.report()
        self._pages.content.clear()

    def _revive_failed(self) -> None:
        """Those whose pause is over are absent again, and so load if a view needs them."""
        pages = self._pages
        for level in self._retries.take_due():
            if (page := pages.ids.get(level)) is not None and pages.state[page] == FAILED:
                pages.state[page], pages.wanted[page] = ABSENT, pages.seen[page]

    def _wake(self, seconds_left: float) -> None:
        """Being a job, it gets an idle window to run a frame."""
        self._wake_at = math.inf

    def _queue_job(self) -> None:
        if not self._job_queued:
            self._job_queued = True
            self._jobs.add("compile pages", self._run_job, _JOB_CLASS, owner="vsgpy")

    def _run_job(self, seconds_left: float) -> None:
        """`request` queues it again for any pages that are left."""
        self._job_queued = False
        self.compile_arrivals(seconds_left / 2)  # flattening them comes on top

    def _admit(self, arrival: Arrival) -> bool:
        """Show a page, or turn it away. False if it must wait for the next frame."""
        pages, (level, content, cost) = self._pages, arrival
        page = pages.ids.get(level)
        if page is None or pages.state[page] != ABSENT:
            return True
        if isinstance(content, BaseException):
            return self._fail(page, content)
        if cost.total > pages.cost[page]:
            pages.cost[page], pages.device_bytes[page] = cost
        size, ledger = int(pages.cost[page]), Ledger(pages, self._allowance.bytes)
        if pages.requested[page] != pages.frame or ledger.room_for(pages.priority[page]) < size:
            return True
        self._evict(ledger.victims_for(size))
        if self._evicted_since_compile and self._allowance.is_crowded_by(int(pages.device_bytes[page])):
            return False
        try:
            self._preload(page, content)
        except OutOfMemoryError:
            if self._evicted_since_compile:
                return False
            self._allowance.refuse(self.resident_bytes, size)
            return True
        except Error as error:
            if isinstance(error, DeviceError):
                raise
            return self._fail(page, error)
        self._tell_scenes(level, content)
        pages.content[level], pages.state[page] = content, LOADED
        self._retries.loaded(level)
        self.loads += 1
        return True

    def _preload(self, page: int, content: Node) -> None:
        """Its cost becomes what it really took: drivers pad an image, a small one to many times its size."""
        before = {device: device.used_bytes for device in self._manager.devices}
        self._manager.preload(content)
        taken = max(device.used_bytes - used for device, used in before.items())
        padding = max(taken - self._pages.device_bytes[page], 0)
        self._pages.cost[page] += padding
        self._pages.device_bytes[page] += padding

    def _fail(self, page: int, error: BaseException) -> bool:
        level, self._pages.state[page] = self._pages.keys[page], FAILED
        self._retries.failed(level)
        self.failures.add(str(level.source), error)
        return True

    def _evict(self, ids: Array) -> None:
        pages = self._pages
        for page, level in zip(ids, pages.keys_of(ids), strict=True):
            # In this order, an interrupt leaves no page that counts as loaded and has nothing to show.
            self._tell_scenes(level, pages.content[level])
            pages.state[page] = ABSENT
            del pages.content[level]
            self._evicted_since_compile = True
        self.evictions += len(ids)

    def _tell_scenes(self, level: Level, content: Node) -> None:
        for scene in self._manager.scenes:
            scene.log.note(level, content)
