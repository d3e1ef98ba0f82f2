"""Opening several tiles, with their requests in flight at the same time if they are remote."""

from collections.abc import Iterator

import numpy as np

from vsgpy.io.concurrency import concurrently
from vsgpy.io.tiles.opening import Descendants, open_tile
from vsgpy.io.tiles.tile import Tile
from vsgpy.scene import Node

Opened = tuple[list[Node], Descendants]


def open_together(tiles: list[Tile]) -> Iterator[Opened]:
    if len(tiles) > 1 and any(tile.document.source.may_fetch for tile in tiles):
        return concurrently(lambda tile, progress: _opened(tile), tiles)
    return map(_opened, tiles)


def _opened(tile: Tile) -> Opened:
    with np.errstate(all="ignore"):
        return open_tile(tile.resolved())
