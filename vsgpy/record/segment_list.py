"""What a view draws of a scene's segments, which compile/segments.py describes."""

from collections.abc import Iterator, Sequence
from itertools import compress, pairwise

import numpy as np

from vsgpy.compile.segments import Segment, Segments
from vsgpy.gpu.types import Array
from vsgpy.record.draw_list import SEGMENTS, Run
from vsgpy.runs import run_lengths, run_starts

FEWEST_ROWS = 64  # a view that sees fewer lists them as it does all others
_LEAST_SHARE = 1 / 64  # and so does one that sees less of them, since it would write a command for each
_MOSTLY_EMPTY = 1 / 4  # of a segment. With less in view, empty draws cost the driver more than they save

# A whole segment, or one with a mask of the only rows that are to be recorded.
SegmentPart = Segment | tuple[Segment, bytes]


class SegmentList:
    """`seen` is a mask over the segments' rows, and `visible` one over the table's."""

    struck: Sequence[int] = ()  # as a DrawList has it

    def __init__(self, segments: Segments, visible: Array, seen: Array) -> None:
        self.segments, self.commands = segments, segments.commands.copy()
        self.commands[:, 1] = is_drawn = visible.take(self.commands[:, 4], mode="clip")
        self.triangles = int(self.commands[:, 0].compress(is_drawn).sum(dtype=np.int64)) // 3
        self.draw_calls = int(
            np.count_nonzero(np.logical_or.reduceat(seen, segments.batch_starts))
        )  # not empty
        counts = np.add.reduceat(seen, segments.starts, dtype=np.intp)
        (self._numbers,) = counts.nonzero()  # the segment of each part
        self.parts: list[SegmentPart] = list(compress(segments.segments, counts.tolist()))
        is_sparse = (counts < _MOSTLY_EMPTY * segments.lengths)[self._numbers]
        for index in is_sparse.nonzero()[0].tolist():
            number = self._numbers[index]
            self.parts[index] = segments.segments[number], seen[self._span(number)].tobytes()

    @classmethod
    def of(cls, segments: Segments, visible: Array) -> "SegmentList | None":
        """None if the view sees too few of their rows to gain by them."""
        seen = visible.take(segments.rows)
        is_worth = np.count_nonzero(seen) >= max(FEWEST_ROWS, _LEAST_SHARE * len(seen))
        return cls(segments, visible, seen) if is_worth else None

    def stretches(self) -> Iterator[tuple[Run, int, int]]:
        """For each stretch in view: a run of its parts, and how many settled and loose entries come before it.

        The run has the batch of one of their rows. What passes choose runs by is the same for them all.
        """
        firsts, settled, loose = self.segments.stretches
        (batch,) = self.segments.bound(self.segments.starts[self._numbers[:1]])
        spans = pairwise([*self._numbers.searchsorted(firsts).tolist(), len(self.parts)])
        for (start, stop), cut, entry in zip(spans, settled.tolist(), loose.tolist(), strict=True):
            if start < stop:
                yield Run(batch, SEGMENTS, start, stop - start), cut, entry

    def runs_of(self, index: int) -> list[Run]:
        """Those of one of its parts."""
        segments, number, part = self.segments, self._numbers[index], self.parts[index]
        span = self._span(number)
        if isinstance(part, Segment):
            picks = np.arange(span.stop - span.start)
        else:
            picks = np.flatnonzero(np.frombuffer(part[1], bool))
        firsts = run_starts(segments.begins_batch[span].cumsum()[picks], picks - np.arange(len(picks)))
        batches = segments.bound(span.start + picks[firsts])
        commands = (segments.segments[number].first_command + picks[firsts]).tolist()
        lengths = run_lengths(firsts, len(picks)).tolist()
        return list(map(Run, batches, [SEGMENTS] * len(batches), commands, lengths))

    def _span(self, number: int) -> slice:
        start = int(self.segments.starts[number])
        return slice(start, start + int(self.segments.lengths[number]))
