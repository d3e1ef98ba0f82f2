"""Which queue owns which bytes of a buffer that is not shared."""

from collections import deque

from vsgpy.gpu.mock.hazards import Timeline
from vsgpy.gpu.mock.spans import Spans, SpanSet
from vsgpy.gpu.mock.state import GRAPHICS, TRANSFER, require

NOT_SHARED = (
    "missing ownership transfer: the transfer queue reads bytes that were not handed to it, from a buffer "
    "that the graphics queue uses; make the buffer shared"
)


class Ownership:
    """Made when the transfer queue first meets a buffer. Bytes in neither set are the graphics queue's."""

    def __init__(self) -> None:
        self._transfer_owned = SpanSet()
        self._in_transit = SpanSet()
        self._releases: dict[tuple[int, bytes], deque[int]] = {}  # serial numbers, by source and ranges
        self._claimed_whole = False  # by reading what the host wrote

    def graphics_use(self, spans: Spans) -> None:
        require(not self._claimed_whole, NOT_SHARED)
        require(
            not self._transfer_owned.overlaps(spans),
            "missing ownership transfer: the graphics queue uses bytes that the transfer queue wrote "
            "and did not release",
        )
        require(
            not self._in_transit.overlaps(spans),
            "missing ownership transfer: the graphics queue uses bytes that were released "
            "and that it did not acquire",
        )

    def transfer_write(self, spans: Spans) -> None:
        if self._in_transit.overlaps(spans):
            self._in_transit.remove(spans)
        self._transfer_owned.add(spans)

    def transfer_read(self, spans: Spans, used_by_graphics: bool) -> None:
        if spans.without(self._transfer_owned.collapse()):
            require(not used_by_graphics, NOT_SHARED)
            self._claimed_whole = True

    def release(self, timeline: Timeline, spans: Spans, ranges: bytes) -> None:
        if timeline.family == TRANSFER:
            self._transfer_owned.remove(spans)
        self._in_transit.add(spans)
        self._releases.setdefault((timeline.family, ranges), deque()).append(timeline.serial)

    def acquire(self, timeline: Timeline, spans: Spans, ranges: bytes) -> None:
        source = TRANSFER if timeline.family == GRAPHICS else GRAPHICS
        serials = self._releases.get((source, ranges), deque())
        require(
            serials and serials[0] <= timeline.after[source],
            "missing ownership transfer: an acquire needs a release of the same regions on the other queue, "
            "and a semaphore from that submission to this one",
        )
        serials.popleft()
        if not serials:
            del self._releases[source, ranges]
        self._in_transit.remove(spans)
        if timeline.family == TRANSFER:
            self._transfer_owned.add(spans)
