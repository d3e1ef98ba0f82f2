"""From a PLY file's records to draws."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.io.attributes import GREY, WHITE, stated_up, top_left_uvs
from vsgpy.io.field_names import with_standard_names
from vsgpy.io.images import read_image
from vsgpy.io.ply.binary_body import read_binary_body
from vsgpy.io.ply.colors import colors_of
from vsgpy.io.ply.header import Header, parse_header
from vsgpy.io.ply.records import Lists, Records
from vsgpy.io.ply.splats import splat_coefficients, unpack_splats
from vsgpy.io.ply.text_body import read_text_body
from vsgpy.io.polygons import segments, strip_triangles, triangulate
from vsgpy.io.printable import plain, quoted
from vsgpy.io.repairs import Repairs, intact
from vsgpy.io.sides import back_to_back, may_be_backed
from vsgpy.io.source import Source
from vsgpy.io.surfaces import alpha_mode_for, never_invisible
from vsgpy.io.welding import groups, weld
from vsgpy.runs import spans, starts_of
from vsgpy.scene import Material, Model, Node, Texture, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import CORNERS, Topology
from vsgpy.scene.node import Y_UP, Z_UP

_ELEMENTS = {"vertex", "face", "tristrips", "edge", "material", "chunk"}
_NORMALS = ("nx ny nz", "normal_x normal_y normal_z", "scalar_nx scalar_ny scalar_nz")
_UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t", "texcoord_u texcoord_v", "tu tv")
_TEXTURE_FILE = re.compile(rb"(?:comment|obj_info)\s+Texture_?File[\s:]+(.+)", re.IGNORECASE)
_Z_UP_TOOLS = re.compile(
    rb"\b(blender|rhinoceros|cloudcompare|agisoft|metashape|pix4d|realitycapture|pdal|freecad|sketchup)",
    re.IGNORECASE,
)


class _Points(NamedTuple):
    positions: Array
    normals: Array | None
    uvs: Array | None
    colors: Array | None
    fields: dict[str, Array]

    def take(self, rows: Array) -> "_Points":
        normals, uvs, colors = (None if column is None else column[rows] for column in self[1:4])
        fields = {name: values[rows] for name, values in self.fields.items()}
        return _Points(self.positions[rows], normals, uvs, colors, fields)


def read(source: Source) -> Model:
    data = source.read()
    header = parse_header(source, data)
    if not any(element.name == "vertex" for element in header.elements):
        raise source.error("header", 'it declares no "vertex" element')
    elements = (read_text_body if header.is_text else read_binary_body)(source, data, header, _ELEMENTS)
    texture_names = [match[1] for match in map(_TEXTURE_FILE.match, header.comments) if match]
    root = Model(_Builder(source, elements, texture_names).draws())
    if ignored := _ignored(header, elements):
        root.facts["ignored_properties"] = ignored
    remarks = (comment for comment in header.comments if not _TEXTURE_FILE.match(comment))
    root.up = stated_up(data) or (Z_UP if any(map(_Z_UP_TOOLS.search, remarks)) else Y_UP)
    return root


def _ignored(header: Header, elements: dict[str, Records]) -> list[str]:
    """The elements that were not read, and the values of vertices that were not."""
    names = [each.name for each in header.elements if each.size and each.name not in _ELEMENTS]
    if (vertices := elements.get("vertex")) is not None:
        names += [each.name for each in vertices.element.properties if each.name not in vertices.used]
    return names


class _Builder:
    def __init__(self, source: Source, elements: dict[str, Records], texture_names: list[bytes]) -> None:
        self._source, self._elements, self._texture_names = source, elements, texture_names
        self._textures: dict[int, Texture | None] = {}
        self._repairs = Repairs()
        self._usable: Array | None = None  # flags for the vertices, unless all are
        self._points = self._read_points()
        source.expect([os.fsdecode(name.strip(b'"'))] for name in texture_names)

    def draws(self) -> list[Node]:
        draws = [*self._faces(), *self._strips(), *self._edges()]
        if not draws and len(self._points.positions):
            points = self._points if self._usable is None else self._points.take(self._usable)
            draws.append(self._draw(points, None, "points"))
        if draws and self._texture_names and not self._textures:
            cause = f"loaded without the texture {quoted(self._texture_names[0])}: no uvs were found for it"
            self._source.warn(cause, "Export it with s and t for each vertex, or texcoord for each face")
        self._repairs.report(self._source)
        return draws

    def _read_points(self) -> _Points:
        vertices = self._elements.get("vertex")
        if vertices is None:
            return _Points(np.empty((0, 3)), None, None, None, {})
        if "x" not in vertices.scalars and vertices.names("packed_position"):
            unpack_splats(self._source, vertices, self._elements.get("chunk"))
        positions = vertices.vectors("x y z")
        if positions is None:
            cause = "vertices without the properties x, y and z are not supported"
            raise self._source.error("header", cause, "Export it with those")
        positions, self._usable = self._repairs.positions(positions)
        normals, uvs = vertices.vectors(*_NORMALS), vertices.vectors(*_UVS)
        return _Points(
            positions,
            None if normals is None else self._repairs.normals(normals, self._usable),
            None if uvs is None else top_left_uvs(self._repairs.filled("uv", uvs, 0, self._usable)),
            colors_of(vertices, self._repairs, self._elements.get("material"), self._usable),
            with_standard_names(vertices.rest(without=splat_coefficients(vertices))),
        )

    def _faces(self) -> Iterator[Node]:
        faces, points = self._elements.get("face"), self._points
        if faces is None:
            return
        counts, indices = self._checked(faces, self._index_lists(faces))
        corners = (
            slice(None) if _all_equal(counts, 3) else triangulate(points.positions, indices, counts).ravel()
        )
        indices, uvs = indices[corners], self._corner_uvs(faces, counts)
        colors = colors_of(faces, self._repairs, self._elements.get("material"))
        numbers = faces.scalars.get("texnumber")
        if points.colors is not None and colors is not None and np.ptp(points.colors, axis=0).any():
            colors = None  # vertex colours that vary say more
        has_own_looks = not (uvs is None and colors is None and numbers is None)
        has_looks = has_own_looks or points.colors is not None or points.uvs is not None
        sides_may_differ = colors is not None or (
            has_looks
            and may_be_backed(points.positions, indices.reshape(-1, 3), own_vertices=not has_own_looks)
        )
        if not has_own_looks and not sides_may_differ:
            yield from self._indexed(indices, "triangles")
            return
        face_of = np.repeat(np.arange(len(faces)), np.maximum(counts - 2, 0))
        backed = back_to_back(points.positions, indices.reshape(-1, 3), face_of) if sides_may_differ else None
        if not has_own_looks and backed is None:
            yield from self._indexed(indices, "triangles")
            return
        keys = np.zeros_like(face_of) if numbers is None else 2 * numbers.astype(int)[face_of]
        keys, face_of = np.repeat(keys if backed is None else keys + backed, 3), np.repeat(face_of, 3)
        uvs = None if uvs is None else uvs[corners]
        for key, rows in groups(keys):
            own = None if uvs is None else uvs[rows], None if colors is None else colors[face_of[rows]]
            if split := self._split(indices[rows], *own, 3):
                yield self._draw(*split, "triangles", key // 2, double_sided=not key % 2)

    def _indexed(self, indices: Array, topology: Topology) -> Iterator[Node]:
        if len(indices):
            kept = indices if self._usable is None else intact(indices, self._usable, CORNERS[topology])
            yield self._draw(self._points, kept, topology)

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
        yield from self._indexed(triangles, "triangles")

    def _edges(self) -> Iterator[Node]:
        edges = self._elements.get("edge")
        if edges is None:
            return
        if (pairs := edges.vectors("vertex1 vertex2", "vertex_1 vertex_2", "v0 v1", "v1 v2")) is not None:
            lists = Lists(np.full(len(pairs), 2), pairs.ravel())
        elif edges.lists:
            lists = self._index_lists(edges)
        else:
            self._source.warn("loaded without its edges", "Export them with vertex1 and vertex2")
            return
        counts, indices = self._checked(edges, lists)
        indices, colors = indices[segments(counts).ravel()], colors_of(edges, self._repairs)
        colors = None if colors is None else np.repeat(colors, 2 * np.maximum(counts - 1, 0), axis=0)
        if split := self._split(indices, None, colors, 2):
            yield self._draw(*split, "lines")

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
        uvs[spans(starts_of(counts)[mapped], counts[mapped])] = self._repairs.filled(
            "uv", values.reshape(-1, 2)
        )
        return top_left_uvs(uvs)

    def _split(
        self, indices: Array, uvs: Array | None, colors: Array | None, corners: int
    ) -> tuple[_Points, Array] | None:
        """Vertices and indices for corners that have uvs or colours of their own; None if none is usable."""
        if self._usable is not None:
            kept = intact(None, self._usable[indices], corners).ravel()
            indices = indices[kept]
            uvs, colors = (None if values is None else values[kept] for values in (uvs, colors))
        if not len(indices):
            return None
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
                self._textures[number] = Texture(
                    never_invisible(pixels), name=plain(path.name), jpeg=self._source.jpegs.get(path)
                )
        return self._textures.get(number)

    def _draw(
        self,
        points: _Points,
        indices: Array | None,
        topology: Topology,
        texture_number: int = 0,
        double_sided: bool = True,
    ) -> Node:
        texture = None if points.uvs is None else self._texture(texture_number)
        colors = None if texture else points.colors  # a scan with both has the same colours in each
        material = Material(
            WHITE if texture or colors is not None else GREY,
            texture,
            double_sided=double_sided,
            alpha_mode="blend" if colors is not None and colors.shape[1] == 4 else alpha_mode_for(texture),
        )
        if texture is None:
            self._source.placeholders.add(material)
        self._source.progress(0.9)
        with self._source.blaming("vertices"):
            return VertexIndexDraw(
                points.positions,
                indices,
                points.normals,
                points.uvs,
                colors,
                material,
                topology,
                fields=points.fields or None,
            )


def _all_equal(counts: Array, count: int) -> bool:
    distinct = counts[:1] if counts.strides == (0,) else counts  # even records broadcast one length
    return bool((distinct == count).all())
