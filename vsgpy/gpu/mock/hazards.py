"""Which accesses to a resource are ordered after which.

An earlier access is ordered before a later one if the later submission comes after it (the host had waited
for it, or a semaphore leads from it), or if the right barrier lies between them on one queue. Accesses that
nothing could order differently are logged together, so that a check looks at few entries.
"""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from vsgpy.gpu.mock.spans import Spans, SpanSet
from vsgpy.gpu.mock.state import QUEUE_NAMES, MisuseError


class Access(Enum):
    DRAW = "a draw reads"
    COPY_READ = "a copy reads"
    COPY_WRITE = "a copy overwrites"


class Timeline:
    """Where one queue has got to. The tick advances at every point that can order accesses."""

    def __init__(self, family: int) -> None:
        self.family = family
        self.tick = 0
        self.before_transfer = 0  # the ticks of the latest barriers
        self.after_transfer = 0
        self.serial = 0  # of the running submission
        self.after: Sequence[int] = (0, 0)  # by queue, the serial numbers that the running one comes after
        self.settled: Sequence[int] = (0, 0)  # those that all work yet to run comes after

    def barrier_before_transfer(self) -> None:
        self.before_transfer = self.tick = self.tick + 1

    def barrier_after_transfer(self) -> None:
        self.after_transfer = self.tick = self.tick + 1


class Entry(NamedTuple):
    tick: int
    serial: int
    spans: SpanSet


class AccessLog:
    __slots__ = ("_entries",)

    def __init__(self) -> None:
        self._entries: dict[tuple[int, bool], list[Entry]] = {}  # by queue, and whether they are writes

    def clear(self) -> None:
        self._entries.clear()

    def record(self, timeline: Timeline, access: Access, spans: Spans) -> None:
        """Raise if the access races with an earlier one; otherwise remember it."""
        writes = access is Access.COPY_WRITE
        if writes:
            barrier = timeline.before_transfer
        elif access is Access.DRAW:
            barrier = timeline.after_transfer
        else:
            barrier = max(timeline.before_transfer, timeline.after_transfer)
        for (family, wrote), entries in self._entries.items():
            if not (writes or wrote):
                continue
            same_queue = family == timeline.family
            for entry in reversed(entries):
                if entry.serial <= timeline.after[family] or (same_queue and entry.tick < barrier):
                    break
                if entry.spans.overlaps(spans):
                    raise MisuseError(_describe(access, timeline.family, family, wrote))

        entries = self._entries.setdefault((timeline.family, writes), [])
        if not entries or entries[-1].tick != timeline.tick:
            settled = timeline.settled[timeline.family]
            if entries and entries[0].serial <= settled:
                entries[:] = [entry for entry in entries if entry.serial > settled]
            entries.append(Entry(timeline.tick, timeline.serial, SpanSet()))
        entries[-1].spans.add(spans)


def _describe(access: Access, family: int, earlier_family: int, earlier_wrote: bool) -> str:
    if family != earlier_family:
        return (
            f"race between queues: on the {QUEUE_NAMES[family]} queue {access.value} bytes that unfinished "
            f"{QUEUE_NAMES[earlier_family]} work {'writes' if earlier_wrote else 'reads'}, "
            "with no semaphore or wait between"
        )
    earlier = "copy wrote" if earlier_wrote else "draw or copy read"
    barrier = "barrier_before_transfer" if access is Access.COPY_WRITE else "barrier_after_transfer"
    return f"missing barrier: {access.value} bytes that an earlier {earlier}, with no {barrier} between"
