"""The shapes of an IFC file's elements, with their openings cut."""

import math
import os
import re
from typing import Any, NamedTuple

import ifcopenshell.geom
import numpy as np

from vsgpy.io.attributes import GREY, usable_normals
from vsgpy.io.printable import plain
from vsgpy.io.repairs import finite_rows
from vsgpy.io.source import Source
from vsgpy.io.surfaces import clamped
from vsgpy.io.welding import groups, weld
from vsgpy.scene import Group, Material, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array

_MOST_THREADS = 8
_NUMBERED = re.compile(r"^(?:IfcSurfaceStyle\w*|surface-style)-\d+$")  # what a style with no name is called


class Body(NamedTuple):
    """matrix: to the world. Elements of one type share the node"""

    matrix: Array
    node: Node


def bodies_of(source: Source, file: Any, products: list[Any]) -> dict[int, Body]:
    """By the number of each product whose shape can be made."""
    settings = ifcopenshell.geom.settings()
    settings.set("weld-vertices", False)  # or it gives no normals
    settings.set("use-material-names", True)
    bodies, shapes, materials = dict[int, Body](), dict[str, Node | None](), dict[object, Material]()
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    for shape in ifcopenshell.geom.iterator(settings, file, threads, include=products) if products else ():
        geometry, matrix = shape.geometry, np.reshape(shape.transformation.matrix, (4, 4)).T
        if geometry.id not in shapes:
            shapes[geometry.id] = _node(source, geometry, materials)
        if (node := shapes[geometry.id]) is not None and finite_rows(matrix) is None:
            bodies[shape.id] = Body(matrix, node)
        source.progress(0.1 + 0.85 * len(bodies) / len(products))
    return bodies


def _node(source: Source, geometry: Any, materials: dict[object, Material]) -> Node | None:
    positions, normals = (
        np.frombuffer(each).reshape(-1, 3) for each in (geometry.verts_buffer, geometry.normals_buffer)
    )
    triangles = np.frombuffer(geometry.faces_buffer, np.intc).reshape(-1, 3)
    if not len(triangles) or finite_rows(positions) is not None:
        return None
    source.claim(positions.nbytes + triangles.nbytes, "elements")
    looks = [
        *map(_look, geometry.materials),
        ("", GREY),
    ]  # the last is for faces with no style, which have -1
    first_alike: dict[object, int] = {}  # some exporters give every face a style of its own
    merged = np.array([first_alike.setdefault(look, number) for number, look in enumerate(looks)])
    draws = []
    for number, rows in groups(merged[np.frombuffer(geometry.material_ids_buffer, np.intc)]):
        indices, (used,) = weld(triangles[rows].ravel())
        own = usable_normals(np.nan_to_num(normals[used])) if len(normals) == len(positions) else None
        if (look := looks[number]) not in materials:
            materials[look] = Material(look[1], double_sided=True, name=look[0])
        draws.append(VertexIndexDraw(positions[used], indices, own, material=materials[look]))
    return draws[0] if len(draws) == 1 else Group(draws)


def _look(style: Any) -> tuple[str, tuple[float, ...]]:
    color = style.get_color()
    channels = color.r(), color.g(), color.b(), 1 - style.transparency if style.has_transparency() else 1.0
    return _NUMBERED.sub("", plain(style.name)), tuple(
        clamped(each) if math.isfinite(each) else 1.0 for each in channels
    )
