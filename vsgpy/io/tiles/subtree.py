"""Subtree files, which say what exists in some levels of an implicit tiling."""

import struct
from typing import NamedTuple

from vsgpy.io.gltf.buffers import Buffers
from vsgpy.io.gltf.entry import Entry, parse_json
from vsgpy.io.source import CUT_SHORT, Source

_HEADER = struct.Struct("<4sIQQ")


class Availability(NamedTuple):
    bits: bytes | None
    constant: bool = False

    def has(self, index: int) -> bool:
        return self.constant if self.bits is None else bool(self.bits[index >> 3] >> (index & 7) & 1)


class Subtree(NamedTuple):
    """Tiles and contents are numbered level by level, and within a level in Morton order, as subtrees are."""

    tiles: Availability
    contents: tuple[Availability, ...]
    subtrees: Availability


def tiles_in(levels: int, branching: int) -> int:
    count: int = (branching**levels - 1) // (branching - 1)
    return count


def read_subtree(source: Source, levels: int, branching: int) -> Subtree:
    text, binary = _chunks(source, memoryview(source.read(unpack=True)))
    document, buffers = parse_json(source, text, "subtree"), Buffers(binary)
    if isinstance(document.fields.get("contentAvailability"), dict):  # as before version 1.1
        contents = [document.child("contentAvailability")]
    else:
        holder = document.extension("3DTILES_multiple_contents") or document
        contents = holder.children("contentAvailability")
    count = tiles_in(levels, branching)
    return Subtree(
        _availability(document.child("tileAvailability"), buffers, count),
        tuple(_availability(entry, buffers, count) for entry in contents),
        _availability(document.child("childSubtreeAvailability"), buffers, branching**levels),
    )


def _chunks(source: Source, data: memoryview) -> tuple[memoryview, memoryview | None]:
    if bytes(data[:4]) != b"subt":
        return data, None
    if len(data) < _HEADER.size:
        raise source.error("subtree header", f"it has {len(data)} of {_HEADER.size} bytes", CUT_SHORT)
    _, _, text_size, binary_size = _HEADER.unpack_from(data)
    middle = _HEADER.size + text_size
    if (end := middle + binary_size) > len(data):
        raise source.error("subtree header", f"it promises {end} bytes, but there are {len(data)}", CUT_SHORT)
    return data[_HEADER.size : middle], data[middle:end]


def _availability(entry: Entry, buffers: Buffers, count: int) -> Availability:
    key = next((key for key in ("bitstream", "bufferView") if key in entry), None)
    if key is None:
        return Availability(None, entry.integer("constant") != 0)
    bits, size = buffers.view(entry.target(key, "bufferViews")), (count + 7) // 8
    if len(bits) < size:
        raise entry.error(f"it needs {size} bytes, but has {len(bits)}")
    return Availability(bytes(bits[:size]))
