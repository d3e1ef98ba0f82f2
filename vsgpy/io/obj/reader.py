"""From an OBJ file's statements to a draw for each object, group and material."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.io.attributes import Y_UP, top_left_uvs, usable_normals
from vsgpy.io.lines import Lines
from vsgpy.io.obj.materials import Materials
from vsgpy.io.obj.statements import ABSENT, Elements, Pools, read_elements, read_pools
from vsgpy.io.polygons import segments, triangulate
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.io.welding import groups, weld
from vsgpy.scene import Group, Model, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import CORNERS, Topology

_TOPOLOGIES: dict[bytes, Topology] = {b"f": "triangles", b"l": "lines", b"p": "points"}
_CONTINUATION = re.compile(rb"\\[ \t]*\n")
_COMMENT_OR_CONTINUATION = re.compile(rb"(#[^\n]*)|\\[ \t]*\n")
_HAS_UVS, _HAS_NORMALS, _FORMS = 1, 2, 4


class _State(NamedTuple):
    object: bytes = b""
    group: bytes = b""
    material: bytes = b""


class _Piece(NamedTuple):
    """The corners of one draw, as indices into the pools."""

    state: _State
    topology: Topology
    positions: Array
    uvs: Array | None
    normals: Array | None


def read(source: Source) -> Model:
    lines = Lines(source, source.read(), reflow=_join_continued)
    pools = read_pools(lines)
    pieces = list(_pieces(lines, pools))
    free_form = np.concatenate([lines.beginning_with(b"surf"), lines.beginning_with(b"curv")])
    if len(free_form) and not pieces:
        raise lines.error(free_form.min(), "free-form surfaces are not supported", "Export them as polygons")
    if len(free_form):
        source.warn("loaded without its free-form curves and surfaces", "Export them as polygons")
    if not len(pools.positions):
        raise source.error("", "it has no vertices", "Check that it is a Wavefront OBJ file, saved as UTF-8")
    materials = Materials(source, [lines.after_keyword(row) for row in lines.beginning_with(b"mtllib")])
    materials.expect(piece.state.material for piece in pieces if piece.uvs is not None)
    objects: dict[bytes, list[Node]] = {}
    for piece in pieces or [_point_cloud(pools)]:
        objects.setdefault(piece.state.object, []).append(_draw(source, piece, pools, materials))
        source.progress(0.9)
    materials.finish()
    root = Model(
        [*objects.pop(b"", []), *(Group(draws, name=plain(name)) for name, draws in objects.items())]
    )
    root.up = Y_UP
    return root


def _join_continued(text: bytes) -> bytes:
    if b"\\" not in text or not _CONTINUATION.search(text):
        return text
    return _COMMENT_OR_CONTINUATION.sub(lambda match: match[1] or b" " * len(match[0]), text)


def _states(lines: Lines) -> tuple[Array, Array, list[_State]]:
    """The rows that change the state; the state's number before the first and after each; the states."""
    changes = sorted(
        (row, field)
        for field, keyword in zip(_State._fields, (b"o", b"g", b"usemtl"), strict=True)
        for row in lines.beginning_with(keyword).tolist()
    )
    state = _State()
    numbers, sequence = {state: 0}, [0]
    for row, field in changes:
        state = state._replace(**{field: lines.after_keyword(row)})
        sequence.append(numbers.setdefault(state, len(numbers)))
    return np.array([row for row, _ in changes], np.intp), np.array(sequence), list(numbers)


def _pieces(lines: Lines, pools: Pools) -> Iterator[_Piece]:
    change_rows, sequence, states = _states(lines)
    for keyword, topology in _TOPOLOGIES.items():
        elements = read_elements(lines, keyword, pools)
        if elements is None:
            continue
        width = CORNERS[topology]
        corners, rows = _primitives(lines, elements, width, pools.positions)
        positions, uvs, normals = (
            None if column is None else column[corners].reshape(-1, width)
            for column in (elements.positions, elements.uvs, elements.normals)
        )
        assert positions is not None
        spans = np.diff(np.searchsorted(rows, change_rows), prepend=0, append=len(rows))
        keys = np.repeat(sequence * _FORMS, spans)
        for flag, column in ((_HAS_UVS, uvs), (_HAS_NORMALS, normals)):
            if column is not None:
                keys += flag if column.min(initial=0) != ABSENT else flag * (column != ABSENT).all(axis=1)
        for key, chosen in groups(keys):
            yield _Piece(
                states[key // _FORMS],
                topology,
                positions[chosen].ravel(),
                uvs[chosen].ravel() if uvs is not None and key & _HAS_UVS else None,
                normals[chosen].ravel() if normals is not None and key & _HAS_NORMALS else None,
            )


def _primitives(
    lines: Lines, elements: Elements, width: int, positions: Array
) -> tuple[Array | slice, Array]:
    """The corners that make up primitives of `width` corners, and the row of each primitive."""
    counts, rows = elements.counts, elements.rows
    if (counts == width).all():
        return slice(None), rows
    # Old exporters write a loose edge as a face of two corners; on the last line, that is a file cut short.
    short = (counts < min(width, 2)) | ((counts < width) & (rows == len(lines) - 1))
    if short.any():
        raise lines.error(rows[short][0], f"it has {counts[short][0]} corners, but needs {width}")
    primitive_rows = np.repeat(rows, counts - width + 1)
    if width == 3:
        return triangulate(positions, elements.positions, counts), primitive_rows
    return segments(counts) if width == 2 else slice(None), primitive_rows


def _point_cloud(pools: Pools) -> _Piece:
    every = np.arange(len(pools.positions))
    return _Piece(_State(), "points", every, None, every if len(pools.normals) == len(every) else None)


def _draw(source: Source, piece: _Piece, pools: Pools, materials: Materials) -> Node:
    material, mapping = materials.surface(
        piece.state.material, piece.uvs is not None, pools.colors is not None
    )
    indices, (used, *others) = weld(
        piece.positions, *(c for c in (piece.uvs, piece.normals) if c is not None)
    )
    uvs = normals = None
    if piece.uvs is not None:
        uvs = pools.uvs.take(others[0], axis=0)
        uvs = top_left_uvs(uvs * mapping.scale + mapping.offset if mapping else uvs)
    if piece.normals is not None:
        normals = usable_normals(pools.normals.take(others[-1], axis=0))
    colors = None if pools.colors is None else pools.colors.take(used, axis=0)
    name = plain(piece.state.group or piece.state.material)
    with source.blaming("vertices"):
        return VertexIndexDraw(
            pools.positions.take(used, axis=0),
            None if piece.topology == "points" and len(used) == len(indices) else indices,
            normals,
            uvs,
            colors,
            material,
            piece.topology,
            name=name,
        )
