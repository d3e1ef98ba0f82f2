"""STL, binary and ASCII. Its facet normals are left out: flat shading gives the same, and many are wrong."""

import re
from contextlib import suppress

import numpy as np

from vsgpy.io.attributes import GREY, WHITE, color_bytes, stated_up
from vsgpy.io.lines import Lines
from vsgpy.io.polygons import triangulate
from vsgpy.io.printable import plain
from vsgpy.io.repairs import Repairs, intact
from vsgpy.io.sides import back_to_back
from vsgpy.io.source import CUT_SHORT, Source
from vsgpy.io.welding import groups
from vsgpy.scene import Material, Model, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.node import Z_UP

_TITLE_SIZE, _HEADER_SIZE = 80, 84
_FACET = np.dtype([("normal", "V12"), ("corners", "V36"), ("color", "<u2")])
_COLOR_FLAG = 0x8000
_PART_COLOR = re.compile(rb"COLOR=(...).", re.DOTALL)
_MESHLAB = b"MATERIAL=\x7f\x7f\x7f "  # it writes Magics' colours with the flag the other way round

_SNIFFED_SIZE = 4096
_TEXT_SIGNS = re.compile(rb"\sfacet\s+normal\s|\souter\s+loop\s|\nendsolid", re.IGNORECASE)
_SHARED_LINE = re.compile(rb"(?:loop|\d)[ \t]+vertex[ \t]+[-+.\d]", re.IGNORECASE)
_BLANK_BEFORE_KEYWORD = re.compile(rb"[ \t](?=(?:facet|outer|vertex|endloop|endfacet|endsolid)\b)", re.I)
_SOLID_END = re.compile(rb"end[ \t]*solid", re.IGNORECASE)


def read(source: Source) -> Model:
    data, repairs = source.read(), Repairs()
    root = Model(draws := (_read_text if _is_text(data) else _read_binary)(source, data, repairs))
    source.placeholders.update(draw.material for draw in draws if draw.material)
    repairs.report(source)
    root.up = stated_up(data[:_TITLE_SIZE]) or Z_UP
    return root


def _facet_count(data: bytes) -> int:
    return int.from_bytes(data[_TITLE_SIZE:_HEADER_SIZE], "little")


def _is_text(data: bytes) -> bool:
    # The first word decides nothing: many binary headers begin with "solid".
    if len(data) == _HEADER_SIZE + _facet_count(data) * _FACET.itemsize:
        return False
    return b"\0" not in data[:_SNIFFED_SIZE] or bool(_TEXT_SIGNS.search(data, _TITLE_SIZE, _SNIFFED_SIZE))


def _read_binary(source: Source, data: bytes, repairs: Repairs) -> list[VertexIndexDraw]:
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
    if count < present and not spare and data[_HEADER_SIZE + count * _FACET.itemsize :].strip(b"\0 "):
        cause = f"loaded the {count} triangles that its header promises, but it has room for {present}"
        source.warn(cause, "Export it again if some are missing")
    facets = np.frombuffer(data, _FACET, count, _HEADER_SIZE)
    positions = facets["corners"].copy().view("<f4").reshape(-1, 3)
    color, colors = _colors(data[:_TITLE_SIZE], facets["color"])
    source.progress(0.5)
    material = Material(color, double_sided=True)
    if colors is None:
        with suppress(ValueError):  # the draw checks the positions, which spares a clean file a second pass
            return [VertexIndexDraw(positions, material=material)]
    positions, usable = repairs.positions(positions)
    if usable is not None:
        kept = intact(None, usable, 3).ravel()
        positions, colors = positions[kept], None if colors is None else colors[kept]
    backed = None if colors is None else back_to_back(positions, np.arange(len(positions)).reshape(-1, 3))
    if colors is None or backed is None:
        return [VertexIndexDraw(positions, colors=colors, material=material)]
    return [
        VertexIndexDraw(positions[rows], colors=colors[rows], material=Material(color, double_sided=not key))
        for key, rows in groups(np.repeat(backed, 3))
    ]


def _colors(title: bytes, words: Array) -> tuple[tuple[float, ...], Array | None]:
    """The material's colour and the vertices', from the two rival uses of a facet's last two bytes."""
    part_color: tuple[float, ...] = GREY
    highest = words.max()
    if magics := _PART_COLOR.search(title):
        part_color = tuple(channel / 255 for channel in magics[1])
        has_own, shifts = words < _COLOR_FLAG, [0, 5, 10]
        if _MESHLAB in title:
            has_own = ~has_own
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


def _read_text(source: Source, data: bytes, repairs: Repairs) -> list[VertexIndexDraw]:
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
    positions, usable = repairs.positions(table.columns(0, 3))
    counts = np.diff(np.searchsorted(vertices, facets), append=len(vertices))
    if counts.sum() != len(vertices):
        raise lines.error(vertices[0], "this vertex is not in a facet")
    if (wrong := counts < 3).any():
        raise lines.error(facets[wrong][0], f"a facet needs 3 vertices, not {counts[wrong][0]}")
    if (counts > 3).any():
        loops = lines.beginning_with(b"outer")
        if len(loops) > len(facets):
            raise lines.error(
                facets[counts > 3][0], "facets with holes are not supported", "Export it as triangles"
            )
        corners = triangulate(positions, np.arange(len(positions)), counts).ravel()
        positions, vertices = positions[corners], vertices[corners]
        usable = None if usable is None else usable[corners]
    if usable is not None:
        kept = intact(None, usable, 3).ravel()
        positions, vertices = positions[kept], vertices[kept]
    names = ["", *(plain(lines.after_keyword(row)) for row in solids)]
    plain_material, materials = Material(GREY, double_sided=True), _solid_materials(lines, solids)
    owners = np.repeat(np.searchsorted(solids, vertices[::3]), 3)
    with source.blaming("vertices"):
        return [
            VertexIndexDraw(positions[rows], material=materials.get(solid, plain_material), name=names[solid])
            for solid, rows in groups(owners)
        ]


def _solid_materials(lines: Lines, solids: Array) -> dict[int, Material]:
    """By the solid's number, from 1, for those whose first statement is "color r g b"."""
    rows = np.intersect1d(lines.beginning_with(b"color"), solids + 1)
    colors = color_bytes(lines.table(rows, len(b"color")).columns(0, 3)) / 255
    owners = np.searchsorted(solids, rows).tolist()
    return {solid: Material(color, double_sided=True) for solid, color in zip(owners, colors, strict=True)}
