"""The records of a binary PLY file."""

from typing import Any

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.ply.header import Element, Header
from vsgpy.io.ply.records import Lists, Records
from vsgpy.io.source import CUT_SHORT, Source
from vsgpy.runs import spans
from vsgpy.scene.arrays import Array

_WINDOW = 2**14  # bytes searched at once for the starts of uneven records


def read_binary_body(source: Source, data: bytes, header: Header, wanted: set[str]) -> dict[str, Records]:
    found, offset = {}, header.byte_count
    for element in header.elements:
        if element.size and element.properties:
            records, offset = _even(source, data, offset, element) or _uneven(source, data, offset, element)
            if element.name in wanted:
                found[element.name] = records
            source.progress(0.5 * offset / len(data))
    return found


def _even(source: Source, data: bytes, offset: int, element: Element) -> tuple[Records, int] | None:
    """Records whose lists are all as long as the first record's, and their end; None if they are not."""
    places, lengths, stride = [], [], 0
    for _, dtype, length_dtype in element.properties:
        places.append(offset + stride)
        length = 1 if length_dtype is None else int(_lengths(data, np.array(places[-1:]), length_dtype)[0])
        lengths.append(length)
        stride += length * dtype.itemsize + (length_dtype.itemsize if length_dtype is not None else 0)
    end = offset + stride * element.size
    if end > len(data):
        if all(declared.length_dtype is None for declared in element.properties):
            raise _cut_short(source, element, (len(data) - offset) // stride)
        return None
    records = Records(element)
    for (name, dtype, length_dtype), place, length in zip(element.properties, places, lengths, strict=True):
        if length_dtype is None:
            records.scalars[name] = np.ndarray(element.size, dtype, data, place, (stride,))
            continue
        if not length or (np.ndarray(element.size, length_dtype, data, place, (stride,)) != length).any():
            return None
        # Copying each list as one opaque item is several times quicker than number by number.
        item, first = f"V{length * dtype.itemsize}", place + length_dtype.itemsize
        values = np.ndarray(element.size, item, data, first, (stride,)).copy().view(dtype)
        records.lists[name] = Lists(np.broadcast_to(length, element.size), values)
    return records, end


def _uneven(source: Source, data: bytes, offset: int, element: Element) -> tuple[Records, int]:
    cursors = _record_starts(source, data, offset, element)
    records = Records(element)
    for name, dtype, length_dtype in element.properties:
        if length_dtype is None:
            records.scalars[name] = _at_every_byte(data, dtype)[cursors]
            cursors = cursors + dtype.itemsize
            continue
        lengths = _lengths(data, cursors, length_dtype)
        cursors = cursors + length_dtype.itemsize
        records.lists[name] = Lists(
            lengths, _at_every_byte(data, dtype)[spans(cursors, lengths, dtype.itemsize)]
        )
        cursors = cursors + lengths * dtype.itemsize
    return records, int(cursors[-1])


def _record_starts(source: Source, data: bytes, offset: int, element: Element) -> Array:
    """Where each record starts depends on all before it, so follow the chain by pointer doubling.

    In a window, find where a record would end if it began at each byte. Composing that table with itself
    leaps 2, 4, 8... records at once, and each round doubles the number of known starts.
    """
    found, count = [], 0
    while count < element.size:
        size = min(_WINDOW, len(data) - offset)
        if size <= 0:
            raise _cut_short(source, element, count)
        ends = np.arange(offset, offset + size)
        for _, dtype, length_dtype in element.properties:
            if length_dtype is None:
                ends += dtype.itemsize
            else:
                ends += length_dtype.itemsize + _lengths(data, ends, length_dtype) * dtype.itemsize
        leaps, starts = np.append(np.minimum(ends - offset, size), size), np.zeros(1, np.intp)
        while starts[-1] < size:
            starts, leaps = np.concatenate([starts, leaps.take(starts)]), leaps.take(leaps)
        starts = starts[starts < size][: element.size - count]
        found.append(starts + offset)
        count, offset = count + len(starts), int(ends[starts[-1]])
        if offset > len(data):
            raise _cut_short(source, element, count - 1)
        source.progress(0.5 * offset / len(data))
    return np.concatenate(found)


def _at_every_byte(data: bytes, dtype: np.dtype[Any]) -> Array:
    return np.ndarray(len(data) - dtype.itemsize + 1, dtype, data, 0, (1,))


def _lengths(data: bytes, places: Array, dtype: np.dtype[Any]) -> Array:
    """The list lengths at `places`. One that is impossible reads as reaching past the end of the file."""
    every = _at_every_byte(data, dtype)
    lengths: Array = every[np.minimum(places, len(every) - 1)].astype(np.int64)
    return np.where((lengths < 0) | (lengths > len(data)), len(data), lengths)


def _cut_short(source: Source, element: Element, present: int) -> LoadError:
    cause = f"it reaches past the end of the file, whose header promises {element.size}"
    return source.error(f"{element.name} {present}", cause, CUT_SHORT)
