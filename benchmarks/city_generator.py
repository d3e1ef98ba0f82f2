"""Writes a synthetic textured city as 3D Tiles: a REPLACE quadtree of any depth, with Z up.

    python benchmarks/city_generator.py FOLDER --levels 8

The city is a grid of lots, each with one building. Every tile has flat ground over its whole square, at height
0, and 16 of the buildings that stand on it. No texel is transparent or near magenta, so on a magenta
background a hole is easy to find.
"""

import argparse
import io
import itertools
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from vsgpy.scene.arrays import Array

LOT, ROAD, TALLEST = 16.0, 4.0, 40.0  # metres
LOTS_ACROSS_A_LEAF = 4
LEVELS_IN_A_FILE = 3  # of an external tileset, or of a subtree

_GROUND_TEXELS, _FACADE_TEXELS = 128, 64  # rows of the texture; the facade is under the ground
_TEXTURE_ROWS = _GROUND_TEXELS + _FACADE_TEXELS
_ERRORS_ACROSS_A_TILE = 16  # at 16 pixels of error, a texel spans 2 pixels
_OVERLAP = 1 / 512  # of a tile's side: it closes the cracks where edges of two levels meet
_ASPHALT = np.array([70, 72, 78], np.float32)

_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float64)  # anticlockwise from above
_ROOF = np.column_stack([_SQUARE, np.ones(4)])
_WALLS = [[[*_SQUARE[(side + along) % 4], up] for along, up in _SQUARE.astype(int)] for side in range(4)]
_UNIT_BUILDING = np.concatenate([_ROOF, np.reshape(_WALLS, (-1, 3))])
_WALL_UVS = np.tile(_SQUARE * (0.96, -0.3) + (0.02, 0.99), (4, 1))
_QUADS = 1 + 5 * LOTS_ACROSS_A_LEAF**2
_INDICES = (4 * np.arange(_QUADS)[:, None] + [0, 1, 2, 0, 2, 3]).astype("<u2").ravel()


class City(NamedTuple):
    tileset: Path
    tile_count: int
    decoded_bytes: int  # on a device: vertices, indices, and textures with their mipmaps
    extent: Array  # (2, 3) minimum and maximum; the ground covers all of it in x and y


class _Tile(NamedTuple):
    level: int
    x: int
    y: int

    def children(self) -> list["_Tile"]:
        return [_Tile(self.level + 1, 2 * self.x + i, 2 * self.y + j) for j in (0, 1) for i in (0, 1)]

    @property
    def name(self) -> str:
        return "/".join(map(str, self))


def write_city(folder: Path | str, levels: int = 8, *, implicit: bool = False) -> City:
    """(4**levels - 1) / 3 tiles: 21,845 for 8 levels. `implicit` uses subtrees, and not external tilesets."""
    if levels < 1:
        raise ValueError(f"levels must be 1 or more, not {levels}")
    folder, side = Path(folder), LOT * LOTS_ACROSS_A_LEAF * 2 ** (levels - 1)
    count = 0
    for tile in _tiles(range(levels)):
        _write(folder / f"tiles/{tile.name}.glb", _content(tile, side))
        count += 1
    (_write_implicit if implicit else _write_external)(folder, levels, side)
    extent = np.array([[0, 0, 0], [side, side, TALLEST]])
    return City(folder / "tileset.json", count, count * _decoded_bytes_of_a_tile(), extent)


def _tiles(levels: range) -> Iterator[_Tile]:
    for level in levels:
        yield from (_Tile(level, x, y) for x, y in itertools.product(range(2**level), repeat=2))


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _decoded_bytes_of_a_tile() -> int:
    mips = range(_TEXTURE_ROWS.bit_length())
    texels = sum(max(_GROUND_TEXELS >> mip, 1) * (_TEXTURE_ROWS >> mip) for mip in mips)
    return 4 * (texels + 4 * _QUADS * 5 + len(_INDICES))  # a vertex is five words


def _described(tile: _Tile, side: float, uri: str) -> dict[str, Any]:
    half = side / 2 ** (tile.level + 1)
    center = [(2 * tile.x + 1) * half, (2 * tile.y + 1) * half, TALLEST / 2]
    return {
        "boundingVolume": {"box": [*center, half, 0, 0, 0, half, 0, 0, 0, TALLEST / 2]},
        "geometricError": 2 * half / _ERRORS_ACROSS_A_TILE,
        "content": {"uri": uri},
    }


def _write_tileset(path: Path, root: dict[str, Any]) -> None:
    tileset = {"asset": {"version": "1.1"}, "geometricError": 2 * root["geometricError"]}
    _write(path, json.dumps(tileset | {"root": root | {"refine": "REPLACE"}}).encode())


def _write_external(folder: Path, levels: int, side: float) -> None:
    def file_of(tile: _Tile) -> str:
        return f"tileset-{tile.level}-{tile.x}-{tile.y}.json" if tile.level else "tileset.json"

    def listed(tile: _Tile, depth: int) -> dict[str, Any]:
        if depth == LEVELS_IN_A_FILE:
            return _described(tile, side, file_of(tile))
        entry = _described(tile, side, f"tiles/{tile.name}.glb")
        if tile.level == levels - 1:
            return entry | {"geometricError": 0}
        return entry | {"children": [listed(child, depth + 1) for child in tile.children()]}

    for first in _tiles(range(0, levels, LEVELS_IN_A_FILE)):
        _write_tileset(folder / file_of(first), listed(first, 0))


def _write_implicit(folder: Path, levels: int, side: float) -> None:
    tiling = {
        "subdivisionScheme": "QUADTREE",
        "availableLevels": levels,
        "subtreeLevels": LEVELS_IN_A_FILE,
        "subtrees": {"uri": "subtrees/{level}/{x}/{y}.subtree"},
    }
    root = _described(_Tile(0, 0, 0), side, "tiles/{level}/{x}/{y}.glb")
    _write_tileset(folder / "tileset.json", root | {"implicitTiling": tiling})
    for first in _tiles(range(0, levels, LEVELS_IN_A_FILE)):
        _write(folder / f"subtrees/{first.name}.subtree", _subtree(levels - first.level))


def _subtree(levels_left: int) -> bytes:
    available = np.arange(4**LEVELS_IN_A_FILE // 3) < 4**levels_left // 3
    bits = np.packbits(available, bitorder="little").tobytes()
    fields = {
        "buffers": [{"byteLength": len(bits)}],
        "bufferViews": [{"buffer": 0, "byteOffset": 0, "byteLength": len(bits)}],
        "tileAvailability": {"bitstream": 0},
        "contentAvailability": [{"bitstream": 0}],
        "childSubtreeAvailability": {"constant": int(levels_left > LEVELS_IN_A_FILE)},
    }
    text, binary = _padded(json.dumps(fields).encode(), b" "), _padded(bits, b"\0")
    return struct.pack("<4sIQQ", b"subt", 1, len(text), len(binary)) + text + binary


def _padded(data: bytes, filler: bytes) -> bytes:
    return data + filler * (-len(data) % 8)


def _content(tile: _Tile, side: float) -> bytes:
    size = side / 2**tile.level
    corner = np.array([tile.x, tile.y]) * size
    return _glb(*_geometry(corner, size, side), _texture(corner, size))


def _chance(x: Array, y: Array, salt: int) -> Array:
    """A number in 0..1 for each lot, the same at every level."""
    mixed = (x.astype(np.uint32) * 0x9E3779B1) ^ (y.astype(np.uint32) * 0x85EBCA77 + salt * 0x27D4EB2F)
    mixed = (mixed ^ mixed >> 15) * 0x2C1B3C6D
    chances: Array = (mixed >> 16).astype(np.float32) / 2**16
    return chances


def _geometry(corner: Array, size: float, side: float) -> tuple[Array, Array]:
    """(n, 3) positions and (n, 2) uvs, four to a quad."""
    ground = np.clip(corner + size * (_SQUARE * (1 + 2 * _OVERLAP) - _OVERLAP), 0, side)
    steps = np.indices((LOTS_ACROSS_A_LEAF,) * 2).reshape(2, -1).T
    lots = np.rint((corner + steps * size / LOTS_ACROSS_A_LEAF) / LOT)
    heights = TALLEST * (0.15 + 0.85 * _chance(lots[:, 0], lots[:, 1], 1) ** 3)
    buildings = np.tile(_UNIT_BUILDING, (len(lots), 1, 1))
    buildings[..., :2] = lots[:, None] * LOT + ROAD + buildings[..., :2] * (LOT - 2 * ROAD)
    buildings[..., 2] *= heights[:, None]
    positions = np.concatenate([np.column_stack([ground, np.zeros(4)]), buildings.reshape(-1, 3)])
    # Ground and roofs take the picture from above, kept a texel clear of the facade.
    east, north = ((positions[:, :2] - corner) / size).T
    uvs = np.column_stack([east, (1 - north) * (_GROUND_TEXELS - 1) / _TEXTURE_ROWS])
    uvs[4:].reshape(len(lots), -1, 2)[:, 4:] = _WALL_UVS
    return positions, uvs


def _share_outside(edges: Array, margin: float) -> Array:
    """How much of each texel, between `edges`, is within `margin` of the edge of a lot."""
    whole, part = np.divmod(edges + margin, LOT)
    shares: Array = np.diff(whole * 2 * margin + np.minimum(part, 2 * margin)) / np.diff(edges)
    return shares.astype(np.float32)


def _texture(corner: Array, size: float) -> bytes:
    across = np.linspace(0, size, _GROUND_TEXELS + 1)
    columns, rows = corner[0] + across, corner[1] + across
    x, y = columns[None, :-1] // LOT, rows[:-1, None] // LOT

    def inside(margin: float) -> Array:
        return np.outer(1 - _share_outside(rows, margin), 1 - _share_outside(columns, margin))

    district, shade = _chance(x // 16, y // 16, 2), _chance(x, y, 3)
    grass = 60 + 40 * district, 110 + 50 * district, 60
    roofs = 120 + 110 * shade, 90 + 80 * shade * district, 70 + 50 * shade
    in_lot, in_roof = inside(ROAD / 2), inside(ROAD)
    pixels = np.empty((_TEXTURE_ROWS, _GROUND_TEXELS, 3), np.uint8)
    for channel, (road, lot, roof) in enumerate(zip(_ASPHALT, grass, roofs, strict=True)):
        pixels[_GROUND_TEXELS - 1 :: -1, :, channel] = road + (lot - road) * in_lot + (roof - lot) * in_roof
    facade = pixels[_GROUND_TEXELS:]
    facade[:] = np.array([170, 160, 140]) + 50 * shade[0, 0]
    facade.reshape(8, 8, 4, 32, 3)[:, 2:6, :, 8:24] = 60, 85, 115  # eight floors of four windows
    Image.fromarray(pixels).save(encoded := io.BytesIO(), "JPEG", quality=80)
    return encoded.getvalue()


def _glb(positions: Array, uvs: Array, jpeg: bytes) -> bytes:
    y_up = (positions[:, [0, 2, 1]] * (1, 1, -1)).astype("<f4")
    parts = [y_up.tobytes(), uvs.astype("<f4").tobytes(), _INDICES.tobytes(), jpeg]
    starts = itertools.accumulate(map(len, parts), initial=0)
    limits = {"min": y_up.min(axis=0).tolist(), "max": y_up.max(axis=0).tolist()}
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "material": 0}
    material = {
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
        "extensions": {"KHR_materials_unlit": {}},
    }
    fields = {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_materials_unlit"],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [material],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"wrapS": 33071, "wrapT": 33071}],  # clamped
        "images": [{"bufferView": 3, "mimeType": "image/jpeg"}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(y_up), **limits},
            {"bufferView": 1, "componentType": 5126, "type": "VEC2", "count": len(uvs)},
            {"bufferView": 2, "componentType": 5123, "type": "SCALAR", "count": len(_INDICES)},
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": start, "byteLength": len(part)}
            for start, part in zip(starts, parts, strict=False)
        ],
        "buffers": [{"byteLength": sum(map(len, parts))}],
    }
    chunks = {b"JSON": _padded(json.dumps(fields).encode(), b" "), b"BIN\0": b"".join(parts)}
    chunks[b"BIN\0"] += bytes(-len(chunks[b"BIN\0"]) % 4)
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks.items())
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a synthetic textured city as 3D Tiles.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--levels", type=int, default=8, help="each more gives 4 times the tiles (default 8)")
    parser.add_argument("--implicit", action="store_true", help="use implicit tiling, not external tilesets")
    arguments = parser.parse_args()
    if arguments.levels < 1:
        parser.error("--levels must be 1 or more")
    city = write_city(arguments.folder, arguments.levels, implicit=arguments.implicit)
    size = f"{city.decoded_bytes / 2**30:.2f} GiB decoded, {city.extent[1, 0]:g} m across"
    print(f"{city.tileset}: {city.tile_count:,} tiles, {size}")


if __name__ == "__main__":
    main()
