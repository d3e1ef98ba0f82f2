"""Blocks of device memory, and the ranges reserved in them.

A reservation is an id into columns, not an object, so that a whole compile reserves in one call and a draw
table looks ranges up as arrays. Compaction moves a range by rewriting its row.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from vsgpy.errors import OutOfMemoryError
from vsgpy.gpu.protocol import Buffer, Device, Memory
from vsgpy.gpu.types import Array
from vsgpy.memory.allocator import RangeAllocator
from vsgpy.memory.budget import Budget
from vsgpy.memory.columns import Columns, column
from vsgpy.memory.retirement import Retirement

MIB = 2**20
SMALLEST_BLOCK = MIB
USUAL_BLOCK = 16 * MIB  # blocks double up to this, then keep pace with a sixteenth of what is in use
LARGEST_BLOCK = 128 * MIB


@dataclass(slots=True, eq=False)
class Block:
    memory: Memory
    buffer: Buffer | None
    ranges: RangeAllocator | None = None  # None if one reservation has it all
    has_holes: bool = False  # something was freed, so repacking could gain


class Reservations(Columns):
    block: Array = column(np.int32, fill=-1)
    offset: Array = column(np.int64)
    bytes: Array = column(np.int64)
    alignment: Array = column(np.int64)
    in_use: Array = column(bool)  # false from release until the last frame that read it has finished


class BlockPool(ABC):
    own_block_above = 16 * MIB

    def __init__(
        self, device: Device, budget: Budget | None = None, retirement: Retirement | None = None
    ) -> None:
        self.device = device
        self.budget = Budget() if budget is None else budget
        self.retirement = Retirement() if retirement is None else retirement
        self.reservations = Reservations()
        self.blocks: dict[int, Block] = {}
        self.open_blocks: dict[int, RangeAllocator] = {}  # those that take new ranges, oldest first
        self.draining: dict[int, RangeAllocator] = {}  # the one that compaction is emptying
        self.reserved_bytes = self.used_bytes = 0
        self._expected_bytes = 0
        self._blocks_made = 0
        self._destroyed = False

    @abstractmethod
    def _create_block(self, size: int) -> Block: ...

    def expect(self, size: int) -> None:
        """Say how many bytes are about to be reserved, over several calls, so that one block takes them."""
        self._expected_bytes = size

    def reserve(self, sizes: Array, alignments: Array) -> Array:
        """Reserve ranges of memory, and return an array of their ids.

        Raises OutOfMemoryError, and reserves nothing, if they do not all fit.

        sizes, alignments: (n,) in bytes. Each size is rounded up to its alignment
        """
        sizes = sizes + -sizes % alignments
        table, total = self.reservations, int(sizes.sum())
        ids = table.allocate(len(sizes))
        table.bytes[ids], table.alignment[ids] = sizes, alignments
        self._expected_bytes = max(self._expected_bytes, total)
        try:
            if self.budget.limit is not None and total > self.budget.limit:
                raise OutOfMemoryError("the budget is too small")
            huge = sizes > self.own_block_above
            for reservation, size in zip(ids[huge].tolist(), sizes[huge].tolist(), strict=True):
                self._place_alone(reservation, size)
            for alignment in sorted(set(alignments[~huge].tolist())):
                self._place_together(ids[~huge & (alignments == alignment)], alignment)
        except OutOfMemoryError as error:
            self._expected_bytes = 0
            self._free(ids)
            raise OutOfMemoryError(f"{total:,} more bytes are wanted; {self.budget} ({error})") from None
        table.in_use[ids] = True
        self.used_bytes += total
        return ids

    def release(self, ids: Array) -> None:
        """Free the ranges with these ids. They are reused only after the frames that may read them finish."""
        if len(ids):
            if not self.reservations.in_use[ids].all():
                raise ValueError("a reservation was released twice")
            self.reservations.in_use[ids] = False
            self.used_bytes -= int(self.reservations.bytes[ids].sum())
            self.retirement.defer(lambda: self._free(ids))

    def destroy(self) -> None:
        """Give every block back. The device must have finished with them."""
        self._destroyed = True
        for index in list(self.blocks):
            self._destroy_block(index)

    def _place_alone(self, reservation: int, size: int) -> None:
        try:
            self.reservations.block[reservation] = self._add_block(size)
            self._expected_bytes -= size
        except OutOfMemoryError:
            ids, alignment = np.array([reservation]), int(self.reservations.alignment[reservation])
            if not any(self._fill(index, ids, alignment) for index in self.open_blocks):
                raise

    def _place_together(self, ids: Array, alignment: int) -> None:
        for index in self.open_blocks:
            if not len(ids):
                return
            ids = ids[self._fill(index, ids, alignment) :]
        while len(ids):
            index = self._add_open_block(self.reservations.bytes[ids])
            ids = ids[self._fill(index, ids, alignment) :]

    def _fill(self, index: int, ids: Array, alignment: int) -> int:
        """Place as many leading `ids` in a block as fit, and return how many."""
        table, ranges = self.reservations, self.open_blocks[index]
        if not ranges.has_room(int(table.bytes[ids[0]]), alignment):
            return 0
        offsets = ranges.allocate_many(table.bytes[ids], alignment)
        placed = ids[: len(offsets)]
        table.block[placed], table.offset[placed] = index, offsets
        self._expected_bytes -= int(table.bytes[placed].sum())
        return len(placed)

    def _add_open_block(self, sizes: Array) -> int:
        """A block for the leading `sizes`: as large as growth asks for if that can be had, else smaller."""
        ends = np.cumsum(sizes)
        least, total = int(ends[0]), int(ends[-1])
        size = self._next_block_size(least)
        while True:
            if size < total or self.budget.tight:  # it ends with its last range, leaving no unusable tail
                size = int(ends[max(int(np.searchsorted(ends, size, "right")) - 1, 0)])
            try:
                index = self._add_block(size)
            except OutOfMemoryError:
                if size == least:
                    raise
                size //= 2
            else:
                self.blocks[index].ranges = self.open_blocks[index] = RangeAllocator(size)
                return index

    def _next_block_size(self, range_size: int) -> int:
        growth = max(SMALLEST_BLOCK, min(self.used_bytes, USUAL_BLOCK), self.used_bytes // 16)
        largest = min(LARGEST_BLOCK, self.device.info.limits.max_allocation_size)
        if self.budget.limit is not None:
            # Small blocks leave room for the other pool, and for compaction to work in.
            room = int(self.budget.room)
            growth = min(growth, self.budget.limit // 8, room // 2)
            largest = min(largest, max(self.budget.limit // 8, SMALLEST_BLOCK), room)
        growth -= growth % range_size  # so that more of this size leave no unusable tail
        expected = self._expected_bytes + self._expected_bytes // 256  # room for padding between alignments
        return min(max(growth, expected), largest)

    def _add_block(self, size: int) -> int:
        if size > self.budget.room:
            raise OutOfMemoryError("the budget is used up")
        block = self._create_block(size)
        if block.memory.size > self.budget.room:  # drivers round a buffer's size up
            _destroy(block)
            raise OutOfMemoryError("the budget is used up")
        index, self._blocks_made = self._blocks_made, self._blocks_made + 1
        self.blocks[index] = block
        self.reserved_bytes += block.memory.size
        self.budget.reserved_bytes += block.memory.size
        return index

    def _free(self, ids: Array) -> None:
        if self._destroyed:
            return
        table = self.reservations
        for index, offset in zip(table.block[ids].tolist(), table.offset[ids].tolist(), strict=True):
            if index < 0:
                continue
            block = self.blocks[index]
            if block.ranges is not None:
                block.ranges.free(offset)
                block.has_holes = True
            if block.ranges is None or not block.ranges.used_bytes:
                self._destroy_block(index)
        table.free(ids)

    def _destroy_block(self, index: int) -> None:
        block = self.blocks.pop(index)
        self.open_blocks.pop(index, None)
        self.draining.pop(index, None)
        self.reserved_bytes -= block.memory.size
        self.budget.reserved_bytes -= block.memory.size
        _destroy(block)


def _destroy(block: Block) -> None:
    if block.buffer is not None:
        block.buffer.destroy()
    block.memory.destroy()
