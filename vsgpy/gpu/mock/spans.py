"""Sets of byte ranges, cheap both for one range at a time and for 100,000 at once."""

from collections.abc import Iterator, Sequence

import numpy as np

from vsgpy.gpu.types import Array


class Spans:
    """Sorted, disjoint, half-open ranges between `low` and `high`. Immutable; one range needs no numpy."""

    __slots__ = ("_edges", "high", "low")

    def __init__(self, low: int, high: int, edges: tuple[Array, Array] | None = None) -> None:
        self.low = low
        self.high = high
        self._edges = edges

    @staticmethod
    def merged(starts: Array, ends: Array) -> "Spans":
        """The union of non-empty int64 ranges, in any order."""
        if not len(starts):
            return NOTHING
        order = starts.argsort(kind="stable")
        starts, ends = starts[order], np.maximum.accumulate(ends[order])
        gaps = (starts[1:] > ends[:-1]).nonzero()[0]
        low, high = int(starts[0]), int(ends[-1])
        if not len(gaps):
            return Spans(low, high)
        return Spans(low, high, (np.append(low, starts[gaps + 1]), np.append(ends[gaps], high)))

    @staticmethod
    def union(parts: Sequence["Spans"]) -> "Spans":
        if len(parts) == 1:
            return parts[0]
        singles = [part for part in parts if part._edges is None and part]
        several = [part._edges for part in parts if part._edges is not None]
        lows = np.array([part.low for part in singles], np.int64)
        highs = np.array([part.high for part in singles], np.int64)
        return Spans.merged(
            np.concatenate([lows, *(starts for starts, _ in several)]),
            np.concatenate([highs, *(ends for _, ends in several)]),
        )

    def __bool__(self) -> bool:
        return self.high > self.low

    def __len__(self) -> int:
        return int(bool(self)) if self._edges is None else len(self._edges[0])

    def __iter__(self) -> Iterator[tuple[int, int]]:
        if self._edges is None:
            return iter([(self.low, self.high)] if self else [])
        return zip(self._edges[0].tolist(), self._edges[1].tolist(), strict=True)

    def edges(self) -> tuple[Array, Array]:
        return self._edges or (np.array([self.low], np.int64), np.array([self.high], np.int64))

    def total(self) -> int:
        return self.high - self.low if self._edges is None else int((self._edges[1] - self._edges[0]).sum())

    def shifted(self, offset: int) -> "Spans":
        if not offset:
            return self
        edges = None if self._edges is None else (self._edges[0] + offset, self._edges[1] + offset)
        return Spans(self.low + offset, self.high + offset, edges)

    def pages(self, page_size: int) -> Sequence[int]:
        """The numbers of the pages that it touches."""
        if self._edges is None:
            return range(self.low // page_size, -(-self.high // page_size))
        runs = Spans.merged(self._edges[0] // page_size, -(-self._edges[1] // page_size))
        return [page for first, stop in runs for page in range(first, stop)]

    def overlaps(self, other: "Spans") -> bool:
        if max(self.low, other.low) >= min(self.high, other.high):
            return False
        if self._edges is None and other._edges is None:
            return True
        few, many = sorted((self, other), key=len)
        (starts, ends), (many_starts, many_ends) = few.edges(), many.edges()
        return bool((many_starts.searchsorted(ends) > many_ends.searchsorted(starts, "right")).any())

    def holds(self, points: Array) -> Array:
        starts, ends = self.edges()
        return np.greater(starts.searchsorted(points, "right"), ends.searchsorted(points, "right"))

    def without(self, other: "Spans") -> "Spans":
        if not self.overlaps(other):
            return self
        if other is self or (other._edges is None and other.low <= self.low and self.high <= other.high):
            return NOTHING
        cuts = np.sort(np.concatenate([*self.edges(), *other.edges()]))
        starts, ends = cuts[:-1], cuts[1:]
        kept = (ends > starts) & self.holds(starts) & ~other.holds(starts)
        return Spans.merged(starts[kept], ends[kept])


NOTHING = Spans(0, 0)


class SpanSet:
    """A changing set of ranges. Changes are applied when a query needs them.

    What was added is kept in runs that at least halve in length, so that alternating additions and queries
    take logarithmic time each.
    """

    __slots__ = ("_added", "_high", "_low", "_removed", "_runs")

    def __init__(self) -> None:
        self._runs: list[Spans] = []
        self._added: list[Spans] = []
        self._removed: list[Spans] = []
        self._low = self._high = 0

    def add(self, spans: Spans) -> None:
        if self._removed:
            self.collapse()
        self._low = min(self._low, spans.low) if self._high else spans.low
        self._high = max(self._high, spans.high)
        self._added.append(spans)

    def remove(self, spans: Spans) -> None:
        if spans.low < self._high and self._low < spans.high:
            self._removed.append(spans)

    def collapse(self) -> Spans:
        parts = self._runs + self._added
        whole = Spans.union(parts) if parts else NOTHING
        if self._removed:
            whole = whole.without(Spans.union(self._removed))
        self._runs, self._added, self._removed = [whole] if whole else [], [], []
        self._low, self._high = whole.low, whole.high
        return whole

    def overlaps(self, spans: Spans) -> bool:
        if spans.low >= self._high or spans.high <= self._low:
            return False
        if self._removed:
            self.collapse()
        elif self._added:
            run = Spans.union(self._added)
            self._added = []
            while self._runs and len(self._runs[-1]) < 2 * len(run):
                run = Spans.union([self._runs.pop(), run])
            self._runs.append(run)
        return any(run.overlaps(spans) for run in self._runs)
