"""Cutting a picture that is too large for a device into tiles."""

from typing import NamedTuple

# A point is dropped once its centre is outside a tile, so tiles overlap by the radius of the largest. It is
# even, which keeps the 2x2 blocks in which derivatives are taken where they would be with no tiles.
MARGIN = 32


class Tile(NamedTuple):
    """The framebuffer's top-left pixel is the picture's (left, top)."""

    left: int
    top: int
    source: tuple[slice, slice]  # the rows and columns of the framebuffer to keep
    destination: tuple[slice, slice]


def tiles_of(size: tuple[int, int], tile_size: tuple[int, int]) -> list[Tile]:
    columns, rows = (_spans(whole, tile) for whole, tile in zip(size, tile_size, strict=True))
    return [
        Tile(left, top, (kept_rows, kept_columns), (to_rows, to_columns))
        for top, kept_rows, to_rows in rows
        for left, kept_columns, to_columns in columns
    ]


def _spans(whole: int, tile: int) -> list[tuple[int, slice, slice]]:
    margin = 0 if whole == tile else MARGIN
    step = whole if whole == tile else (tile - 2 * margin) // 2 * 2
    stops = {start: min(start + step, whole) for start in range(0, whole, step)}
    return [
        (start - margin, slice(margin, margin + stop - start), slice(start, stop))
        for start, stop in stops.items()
    ]
