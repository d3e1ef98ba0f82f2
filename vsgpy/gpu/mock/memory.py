"""An allocation: its bytes, the host's view of them, and what is bound where."""

from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vsgpy.gpu.mock.snapshot import History, Snapshot
from vsgpy.gpu.mock.spans import Spans
from vsgpy.gpu.mock.state import DeviceState, MisuseError, MockResource, require
from vsgpy.gpu.types import Array, MemoryFlags, Requirements

UNPUBLISHED = "missing barrier: the host reads a copy's result with no barrier_after_transfer after the copy"
COMPARED_AT_ONCE = 1 << 22  # bytes; bounds the temporary arrays of the check for a missing flush
SPARSE_SPACING = 1 << 14  # bytes; ranges closer than this are cheaper to compare along with their gaps


class Placement(NamedTuple):
    start: int
    end: int
    kind: str


class HostCache(NamedTuple):
    """The host's side of non-coherent memory. Where the two arrays differ, a write awaits its flush."""

    mapped: Array
    synchronised: Array


class MockMemory(MockResource):
    kind = "memory"

    def __init__(self, state: DeviceState, size: int, type_index: int) -> None:
        super().__init__(state)
        self.size = size
        self.type_index = type_index
        flags, self.heap = state.profile.info.memory_types[type_index]
        self.host_visible = MemoryFlags.HOST_VISIBLE in flags
        self.coherent = MemoryFlags.HOST_COHERENT in flags
        self.mapped = False
        self.unpublished = False  # holds a copy's result that no barrier has shown to the host
        self._cache: HostCache | None = None
        self._history: History | None = None
        self._placements: list[Placement] = []
        state.heap_use[self.heap] += size

    @cached_property
    def data(self) -> Array:
        """The bytes as the device sees them."""
        return np.zeros(self.size, np.uint8)

    def map(self) -> Array:
        with self.state.lock:
            self.check_alive()
            require(self.host_visible, f"not mappable: memory type {self.type_index} is not host-visible")
            require(not self.unpublished, UNPUBLISHED)
            self.mapped = True
            if self.coherent:
                return self.data
            if self._cache is None:
                self._cache = HostCache(np.zeros(self.size, np.uint8), np.zeros(self.size, np.uint8))
            return self._cache.mapped

    def flush(self, offset: int, size: int) -> None:
        with self.state.lock:
            part = self._atoms("flush", offset, size)
            if self._cache is not None:
                self.data[part] = self._cache.synchronised[part] = self._cache.mapped[part]

    def invalidate(self, offset: int, size: int) -> None:
        with self.state.lock:
            part = self._atoms("invalidate", offset, size)
            if self._cache is not None:
                self._cache.mapped[part] = self._cache.synchronised[part] = self.data[part]

    def _atoms(self, action: str, offset: int, size: int) -> slice:
        self.check_alive()
        end, atom = offset + size, self.state.limits.non_coherent_atom
        if not self.mapped:
            raise MisuseError(f"not mapped: cannot {action} memory that is not mapped")
        if not 0 <= offset <= end <= self.size:
            raise MisuseError(f"out of range: {action} of bytes {offset} to {end} of {self.size}")
        if offset % atom or (end % atom and end != self.size):
            raise MisuseError(f"misaligned: {action} of bytes {offset} to {end}, with atoms of {atom} bytes")
        return slice(offset, end)

    def check_flushed(self, spans: Spans, offset: int) -> None:
        if self._cache is None:
            return
        mapped, synchronised = self._cache
        spans = spans.shifted(offset)
        sparse = spans.high - spans.low > SPARSE_SPACING * len(spans)
        chunks = (
            (start, min(high, start + COMPARED_AT_ONCE))
            for low, high in (spans if sparse else [(spans.low, spans.high)])
            for start in range(low, high, COMPARED_AT_ONCE)
        )
        for start, end in chunks:
            changed = (mapped[start:end] != synchronised[start:end]).nonzero()[0] + start
            if len(changed) and len(unflushed := changed[spans.holds(changed)]):
                raise MisuseError(
                    f"missing flush: the device reads byte {unflushed[0]} of non-coherent memory, "
                    "which the host wrote and did not flush"
                )

    def snapshot(self, spans: Spans, pass_number: int) -> Snapshot:
        if self._history is None:
            self._history = History(self.data)
        return self._history.copy(spans, pass_number) if self.host_visible else self._history.watch(spans)

    def before_device_write(self, spans: Spans) -> None:
        if self._history is not None:
            self._history.before_write(spans)

    def place(self, kind: str, needs: Requirements, offset: int) -> None:
        new = Placement(offset, offset + needs.size, kind)
        if not needs.type_bits >> self.type_index & 1:
            raise MisuseError(
                f"wrong memory type: {self.type_index} is not in the {kind}'s type bits, {needs.type_bits:#b}"
            )
        if offset % needs.alignment:
            raise MisuseError(f"misaligned: {kind} bound at {offset}, not a multiple of {needs.alignment}")
        if offset < 0 or new.end > self.size:
            raise MisuseError(f"out of range: {kind} bound to bytes {offset} to {new.end} of {self.size}")
        index = bisect_left(self._placements, new)
        if index:
            self._check_neighbours(self._placements[index - 1], new)
        if index < len(self._placements):
            self._check_neighbours(new, self._placements[index])
        self._placements.insert(index, new)

    def _check_neighbours(self, lower: Placement, upper: Placement) -> None:
        page = self.state.limits.buffer_image_granularity
        if lower.end > upper.start:
            raise MisuseError(f"overlapping bind: {lower} and {upper}")
        if lower.kind != upper.kind and (lower.end - 1) // page == upper.start // page:
            raise MisuseError(f"buffer/image granularity: {lower} and {upper} share a page of {page} bytes")

    def vacate(self, offset: int) -> None:
        del self._placements[bisect_left(self._placements, (offset,))]

    def release(self) -> None:
        self.state.heap_use[self.heap] -= self.size
        self._cache = self._history = None
        vars(self).pop("data", None)
