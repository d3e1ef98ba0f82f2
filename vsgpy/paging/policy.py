"""Which pages are worth their bytes. It is arithmetic on the page table, and touches nothing.

A page may push out those that no view needs, least recently seen first, and then those of clearly lower
priority. Loading stops at the first page, in order of priority, that even so does not fit. So a tight budget
cuts every part of the picture off at the same excess of error; and since each exchange raises the priority
of what is held, a still camera comes to rest.
"""

import numpy as np

from vsgpy.compile.tables.pages import ABSENT, LOADED, Pages
from vsgpy.gpu.types import Array

_CLEARLY = 1.25


class Ledger:
    """The loaded pages in the order of eviction, in which each comes before any that it depends on."""

    def __init__(self, pages: Pages, allowance: int) -> None:
        self._pages, self._allowance = pages, allowance
        loaded = np.flatnonzero(pages.state[: pages.size] == LOADED)
        worth = np.where(pages.seen[loaded] == pages.frame, pages.priority[loaded] * _CLEARLY, 0)
        order = np.lexsort((-pages.depth[loaded], worth, pages.seen[loaded]))
        self._victims, self._worth = loaded[order], worth[order]
        self._freed = np.concatenate([[0], np.cumsum(pages.cost[self._victims])])
        self.free = allowance - int(self._freed[-1])

    def room_for(self, priority: Array | float) -> Array:
        """The bytes that are free, or held by pages that one of this priority may push out."""
        room: Array = self.free + self._freed[np.searchsorted(self._worth, priority)]
        return room

    def victims_for(self, size: int) -> Array:
        """The fewest pages from the front of the order whose going leaves `size` bytes free."""
        return self._victims[: np.searchsorted(self._freed, size - self.free)]

    def requests(self) -> tuple[Array, bool]:
        """The pages to load, most visible first, and whether others are wanted that do not fit."""
        pages = self._pages
        wanted = np.flatnonzero(((pages.wanted == pages.frame) & (pages.state == ABSENT))[: pages.size])
        # One giant must not hold up the rest.
        possible = wanted[pages.cost[wanted] <= max(self._allowance, 0)]
        possible = possible[np.lexsort((-pages.apparent_size[possible], -pages.priority[possible]))]
        fits = np.cumsum(pages.cost[possible]) <= np.maximum(self.room_for(pages.priority[possible]), 0)
        chosen = possible[: len(fits) if fits.all() else fits.argmin()]
        return _indexes_later(chosen, pages), len(chosen) < len(wanted)


def _indexes_later(chosen: Array, pages: Pages) -> Array:
    """An index shows nothing itself, so it waits behind a few pages that do."""
    is_index = np.isnan(pages.apparent_size[chosen])
    if not is_index.any():
        return chosen
    turn = np.where(is_index, np.cumsum(is_index) * 8, np.cumsum(~is_index))
    return chosen[np.argsort(turn, kind="stable")]
