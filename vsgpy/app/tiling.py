"""Cutting a picture that is too large for a device into tiles, and joining them again."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vsgpy.app.frame import Frame
from vsgpy.app.stats import total_of
from vsgpy.gpu.types import Array, DeviceInfo
from vsgpy.scene import Camera

# A point is dropped once its centre is outside a tile, so tiles overlap by the radius of the largest. They stay
# inside the picture, whose edges so cut points and passes as they would with no tiles. Each starts at an even
# pixel, which keeps the 2x2 blocks in which derivatives are taken where they would be with no tiles.
MARGIN = 32

_TILE_SIDE = 2048
_MOST_BYTES = 2**30  # of a target's images
_SAMPLE_BYTES, _PIXEL_BYTES = 8, 48  # colour and depth; then every output's image, and what converts it


class Tile(NamedTuple):
    """The framebuffer's top-left pixel is the picture's (left, top)."""

    left: int
    top: int
    source: tuple[slice, slice]  # the rows and columns of the framebuffer to keep
    destination: tuple[slice, slice]


def largest_side(size: tuple[int, int], samples: int, device: DeviceInfo, wanted: int | None) -> int:
    """Of the target that draws a picture: all of it, if that fits in a fair share of the device."""
    room = min(_MOST_BYTES, device.limits.max_allocation_size, device.local_bytes // 2)

    def fits(side: int) -> bool:
        pixels = min(size[0], side) * min(size[1], side)
        return (
            side <= device.limits.max_image_size and pixels * (_PIXEL_BYTES + samples * _SAMPLE_BYTES) <= room
        )

    side = min(wanted or max(size), max(size))
    while not fits(side) and side > 8 * MARGIN:
        side = min(side // 2, _TILE_SIDE)
    return min(side, device.limits.max_image_size)


def tile_size_for(size: tuple[int, int], largest: int) -> tuple[int, int]:
    """A side is odd where the picture's is, so that the last tile too starts at an even pixel."""
    width, height = (min(whole, largest - (whole - largest) % 2) for whole in size)
    return width, height


def tiles_of(size: tuple[int, int], tile_size: tuple[int, int]) -> list[Tile]:
    columns, rows = (_spans(whole, tile) for whole, tile in zip(size, tile_size, strict=True))
    return [
        Tile(left, top, (kept_rows, kept_columns), (to_rows, to_columns))
        for top, kept_rows, to_rows in rows
        for left, kept_columns, to_columns in columns
    ]


def stitched(
    tiles: list[Tile], parts: Iterable[Frame], size: tuple[int, int], camera: Camera, outputs: tuple[str, ...]
) -> Frame:
    """The whole picture, from a frame for each tile. It holds only one of those at a time."""
    whole, stats = dict[str, Array](), []
    for tile, part in zip(tiles, parts, strict=True):
        stats.append(part.stats)
        for name in outputs:
            array = getattr(part, name)
            if name not in whole:
                whole[name] = np.empty((size[1], size[0], *array.shape[2:]), array.dtype)
            whole[name][tile.destination] = array[tile.source]
    return Frame(size, camera, total_of(stats), **whole, _moment=part._moment)


def _spans(whole: int, tile: int) -> list[tuple[int, slice, slice]]:
    """The first pixel of each tile along one axis, the pixels of it to keep, and where they go."""
    origins = [0] if whole == tile else [*range(0, whole - tile, (tile - 2 * MARGIN) // 2 * 2), whole - tile]
    seams = [0, *(origin + MARGIN for origin in origins[1:]), whole]
    return [
        (origin, slice(start - origin, stop - origin), slice(start, stop))
        for origin, (start, stop) in zip(origins, pairwise(seams), strict=True)
    ]
