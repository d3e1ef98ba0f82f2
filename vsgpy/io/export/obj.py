"""Wavefront OBJ. All vertices come first, and a vertex has the same number as its uv and its normal."""

import math
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from vsgpy.io.export import looks
from vsgpy.io.export.mesh import Mesh, uvs_of
from vsgpy.io.export.mtl import NO_MATERIAL, Library, Look
from vsgpy.io.export.output import Output
from vsgpy.io.export.parts import Owner, Part, parts_of
from vsgpy.io.export.text import Names, as_text, fractions, one_line, remarks, side_by_side, whole_numbers
from vsgpy.runs import slices
from vsgpy.scene import Node
from vsgpy.scene.arrays import Array

_DECIMALS, _UV_DECIMALS, _COLOR_DECIMALS = 6, 7, 4
_DIGITS = 7  # of the size of the smallest part, as float32 has
_ROWS_AT_ONCE = 2**14  # their text then stays in the processor's cache
_KEYWORDS = {1: b"p", 2: b"l", 3: b"f"}


def write(scene: Node, output: Output) -> None:
    parts = parts_of(scene, output)
    mesh = Mesh(parts, output.frame)
    colors, used = _colors_and_looks(mesh, output)
    library = Library(filter(None, used), output)
    mappings = [
        look.mapping if look else part.material.uv_mapping("texture")
        for part, look in zip(parts, used, strict=True)
    ]
    has_uvs = np.array(
        [uvs_of(part.draw, mapping) is not None for part, mapping in zip(parts, mappings, strict=True)], bool
    )
    has_normals = mesh.has("normals")
    looks.report_fields(parts, output)
    looks.report_unlit(parts, output)
    header = [f"# {text}\n" for text in remarks(scene, output)]
    if library.names:
        header.append(f"mtllib {library.write()}\n")
    with output.main() as file:
        file.write("".join(header).encode())
        _write_vectors(
            file,
            b"v",
            (mesh.positions, _decimals(mesh)),
            *([] if colors is None else [(colors, _COLOR_DECIMALS)]),
        )
        if has_uvs.any():
            _write_vectors(file, b"vt", (mesh.uvs(mappings) * (1, -1) + (0, 1), _UV_DECIMALS))
        if has_normals.any():
            _write_vectors(file, b"vn", (mesh.normals, _DECIMALS))
        headings = _headings(parts, [library.names[look] if look else NO_MATERIAL for look in used])
        _write_elements(file, mesh, has_uvs + 2 * has_normals, headings)


def _colors_and_looks(mesh: Mesh, output: Output) -> tuple[Array | None, list[Look | None]]:
    """(n, 3) vertex colours in 0..1 if any part needs them, and each part's material if it needs one.

    Some readers multiply the two colours and others take either, so a part's colour is all in one of them. Only
    a grey is in both, since beside vertex colours it counts as an exporter's default.
    """
    tints, used, has_colors = list[tuple[float, ...]](), list[Look | None](), False
    for part in mesh.parts:
        tint, material = looks.tint_of(part), part.material
        has_own = part.has_colors
        look = Look.of(part, (1.0, 1.0, 1.0, tint[3]) if has_own else tint, output)
        is_grey = max(tint[:3]) - min(tint[:3]) < 1e-5 and not look.textures[0]
        tints.append((*tint[:3], 1.0) if has_own or is_grey else looks.WHITE)
        says_more = material.name or tint[3] < 1 or look.textures[0] or looks.has_finish(material)
        used.append(look if says_more or not has_own else None)
        has_colors |= has_own
    if not has_colors:
        return None, used
    colors = mesh.colors(np.array(tints))
    shown = mesh.per_vertex(np.array([looks.shows_alpha(part.material) for part in mesh.parts]))
    if (colors[shown, 3] < 255).any():
        output.left_out("the transparency of vertices and instances")
    return colors[:, :3] / np.float32(255), used


def _decimals(mesh: Mesh) -> int:
    if not mesh.count:
        return _DECIMALS
    low, high = (extreme.reduceat(mesh.positions, mesh.starts[:-1]) for extreme in (np.minimum, np.maximum))
    sizes = np.subtract(high, low, dtype=np.float64).max(axis=1)
    smallest = sizes[sizes > 0].min() if sizes.any() else np.abs(high).max() or 1
    return max(_DECIMALS, _DIGITS - math.ceil(math.log10(smallest)))


def _write_vectors(file: BinaryIO, keyword: bytes, *columns: tuple[Array, int]) -> None:
    for run in slices(len(columns[0][0]), _ROWS_AT_ONCE):
        numbers = (fractions(values[run], decimals) for values, decimals in columns)
        file.write(as_text(side_by_side(run.stop - run.start, keyword, *numbers, b"\n")))


def _headings(parts: list[Part], materials: list[str]) -> Iterator[bytes]:
    """The statements that go before the elements of each part."""
    objects, owner, name, group, material = Names("object", key=str), Owner(""), "", "", NO_MATERIAL
    for part, own_material in zip(parts, materials, strict=True):
        text = ""
        if is_new := part.owner is not owner:
            owner, name = part.owner, objects.new(one_line(part.owner.name))
            text += f"o {name}\n"
        is_named = part.draw.name not in (owner.name, part.material.name)
        # A group lasts until the next. And assimp joins objects that share a first word, unless each has a group.
        own_group = (one_line(part.draw.name) if is_named else "") or (name if group or " " in name else "")
        if own_group and (is_new or own_group != group):
            text += f"g {(group := own_group)}\n"
        if own_material != material or (text and material != NO_MATERIAL):
            text += f"usemtl {(material := own_material)}\n"
        yield text.encode()


def _write_elements(file: BinaryIO, mesh: Mesh, forms: Array, headings: Iterator[bytes]) -> None:
    """forms: for each part, 1 if it has uvs plus 2 if it has normals"""
    counts, kinds = mesh.primitive_counts, list(zip(mesh.corners.tolist(), forms.tolist(), strict=True))
    texts = {}
    for corners, form in set(kinds):
        alike, own = mesh.corners == corners, (mesh.corners == corners) & (forms == form)
        primitives = mesh.primitives(corners)
        if (alike != own).any():
            primitives = primitives[np.repeat(own[alike], counts[alike])]
        texts[corners, form] = _Lines(primitives, form)
    for kind, count, heading in zip(kinds, counts.tolist(), headings, strict=True):
        file.write(heading)
        texts[kind].write(file, count)


class _Lines:
    """The statements of (m, corners) primitives, made many at a time and handed out in order."""

    def __init__(self, primitives: Array, form: int) -> None:
        self._texts = (_statements(primitives[run], form) for run in slices(len(primitives), _ROWS_AT_ONCE))
        self._text, self._starts, self._next = b"", np.zeros(1, np.intp), 0

    def write(self, file: BinaryIO, count: int) -> None:
        while count:
            if self._next == len(self._starts) - 1:
                self._text, self._next = next(self._texts), 0
                self._starts = np.flatnonzero(np.frombuffer(b"\n" + self._text, np.uint8) == ord("\n"))
            stop = min(self._next + count, len(self._starts) - 1)
            file.write(self._text[self._starts[self._next] : self._starts[stop]])
            count, self._next = count - (stop - self._next), stop


def _statements(primitives: Array, form: int) -> bytes:
    number = whole_numbers(primitives.ravel().astype(np.int32) + 1)
    rest: list[Array | bytes] = [[], [b"/", number], [b"//", number], [b"/", number, b"/", number]][form]  # type: ignore[assignment]
    corners = side_by_side(len(number), b" ", number, *rest).reshape(len(primitives), -1)
    return as_text(side_by_side(len(primitives), _KEYWORDS[primitives.shape[1]], corners, b"\n"))
