"""The header and the feature table that b3dm, i3dm and pnts files begin with."""

import struct
from typing import NamedTuple

import numpy as np

from vsgpy.io.gltf.entry import Entry, parse_json
from vsgpy.io.source import CUT_SHORT, Source
from vsgpy.scene.arrays import Array, unit

_HEADER = struct.Struct("<4sIIIIII")
# The headers of early b3dm files are shorter, so one of the last two sizes is really text, and at least this.
_TEXT_AS_SIZE = 0x22000000


class FeatureTable:
    """batch: the JSON and the body of the tile's batch table, unparsed"""

    def __init__(self, entry: Entry, body: memoryview, batch: tuple[memoryview, ...] = ()) -> None:
        self.entry, self.body, self.batch = entry, body, batch

    def __contains__(self, name: str) -> bool:
        return name in self.entry

    def count(self, name: str) -> int:
        return int(self.rows(name, "<u4", 1, 1)[0, 0]) if self._in_body(name) else self.entry.integer(name)

    def constant(self, name: str, default: tuple[float, ...], dtype: str = "<f4") -> Array:
        """A float64 vector that holds for the whole table. `dtype` is its type if it is in the body."""
        if self._in_body(name):
            return np.array(self.rows(name, dtype, 1, len(default))[0], np.float64)
        return np.array(self.entry.numbers(name, default), np.float64)

    def rows(self, name: str, dtype: str, count: int, width: int) -> Array:
        reference = self.entry.child(name)
        start = reference.integer("byteOffset")
        if (end := start + count * width * np.dtype(dtype).itemsize) > len(self.body):
            raise reference.error(f"it ends at byte {end}, but the table has {len(self.body)}")
        return np.frombuffer(self.body[start:end], dtype).reshape(count, width)

    def positions(self, count: int) -> tuple[Array, Array]:
        """(count, 3) positions, and the float64 point that they are relative to."""
        center = self.constant("RTC_CENTER", (0, 0, 0))
        if "POSITION" in self:
            return self.rows("POSITION", "<f4", count, 3), center
        if not all(name in self for name in ("POSITION_QUANTIZED", "QUANTIZED_VOLUME_SCALE")):
            raise self.entry.error("it needs POSITION, or POSITION_QUANTIZED with its volume")
        step = self.constant("QUANTIZED_VOLUME_SCALE", (0, 0, 0)) / 65535
        corner = self.constant("QUANTIZED_VOLUME_OFFSET", (0, 0, 0))
        return self.rows("POSITION_QUANTIZED", "<u2", count, 3) * step, center + corner

    def directions(self, name: str, packed_name: str, packed_type: str, count: int) -> Array | None:
        """(count, 3) unit vectors, given plainly or on an unfolded octahedron; None if they are absent."""
        if name in self:
            return self.rows(name, "<f4", count, 3)
        if packed_name not in self:
            return None
        packed = self.rows(packed_name, packed_type, count, 2)
        flat = packed * np.float32(2 / np.iinfo(packed.dtype).max) - 1
        height = 1 - np.abs(flat[:, :1]) - np.abs(flat[:, 1:])
        return unit(np.hstack([flat - np.copysign(np.maximum(-height, 0), flat), height]))

    def _in_body(self, name: str) -> bool:
        return isinstance(self.entry.fields.get(name), dict)


class Sections(NamedTuple):
    table: FeatureTable
    payload: memoryview  # what follows the tables
    payload_is_uri: bool


def sections_of(source: Source, data: memoryview) -> Sections:
    magic = bytes(data[:4])
    place, start = f"{magic.decode()} header", _HEADER.size + 4 * (magic == b"i3dm")
    if len(data) < start:
        raise source.error(place, f"it has {len(data)} of {start} bytes", CUT_SHORT)
    _, version, length, *sizes = _HEADER.unpack_from(data)
    if version != 1:
        raise source.error(place, f"version {version} is not supported", "Convert it to 3D Tiles 1.0 or 1.1")
    if magic == b"b3dm" and sizes[2] >= _TEXT_AS_SIZE:
        start, sizes = 20, [0, 0, sizes[1]]
    elif magic == b"b3dm" and sizes[3] >= _TEXT_AS_SIZE:
        start, sizes = 24, [0, 0, *sizes[:2]]
    end = start + sum(sizes)
    if (promised := max(length, end)) > len(data):
        raise source.error(place, f"it promises {promised} bytes, but there are {len(data)}", CUT_SHORT)
    text, body = data[start : start + sizes[0]], data[start + sizes[0] :][: sizes[1]]
    fields = parse_json(source, text, "tile").fields if bytes(text).strip(b" \0") else {}
    is_uri = magic == b"i3dm" and not any(data[_HEADER.size : start])
    batch = data[start + sum(sizes[:2]) :][: sizes[2]], data[start + sum(sizes[:3]) : end]
    return Sections(FeatureTable(Entry(source, fields, "feature table"), body, batch), data[end:], is_uri)
