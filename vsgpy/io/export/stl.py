"""Binary STL: triangles in single precision, each with a colour as VisCAM and SolidView write it."""

import numpy as np

from vsgpy.io.attributes import GREY, up_remark
from vsgpy.io.export import looks
from vsgpy.io.export.companions import GENERATOR
from vsgpy.io.export.mesh import Mesh, single_precision_error
from vsgpy.io.export.output import Output, counted
from vsgpy.io.export.parts import Part, parts_of
from vsgpy.runs import slices
from vsgpy.scene import Model, Node, Unit
from vsgpy.scene.arrays import Array, box_of, unit

_TITLE_SIZE = 80
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("color", "<u2")])
_COLOR_FLAG, _LEVELS = 0x8000, 31
_FLAT = 0.999  # the cosine between a facet's normal and those of its corners


def write(scene: Node, output: Output) -> None:
    parts = parts_of(scene, output)
    _report(parts, output)
    mesh = Mesh([part for part in parts if part.draw.corners == 3], output.frame)
    positions, title = _near_zero(mesh.positions, scene.unit if isinstance(scene, Model) else None, output)
    if len(longer := f"{title}; {up_remark(scene.up)}") <= _TITLE_SIZE:
        title = longer
    triangles, colors = mesh.primitives(3), _colors(mesh, output)
    is_flat = True
    with output.main() as file:
        file.write(title.encode()[:_TITLE_SIZE].ljust(_TITLE_SIZE) + len(triangles).to_bytes(4, "little"))
        for run in slices(len(triangles)):
            facets, corners = np.zeros(run.stop - run.start, _FACET), positions.take(triangles[run], axis=0)
            edges = np.subtract(corners[:, 1:], corners[:, :1], dtype=np.float64)
            facets["normal"], facets["corners"] = unit(np.cross(edges[:, 0], edges[:, 1])), corners
            if colors is not None:
                levels = np.rint(colors[triangles[run], :3].mean(axis=1) * (_LEVELS / 255)).astype(np.uint16)
                facets["color"] = _COLOR_FLAG | levels[:, 0] << 10 | levels[:, 1] << 5 | levels[:, 2]
            if is_flat and mesh.has("normals").any():
                own = unit(mesh.normals[triangles[run].ravel()]).reshape(-1, 3, 3)
                cosines = np.einsum("nci,ni->nc", own, facets["normal"])
                is_flat = not ((cosines != 0) & (cosines < _FLAT)).any()
            file.write(facets.data)
    if not is_flat:
        output.left_out("smooth normals")


def _near_zero(positions: Array, unit: Unit | None, output: Output) -> tuple[Array, str]:
    """Positions as float32, and the file's title. Those that would lose precision lose their place instead."""
    title = f"Written by {GENERATOR}"
    if error := single_precision_error(positions, unit):
        low, high = box_of(positions)
        size = (high - low).max()
        step = 10.0 ** np.floor(np.log10(size or 1))
        origin = np.round((low + high) / 2 / step) * step + 0.0
        if np.abs(origin).max() > size:
            positions, place = positions - origin, " ".join(f"{value:.15g}" for value in origin)
            title, error = f"{title}; add {place}", single_precision_error(positions, unit)
            output.left_out(
                f"its place, which is too far out for STL's numbers: add {place} to its coordinates"
            )
    if np.isinf(error):
        raise ValueError("some of its coordinates are too large for STL; save it as .ply")
    if error:
        output.left_out(f"its full precision: vertices have moved by up to {error:.2g}")
    return positions.astype(np.float32, copy=False), title


def _colors(mesh: Mesh, output: Output) -> Array | None:
    """None if it is all of the white or the grey that stand for no colour."""
    tints = [looks.tint_of(part) for part in mesh.parts]
    has_own = any(part.has_colors for part in mesh.parts)
    if not has_own and set(tints) in ({looks.WHITE}, {(*GREY, 1.0)}, set()):
        return None
    colors = mesh.colors(np.array(tints))
    output.left_out("exact colours (a triangle has one, of 15 bits, which many programs ignore)")
    if colors[:, 3].min() < 255:
        output.left_out("transparency")
    return colors


def _report(parts: list[Part], output: Output) -> None:
    for corners, noun in (2, "line"), (1, "point"):
        if count := sum(
            part.draw.primitive_count * part.copies for part in parts if part.draw.corners == corners
        ):
            output.left_out(counted(count, noun))
    parts = [part for part in parts if part.draw.corners == 3]
    if textures := {looks.texture_of(part, output) for part in parts} - {None}:
        output.left_out(counted(len(textures), "texture"))
    looks.report_finishes(parts, output)
    looks.report_fields(parts, output)
    looks.report_names(parts, output)
    looks.report_unlit(parts, output)
    if output.reference_system:
        output.left_out(f"its reference system, {output.reference_system}")
