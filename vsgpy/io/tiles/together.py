"""Opening several tiles, with their requests in flight at the same time if they are remote."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future

import numpy as np

from vsgpy.io.tiles.opening import Descendants, open_tile
from vsgpy.io.tiles.tile import Tile
from vsgpy.scene import Node

_AT_ONCE = 4  # for each of the pager's threads

Opened = tuple[list[Node], Descendants]


def open_together(tiles: list[Tile]) -> Iterator[Opened]:
    if not any(tile.document.source.url for tile in tiles):
        yield from (open_tile(tile.resolved()) for tile in tiles)
        return
    for start in range(0, len(tiles), _AT_ONCE):
        futures = [_started(tile) for tile in tiles[start : start + _AT_ONCE]]
        yield from (future.result() for future in futures)


def _started(tile: Tile) -> Future[Opened]:
    """Not in an executor, whose threads would keep the program from exiting while a server stalls."""
    future = Future[Opened]()

    def run() -> None:
        try:
            with np.errstate(all="ignore"):
                future.set_result(open_tile(tile.resolved()))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="vsgpy tile", daemon=True).start()
    return future
