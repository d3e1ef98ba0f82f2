"""Decoding Draco meshes and point clouds."""

import struct
from typing import NamedTuple

import numpy as np

from vsgpy.io.machine import raise_if_machine_failed
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array

_HEADER = struct.Struct("<5sBBBBH")
_OLDEST_VERSION = 2, 2  # the one that glTF and 3D Tiles name
_NEWEST_VERSION = 2, 3
_POINT_CLOUD, _EDGEBREAKER, _HAS_METADATA = 0, 1, 0x8000
_SPARE_POINTS = 1024


class DracoGeometry(NamedTuple):
    attributes: dict[int, Array]  # (points, width) values, by unique id
    triangles: Array | None  # (n, 3); None for a point cloud
    point_count: int


def decode_draco(source: Source, data: bytes | memoryview, place: str, expected_points: int) -> DracoGeometry:
    """`expected_points` is the count that the enclosing file gives. Exporters get it only roughly right."""
    import DracoPy

    data = bytes(data)
    try:
        points, faces = _declared_counts(data)
    except (IndexError, struct.error):
        raise source.error(place, "its Draco data ends within its header") from None
    except NotImplementedError as error:
        raise source.error(
            place, str(error), "Compress it again as Draco 2.2, or export it without"
        ) from None
    except ValueError as error:
        raise source.error(place, str(error)) from None
    # The decoder allocates for these counts before it looks for their bytes.
    if points > 2 * expected_points + _SPARE_POINTS:
        raise source.error(place, f"its Draco data claims {points} points, not {expected_points}")
    source.claim(12 * (points + faces), place)
    try:
        decoded = DracoPy.decode(data)
        attributes = {int(each["unique_id"]): each["data"] for each in decoded.attributes}
        triangles = np.reshape(decoded.faces, (-1, 3)) if isinstance(decoded, DracoPy.DracoMesh) else None
    except Exception as error:  # the binding raises many kinds, and none says what was wrong
        raise_if_machine_failed(error, "decoding Draco data")
        raise source.error(place, "its Draco data is damaged") from None
    attributes = {number: values for number, values in attributes.items() if values is not None}
    source.claim(sum(values.nbytes for values in attributes.values()), place)
    return DracoGeometry(attributes, triangles, max(map(len, attributes.values()), default=0))


def _declared_counts(data: bytes) -> tuple[int, int]:
    """Points and faces."""
    magic, major, minor, geometry, method, flags = _HEADER.unpack_from(data)
    if magic != b"DRACO":
        raise ValueError("its Draco data does not begin with DRACO")
    if (major, minor) < _OLDEST_VERSION:
        raise NotImplementedError(f"its Draco bitstream, version {major}.{minor}, is too old to be supported")
    if (major, minor) > _NEWEST_VERSION:
        raise NotImplementedError(f"its Draco bitstream, version {major}.{minor}, is too new to be supported")
    cursor = _Cursor(data, _HEADER.size)
    if flags & _HAS_METADATA:
        for _ in range(cursor.varint()):
            cursor.varint()  # the attribute that it describes
            cursor.skip_metadata()
        cursor.skip_metadata()
    if geometry == _POINT_CLOUD:
        return struct.unpack_from("<I", data, cursor.offset)[0], 0
    if method == _EDGEBREAKER:
        cursor.byte()  # the kind of traversal
        return cursor.varint(), cursor.varint()
    faces = cursor.varint()
    return cursor.varint(), faces


class _Cursor:
    def __init__(self, data: bytes, offset: int) -> None:
        self._data, self.offset = data, offset

    def byte(self) -> int:
        self.offset += 1
        return self._data[self.offset - 1]

    def varint(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("its Draco data has a count that is too long")

    def skip(self, size: int) -> None:
        self.offset += size

    def skip_metadata(self) -> None:
        """An element is named values, then named elements."""
        waiting = 1
        while waiting:
            for _ in range(self.varint()):
                self.skip(self.byte())
                self.skip(self.varint())
            waiting += self.varint() - 1
            if waiting:
                self.skip(self.byte())
