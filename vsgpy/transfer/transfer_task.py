"""Uploads, gathered into few submissions."""

from collections.abc import Callable, Iterator, Sequence
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from vsgpy.errors import DeviceError
from vsgpy.gpu.protocol import Buffer, CommandBuffer, Device, Image
from vsgpy.gpu.types import REGION, Array, Layout, Rect
from vsgpy.runs import run_starts, starts_of
from vsgpy.transfer.staging_ring import ALIGNMENT, StagingRing
from vsgpy.transfer.submitter import CopyBatch, Submitter

STAGING_BYTES = 16 * 2**20
_SMALL_ARRAY = 1024  # bytes
_JOINED_ARRAYS = 256


class Destinations(NamedTuple):
    """Byte ranges that do not overlap: range i is `sizes[i]` at `offsets[i]` of `buffer_of(keys[i])`."""

    buffer_of: Callable[[int], Buffer]
    keys: Array
    offsets: Array
    sizes: Array


class TransferTask:
    """Uploads data to a device, gathering many copies into few submissions.

    Data is copied into a staging ring buffer at once, and from there to its destination at `flush`. Data larger than
    the ring streams through it in pieces. Between two flushes, no destination may be written twice. Each device has
    one TransferTask, which its RecordAndSubmitTasks share.
    """

    def __init__(self, device: Device, staging_bytes: int = STAGING_BYTES) -> None:
        if staging_bytes < 4 * ALIGNMENT:
            raise ValueError(f"staging_bytes must be at least {4 * ALIGNMENT}, not {staging_bytes}")
        self.device = device
        self.uploaded_bytes = 0
        self.interrupted = False  # an exception left it unknown how much of a flush was submitted
        staging_bytes = min(staging_bytes, device.info.limits.max_allocation_size)
        self._piece_bytes = staging_bytes // 4 // ALIGNMENT * ALIGNMENT
        self._ring: StagingRing | None = None
        self._batch = CopyBatch()
        self._submitter: Submitter | None = None

    @property
    def pending(self) -> bool:
        """Whether copies are waiting for `flush`."""
        return bool(self._batch)

    @property
    def staging_bytes(self) -> int:
        """The size of the ring; 0 until the first upload."""
        return self._ring.size if self._ring else 0

    def prepare(self) -> StagingRing:
        """Make the ring. After this, no write runs out of memory."""
        if self._ring is None:
            self._ring = StagingRing(self.device, 4 * self._piece_bytes)
        return self._ring

    def write(self, destinations: Destinations, arrays: Sequence[Array], fresh: bool = False) -> None:
        """Deal the bytes of contiguous uint32 `arrays`, end to end, out to `destinations`.

        `fresh` promises that no submitted work uses those ranges.
        """
        buffer_of, keys, offsets, sizes = destinations
        starts = starts_of(sizes)
        total = int(starts[-1] + sizes[-1])
        merged = run_starts(keys, offsets - starts)
        keys, offsets, starts = keys[merged], offsets[merged], starts[merged]
        ends = np.append(starts[1:], total)
        for start, stop, staged_at in self._stage(arrays, total):
            span = slice(np.searchsorted(ends, start, "right"), np.searchsorted(starts, stop))
            low, high = np.maximum(starts[span], start), np.minimum(ends[span], stop)
            regions = np.empty(len(low), REGION)
            regions["source"] = low + (staged_at - start)
            regions["destination"] = low + (offsets[span] - starts[span])
            regions["size"] = high - low
            copies = self._batch.fresh if fresh else self._batch.edits
            firsts = run_starts(keys[span]).tolist()
            for key, first, last in zip(
                keys[span][firsts].tolist(), firsts, [*firsts[1:], None], strict=True
            ):
                copies.setdefault(buffer_of(key), []).append(regions[first:last])

    def write_range(self, buffer: Buffer, offset: int, array: Array) -> None:
        """`write` for one array and one range that may be in use, with far less to work out."""
        for start, stop, staged_at in self._stage([array], array.nbytes):
            region = np.array([(staged_at, offset + start, stop - start)], REGION)
            self._batch.edits.setdefault(buffer, []).append(region)

    def write_image(
        self,
        image: Image,
        pixels: Array,
        areas: Sequence[Rect],
        fresh: bool,
        then: Callable[[CommandBuffer], None] | None = None,
    ) -> None:
        """Copy separate `areas` of (h, w, 4) `pixels` to the same places, do `then`, and remake the mipmaps."""
        self.prepare()
        old_layout = Layout.UNDEFINED if fresh else Layout.SHADER_READ
        self.record(methodcaller("transition", image, old_layout, Layout.TRANSFER_DST))
        for area in areas:
            self._write_blocks(image, 0, pixels, area)
        if then is not None:
            self.record(then)
        self._batch.mipmapped.append(image)

    def write_levels(self, image: Image, levels: Sequence[Array]) -> None:
        """Fill a new image. Each level is (rows, columns, bytes), of texels or of blocks."""
        self.prepare()
        self.record(methodcaller("transition", image, Layout.UNDEFINED, Layout.TRANSFER_DST))
        for level, blocks in enumerate(levels):
            self._write_blocks(image, level, blocks, Rect(0, 0, *image.spec.blocks_at(level)))
        self.record(methodcaller("transition", image, Layout.TRANSFER_DST, Layout.SHADER_READ))

    def copy(self, source: Buffer, destination: Buffer, regions: Array) -> None:
        """Copy REGION rows between buffers, after the writes queued so far and before later ones."""
        self.flush()
        self.record(methodcaller("copy_buffer", source, destination, regions))
        self.flush()

    def record(self, step: Callable[[CommandBuffer], None]) -> None:
        """Add other copying to the next submission. It is recorded between the two transfer barriers."""
        self._batch.steps.append(step)

    def flush(self) -> None:
        """Submit the pending copies. Work that is submitted to the device's queue afterwards sees their data."""
        if self.interrupted:
            raise DeviceError("an earlier upload was cut short; the next compile starts it again")
        if self._batch:
            self.interrupted = True
            self._submitter = self._submitter or Submitter(self.device)
            fence = self._submitter.submit(self._batch, self._ring.host.buffer if self._ring else None)
            self._batch = CopyBatch()
            if self._ring:
                self._ring.seal(fence)
            self.interrupted = False

    def finish(self) -> None:
        """Flush, and wait until the device has done all that it was given."""
        self.flush()
        if self.device.queue.last_fence is not None:
            self.device.queue.last_fence.wait()

    def destroy(self) -> None:
        """Forget what is pending and give back all that it holds. The device must be idle."""
        held = self._submitter, self._ring
        self._submitter, self._ring, self._batch, self.interrupted = None, None, CopyBatch(), False
        for part in held:
            if part is not None:
                part.destroy()

    def _write_blocks(self, image: Image, level: int, blocks: Array, area: Rect) -> None:
        """`area` is in blocks, which are texels unless the format is compressed."""
        host, side = self.prepare().host, image.spec.block_side
        width, height = image.spec.size_at(level)
        for x, y, columns, rows in _tiles(area, self._piece_bytes // blocks[0, 0].nbytes):
            part = blocks[y : y + rows, x : x + columns]
            offset = self._take(part.nbytes)
            host.bytes[offset : offset + part.nbytes].view(part.dtype).reshape(part.shape)[...] = part
            host.flush(offset, part.nbytes)
            left, top = x * side, y * side
            texels = Rect(left, top, min(columns * side, width - left), min(rows * side, height - top))
            self.record(methodcaller("copy_buffer_to_image", host.buffer, offset, image, texels, level))

    def _take(self, size: int) -> int:
        ring = self.prepare()
        if ring.unsealed_bytes > self._piece_bytes:
            self.flush()
        self.uploaded_bytes += size
        return ring.take(size)

    def _stage(self, arrays: Sequence[Array], total: int) -> Iterator[tuple[int, int, int]]:
        """Copy the stream into the ring, yielding each piece's start and stop in it, and its ring offset."""
        host = self.prepare().host
        for start, parts in _pieces(arrays, total, self._piece_bytes):
            size = min(self._piece_bytes, total - start)
            offset = self._take(size)
            staged = host.bytes[offset : offset + size]
            if size < _SMALL_ARRAY * len(parts):  # numpy's cost for each array would outweigh a second copy
                _join_into(staged, parts)
            else:
                np.concatenate(parts, axis=None, out=staged.view(np.uint32))
            host.flush(offset, size)
            yield start, start + size, offset


def _join_into(staged: Array, parts: Sequence[Any]) -> None:
    """A few at a time, so that the joined copy stays in the cache and takes no fresh memory."""
    stop = 0
    for first in range(0, len(parts), _JOINED_ARRAYS):
        joined = b"".join(parts[first : first + _JOINED_ARRAYS])
        start, stop = stop, stop + len(joined)
        staged.data[start:stop] = joined


def _pieces(arrays: Sequence[Array], total: int, size: int) -> Iterator[tuple[int, Sequence[Any]]]:
    """Cut a stream of uint32 arrays every `size` bytes, yielding where each piece starts, and its parts."""
    if total <= size:
        yield 0, arrays
        return
    ends = np.cumsum([array.nbytes for array in arrays])
    for start in range(0, total, size):
        stop = min(start + size, total)
        first, last = int(np.searchsorted(ends, start, "right")), int(np.searchsorted(ends, stop))
        parts = list(arrays[first : last + 1])
        parts[-1] = parts[-1].reshape(-1)[: parts[-1].size - (ends[last] - stop) // 4]
        parts[0] = parts[0].reshape(-1)[arrays[first].size - (ends[first] - start) // 4 :]
        yield start, parts


def _tiles(area: Rect, most_pixels: int) -> Iterator[Rect]:
    width = min(area.width, most_pixels)
    height = most_pixels // width
    right, bottom = area.x + area.width, area.y + area.height
    for y in range(area.y, bottom, height):
        for x in range(area.x, right, width):
            yield Rect(x, y, min(width, right - x), min(height, bottom - y))
