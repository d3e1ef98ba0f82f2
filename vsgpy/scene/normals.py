"""Smooth normals for triangles that have none.

The corners at one place that are joined by gentle edges make a fan, and a fan has one normal. Vertices keep their
numbers: one that lies in several fans stays in one of them, and is copied to the end for each of the others.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.changes import announce
from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.node import Node, checked_node
from vsgpy.scene.setting import number_in
from vsgpy.scene.sprites import Sprites
from vsgpy.scene.topology import by_key, by_links, edge_classes, numbered, vertex_classes
from vsgpy.scene.vertices import ARRAY_NAMES, Vertices

N = TypeVar("N", bound=Node)

_CANCELLED = 1e-3  # the length of a sum of normals, each weighted by an angle in radians
_SLIVER = 1e-6  # a triangle's height over its length, under which its normal is only rounding
_FOLDED = -0.9999  # the cosine between faces that lie back to back
_MOST_FACES_AT_AN_EDGE = 8


class Faces(NamedTuple):
    normals: Array  # (axis, triangle); zero where a triangle has no area
    angles: Array  # (corner, triangle)
    is_sliver: Array

    @classmethod
    def of(cls, positions: Array, triangles: Array) -> "Faces":
        corners = np.ascontiguousarray(positions.T, np.float64).take(triangles.T, axis=1)
        edges = np.roll(corners, -1, axis=1) - corners  # (axis, corner, triangle)
        normals = np.cross(edges[:, 0], edges[:, 1], axis=0)
        areas, dots = (
            np.linalg.norm(normals, axis=0),
            -np.einsum("act,act->ct", edges, np.roll(edges, 1, axis=1)),
        )
        return cls(
            normals / np.where(areas, areas, 1), np.arctan2(areas, dots), areas <= _SLIVER * dots.sum(axis=0)
        )

    def averaged(self, fans: Array) -> tuple[Array, Array]:
        """From the fan of each corner, flat: the (k, 3) normal of each fan, and whether its faces cancel out.

        Faces count by their angle at a vertex, so it does not matter how a polygon was cut.
        """
        sums = np.stack([np.bincount(fans, (self.angles * axis).T.ravel()) for axis in self.normals], axis=1)
        lengths = np.linalg.norm(sums, axis=1)
        return (sums / np.where(lengths, lengths, 1)[:, None]).astype(np.float32), lengths <= _CANCELLED


def smooth_normals(node: N, crease_angle: float = 40.0) -> N:
    """Add smooth normals to each triangle mesh at or below `node` that has no normals. Returns `node`.

    crease_angle: in degrees. An edge stays sharp where the normals of its faces differ by more
    """
    checked_node(node, "node")
    least_cosine = max(
        math.cos(math.radians(number_in(0, 180)(crease_angle, "crease_angle"))) - 1e-7, _FOLDED
    )
    sharing: dict[Vertices, list[VertexIndexDraw]] = {}
    seen, waiting = set[Node](), list[Node]([node])
    while waiting:
        if (each := waiting.pop()) not in seen:
            seen.add(each)
            waiting += each.children
            if isinstance(each, VertexIndexDraw) and "normals" not in each.vertices.layout.columns:
                sharing.setdefault(each.vertices, []).append(each)
    wanted = [draws for draws in sharing.values() if any(map(_has_surface, draws))]
    for draws in wanted:
        for draw in draws:
            draw.packed_indices, draw.vertices.packed  # noqa: B018 (without a host copy they raise, before any edit)
    for draws in wanted:
        _smooth(draws, least_cosine)
    return node


def _has_surface(draw: VertexIndexDraw) -> bool:
    return draw.corners == 3 and draw.primitive_count > 0 and not isinstance(draw, Sprites)


def _smooth(draws: list[VertexIndexDraw], least_cosine: float) -> None:
    """They share their vertices, and are smoothed as one surface."""
    vertices, surfaces = draws[0].vertices, list(filter(_has_surface, draws))
    positions, count = vertices.local_positions(), vertices.count
    parts = [draw.primitives.ravel() for draw in surfaces]
    corners = np.concatenate(parts).astype(np.intp)
    triangles = corners.reshape(-1, 3)
    places, faces = _places(positions), Faces.of(positions, triangles)
    faces.angles[:, faces.is_sliver] = 0
    # A draw elsewhere in the scene may have a Deformation with a row for each of these vertices.
    may_split = not vertices.fixed_count or vertices.keepers <= sum(draw.keep_host_copy for draw in draws)
    fans = _fans(places[corners], faces, least_cosine if may_split else _FOLDED)

    kept = np.full(count, -1)  # the fan that each vertex stays in
    sound = np.flatnonzero(~faces.is_sliver.repeat(3))
    kept[places[corners[sound]]] = fans[sound]
    kept = kept[places]  # one that only slivers use takes that of a neighbour at its place
    kept[corners[sound]] = fans[sound]
    moved = sound[kept[corners[sound]] != fans[sound]]
    moved = moved if may_split else moved[:0]
    firsts, copies = numbered(by_key(corners[moved].astype(np.uint64) << 32 | fans[moved].astype(np.uint64)))
    sources = np.concatenate([np.arange(count), corners[moved[firsts]]])
    kept = np.concatenate([kept, fans[moved[firsts]]])

    def normals_of(posed: Faces) -> Array:
        return np.vstack([posed.averaged(fans)[0], np.zeros((1, 3), np.float32)]).take(kept, axis=0)

    def turned_by(offsets: Array) -> Array:
        """Flat shading followed a morph target, so the new normals must as well."""
        turns: Array = normals_of(Faces.of(positions + offsets, triangles)) - normals
        return turns

    normals = normals_of(faces)
    normals[~normals.any(axis=1), 2] = 1
    old = {draw.deformation for draw in draws if draw.deformation is not None}
    new = {each: each.extended(sources, turned_by) for each in old}
    if len(moved):
        for draw in draws:
            if draw.index_count is None:  # or it would draw the copies too
                draw.indices = np.arange(count)
    _rebuild(vertices, sources, normals)
    if len(moved):
        corners[moved] = count + copies
        for draw, indices in zip(surfaces, np.split(corners, np.cumsum(list(map(len, parts)))), strict=False):
            draw.indices = indices
    for draw in draws:
        if draw.deformation is not None:
            draw._deformation = new[draw.deformation]
            draw._deformation.bind(vertices)
            announce(draw, "material")  # a compiled scene keeps the two together


def _places(positions: Array) -> Array:
    """A class for each vertex. A seam closes even if it is off by rounding, as at the sine of 360 degrees."""
    usual = float(np.median(np.abs(positions[:: len(positions) // 1000 + 1]).max(axis=1)))
    return vertex_classes(np.rint(positions.astype(np.float64) / (usual * 2.0**-24)) if usual else positions)


def _fans(places: Array, faces: Faces, least_cosine: float) -> Array:
    """The fan of each corner, numbered without gaps, from its place. A corner also names the edge that leaves it."""
    following = np.roll(np.arange(len(places)).reshape(-1, 3), -1, axis=1).ravel()
    waiting = np.flatnonzero(~faces.is_sliver.repeat(3) & (places != places[following]))
    normals, ones, others = np.ascontiguousarray(faces.normals.T, np.float32), list[Array](), list[Array]()
    # Each round pairs one face at each edge with all the others there. An ordinary surface needs only one.
    for _ in range(_MOST_FACES_AT_AN_EDGE):
        partners = waiting[edge_classes(places[waiting], places[following[waiting]])]
        waiting, partners = waiting[partners != waiting], partners[partners != waiting]
        joins = np.einsum("ij,ij->i", normals[waiting // 3], normals[partners // 3]) >= least_cosine
        joins &= places[waiting] != places[partners]  # both are wound the same way
        ones += waiting[joins], following[waiting[joins]]
        others += following[partners[joins]], partners[joins]
        if not len(waiting := waiting[np.bincount(partners)[partners] > 1]):
            break
    return numbered(by_links(np.concatenate(ones), np.concatenate(others), len(places)))[1]


def _rebuild(vertices: Vertices, sources: Array, normals: Array) -> None:
    """Vertex i becomes a copy of `sources[i]`, with these normals."""
    arrays: dict[str, object] = {"normals": normals}
    if len(sources) > vertices.count:
        given = {name: vertices.get(name) for name in ARRAY_NAMES[2:]} | {
            "positions": vertices.local_positions()
        }
        arrays |= {name: values[sources] for name, values in given.items() if values is not None}
        arrays["fields"] = {name: values[sources] for name, values in vertices.fields.items()}
    origin, is_fixed, vertices.fixed_count = vertices.origin, vertices.fixed_count, False
    vertices.replace(arrays, vertices.required_count)
    vertices.origin, vertices.fixed_count = origin, is_fixed
