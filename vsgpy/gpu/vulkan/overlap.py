"""Letting Mesa's software driver rasterise the start of a pass while it transforms the rest.

One of its threads transforms and bins all the triangles of a render pass, and only then do the others rasterise
them. But at a timestamp it hands over what it has binned, and goes on without waiting. So a pass with many small
triangles is cut into slices, with a timestamp between them that nothing reads. The order of drawing stays the same.
"""

from collections.abc import Iterator
from typing import Any

from vsgpy.gpu.protocol import Workload
from vsgpy.gpu.types import DeviceInfo
from vsgpy.gpu.vulkan.api import lib

# Threads stand idle at the end of each slice, so slices gain only where transforming is much of the work.
MOST_SLICES = 16
_FEWEST_TRIANGLES = 8192  # in a slice
_SAMPLES_A_TRIANGLE = 32  # and it has at least one triangle for so many of the whole pass's samples


def slice_count(device: DeviceInfo, workload: Workload) -> int:
    """Other drivers overlap the two by themselves, and may wait at a timestamp."""
    if not device.driver.startswith("llvmpipe"):
        return 1
    least = max(_FEWEST_TRIANGLES, workload.samples // _SAMPLES_A_TRIANGLE)
    return max(min(workload.triangles // least, workload.commands, MOST_SLICES), 1)


class Slices:
    """Those of one render pass, which must not have begun yet. `queries` is a pool of MOST_SLICES timestamps."""

    def __init__(self, commands: Any, queries: Any, count: int, workload: Workload) -> None:
        self._commands, self._queries, self._left = commands, queries, count - 1
        self._length = self._room = -(-workload.commands // count)  # in indirect commands
        lib.vkCmdResetQueryPool(commands, queries, 0, self._left)

    def cut(self, count: int) -> Iterator[tuple[int, int]]:
        """The first and the number of each span of a multi-draw's commands. It records a timestamp where one is due."""
        first = 0
        while first < count:
            if self._left and not self._room:
                self._left, self._room = self._left - 1, self._length
                stage = lib.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
                lib.vkCmdWriteTimestamp(self._commands, stage, self._queries, self._left)
            length = min(self._room, count - first) if self._left else count - first
            yield first, length
            first, self._room = first + length, self._room - length
