"""From an OBJ file's statements to a draw for each object, group and material."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.io.attributes import stated_up, top_left_uvs, usable_normals
from vsgpy.io.lines import Lines
from vsgpy.io.obj.libraries import Libraries
from vsgpy.io.obj.materials import Materials, Use
from vsgpy.io.obj.smoothing import smooth_normals, smoothing_groups
from vsgpy.io.obj.statements import ABSENT, Elements, Pools, read_elements, read_pools
from vsgpy.io.polygons import segments, triangulate
from vsgpy.io.printable import plain, quoted
from vsgpy.io.repairs import Repairs
from vsgpy.io.sides import back_to_back, may_be_backed
from vsgpy.io.source import Source
from vsgpy.io.welding import groups, weld
from vsgpy.scene import Group, Model, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import CORNERS, Topology
from vsgpy.scene.node import Y_UP

_TOPOLOGIES: dict[bytes, Topology] = {b"f": "triangles", b"l": "lines", b"p": "points"}
_CONTINUATION = re.compile(rb"\\[ \t]*\n")
_COMMENT_OR_CONTINUATION = re.compile(rb"(#[^\n]*)|\\[ \t]*\n")
_HAS_UVS, _HAS_NORMALS, _BACKED, _FORMS = 1, 2, 4, 8
# Statements besides those of vertices and elements, which are read or change nothing that is drawn.
_OTHER_KEYWORDS = re.compile(
    rb"(?:[ogs]|usemtl|mtllib|vp|mg|lod|bevel|[cd]_interp|shadow_obj|trace_obj|[cs]tech"
    rb"|cstype|deg|bmat|step|curv2?|surf|parm|trim|hole|scrv|sp|end|con)\s",
    re.IGNORECASE,
)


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
    backed: bool = False  # by other faces, which are what is seen from behind


def read(source: Source) -> Model:
    pools, pieces, libraries, up = _parse(source)
    materials = Materials(source, libraries)
    materials.expect(piece.state.material for piece in pieces if piece.uvs is not None)
    objects: dict[bytes, list[Node]] = {}
    for piece in pieces:
        objects.setdefault(piece.state.object, []).append(_draw(source, piece, pools, materials))
        source.progress(0.9)
    materials.finish()
    root = Model(
        [*objects.pop(b"", []), *(Group(draws, name=plain(name)) for name, draws in objects.items())]
    )
    root.up = up or Y_UP
    return root


def _parse(source: Source) -> tuple[Pools, list[_Piece], Libraries, list[float] | None]:
    """The text and its lines are freed on return, so the draws can take their memory."""
    lines = Lines(source, source.read(), reflow=_join_continued)
    repairs = Repairs()
    pools = read_pools(lines, repairs)
    elements = {topology: read_elements(lines, keyword, pools) for keyword, topology in _TOPOLOGIES.items()}
    statements = [lines.after_keyword(row) for row in lines.beginning_with(b"mtllib")]
    libraries = Libraries(source, statements, any(map(lines.after_keyword, lines.beginning_with(b"usemtl"))))
    cutter = _Cutter(lines, pools, libraries.has_maps)
    pieces = [piece for kind, each in elements.items() if each for piece in cutter.pieces(each, kind)]
    pools = cutter.pools
    free_form = np.concatenate([lines.beginning_with(b"surf"), lines.beginning_with(b"curv")])
    if len(free_form) and not pieces:
        raise lines.error(free_form.min(), "free-form surfaces are not supported", "Export them as polygons")
    if len(free_form):
        source.warn("loaded without its free-form curves and surfaces", "Export them as polygons")
    if not len(pools.positions):
        raise source.error("", "it has no vertices", "Check that it is a Wavefront OBJ file, saved as UTF-8")
    repairs.report(source)
    _warn_of_unknown(source, lines, [*pools.rows, *(each.rows for each in elements.values() if each)])
    if not pieces and (pools.usable_positions is None or not any(elements.values())):
        pieces = [_point_cloud(pools)]
    return pools, pieces, libraries, stated_up(lines.text)


def _join_continued(text: bytes) -> bytes:
    if b"\\" not in text or not _CONTINUATION.search(text):
        return text
    return _COMMENT_OR_CONTINUATION.sub(lambda match: match[1] or b" " * len(match[0]), text)


def _warn_of_unknown(source: Source, lines: Lines, read_rows: list[Array]) -> None:
    others = lines.initials != ord("#")
    for rows in read_rows:
        others[rows] = False
    starts = map(lines.offset, np.flatnonzero(others).tolist())
    if unknown := [start for start in starts if not _OTHER_KEYWORDS.match(lines.text, start)]:
        example = quoted(lines.text[unknown[0] : lines.text.index(b"\n", unknown[0])])
        cause = f"ignored statements that are not supported: {len(unknown)}, such as {example}"
        source.warn(cause, "Export it without them, or begin them with #")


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


class _Cutter:
    """Cuts elements into pieces. `pools` gains the normals of smoothing groups."""

    def __init__(self, lines: Lines, pools: Pools, has_maps: bool) -> None:
        self._lines, self.pools, self._has_maps = lines, pools, has_maps
        self._change_rows, self._sequence, self._states = _states(lines)

    def pieces(self, elements: Elements, topology: Topology) -> Iterator[_Piece]:
        width, pools = CORNERS[topology], self.pools
        corners, rows = _primitives(self._lines, elements, width, pools.positions)
        if pools.usable_positions is not None:
            corners = np.arange(len(elements.positions))[corners].reshape(-1, width)
            kept = pools.usable_positions[elements.positions[corners]].all(axis=1)
            corners, rows = corners[kept], rows[kept]
        positions, uvs, normals = (
            None if column is None else column[corners].reshape(-1, width)
            for column in (elements.positions, elements.uvs, elements.normals)
        )
        assert positions is not None
        if normals is not None and pools.usable_normals is not None:
            normals = np.where(pools.usable_normals[normals], normals, ABSENT)  # those faces are flat
        spans = np.diff(np.searchsorted(rows, self._change_rows), prepend=0, append=len(rows))
        keys = np.repeat(self._sequence * _FORMS, spans)
        if topology == "triangles":
            is_mapped = self._has_maps and uvs is not None
            if (backed := self._backed(positions, rows, self._sequence[spans > 0], is_mapped)) is not None:
                keys += _BACKED * backed
            normals = self._smoothed(positions, normals, rows, keys)
        for flag, column in ((_HAS_UVS, uvs), (_HAS_NORMALS, normals)):
            if column is not None:
                keys += flag if column.min(initial=0) != ABSENT else flag * (column != ABSENT).all(axis=1)
        for key, chosen in groups(keys):
            yield _Piece(
                self._states[key // _FORMS],
                topology,
                positions[chosen].ravel(),
                uvs[chosen].ravel() if uvs is not None and key & _HAS_UVS else None,
                normals[chosen].ravel() if normals is not None and key & _HAS_NORMALS else None,
                bool(key & _BACKED),
            )

    def _backed(self, triangles: Array, rows: Array, states: Array, is_mapped: bool) -> Array | None:
        """Flags for the triangles that have a face behind them, if that may look different."""
        positions, has_colors = self.pools.positions, self.pools.colors is not None
        sides_may_differ = len({self._states[number].material for number in states.tolist()}) > 1 or (
            (is_mapped or has_colors) and may_be_backed(positions, triangles, own_vertices=not is_mapped)
        )
        return back_to_back(positions, triangles, rows) if sides_may_differ else None

    def _smoothed(self, triangles: Array, normals: Array | None, rows: Array, keys: Array) -> Array | None:
        """`normals`, with new ones for the triangles that lack them and are in a smoothing group."""
        if normals is not None and normals.min(initial=0) != ABSENT:
            return normals
        if (numbers := smoothing_groups(self._lines, rows)) is None:
            return normals
        normals = np.full(triangles.shape, ABSENT) if normals is None else normals
        chosen = (numbers > 0) & (normals == ABSENT).any(axis=1)
        if chosen.any():
            # Faces that lie back to back would cancel out, so each side is smoothed on its own.
            numbers += np.where(keys & _BACKED, keys * (numbers.max() + 1), 0)
            made, indices = smooth_normals(self.pools.positions, triangles[chosen], numbers[chosen])
            normals[chosen] = np.where(indices == ABSENT, ABSENT, indices + len(self.pools.normals))
            self.pools = self.pools._replace(normals=np.concatenate([self.pools.normals, made]))
        return normals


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
    count = len(pools.positions)
    every = np.arange(count) if pools.usable_positions is None else np.flatnonzero(pools.usable_positions)
    return _Piece(_State(), "points", every, None, every if len(pools.normals) == count else None)


def _draw(source: Source, piece: _Piece, pools: Pools, materials: Materials) -> Node:
    channels = 0 if pools.colors is None else pools.colors.shape[1]
    material, mapping = materials.surface(
        Use(piece.state.material, piece.uvs is not None, channels, piece.backed)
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
