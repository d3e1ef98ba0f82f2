"""Pools of buffer memory for vertices and indices."""

from typing import NamedTuple, cast

from vsgpy.gpu.protocol import Buffer
from vsgpy.gpu.types import BufferUsage
from vsgpy.memory.allocation import OwnedBuffer
from vsgpy.memory.block_pool import Block, BlockPool

_USAGE = BufferUsage.VERTEX | BufferUsage.INDEX | BufferUsage.TRANSFER_SRC | BufferUsage.TRANSFER_DST


class BufferInfo(NamedTuple):
    """A range of a device buffer: where one reservation is now. Compaction may move it between frames.

    buffer: the buffer that holds the range
    offset, size: in bytes
    """

    buffer: Buffer
    offset: int
    size: int


class MemoryBufferPools(BlockPool):
    """Allocates vertex and index data as ranges within large blocks of device memory.

    Each block is one buffer, so all the draws in a block need only one binding.
    """

    def buffer(self, block: int) -> Buffer:
        """Return the buffer of the block with this index."""
        return cast(Buffer, self.blocks[block].buffer)

    def info(self, reservation: int) -> BufferInfo:
        """Return the buffer, offset and size of a range, given its id from `reserve`."""
        table = self.reservations
        buffer = self.buffer(int(table.block[reservation]))
        return BufferInfo(buffer, int(table.offset[reservation]), int(table.bytes[reservation]))

    def _create_block(self, size: int) -> Block:
        owned = OwnedBuffer(self.device, size, _USAGE)
        return Block(owned.memory, owned.buffer)


class PerObjectBuffers(MemoryBufferPools):
    """Gives each reservation its own buffer and allocation. It is the baseline for measuring pooling."""

    own_block_above = 0
