"""Bytes as a pass saw them, at a cost that follows what is written afterwards and not what was drawn."""

import weakref

import numpy as np

from vsgpy.gpu.mock.spans import Spans
from vsgpy.gpu.types import Array

PAGE = 1 << 16


class Snapshot:
    """The live bytes, overlaid with the pages that were saved before they changed."""

    __slots__ = ("__weakref__", "high", "live", "low", "saved")

    def __init__(self, live: Array) -> None:
        self.live = live
        self.saved: dict[int, bytes] = {}
        self.low, self.high = len(live), 0  # the bounds of what was drawn from

    def read(self, start: int, end: int) -> Array:
        result = self.live[start:end].copy()
        for page in Spans(start, end).pages(PAGE):
            if page in self.saved:
                base = page * PAGE
                first, stop = max(start, base), min(end, base + PAGE)
                saved = np.frombuffer(self.saved[page], np.uint8)
                result[first - start : stop - start] = saved[first - base : stop - base]
        return result


class History:
    """The snapshots of one allocation that something still refers to."""

    __slots__ = ("_live", "_period", "_snapshots")

    def __init__(self, live: Array) -> None:
        self._live = live
        self._snapshots: list[weakref.ref[Snapshot]] = []
        self._period: int | None = None  # for which the newest snapshot is still true

    def _held(self) -> list[Snapshot]:
        held = [snapshot for reference in self._snapshots if (snapshot := reference()) is not None]
        self._snapshots = [weakref.ref(snapshot) for snapshot in held]
        return held

    def _page(self, page: int) -> bytes:
        return self._live[page * PAGE : (page + 1) * PAGE].tobytes()

    def _current(self, period: int) -> Snapshot:
        snapshot = self._snapshots[-1]() if self._period == period else None
        if snapshot is None:
            self._held()
            snapshot = Snapshot(self._live)
            self._snapshots.append(weakref.ref(snapshot))
            self._period = period
        return snapshot

    def watch(self, spans: Spans) -> Snapshot:
        """For bytes that change only after a call of `before_write`."""
        snapshot = self._current(0)
        snapshot.low, snapshot.high = min(snapshot.low, spans.low), max(snapshot.high, spans.high)
        return snapshot

    def copy(self, spans: Spans, pass_number: int) -> Snapshot:
        """For bytes that the host may change unannounced. Unchanged pages are shared with the pass before."""
        snapshot = self._current(pass_number)
        for page in spans.pages(PAGE):
            if page not in snapshot.saved:
                previous = self._snapshots[-2]() if len(self._snapshots) > 1 else None
                old, new = None if previous is None else previous.saved.get(page), self._page(page)
                snapshot.saved[page] = old if old is not None and old == new else new
        return snapshot

    def before_write(self, spans: Spans) -> None:
        self._period = None
        held = self._held()
        for page in spans.pages(PAGE) if held else ():
            content = None
            for snapshot in held:
                if (
                    snapshot.low // PAGE <= page
                    and page * PAGE < snapshot.high
                    and page not in snapshot.saved
                ):
                    snapshot.saved[page] = content = content or self._page(page)
