"""The mapped buffer that every upload passes through."""

from collections import deque

from vsgpy.gpu.protocol import Device, Fence
from vsgpy.gpu.types import BufferUsage
from vsgpy.memory.allocation import HostBuffer, Need

ALIGNMENT = 256  # the largest non-coherent atom, so that two pieces never share one


class StagingRing:
    """Positions count bytes ever taken; a position modulo the size is an offset."""

    def __init__(self, device: Device, size: int) -> None:
        self.size = size
        self.host = HostBuffer(device, size, BufferUsage.TRANSFER_SRC, Need.UPLOAD, shared=True)
        self._head = self._tail = self._sealed = 0
        self._in_flight: deque[tuple[int, Fence]] = deque()  # the position at which each submission ends

    @property
    def unsealed_bytes(self) -> int:
        return self._head - self._sealed

    def take(self, size: int) -> int:
        """The offset of `size` free bytes, waiting for the device if need be.

        Together, `size` and the unsealed bytes are at most half the ring, so waiting always makes room.
        """
        size += -size % ALIGNMENT
        while self._in_flight and self._in_flight[0][1].done():
            self._tail = self._in_flight.popleft()[0]
        if self._tail == self._head:  # starting again from 0 keeps small uploads on pages already touched
            self._head = self._tail = self._sealed = 0
        start = self._head
        if start % self.size + size > self.size:
            start += -start % self.size
        while start + size - self._tail > self.size:
            self._in_flight[0][1].wait()
            self._tail = self._in_flight.popleft()[0]
        self._head = start + size
        return start % self.size

    def seal(self, fence: Fence) -> None:
        """All that was taken so far is free again once `fence` is done."""
        if self.unsealed_bytes:  # an entry for no bytes would outlive the return to position 0
            self._in_flight.append((self._head, fence))
            self._sealed = self._head

    def destroy(self) -> None:
        self.host.destroy()
