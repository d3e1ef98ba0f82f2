"""What a tile draws: glTF, b3dm, i3dm, pnts and cmpt, told apart by their first bytes."""

import struct
from collections.abc import Iterator

import numpy as np

from vsgpy.io.geo.map_frame import Y_UP_TO_Z_UP
from vsgpy.io.gltf.container import open_document
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.reader import read_geometry, rtc_center
from vsgpy.io.printable import quoted
from vsgpy.io.source import CUT_SHORT, Source
from vsgpy.io.tiles.feature_table import sections_of
from vsgpy.io.tiles.instances import instanced, placements_of
from vsgpy.io.tiles.points import read_points
from vsgpy.scene import MatrixTransform, Node
from vsgpy.scene.arrays import Array

_TO_Z_UP = {
    "X": np.array([[0, 0, -1, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]], np.float64),
    "Y": Y_UP_TO_Z_UP,
    "Z": np.eye(4),
}
_TILE_HEADER, _COMPOSITE_HEADER = struct.Struct("<4sII"), struct.Struct("<4sIII")


def is_json(data: bytes) -> bool:
    return data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"")


def read_content(source: Source, data: bytes, world: Array, up_axis: str) -> list[Node]:
    """The nodes of a binary tile, placed by the tile's (4, 4) matrix."""
    with source.blaming("content"):
        parts = list(_parts(source, memoryview(data)))
        models = source.linked_together(
            uri for part in parts if (uri := _model_uri(source, part)) is not None
        )
        return [_read_part(source, part, models, world, up_axis) for part in parts]


def placed_gltf(document: Entry, binary_chunk: memoryview | None, world: Array, up_axis: str) -> Node:
    nodes = read_geometry(document, binary_chunk)
    with document.source.blaming("content"):
        return MatrixTransform(_moved(world, np.array(rtc_center(document))) @ _TO_Z_UP[up_axis], nodes)


def _model_uri(source: Source, data: memoryview) -> str | None:
    """Of an i3dm that names its model."""
    if bytes(data[:4]) != b"i3dm":
        return None
    _, payload, payload_is_uri = sections_of(source, data)
    return _as_uri(payload) if payload_is_uri else None


def _as_uri(payload: memoryview) -> str:
    return str(payload, "utf-8", "replace").rstrip(" \0")


def _read_part(
    source: Source, data: memoryview, models: dict[str, Source], world: Array, up_axis: str
) -> Node:
    magic = bytes(data[:4])
    if magic == b"glTF":
        return placed_gltf(*open_document(source, data), world, up_axis)
    if magic not in (b"b3dm", b"i3dm", b"pnts"):
        cause = f"it begins with {quoted(magic)}, so it is not a tileset, glTF, b3dm, i3dm, pnts or cmpt"
        raise source.error("", cause, "Check that it is the right file, and that its text is UTF-8")
    table, payload, payload_is_uri = sections_of(source, data)
    if magic == b"b3dm":
        center = table.constant("RTC_CENTER", (0, 0, 0))
        return placed_gltf(*open_document(source, payload), _moved(world, center), up_axis)
    if magic == b"pnts":
        draw, center = read_points(table)
        return MatrixTransform(_moved(world, center), [draw])
    placements, center = placements_of(table)
    owner = source
    if payload_is_uri:
        owner = models[_as_uri(payload)]
        payload = memoryview(owner.read(unpack=True))
    model = placed_gltf(*open_document(owner, payload), np.eye(4), up_axis)
    source.warnings |= owner.warnings
    return MatrixTransform(_moved(world, center), instanced(source, model, placements))


def _parts(source: Source, data: memoryview) -> Iterator[memoryview]:
    """The tiles in a composite, however it is nested; any other tile is its own only part."""
    waiting = [data]
    while waiting:
        part = waiting.pop()
        if bytes(part[:4]) == b"cmpt":
            waiting += reversed(_inner_tiles(source, part))
        else:
            yield part


def _inner_tiles(source: Source, data: memoryview) -> list[memoryview]:
    if len(data) < _COMPOSITE_HEADER.size:
        raise source.error("cmpt header", f"it has {len(data)} of {_COMPOSITE_HEADER.size} bytes", CUT_SHORT)
    tiles, rest = [], data[_COMPOSITE_HEADER.size :]
    for number in range(_COMPOSITE_HEADER.unpack_from(data)[3]):
        length = _TILE_HEADER.unpack_from(rest)[2] if len(rest) >= _TILE_HEADER.size else 0
        if not _TILE_HEADER.size <= length <= len(rest):
            raise source.error(f"cmpt tile {number}", "its length does not fit the file", CUT_SHORT)
        tiles.append(rest[:length])
        rest = rest[length:]
    return tiles


def _moved(world: Array, center: Array) -> Array:
    matrix = world.copy()
    matrix[:3, 3] += world[:3, :3] @ center
    return matrix
