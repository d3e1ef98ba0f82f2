"""Pools of buffer memory for vertices and indices."""

from typing import NamedTuple, cast

from vsgpy.gpu.protocol import Buffer
from vsgpy.gpu.types import BufferUsage
from vsgpy.memory.allocation import OwnedBuffer
from vsgpy.memory.block_pool import Block, BlockPool

_USAGE = BufferUsage.VERTEX | BufferUsage.INDEX | BufferUsage.TRANSFER_SRC | BufferUsage.TRANSFER_DST


class BufferInfo(NamedTuple):
    """Where a reservation is now. Compaction may move it between frames."""

    buffer: Buffer
    offset: int
    size: int


class MemoryBufferPools(BlockPool):
    """Each block is one buffer, so that all the draws in it bind once."""

    def buffer(self, block: int) -> Buffer:
        return cast(Buffer, self.blocks[block].buffer)

    def info(self, reservation: int) -> BufferInfo:
        table = self.reservations
        buffer = self.buffer(int(table.block[reservation]))
        return BufferInfo(buffer, int(table.offset[reservation]), int(table.bytes[reservation]))

    def _create_block(self, size: int) -> Block:
        owned = OwnedBuffer(self.device, size, _USAGE)
        return Block(owned.memory, owned.buffer)


class PerObjectBuffers(MemoryBufferPools):
    """One buffer and one allocation for each reservation: what pooling is measured against."""

    own_block_above = 0
