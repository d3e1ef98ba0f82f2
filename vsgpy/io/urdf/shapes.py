"""URDF's primitives. Each is centred on the origin, and a round one has its axis along Z."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

import numpy as np

from vsgpy.io.urdf.values import numbers_of
from vsgpy.scene import VertexIndexDraw
from vsgpy.scene.arrays import Array

_SEGMENTS = 48  # round a circle: the outline is within 0.22% of the radius
_QUARTER = np.linspace(0, np.pi / 2, _SEGMENTS // 4 + 1)


def _box(element: Element) -> VertexIndexDraw:
    normals = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])[:, None]
    ups = np.array([(0, 0, 1)] * 4 + [(0, 1, 0)] * 2)[:, None]
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
    corners = normals + (2 * uvs[:, :1] - 1) * np.cross(ups, normals) + (1 - 2 * uvs[:, 1:]) * ups
    indices = 4 * np.arange(6)[:, None] + (0, 1, 2, 0, 2, 3)
    return VertexIndexDraw(
        corners.reshape(-1, 3) * _lengths(element, "size", 3) / 2,
        indices.ravel(),
        normals.repeat(4, axis=1).reshape(-1, 3),
        np.tile(uvs, (6, 1)),
    )


def _cylinder(element: Element) -> VertexIndexDraw:
    radius, half = _lengths(element, "radius").item(), _lengths(element, "length").item() / 2
    outline = np.column_stack([radius * np.array([0, 1, 1, 1, 1, 0]), np.repeat([half, -half], 3)])
    normals = np.repeat([(0, 1), (1, 0), (0, -1)], 2, axis=0)
    return _revolved(outline, normals, np.repeat([0.0, 1.0], 3))


def _sphere(element: Element) -> VertexIndexDraw:
    return _rounded(_lengths(element, "radius").item(), 0.0)


def _capsule(element: Element) -> VertexIndexDraw:
    """Its length is that of the straight part."""
    return _rounded(_lengths(element, "radius").item(), _lengths(element, "length").item())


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


def _rounded(radius: float, length: float) -> VertexIndexDraw:
    top = np.column_stack([np.sin(_QUARTER), np.sin(_QUARTER[::-1])])
    normals = np.vstack([top, top[::-1] * (1, -1)])
    outline = radius * normals + np.repeat([(0, length / 2), (0, -length / 2)], len(top), axis=0)
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(outline, axis=0), axis=1)))
    return _revolved(outline, normals, along / (along[-1] or 1))


def _revolved(outline: Array, normals: Array, vs: Array) -> VertexIndexDraw:
    """outline, normals: (n, 2), away from the axis and along it, from the top down. A repeated point is a crease"""
    us = np.linspace(0, 1, _SEGMENTS + 1)
    angles = 2 * np.pi * (us % 1)  # so that the seam closes exactly
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.ones_like(us)])
    positions, directions = ((each[:, None, (0, 0, 1)] * ring).reshape(-1, 3) for each in (outline, normals))
    bands, below = np.flatnonzero(np.diff(outline, axis=0).any(axis=1)), len(us)
    first = (bands[:, None] * below + np.arange(_SEGMENTS))[..., None]
    # A band that ends on the axis has only one triangle to a segment.
    lower, upper = first[outline[bands + 1, 0] > 0], first[outline[bands, 0] > 0]
    indices = np.append(lower + np.array([0, below, below + 1]), upper + np.array([0, below + 1, 1]))
    return VertexIndexDraw(positions, indices, directions, np.stack(np.meshgrid(us, vs), -1).reshape(-1, 2))
