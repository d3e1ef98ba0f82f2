"""STL, binary and ASCII. Its facet normals are left out: flat shading gives the same, and many are wrong."""

import re

import numpy as np

from vsgpy.io.attributes import BAD_POSITION, GREY, WHITE, Z_UP, first_bad_row
from vsgpy.io.lines import Lines
from vsgpy.io.polygons import triangulate
from vsgpy.io.printable import plain
from vsgpy.io.source import CUT_SHORT, Source
from vsgpy.io.welding import groups
from vsgpy.scene import Material, Model, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array

_TITLE_SIZE, _HEADER_SIZE = 80, 84
_FACET = np.dtype([("normal", "V12"), ("corners", "V36"), ("color", "<u2")])
_COLOR_FLAG = 0x8000
_PART_COLOR = re.compile(rb"COLOR=(...).", re.DOTALL)

_SNIFFED_SIZE = 4096
_TEXT_SIGNS = re.compile(rb"\sfacet\s+normal\s|\souter\s+loop\s|\nendsolid", re.IGNORECASE)
_SHARED_LINE = re.compile(rb"(?:loop|\d)[ \t]+vertex[ \t]+[-+.\d]", re.IGNORECASE)
_BLANK_BEFORE_KEYWORD = re.compile(rb"[ \t](?=(?:facet|outer|vertex|endloop|endfacet|endsolid)\b)", re.I)
_SOLID_END = re.compile(rb"end[ \t]*solid", re.IGNORECASE)


def read(source: Source) -> Model:
    data = source.read()
    root = Model(_read_text(source, data) if _is_text(data) else _read_binary(source, data))
    root.up = Z_UP
    return root


def _facet_count(data: bytes) -> int:
    return int.from_bytes(data[_TITLE_SIZE:_HEADER_SIZE], "little")


def _is_text(data: bytes) -> bool:
    # The first word decides nothing: many binary headers begin with "solid".
    if len(data) == _HEADER_SIZE + _facet_count(data) * _FACET.itemsize:
        return False
    return b"\0" not in data[:_SNIFFED_SIZE] or bool(_TEXT_SIGNS.search(data, _TITLE_SIZE, _SNIFFED_SIZE))


def _read_binary(source: Source, data: bytes) -> list[Node]:
    if len(data) < _HEADER_SIZE:
        raise source.error("header", f"it has {len(data)} of {_HEADER_SIZE} bytes", CUT_SHORT)
    count, (present, spare) = _facet_count(data), divmod(len(data) - _HEADER_SIZE, _FACET.itemsize)
    if count > present:
        raise source.error(
            f"triangle {present}",
            f"the file ends here, but its header promises {count} triangles",
            "If it is cut short, copy it again; if it is text, save it as UTF-8",
        )
    if not count and not spare:
        count = present  # a writer that streams cannot go back to fill in the count
    if not count:
        return []
    facets = np.frombuffer(data, _FACET, count, _HEADER_SIZE)
    positions = facets["corners"].copy().view("<f4").reshape(-1, 3)
    color, colors = _colors(data[:_TITLE_SIZE], facets["color"])
    source.progress(0.5)
    try:
        return [VertexIndexDraw(positions, colors=colors, material=Material(color, double_sided=True))]
    except ValueError:
        raise source.error(f"triangle {(first_bad_row(positions) or 0) // 3}", BAD_POSITION) from None


def _colors(title: bytes, words: Array) -> tuple[tuple[float, ...], Array | None]:
    """The material's colour and the vertices', from the two rival uses of a facet's last two bytes."""
    part_color: tuple[float, ...] = GREY
    highest = words.max()
    if magics := _PART_COLOR.search(title):
        part_color = tuple(channel / 255 for channel in magics[1])
        has_own, shifts = words < _COLOR_FLAG, [0, 5, 10]
        if not highest or not has_own.any():
            return part_color, None
    elif highest >= _COLOR_FLAG:
        has_own, shifts = words >= _COLOR_FLAG, [10, 5, 0]  # VisCAM and SolidView
    else:
        return part_color, None
    own = (words[:, None] >> np.array(shifts, np.uint16) & 31) / np.float32(31)
    colors = (np.where(has_own[:, None], own, part_color) * 255 + 0.5).astype(np.uint8)
    return WHITE, np.repeat(colors, 3, axis=0)


def _one_statement_a_line(text: bytes) -> bytes:
    return _BLANK_BEFORE_KEYWORD.sub(b"\n", text) if _SHARED_LINE.search(text, 0, _SNIFFED_SIZE) else text


def _read_text(source: Source, data: bytes) -> list[Node]:
    lines = Lines(source, data, reflow=_one_statement_a_line)
    solids, facets, vertices = map(lines.beginning_with, (b"solid", b"facet", b"vertex"))
    if not len(solids) and not len(facets):
        raise source.error("line 1", "this is not an STL file: it has no solid", "Check its extension")
    last_statement = np.concatenate([solids[-1:], facets[-1:], vertices[-1:]]).max()
    if not _SOLID_END.search(lines.text, lines.offset(last_statement)):
        raise lines.error(len(lines) - 1, 'the file ends without "endsolid"', CUT_SHORT)
    table = lines.table(vertices, len(b"vertex"))
    if (wrong := table.counts != 3).any():
        raise lines.error(vertices[wrong][0], f"a vertex needs 3 numbers, not {table.counts[wrong][0]}")
    positions = table.columns(0, 3)
    if (bad := first_bad_row(positions)) is not None:
        raise lines.error(vertices[bad], BAD_POSITION)
    counts = np.diff(np.searchsorted(vertices, facets), append=len(vertices))
    if counts.sum() != len(vertices):
        raise lines.error(vertices[0], "this vertex is not in a facet")
    if (wrong := counts < 3).any():
        raise lines.error(facets[wrong][0], f"a facet needs 3 vertices, not {counts[wrong][0]}")
    if (counts > 3).any():
        loops = lines.beginning_with(b"outer")
        if len(loops) > len(facets):
            raise lines.error(facets[counts > 3][0], "this facet has more than one loop")
        corners = triangulate(positions, np.arange(len(positions)), counts).ravel()
        positions, vertices = positions[corners], vertices[corners]
    names = ["", *(plain(lines.after_keyword(row)) for row in solids)]
    material = Material(GREY, double_sided=True)
    owners = np.repeat(np.searchsorted(solids, vertices[::3]), 3)
    with source.blaming("vertices"):
        return [
            VertexIndexDraw(positions[rows], material=material, name=names[solid])
            for solid, rows in groups(owners)
        ]
