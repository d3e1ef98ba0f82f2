"""The vertex and element statements of an OBJ file, as checked arrays."""

import re
from typing import NamedTuple

import numpy as np

from vsgpy.io.attributes import color_bytes, finite, with_alpha
from vsgpy.io.lines import Block, Lines, Table
from vsgpy.io.numbers import BLANK
from vsgpy.io.repairs import Repairs, finite_rows
from vsgpy.scene.arrays import Array

ABSENT = -1

_SLASH = ord("/")
_FRACTION = re.compile(rb"[^-+\d/\0- ]")
_POLYPAINT = re.compile(rb"(?:[0-9a-fA-F]{8})+")


class Pools(NamedTuple):
    """What the elements index. `rows` holds the lines of the positions, the uvs and the normals.

    usable_positions, usable_normals: flags, or None if all are
    """

    positions: Array
    colors: Array | None
    uvs: Array
    normals: Array
    rows: tuple[Array, Array, Array]
    usable_positions: Array | None
    usable_normals: Array | None


class Elements(NamedTuple):
    """Faces, polylines or point lists. The last three have an index, from 0 or ABSENT, for each corner."""

    rows: Array
    counts: Array
    positions: Array
    uvs: Array | None
    normals: Array | None


def read_pools(lines: Lines, repairs: Repairs) -> Pools:
    position_rows, vertices = _vectors(lines, b"v", 3)
    positions, usable = repairs.positions(vertices.columns(0, 3))
    uv_rows, uvs = _vectors(lines, b"vt", 1)
    normal_rows, normal_table = _vectors(lines, b"vn", 3)
    written = normal_table.columns(0, 3)
    normals = repairs.normals(written, usable if len(written) == len(positions) else None)
    has_colors = (vertices.counts >= 6).any()
    return Pools(
        positions,
        _colors(vertices, repairs, usable) if has_colors else _polypaint(lines, len(positions)),
        finite(repairs.filled("uv", uvs.columns(0, 2))),
        np.zeros((len(written), 3), np.float32) if normals is None else normals,
        (position_rows, uv_rows, normal_rows),
        usable,
        np.zeros(len(written), bool) if normals is None else finite_rows(written),
    )


def read_elements(lines: Lines, keyword: bytes, pools: Pools) -> Elements | None:
    rows = lines.beginning_with(keyword)
    if not len(rows):
        return None
    counts, columns = [], []
    for block in lines.blocks(rows, len(keyword)):
        written, block_counts = _corners(lines, block)
        counts.append(block_counts)
        columns.append(
            [
                _resolve(lines, block.rows, block_counts, numbers, pools.rows[slot], slot)
                for slot, numbers in enumerate(written)
            ]
        )
    positions = np.concatenate([block[0] for block in columns])
    return Elements(rows, np.concatenate(counts), positions, _joined(columns, 1), _joined(columns, 2))


def _vectors(lines: Lines, keyword: bytes, fewest: int) -> tuple[Array, Table]:
    rows = lines.beginning_with(keyword)
    table = lines.table(rows, len(keyword))
    if (short := table.counts < fewest).any():
        cause = f'"{keyword.decode()}" has {table.counts[short][0]} numbers, but needs {fewest}'
        raise lines.error(rows[short][0], cause)
    return rows, table


def _colors(vertices: Table, repairs: Repairs, among: Array | None) -> Array:
    channels = vertices.columns(3, 6)
    repairs.usable("colour", channels, among)
    colored = vertices.counts >= 6
    colors = np.full((len(colored), 3), 255, np.uint8)
    colors[colored] = color_bytes(channels[colored])
    return with_alpha(colors, color_bytes(vertices.columns(6, 7))) if (vertices.counts == 7).all() else colors


def _polypaint(lines: Lines, count: int) -> Array | None:
    """ZBrush's vertex colours: comments that hold a mask, red, green and blue for each vertex, in hex."""
    digits = b"".join(map(lines.after_keyword, lines.beginning_with(b"#mrgb")))
    if len(digits) != 8 * count or not _POLYPAINT.fullmatch(digits):
        return None
    return np.frombuffer(bytes.fromhex(digits.decode()), np.uint8).reshape(-1, 4)[:, 1:]


def _corners(lines: Lines, block: Block) -> tuple[Array, Array]:
    """The indices as written, (1 or 3, corners) with 0 for none, and each line's count of corners."""
    has_slashes = b"/" in block.text
    values, starts = lines.numbers(block._replace(text=block.text.replace(b"/", b" ")))
    if values.dtype.kind == "f":
        if fraction := _FRACTION.search(block.text):
            raise lines.error_at(block, fraction.start(), "an index must be a whole number")
        values = np.clip(values, -(2**62), 2**62).astype(np.int64)
    if not has_slashes:
        return values[None], np.diff(np.searchsorted(starts, block.line_ends), prepend=0)
    text = np.frombuffer(block.text, np.uint8)
    continues, two_before = text[starts - 1] == _SLASH, text[starts - 2]
    is_normal = continues & ((two_before == _SLASH) | np.roll(continues, 1))
    no_position = (two_before <= BLANK) | ((two_before == _SLASH) & (text[starts - 3] <= _SLASH))
    if (malformed := continues & (no_position | np.roll(is_normal, 1))).any():
        raise lines.error_at(block, starts[malformed][0], "a corner must be v, v/vt, v//vn or v/vt/vn")
    corners = np.zeros((3, len(values) - np.count_nonzero(continues)), np.int64)
    corners[continues.astype(np.intp) + is_normal, np.cumsum(~continues) - 1] = values
    return corners, np.diff(np.searchsorted(starts[~continues], block.line_ends), prepend=0)


def _resolve(lines: Lines, rows: Array, counts: Array, written: Array, pool_rows: Array, slot: int) -> Array:
    """Indices from 0. The file counts from 1, or backwards from the line that it is on."""
    if slot and not len(pool_rows):
        return np.full(len(written), ABSENT)  # some exporters write these indices with nothing to index
    indices = written - 1
    if written.min(initial=1) > 0 and written.max(initial=0) <= len(pool_rows):
        return indices
    so_far = np.repeat(np.searchsorted(pool_rows, rows), counts)
    indices = np.where(written < 0, so_far + written, indices)
    wrong = ((indices < 0) | (indices >= len(pool_rows))) & ((written != 0) | (slot == 0))
    if wrong.any():
        corner, kind = wrong.argmax(), ("vertex", "texture coordinate", "normal")[slot]
        known = so_far[corner] if written[corner] < 0 else len(pool_rows)
        cause = f"there is no {kind} {written[corner]}: the file has {known}, counted from 1"
        raise lines.error(np.repeat(rows, counts)[corner], cause)
    return indices


def _joined(blocks: list[list[Array]], slot: int) -> Array | None:
    if not any(len(block) > slot and (block[slot] != ABSENT).any() for block in blocks):
        return None
    return np.concatenate(
        [block[slot] if len(block) > slot else np.full(len(block[0]), ABSENT) for block in blocks]
    )
