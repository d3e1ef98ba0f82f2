"""The map while it is being made: an endless grid of cells, of which only the blocks with data are kept, on disk.

Columns count east from the map's x = 0, and rows south from its y = 0, so both may be negative.
"""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.color import LINEAR, linear_to_srgb

BLOCK = 256

# `color` is sRGB with straight alpha, and all zero where there is nothing. A cell that shows only something faint is
# not `solid`: it has no height on the map, and its `height` serves only to order it.
CELL = np.dtype([("color", np.uint8, 4), ("height", np.float32), ("solid", bool)])


class Window(NamedTuple):
    """`right` and `bottom` are just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of_block(cls, column: int, row: int, side: int = BLOCK) -> "Window":
        return cls(column * side, row * side, (column + 1) * side, (row + 1) * side)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def grown(self, margin: int) -> "Window":
        return Window(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def moved(self, right: int, down: int) -> "Window":
        return Window(self.left + right, self.top + down, self.right + right, self.bottom + down)

    def overlap(self, other: "Window") -> "Window":
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def union(self, other: "Window | None") -> "Window":
        return Window(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:])) if other else self

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """Its rows and columns in an array that holds `outer`."""
        left, top, right, bottom = self.moved(-outer.left, -outer.top)
        return slice(top, bottom), slice(left, right)

    def blocks(self, side: int = BLOCK) -> Iterator[tuple[int, int]]:
        """The column and row of each that it touches."""
        for row in range(self.top // side, -(-self.bottom // side)):
            for column in range(self.left // side, -(-self.right // side)):
                yield column, row


class Mosaic:
    """`extent` is the smallest window that holds all its data."""

    def __init__(self, scratch: BinaryIO) -> None:
        self.extent: Window | None = None
        self._file = scratch
        self._places: dict[tuple[int, int], int] = {}

    @property
    def windows(self) -> list[Window]:
        """Of its blocks."""
        return [Window.of_block(*block) for block in self._places]

    def add(self, window: Window, cells: Array) -> None:
        for block in window.blocks():
            whole = Window.of_block(*block)
            part = window.overlap(whole)
            new = cells[part.within(window)]
            rows, columns = (
                np.flatnonzero((shown := is_shown(new)).any(axis=1)),
                np.flatnonzero(shown.any(axis=0)),
            )
            if not len(rows):
                continue
            filled = Window(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)
            self.extent = filled.moved(part.left, part.top).union(self.extent)
            held = self._block(block)
            lay(held[part.within(whole)], new)
            self._file.seek(self._places.setdefault(block, len(self._places)) * held.nbytes)
            self._file.write(held.data)

    def read(self, window: Window) -> Array:
        cells = np.zeros(window.shape, CELL)
        for block in filter(self._places.__contains__, window.blocks()):
            whole = Window.of_block(*block)
            part = window.overlap(whole)
            as_bytes(cells)[part.within(window)] = as_bytes(self._block(block))[part.within(whole)]
        return cells

    def _block(self, block: tuple[int, int]) -> Array:
        cells = np.zeros((BLOCK, BLOCK), CELL)
        if block in self._places:
            self._file.seek(self._places[block] * cells.nbytes)
            self._file.readinto(cells.data)  # type: ignore[attr-defined]
        return cells


def is_shown(cells: Array) -> Array:
    shown: Array = cells["color"][..., 3] > 0
    return shown


def as_bytes(cells: Array) -> Array:
    """A view that numpy copies whole, which is many times quicker than field by field."""
    return cells.view(f"V{CELL.itemsize}")


def lay(held: Array, new: Array) -> None:
    """Add cells to those that are held: the higher of each two covers the lower."""
    shown = is_shown(new)
    both = shown & is_shown(held)
    old = held[both]
    np.copyto(as_bytes(held), as_bytes(new), where=shown)
    if len(old):
        new = new[both]
        is_higher = new["height"] > old["height"]
        held[both] = _over(np.where(is_higher, new, old), np.where(is_higher, old, new))


def _over(upper: Array, lower: Array) -> Array:
    clear = upper["color"][:, 3] < 255
    front, back = upper[clear], lower[clear]
    cover = front["color"][:, 3:] / 255
    through = back["color"][:, 3:] / 255 * (1 - cover)
    light = (LINEAR[front["color"][:, :3]] * cover + LINEAR[back["color"][:, :3]] * through) / (
        cover + through
    )
    front["color"] = np.rint(255 * np.hstack([linear_to_srgb(light), cover + through]))
    front["height"] = np.where(back["solid"] & ~front["solid"], back["height"], front["height"])
    front["solid"] |= back["solid"]
    upper[clear] = front
    return upper
