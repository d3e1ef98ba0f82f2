"""One frame's outputs, on their way from the device to numpy."""

import numpy as np

from vsgpy.gpu.protocol import Device, Fence
from vsgpy.gpu.types import Array, BufferUsage
from vsgpy.memory.allocation import HostBuffer, Need
from vsgpy.record.outputs import OUTPUTS


def padded_pixels(size: tuple[int, int]) -> int:
    """Conversions take four pixels at a time."""
    return -(-size[0] * size[1] // 4) * 4


class Capture:
    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self.buffers: dict[str, HostBuffer] = {}
        self.outputs: tuple[str, ...] = ()  # those that the last frame filled
        self.fence: Fence | None = None
        self._device, self.size = device, size
        self._pictures: dict[str, Array] = {}  # views of the buffers

    def reserve(self, output: str) -> HostBuffer:
        if output not in self.buffers:
            size = padded_pixels(self.size) * OUTPUTS[output].pixel.itemsize
            usage = BufferUsage.TRANSFER_DST | BufferUsage.STORAGE
            buffer = self.buffers[output] = HostBuffer(self._device, size, usage, Need.READBACK)
            self._pictures[output] = np.ndarray(self.size[::-1], OUTPUTS[output].pixel, buffer.bytes)
        return self.buffers[output]

    def read(self, output: str) -> Array:
        """Wait for the frame and return a copy."""
        return self.lend(output).copy()

    def lend(self, output: str) -> Array:
        """Wait for the frame and return its very memory, which must not be kept."""
        assert self.fence is not None
        self.fence.wait()
        self.buffers[output].invalidate()
        return self._pictures[output]

    def destroy(self) -> None:
        self._pictures.clear()
        while self.buffers:
            self.buffers.popitem()[1].destroy()
