"""Offsets within one block. It knows nothing of devices.

Free ranges are binned by size, eight bins to a power of two, with a bit for each bin that has any. A search
looks at one range of each bin from the wanted size up, and is sure to succeed in any bin past the size plus
its alignment, so its cost does not depend on how many ranges there are.
"""

import numpy as np

from vsgpy.gpu.types import Array


class RangeAllocator:
    def __init__(self, size: int) -> None:
        self.size = size
        self.used_bytes = 0
        self._allocated: dict[int, int] = {}  # offset -> size
        self._free: dict[int, int] = {}  # start -> end
        self._free_by_end: dict[int, int] = {}
        self._bins: dict[int, list[int]] = {}
        self._place_in_bin: dict[int, int] = {}
        self._filled_bins = 0
        self._add_free(0, size)

    @property
    def free_ranges(self) -> list[tuple[int, int]]:
        """(start, end) pairs, in order."""
        return sorted(self._free.items())

    def allocate(self, size: int, alignment: int = 1) -> int | None:
        """An offset that is a multiple of `alignment`, which need not be a power of two; None if no room."""
        if size < 1 or alignment < 1:
            raise ValueError(f"size and alignment must be positive, not {size} and {alignment}")
        found = self._find(size, alignment)
        if found is None:
            return None
        start, offset = found
        self._cut(start, offset, offset + size)
        self._allocated[offset] = size
        return offset

    def allocate_many(self, sizes: Array, alignment: int = 1) -> Array:
        """Offsets for as many leading `sizes` as fit. Each size is a multiple of `alignment`.

        Neighbours are packed together, so the Python work is for each free range used, not for each size.
        """
        if alignment < 1 or (sizes < 1).any() or (sizes % alignment).any():
            raise ValueError(f"sizes must be positive multiples of the alignment, {alignment}")
        ends = np.cumsum(sizes)
        offsets: Array = ends - sizes
        done = 0
        while done < len(sizes) and (found := self._find(int(sizes[done]), alignment)):
            start, offset = found
            shift = offset - int(offsets[done])
            stop = int(np.searchsorted(ends, self._free[start] - shift, "right"))
            self._cut(start, offset, int(ends[stop - 1]) + shift)
            offsets[done:stop] += shift
            done = stop
        self._allocated.update(zip(offsets[:done].tolist(), sizes[:done].tolist(), strict=True))
        return offsets[:done]

    def has_room(self, size: int, alignment: int = 1) -> bool:
        return self._find(size, alignment) is not None

    def free(self, offset: int) -> None:
        if offset not in self._allocated:
            raise ValueError(f"offset {offset} is not allocated: was it freed twice?")
        size = self._allocated.pop(offset)
        self.used_bytes -= size
        start, end = offset, offset + size
        if start in self._free_by_end:
            start = self._free_by_end[start]
            self._remove_free(start)
        if end in self._free:
            end = self._remove_free(end)
        self._add_free(start, end)

    def _find(self, size: int, alignment: int) -> tuple[int, int] | None:
        """The start of a free range that fits, and the aligned offset in it."""
        lowest = _bin_of(size)
        candidates = self._filled_bins >> lowest << lowest
        while candidates:
            bit = candidates & -candidates
            start = self._bins[bit.bit_length() - 1][-1]
            offset = start + -start % alignment
            if offset + size <= self._free[start]:
                return start, offset
            candidates ^= bit
        return None

    def _cut(self, start: int, low: int, high: int) -> None:
        end = self._remove_free(start)
        self._add_free(start, low)
        self._add_free(high, end)
        self.used_bytes += high - low

    def _add_free(self, start: int, end: int) -> None:
        if end > start:
            self._free[start], self._free_by_end[end] = end, start
            index = _bin_of(end - start)
            starts = self._bins.setdefault(index, [])
            self._place_in_bin[start] = len(starts)
            starts.append(start)
            self._filled_bins |= 1 << index

    def _remove_free(self, start: int) -> int:
        end = self._free.pop(start)
        del self._free_by_end[end]
        index = _bin_of(end - start)
        starts, place = self._bins[index], self._place_in_bin.pop(start)
        last = starts.pop()
        if last != start:
            starts[place], self._place_in_bin[last] = last, place
        if not starts:
            self._filled_bins ^= 1 << index
        return end


def _bin_of(size: int) -> int:
    shift = max(size.bit_length() - 4, 0)
    return (shift << 3) + (size >> shift)
