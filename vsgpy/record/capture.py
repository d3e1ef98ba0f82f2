"""One frame's outputs, on their way from the device to numpy."""

import numpy as np

from vsgpy.gpu.protocol import Fence
from vsgpy.gpu.types import Array
from vsgpy.memory.allocation import HostBuffer
from vsgpy.record.alpha import unpremultiply

# What a pixel of each output is in its buffer.
PIXELS = {
    "color": np.dtype((np.uint8, 4)),
    "depth": np.dtype(np.float32),
    "normal": np.dtype((np.float32, 4)),
    "id": np.dtype(np.uint32),
}


class Capture:
    def __init__(self, size: tuple[int, int]) -> None:
        self.buffers: dict[str, HostBuffer] = {}
        self.outputs: tuple[str, ...] = ()  # those that the last frame filled
        self.fence: Fence | None = None
        self._shape = size[1], size[0]

    def read(self, output: str, opaque: bool = False) -> Array:
        """Wait for the frame and return a copy. "id" holds each pixel's row of the draw table, plus 1."""
        assert self.fence is not None
        self.fence.wait()
        buffer, pixel = self.buffers[output], PIXELS[output]
        buffer.invalidate()
        mapped = buffer.bytes.view(pixel.base).reshape(*self._shape, *pixel.shape)
        picture = np.array(mapped[..., :3] if output == "normal" else mapped)
        if output == "color" and not opaque:
            unpremultiply(picture)
        return picture
