"""Carrying out on the device the moves that compaction plans."""

from operator import methodcaller

import numpy as np

from vsgpy.gpu.protocol import Image
from vsgpy.gpu.types import REGION, Layout
from vsgpy.memory import MemoryBufferPools
from vsgpy.memory.compaction import Moves
from vsgpy.runs import run_starts, starts_of
from vsgpy.transfer.transfer_task import TransferTask


def move_ranges(transfer: TransferTask, pools: MemoryBufferPools, moves: Moves) -> None:
    """Copy ranges out of their one old block, and release them there."""
    table = pools.reservations
    source = pools.info(int(moves.vacated[0])).buffer
    blocks = table.block[moves.moved]
    for block in set(blocks.tolist()):
        moved, vacated = moves.moved[blocks == block], moves.vacated[blocks == block]
        old, new, sizes = table.offset[vacated], table.offset[moved], table.bytes[moved]
        passed = starts_of(sizes)
        starts = run_starts(old - passed, new - passed)
        regions = np.empty(len(starts), REGION)
        regions["source"], regions["destination"] = old[starts], new[starts]
        regions["size"] = np.add.reduceat(sizes, starts)
        transfer.record(methodcaller("copy_buffer", source, pools.buffer(block), regions))
    pools.release(moves.vacated)
    transfer.flush()


def move_image(transfer: TransferTask, old: Image, new: Image) -> None:
    """Copy every level. The old image is left unfit for sampling."""
    transfer.record(methodcaller("transition", old, Layout.SHADER_READ, Layout.TRANSFER_SRC))
    transfer.record(methodcaller("transition", new, Layout.UNDEFINED, Layout.TRANSFER_DST))
    transfer.record(methodcaller("copy_image", old, new))
    transfer.record(methodcaller("transition", new, Layout.TRANSFER_DST, Layout.SHADER_READ))
