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
    SHADER_WRITE = "a shader writes"


class Timeline:
    """Where one queue has got to. The tick advances at every point that can order accesses."""

    def __init__(self, family: int) -> None:
        self.family = family
        self.tick = 0
        self.before_transfer = 0  # the ticks of the latest barriers
        self.after_transfer = 0
        self.memory = 0
        self.work = 0  # counts passes and dispatches. One's shaders are taken to order their own accesses
        self.serial = 0  # of the running submission
        self.after: Sequence[int] = (0, 0)  # by queue, the serial numbers that the running one comes after
        self.settled: Sequence[int] = (0, 0)  # those that all work yet to run comes after

    def barrier_before_transfer(self) -> None:
        self.before_transfer = self.tick = self.tick + 1

    def barrier_after_transfer(self) -> None:
        self.after_transfer = self.tick = self.tick + 1

    def memory_barrier(self) -> None:
        self.before_transfer = self.after_transfer = self.memory = self.tick = self.tick + 1

    def barrier_between(self, earlier: Access, later: Access) -> tuple[int, str]:
        """The tick of the latest barrier that orders two such accesses, and the name of one that would."""
        if earlier is Access.SHADER_WRITE or (later is Access.SHADER_WRITE and earlier is Access.DRAW):
            return self.memory, "memory_barrier"
        if later is Access.COPY_WRITE:
            return self.before_transfer, "barrier_before_transfer"
        also = self.before_transfer if later is Access.COPY_READ else 0
        return max(also, self.after_transfer), "barrier_after_transfer"


class Entry(NamedTuple):
    tick: int
    serial: int
    work: int
    spans: SpanSet


_WRITES = Access.COPY_WRITE, Access.SHADER_WRITE


class AccessLog:
    __slots__ = ("_entries",)

    def __init__(self) -> None:
        self._entries: dict[tuple[int, Access], list[Entry]] = {}  # by queue and kind

    def clear(self) -> None:
        self._entries.clear()

    def record(self, timeline: Timeline, access: Access, spans: Spans) -> None:
        """Raise if the access races with an earlier one; otherwise remember it."""
        for (family, earlier), entries in self._entries.items():
            if access not in _WRITES and earlier not in _WRITES:
                continue
            same_queue, (barrier, remedy) = (
                family == timeline.family,
                timeline.barrier_between(earlier, access),
            )
            for entry in reversed(entries):
                if entry.serial <= timeline.after[family] or (same_queue and entry.tick < barrier):
                    break
                own_work = access is earlier is Access.SHADER_WRITE and entry.work == timeline.work
                if entry.spans.overlaps(spans) and not own_work:
                    raise MisuseError(_describe(access, timeline.family, earlier, family, remedy))

        entries = self._entries.setdefault((timeline.family, access), [])
        work = timeline.work if access is Access.SHADER_WRITE else 0
        if not entries or (entries[-1].tick, entries[-1].work) != (timeline.tick, work):
            settled = timeline.settled[timeline.family]
            if entries and entries[0].serial <= settled:
                entries[:] = [entry for entry in entries if entry.serial > settled]
            entries.append(Entry(timeline.tick, timeline.serial, work, SpanSet()))
        entries[-1].spans.add(spans)


def _describe(access: Access, family: int, earlier: Access, earlier_family: int, barrier: str) -> str:
    if family != earlier_family:
        return (
            f"race between queues: on the {QUEUE_NAMES[family]} queue {access.value} bytes that unfinished "
            f"{QUEUE_NAMES[earlier_family]} work {'writes' if earlier in _WRITES else 'reads'}, "
            "with no semaphore or wait between"
        )
    did = {Access.COPY_WRITE: "copy wrote", Access.SHADER_WRITE: "shader wrote"}.get(
        earlier, "draw or copy read"
    )
    return f"missing barrier: {access.value} bytes that an earlier {did}, with no {barrier} between"
