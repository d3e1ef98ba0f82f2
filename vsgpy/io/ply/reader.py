"""From a PLY file's records to draws."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.io.attributes import (
    BAD_POSITION,
    GREY,
    WHITE,
    Y_UP,
    Z_UP,
    finite,
    first_bad_row,
    top_left_uvs,
    usable_normals,
)
from vsgpy.io.images import read_image
from vsgpy.io.ply.binary_body import read_binary_body
from vsgpy.io.ply.colors import colors_of
from vsgpy.io.ply.header import parse_header
from vsgpy.io.ply.records import Lists, Records
from vsgpy.io.ply.text_body import read_text_body
from vsgpy.io.polygons import segments, spans, starts_of, strip_triangles, triangulate
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.io.surfaces import alpha_mode_for, never_invisible
from vsgpy.io.welding import groups, weld
from vsgpy.scene import Material, Model, Node, Texture, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import Topology

_ELEMENTS = {"vertex", "face", "tristrips", "edge", "material"}
_UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_TEXTURE_FILE = re.compile(rb"comment\s+TextureFile\s+(.+)", re.IGNORECASE)
_Z_UP_TOOLS = re.compile(
    rb"\b(blender|rhinoceros|cloudcompare|agisoft|metashape|pix4d|realitycapture|pdal|freecad|sketchup)",
    re.IGNORECASE,
)


class _Points(NamedTuple):
    positions: Array
    normals: Array | None
    uvs: Array | None
    colors: Array | None

    def take(self, rows: Array) -> "_Points":
        others = (None if column is None else column[rows] for column in self[1:])
        return _Points(self.positions[rows], *others)


def read(source: Source) -> Model:
    data = source.read()
    header = parse_header(source, data)
    if not any(element.name == "vertex" for element in header.elements):
        raise source.error("header", 'it declares no "vertex" element')
    elements = (read_text_body if header.is_text else read_binary_body)(source, data, header, _ELEMENTS)
    texture_names = [match[1] for match in map(_TEXTURE_FILE.match, header.comments) if match]
    root = Model(_Builder(source, elements, texture_names).draws())
    remarks = (comment for comment in header.comments if not _TEXTURE_FILE.match(comment))
    root.up = Z_UP if any(map(_Z_UP_TOOLS.search, remarks)) else Y_UP
    return root


class _Builder:
    def __init__(self, source: Source, elements: dict[str, Records], texture_names: list[bytes]) -> None:
        self._source, self._elements, self._texture_names = source, elements, texture_names
        self._textures: dict[int, Texture | None] = {}
        self._points = self._read_points()
        source.expect([os.fsdecode(name.strip(b'"'))] for name in texture_names)

    def draws(self) -> list[Node]:
        draws = [*self._faces(), *self._strips(), *self._edges()]
        if not draws and len(self._points.positions):
            draws.append(self._draw(self._points, None, "points"))
        return draws

    def _read_points(self) -> _Points:
        vertices = self._elements.get("vertex")
        if vertices is None:
            return _Points(np.empty((0, 3)), None, None, None)
        positions = vertices.vectors("x y z")
        if positions is None:
            raise self._source.error("header", "a vertex needs the properties x, y and z")
        if (bad := first_bad_row(positions)) is not None:
            raise self._source.error(f"vertex {bad}", BAD_POSITION)
        normals, uvs = vertices.vectors("nx ny nz", "normal_x normal_y normal_z"), vertices.vectors(*_UVS)
        return _Points(
            positions,
            None if normals is None else usable_normals(normals),
            None if uvs is None else top_left_uvs(uvs),
            colors_of(vertices, self._elements.get("material")),
        )

    def _faces(self) -> Iterator[Node]:
        faces = self._elements.get("face")
        if faces is None:
            return
        counts, indices = self._checked(faces, self._index_lists(faces))
        all_triangles = _all_equal(counts, 3)
        corners = (
            slice(None) if all_triangles else triangulate(self._points.positions, indices, counts).ravel()
        )
        indices, uvs = indices[corners], self._corner_uvs(faces, counts)
        colors, numbers = colors_of(faces, self._elements.get("material")), faces.scalars.get("texnumber")
        if (
            self._points.colors is not None
            and colors is not None
            and np.ptp(self._points.colors, axis=0).any()
        ):
            colors = None  # vertex colours that vary say more
        if uvs is None and colors is None and numbers is None:
            if len(indices):
                yield self._draw(self._points, indices, "triangles")
            return
        face_of = np.repeat(np.arange(len(faces)), 3 * np.maximum(counts - 2, 0))
        uvs = None if uvs is None else uvs[corners]
        for number, rows in groups(
            np.zeros_like(face_of) if numbers is None else numbers.astype(int)[face_of]
        ):
            chosen_colors = None if colors is None else colors[face_of[rows]]
            points, welded = self._split(indices[rows], None if uvs is None else uvs[rows], chosen_colors)
            yield self._draw(points, welded, "triangles", number)

    def _strips(self) -> Iterator[Node]:
        strips = self._elements.get("tristrips")
        if strips is None:
            return
        counts, indices = self._index_lists(strips)
        is_break = indices == -1
        self._checked(strips, Lists(counts, np.where(is_break, 0, indices)))
        kept_before = np.concatenate([[0], np.cumsum(~is_break)])
        stops = np.union1d(kept_before[np.flatnonzero(is_break)], kept_before[np.cumsum(counts)])
        triangles = indices[~is_break][strip_triangles(np.diff(stops, prepend=0))]
        if len(triangles):
            yield self._draw(self._points, triangles, "triangles")

    def _edges(self) -> Iterator[Node]:
        edges = self._elements.get("edge")
        if edges is None:
            return
        if (pairs := edges.vectors("vertex1 vertex2", "v0 v1", "v1 v2")) is not None:
            lists = Lists(np.full(len(pairs), 2), pairs.ravel())
        elif edges.lists:
            lists = self._index_lists(edges)
        else:
            return
        counts, indices = self._checked(edges, lists)
        indices, colors = indices[segments(counts).ravel()], colors_of(edges)
        if len(indices):
            colors = None if colors is None else np.repeat(colors, 2 * np.maximum(counts - 1, 0), axis=0)
            yield self._draw(*self._split(indices, None, colors), "lines")

    def _index_lists(self, records: Records) -> Lists:
        for name in (
            "vertex_indices",
            "vertex_index",
            *(name for name in records.lists if name != "texcoord"),
        ):
            if name in records.lists:
                return records.lists[name]
        raise self._source.error("header", f"a {records.element.name} needs the list vertex_indices")

    def _checked(self, records: Records, lists: Lists) -> Lists:
        """With uint32 indices, all of which name a vertex."""
        counts, values = lists
        # Seen as unsigned, a negative index is too large, so one pass finds both faults.
        indices = values.view(np.uint32) if values.dtype == np.int32 else values.astype(np.uint32, copy=False)
        exact = values.dtype in (np.int32, np.uint32) or (indices == values).all()
        size = len(self._points.positions)
        if len(indices) and (not exact or indices.max() >= size):
            corner = ((indices != values) | (indices >= size)).argmax()
            raise self._source.error(
                f"{records.element.name} {np.searchsorted(np.cumsum(counts), corner, 'right')}",
                f"there is no vertex {values[corner]}: the file has {size}, counted from 0",
            )
        return Lists(counts, indices)

    def _corner_uvs(self, faces: Records, counts: Array) -> Array | None:
        if "texcoord" not in faces.lists or not len(faces.lists["texcoord"].values):
            return None
        lengths, values = faces.lists["texcoord"]
        mapped = lengths > 0
        if (wrong := mapped & (lengths != 2 * counts)).any():
            raise self._source.error(f"face {wrong.argmax()}", "texcoord needs two numbers for each corner")
        uvs = np.zeros((counts.sum(), 2), np.float32)
        uvs[spans(starts_of(counts)[mapped], counts[mapped])] = finite(values).reshape(-1, 2)
        return top_left_uvs(uvs)

    def _split(self, indices: Array, uvs: Array | None, colors: Array | None) -> tuple[_Points, Array]:
        """Vertices and indices for corners that have uvs or colours of their own."""
        uv_columns, color_columns = ([] if values is None else list(values.T) for values in (uvs, colors))
        welded, (used, *columns) = weld(indices, *uv_columns, *color_columns)
        points = self._points.take(used)
        if uv_columns:
            points = points._replace(uvs=np.stack(columns[:2], axis=1))
        if color_columns:
            points = points._replace(colors=np.stack(columns[len(uv_columns) :], axis=1))
        return points, welded

    def _texture(self, number: int) -> Texture | None:
        if number not in self._textures and 0 <= number < len(self._texture_names):
            name, self._textures[number] = self._texture_names[number].strip(b'"'), None
            path = self._source.find_asset([os.fsdecode(name)], "texture")
            if path is not None and (pixels := read_image(self._source, path)) is not None:
                self._textures[number] = Texture(never_invisible(pixels), name=plain(path.name))
        return self._textures.get(number)

    def _draw(
        self, points: _Points, indices: Array | None, topology: Topology, texture_number: int = 0
    ) -> Node:
        texture = None if points.uvs is None else self._texture(texture_number)
        colors = None if texture else points.colors  # a scan with both has the same colours in each
        material = Material(
            WHITE if texture or colors is not None else GREY,
            texture,
            double_sided=True,
            alpha_mode="blend" if colors is not None and colors.shape[1] == 4 else alpha_mode_for(texture),
        )
        self._source.progress(0.9)
        with self._source.blaming("vertices"):
            return VertexIndexDraw(
                points.positions, indices, points.normals, points.uvs, colors, material, topology
            )


def _all_equal(counts: Array, count: int) -> bool:
    distinct = counts[:1] if counts.strides == (0,) else counts  # even records broadcast one length
    return bool((distinct == count).all())
