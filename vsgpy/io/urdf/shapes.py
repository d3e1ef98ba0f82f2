"""URDF's primitives. Each is centred on the origin, and a round one has its axis along Z."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from vsgpy.io.urdf.values import numbers_of
from vsgpy.scene import VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.shape_meshes import box_mesh, capsule_mesh, cylinder_mesh


def _box(element: Element) -> VertexIndexDraw:
    return VertexIndexDraw(*box_mesh(_lengths(element, "size", 3)))


def _cylinder(element: Element) -> VertexIndexDraw:
    return VertexIndexDraw(
        *cylinder_mesh(_lengths(element, "radius").item(), _lengths(element, "length").item())
    )


def _sphere(element: Element) -> VertexIndexDraw:
    return VertexIndexDraw(*capsule_mesh(_lengths(element, "radius").item(), 0.0))


def _capsule(element: Element) -> VertexIndexDraw:
    """Its length is that of the straight part."""
    return VertexIndexDraw(
        *capsule_mesh(_lengths(element, "radius").item(), _lengths(element, "length").item())
    )


SHAPES: dict[str, Callable[[Element], VertexIndexDraw]] = {
    "box": _box,
    "cylinder": _cylinder,
    "sphere": _sphere,
    "capsule": _capsule,
}


def _lengths(element: Element, attribute: str, count: int = 1) -> Array:
    if ((lengths := numbers_of(element, attribute, count)) < 0).any():
        raise ValueError(f"the {attribute} of <{element.tag}> is negative")
    return lengths
