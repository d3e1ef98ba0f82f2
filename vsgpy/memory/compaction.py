"""Choosing which ranges to move so that sparse blocks can go back to the driver. No bytes are copied here."""

from typing import NamedTuple

import numpy as np

from vsgpy.errors import OutOfMemoryError
from vsgpy.gpu.types import Array
from vsgpy.memory.block_pool import USUAL_BLOCK, BlockPool

_DENSE = 7 / 8  # a block this full is not worth emptying


class Moves(NamedTuple):
    """Reservation `moved[i]` now names its new range, and `vacated[i]` its old one: copy, then release."""

    moved: Array
    vacated: Array


def is_wasteful(pool: BlockPool) -> bool:
    """Whether more is reserved than growth explains, leaving out blocks that are on their way back."""
    slack = USUAL_BLOCK + pool.used_bytes // 8
    if pool.reserved_bytes - pool.used_bytes <= slack:
        return False
    return sum(ranges.size - ranges.used_bytes for ranges in pool.open_blocks.values()) > slack


def wants_compaction(pool: BlockPool) -> bool:
    return bool(pool.draining) or (is_wasteful(pool) and _sparsest(pool) is not None)


def plan_moves(
    pool: BlockPool, byte_limit: int, urgent: bool = False, must_move: bool = True
) -> Moves | None:
    """Find new ranges for up to `byte_limit` bytes of the block being emptied.

    None if there is nothing to gain, or no room. When `urgent`, any block with holes is worth emptying.
    With `must_move`, one reservation moves even if it is over the limit.
    """
    table = pool.reservations
    while True:
        if not pool.draining:
            sparsest = _sparsest(pool) if urgent or is_wasteful(pool) else None
            if sparsest is None:
                return None
            pool.draining[sparsest] = pool.open_blocks.pop(sparsest)
        index = next(iter(pool.draining))
        remaining = np.flatnonzero((table.block[: table.size] == index) & table.in_use[: table.size])
        if len(remaining):
            break
        del pool.draining[index]
    remaining = remaining[np.argsort(table.offset[remaining])]
    count = int(np.searchsorted(np.cumsum(table.bytes[remaining]), byte_limit, "right"))
    moved = remaining[: max(count, must_move)]
    if not len(moved):
        return None
    try:
        vacated = pool.reserve(table.bytes[moved], table.alignment[moved])
    except OutOfMemoryError:
        pool.open_blocks[index] = pool.draining.pop(index)
        pool.blocks[index].has_holes = False  # try again only after something more is freed in it
        return None
    for place in (table.block, table.offset):
        place[moved], place[vacated] = place[vacated], place[moved]
    return Moves(moved, vacated)


def ranges_of_partial_blocks(pool: BlockPool) -> list[Array]:
    """For each block that is not full, the reservations in it."""
    table = pool.reservations
    blocks = np.where(table.in_use, table.block, -1)[: table.size]
    return [
        np.flatnonzero(blocks == index)
        for index, ranges in (pool.open_blocks | pool.draining).items()
        if ranges.used_bytes < ranges.size
    ]


def _sparsest(pool: BlockPool) -> int | None:
    fullness = {
        index: ranges.used_bytes / ranges.size
        for index, ranges in pool.open_blocks.items()
        if pool.blocks[index].has_holes and ranges.used_bytes < _DENSE * ranges.size
    }
    return min(fullness, key=fullness.__getitem__, default=None)
