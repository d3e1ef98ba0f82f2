"""A table's twin in device memory."""

import numpy as np

from vsgpy.compile.resources import DeviceResources
from vsgpy.gpu.protocol import Buffer
from vsgpy.gpu.types import REGION, Array, BufferUsage
from vsgpy.memory.allocation import OwnedBuffer
from vsgpy.runs import run_lengths, run_starts
from vsgpy.transfer import Destinations


class DeviceTable:
    """One buffer that holds an array for each of `strides`, all `capacity` rows long. With no rows it is None."""

    def __init__(self, resources: DeviceResources, usage: BufferUsage, strides: tuple[int, ...]) -> None:
        self.buffer: Buffer | None = None
        self.capacity = 0
        self.offsets = [0] * len(strides)
        self._resources, self._strides = resources, strides
        self._usage = usage | BufferUsage.TRANSFER_SRC | BufferUsage.TRANSFER_DST
        self._owned: OwnedBuffer | None = None

    def fit(self, size: int) -> None:
        """Grow or shrink to suit so many rows, or else raise and stay. What it held is copied on the device."""
        if size <= self.capacity <= max(4 * size, 1024 if size else 0):
            return
        resources, old, kept = self._resources, self._owned, min(size, self.capacity)
        capacity, new = size and size + size // 2 + 64, None
        offsets = [capacity * sum(self._strides[:index]) for index in range(len(self._strides))]
        if capacity:
            resources.transfer.prepare()
            new = OwnedBuffer(resources.device, capacity * sum(self._strides), self._usage)
        self._owned, self.buffer = new, new.buffer if new else None
        if old is not None:
            resources.retirement.defer(old.destroy)  # it is sealed later, with a fence that covers the copy
            if new is not None and kept:
                regions = zip(self.offsets, offsets, (kept * stride for stride in self._strides), strict=True)
                resources.transfer.copy(old.buffer, new.buffer, np.array(list(regions), REGION))
        self.capacity, self.offsets = capacity, offsets

    def write(self, array: int, ids: Array, packed: Array) -> None:
        """Queue the upload of uint32 rows, or of the start of each, to ascending `ids` of one array."""
        assert self.buffer is not None
        start, stride, transfer = self.offsets[array], self._strides[array], self._resources.transfer
        size = 4 * packed.shape[1]
        if size == stride and ids[-1] - ids[0] == len(ids) - 1:
            transfer.write_range(self.buffer, start + int(ids[0]) * stride, packed)
        else:
            runs = run_starts(ids - np.arange(len(ids)) if size == stride else ids)
            offsets, sizes = start + ids[runs] * stride, run_lengths(runs, len(ids)) * size
            transfer.write(
                Destinations([self.buffer].__getitem__, np.zeros_like(runs), offsets, sizes), [packed]
            )

    def retire(self) -> None:
        owned, self._owned, self.buffer, self.capacity = self._owned, None, None, 0
        if owned is not None:
            self._resources.retirement.defer(owned.destroy)
