"""Binary PLY: one list of vertices, with the triangles and lines between them."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from vsgpy.io.attributes import GREY
from vsgpy.io.export import looks
from vsgpy.io.export.mesh import Mesh, single_precision_error
from vsgpy.io.export.output import Output, counted
from vsgpy.io.export.parts import Part, parts_of
from vsgpy.io.export.shown import DEFAULT_MATERIAL
from vsgpy.io.export.text import Names, one_word, remarks
from vsgpy.runs import slices
from vsgpy.scene import Model, Node, Texture
from vsgpy.scene.arrays import Array, unit
from vsgpy.scene.color import LINEAR, linear_to_srgb

_RECORDS_AT_ONCE = 2**16
_TYPES = {
    "i1": "char",
    "u1": "uchar",
    "i2": "short",
    "u2": "ushort",
    "i4": "int",
    "u4": "uint",
    "f4": "float",
    "f8": "double",
}
_TYPES |= {"i8": "int64", "u8": "uint64"}  # which few readers know
# Readers take properties of these names for something else than a field.
_RESERVED = re.compile(
    r"(scalar_)?(n?[xyz]|[rgbastuv]|red|green|blue|alpha)|rgba?|t[uv]|list|end_header|material_index|f_dc_\d"
    r"|(diffuse|ambient)_(red|green|blue|alpha)|normal_[xyz]|tex(ture|coord)_[stuv]",
    re.IGNORECASE,
)

Columns = dict[tuple[str, ...], Array]  # (n, k) values by the names of their k properties


def write(scene: Node, output: Output) -> None:
    parts = parts_of(scene, output)
    mesh, comments = Mesh(parts, output.frame), remarks(scene, output)
    is_coarse = single_precision_error(mesh.positions, scene.unit if isinstance(scene, Model) else None)
    columns: Columns = {
        ("x", "y", "z"): mesh.positions if is_coarse else mesh.positions.astype(np.float32, copy=False)
    }
    if mesh.has("normals").any():
        columns["nx", "ny", "nz"] = mesh.normals
    columns |= _appearance(mesh, comments, output) | dict(_fields(mesh))
    triangles, lines = mesh.primitives(3), mesh.primitives(2)
    if ("nx", "ny", "nz") in columns and (~mesh.has("normals") & (mesh.corners == 3)).any():
        columns, triangles, lines = _with_flat_normals(mesh, columns, triangles, lines)
    if (points := mesh.primitive_counts[mesh.corners == 1].sum()) and (mesh.corners > 1).any():
        output.left_out(f"{counted(points, 'point')}, but for loose vertices that most programs do not show")
    looks.report_names(parts, output)
    looks.report_unlit(parts, output)
    looks.report_finishes(parts, output)

    header = ["ply", "format binary_little_endian 1.0", *(f"comment {text}" for text in comments)]
    header.append(f"element vertex {len(columns['x', 'y', 'z'])}")
    header += (
        f"property {_TYPES[values.dtype.str[1:]]} {name}"
        for names, values in columns.items()
        for name in names
    )
    if len(triangles):
        header += f"element face {len(triangles)}", "property list uchar int vertex_indices"
    if len(lines):
        header += f"element edge {len(lines)}", "property int vertex1", "property int vertex2"
    with output.main() as file:
        file.write("\n".join([*header, "end_header\n"]).encode())
        _write_records(file, list(columns.values()))
        _write_records(file, [np.broadcast_to(np.uint8(3), (len(triangles), 1)), triangles])
        _write_records(file, [lines])


def _write_records(file: BinaryIO, columns: list[Array]) -> None:
    """Each column's row is copied as one item, which is several times quicker than number by number."""
    layout = np.dtype([("", f"V{values.itemsize * values.shape[1]}") for values in columns])
    buffer = np.empty(min(len(columns[0]), _RECORDS_AT_ONCE), layout)
    for run in slices(len(columns[0]), _RECORDS_AT_ONCE):
        records = buffer[: run.stop - run.start]
        for name, values in zip(layout.names or (), columns, strict=True):
            if run.start and not values.strides[0]:  # it is the same in every record, and there already
                continue
            rows = values[run].astype(values.dtype.newbyteorder("<"), copy=False)
            rows = rows if rows.strides[1] == rows.itemsize else np.ascontiguousarray(rows)
            records[name] = rows.view(layout[name])[:, 0]
        file.write(records.data)


def _appearance(mesh: Mesh, comments: list[str], output: Output) -> Columns:
    """A PLY file has one texture for all of it, or none."""
    parts, columns = mesh.parts, Columns()
    textures = [looks.texture_of(part, output) for part in parts]
    tints = [looks.tint_of(part) for part in parts]
    has_colors = any(part.has_colors for part in parts)
    uvs = (
        mesh.uvs([part.material.uv_mapping("texture") for part in parts])
        if any(textures) or mesh.has("uvs").any()
        else None
    )
    pictures = {
        (texture, tint, part.material.alpha_mode)
        for part, texture, tint in zip(parts, textures, tints, strict=True)
    }
    if uvs is not None and len(pictures) == 1 and (texture := textures[0]):
        picture = looks.base_picture(texture, parts[0].material, tints[0])
        comments.append(f"TextureFile {looks.written(picture, texture, output)}")
        looks.report_sampling(texture, bool(uvs.min() >= 0 and uvs.max() <= 1), output)
        colors = mesh.colors(np.ones((len(parts), 4))) if has_colors else None
        if colors is not None and colors.min() < 255:
            output.left_out(
                "the blend of its texture with its vertex colours: it has both, and programs show one"
            )
    elif uvs is not None and any(textures):
        count = len(set(filter(None, textures)))
        output.left_out(
            f"{counted(count, 'texture')}, but for the colour at each vertex (a PLY file has one for all its parts)"
        )
        colors = mesh.colors(np.array(tints)).copy()
        for texture, start, stop in zip(textures, mesh.starts, mesh.starts[1:], strict=False):
            if texture:
                colors[start:stop] = _times_texels(colors[start:stop], texture, uvs[start:stop])
        uvs = None  # with them, some readers would look for a texture and show no colours
    else:
        colors = mesh.colors(np.array(tints)) if has_colors or not all(map(_is_uncolored, parts)) else None
    if uvs is not None:
        columns["s", "t"] = np.column_stack([uvs[:, 0], 1 - uvs[:, 1]]).astype(np.float32)
    if colors is not None:
        if not (shown := np.array([looks.shows_alpha(part.material) for part in parts])).all():
            colors = np.where(
                mesh.per_vertex(shown)[:, None], colors, colors | np.array([0, 0, 0, 255], np.uint8)
            )
        width = 3 if colors[:, 3].min() == 255 else 4
        columns[("red", "green", "blue", "alpha")[:width]] = colors[:, :width]
    return columns


def _is_uncolored(part: Part) -> bool:
    """Whether it has no material, the grey that a file with no colours is given, or is a white cloud."""
    tint = looks.tint_of(part)
    return (
        part.material is DEFAULT_MATERIAL
        or tint == (*GREY, 1.0)
        or (tint == looks.WHITE and part.draw.corners == 1)
    )


def _times_texels(colors: Array, texture: Texture, uvs: Array) -> Array:
    places = []
    for values, wrap, size in zip(uvs.T.astype(np.float64), texture.wrap, texture.size, strict=True):
        inside = {"repeat": values % 1, "mirror": 1 - np.abs(values % 2 - 1), "clamp": values.clip(0, 1)}[
            wrap
        ]
        inside = np.where(
            (values >= 0) & (values <= 1), values, inside
        )  # the far edge is still the picture's
        places.append((inside * size).astype(np.intp).clip(max=size - 1))
    texels = texture.pixels[places[1], places[0]]
    rgb = 255 * linear_to_srgb(LINEAR[colors[:, :3]] * LINEAR[texels[:, :3]])
    return np.column_stack([rgb, colors[:, 3] * (texels[:, 3] / 255)]).round()


def _fields(mesh: Mesh) -> Iterator[tuple[tuple[str], Array]]:
    names = Names("field")
    for name in dict.fromkeys(name for part in mesh.parts for name in part.draw.fields):
        values = mesh.field(name)
        if values.dtype.kind == "f":
            values = values.astype(np.float32 if values.itemsize <= 4 else np.float64, copy=False)
        elif values.itemsize == 8:
            low, high = int(values.min()), int(values.max())
            is_exact = max(-low, high) <= 2**53
            values = values.astype(
                np.int32 if max(-low, high) < 2**31 else np.float64 if is_exact else values.dtype
            )
        word = one_word(name)
        yield (names.new(f"field_{word}" if _RESERVED.fullmatch(word) else word),), values[:, None]


def _with_flat_normals(
    mesh: Mesh, columns: Columns, triangles: Array, lines: Array
) -> tuple[Columns, Array, Array]:
    """Either all vertices have normals or none has, so each flat-shaded triangle gets three vertices of its own."""
    is_flat = mesh.per_vertex(~mesh.has("normals") & (mesh.corners == 3))
    flat, kept = is_flat[triangles[:, 0]], np.flatnonzero(~is_flat)
    corners, numbers = triangles[flat], (np.cumsum(~is_flat) - 1).astype(np.uint32)
    first, second, third = mesh.positions[corners.T].astype(np.float64)
    rows = np.concatenate([kept, corners.ravel()])
    columns = {names: values[rows] for names, values in columns.items()}
    columns["nx", "ny", "nz"][len(kept) :] = np.repeat(
        unit(np.cross(second - first, third - first)), 3, axis=0
    )
    triangles = numbers[triangles]
    triangles[flat] = np.arange(len(kept), len(rows)).reshape(-1, 3)
    return columns, triangles, numbers[lines]
