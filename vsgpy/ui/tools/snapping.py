"""From a click to the vertex, edge or point that it was meant for.

A pixel's depth is only as exact as the pixel is small. So the geometry round the pointer gives the candidates, and
the device says which of them show: each has a probe, a point just inside its surface, that a pick must find.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from vsgpy.app.viewer import Viewer
from vsgpy.scene import ClipPlane, VertexIndexDraw, View
from vsgpy.scene.arrays import Array, unit
from vsgpy.scene.topology import edge_classes, vertex_classes
from vsgpy.ui.tools.nearby import Aim, Patch, patches_near

Feature = Literal["vertex", "edge", "point", "surface"]
Planes = tuple[ClipPlane, ...]

_REACH, _EDGE_REACH = 9, 5  # in screen units
_LARGEST_POINT = 33  # its radius, in pixels
_SLACK, _MOST_SLACK = 0.1, 1.5  # in pixels' worth of depth, for a surface seen face on and edge on
_CREASE = np.cos(np.radians(20))  # a flatter edge, such as a quad's diagonal, does not show
_MOST_PROBES, _MOST_CROSSED = 16, 64
_CANDIDATE = np.dtype(
    [
        ("point", float, 3),
        ("probe", float, 3),
        ("facing", float),  # of its probe's triangle: 1 is towards the eye
        ("is_edge", bool),
        ("is_cut", bool),  # it is on a clipping plane, where it shows unless something is in front of it
        ("is_cloud", bool),
    ]
)


class Snap(NamedTuple):
    point: Array
    feature: Feature


def snap(viewer: Viewer, view: View, x: float, y: float, pixel_scale: float = 1.0) -> Snap | None:
    """The nearest visible vertex, or else edge, or else the surface itself. None if nothing is near."""
    return _Search(viewer, view, x, y, pixel_scale).result()


class _Search:
    def __init__(self, viewer: Viewer, view: View, x: float, y: float, pixel_scale: float) -> None:
        self._viewer, self._view, self._pixel_scale = viewer, view, pixel_scale
        self._hit = viewer.hit(view, x, y)  # this also compiles the scene
        self._context = viewer.context(view)
        self._aim = Aim(self._context, x, y)

    def result(self) -> Snap | None:
        hit, aim = self._hit, self._aim
        if hit is not None and (found := self._point_of_cloud(hit.node, hit.point)):
            return found
        focus = aim.camera.eye if hit is None else hit.point
        patches = list(patches_near(self._context, aim, _REACH * self._pixel_scale, focus))
        candidates = _candidates(patches, aim)
        reaches = np.where(candidates["is_edge"], _EDGE_REACH, _REACH) * self._pixel_scale
        candidates = candidates[aim.distances(candidates["point"]) <= reaches]
        for is_edge in False, True:
            if found := self._first_visible(candidates[candidates["is_edge"] == is_edge]):
                return found
        return None if hit is None else Snap(hit.point, "surface")

    def _first_visible(self, candidates: Array) -> Snap | None:
        aim, points = self._aim, candidates["point"]
        distances, depths, sizes = aim.distances(points), aim.depths(points), aim.pixel_sizes(points)
        slacks = _SLACK / np.maximum(np.abs(candidates["facing"]), _SLACK / _MOST_SLACK)
        slacks += 1e-6 * depths / sizes  # a pick's depth has single precision
        is_left, is_doubted = np.ones(len(points), bool), np.zeros(len(points), bool)
        for _ in range(_MOST_PROBES):
            if not is_left.any():
                break
            pool = np.flatnonzero(is_left & ~is_doubted if (is_left & ~is_doubted).any() else is_left)
            pool = pool[distances[pool] <= distances[pool].min() + 0.25]  # of those in line, the foremost
            best = pool[np.lexsort((-candidates["facing"][pool], depths[pool]))[0]]
            probe, is_left[best] = candidates["probe"][best], False
            hit = self._viewer.hit(self._view, *(aim.position + aim.offsets(probe)).tolist())
            lead = -np.inf if hit is None else (aim.depths(probe) - aim.depths(hit.point)) / sizes[best]
            if abs(lead) <= slacks[best] or (lead < 0 and candidates["is_cut"][best]):
                _, _, _, is_edge, _, is_cloud = candidates[best]
                return Snap(points[best].copy(), "edge" if is_edge else "point" if is_cloud else "vertex")
            if hit is None or lead < 0:
                continue
            if candidates["is_cloud"][best] and (found := self._point_of_cloud(hit.node, hit.point)):
                return found
            # What hides this one probably hides all else behind it, of which a fine mesh has hundreds.
            towards_eye = hit.normal if hit.normal.any() else -aim.forward
            is_doubted |= (hit.point - points) @ towards_eye > 3 * _SLACK * sizes
            if lead > _REACH:  # it is not just one of the vertex's triangles that is hidden
                is_left &= (points != points[best]).any(axis=1)
        return None

    def _point_of_cloud(self, node: object, seen: Array) -> Snap | None:
        """The point whose sprite a pick has met: it has that very depth. None if the node is no cloud."""
        if not isinstance(node, VertexIndexDraw) or node.topology != "points":
            return None
        patches = patches_near(self._context, self._aim, _LARGEST_POINT * self._pixel_scale, seen, node)
        points = np.concatenate(
            [np.empty((0, 3))] + [_kept(patch.corners[:, 0], patch.clip_planes) for patch in patches]
        )
        misses = np.linalg.norm(points - seen, axis=1) + 100 * np.abs((points - seen) @ self._aim.forward)
        return Snap(points[misses.argmin()], "point") if len(points) else None


def _candidates(patches: list[Patch], aim: Aim) -> Array:
    found, cuts = [np.empty(0, _CANDIDATE)], dict[ClipPlane, list[Array]]()
    for corners, planes in patches:
        if corners.shape[1] == 3:
            own = list(_on_triangles(corners, planes, aim, cuts))
        else:
            points = corners.reshape(-1, 3)
            own = [_table(points, points, is_cloud=corners.shape[1] == 1)]
            if corners.shape[1] == 2:
                points = aim.nearest_on(corners[:, 0], corners[:, 1])
                own.append(_table(points, points, is_edge=True))
        found += (each[_is_kept(each["point"], planes, aim.pixel_sizes(each["point"]))] for each in own)
    for plane, segments in cuts.items():
        points = _crossings(np.concatenate(segments), plane.normal, aim)
        found.append(_table(points, points, is_cut=True))
    return np.concatenate(found)


def _on_triangles(
    corners: Array, planes: Planes, aim: Aim, cuts: dict[ClipPlane, list[Array]]
) -> Iterator[Array]:
    """The (n, 2, 3) segments along which each plane cuts them are added to `cuts`."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    has_area = normals.any(axis=1)
    corners, normals = corners[has_area], unit(normals[has_area])
    ends = np.roll(corners, -1, axis=1)
    weights = np.roll(np.linalg.norm(ends - corners, axis=2), -1, axis=1)[..., None]
    incentres = corners[:, 0] + (weights * (corners - corners[:, :1])).sum(axis=1) / weights.sum(axis=1)
    rays = aim.forward if aim.camera.is_orthographic else unit(corners[:, 0] - aim.camera.eye)
    tails, heads, inward = corners.reshape(-1, 3), ends.reshape(-1, 3), incentres.repeat(3, axis=0)
    facing, is_crease = -np.vecdot(normals, rays).repeat(3), _creases(tails, normals.repeat(3, axis=0))
    yield _table(tails, _probes(tails, inward, aim), facing=facing)
    points = aim.nearest_on(tails[is_crease], heads[is_crease])
    yield _table(points, _probes(points, inward[is_crease], aim), facing=facing[is_crease], is_edge=True)
    for plane in planes:
        before, after = ((each - plane.point) @ plane.normal for each in (tails, heads))
        is_crossed = (before > 0) != (after > 0)  # two edges of a triangle, or none
        shares = before[is_crossed] / (before - after)[is_crossed]
        points = tails[is_crossed] + shares[:, None] * (heads - tails)[is_crossed]
        yield _table(points[is_crease[is_crossed]], points[is_crease[is_crossed]], is_cut=True)
        segments = points.reshape(-1, 2, 3)
        points = aim.nearest_on(segments[:, 0], segments[:, 1])
        yield _table(points, points, is_cut=True, is_edge=True)
        cuts.setdefault(plane, []).append(segments[_is_kept(points, planes, aim.pixel_sizes(points))])


def _creases(tails: Array, normals: Array) -> Array:
    """For each half-edge of some triangles, whether it is a border or a fold."""
    if not len(tails):
        return np.zeros(0, bool)
    places = vertex_classes(np.ascontiguousarray(tails))
    edges = edge_classes(places, np.roll(places.reshape(-1, 3), -1, axis=1).ravel())
    folds = np.bincount(edges, np.vecdot(normals, normals[edges]) < _CREASE, len(edges))
    creases: Array = ((folds > 0) | (np.bincount(edges, minlength=len(edges)) == 1))[edges]
    return creases


def _crossings(segments: Array, normal: Array, aim: Aim) -> Array:
    """Where the cuts of overlapping solids cross, as two walls do at a room's corner."""
    nearest = np.argsort(aim.distances(aim.nearest_on(segments[:, 0], segments[:, 1])))[:_MOST_CROSSED]
    starts, steps = segments[nearest, 0], segments[nearest, 1] - segments[nearest, 0]
    lengths = np.linalg.norm(steps, axis=1)
    areas = np.cross(steps[:, None], steps) @ normal
    first, second = np.nonzero(areas > np.sqrt(1 - _CREASE**2) * np.outer(lengths, lengths))
    gaps = starts[second] - starts[first]
    along_first, along_second = (
        np.cross(gaps, steps[other]) @ normal / areas[first, second] for other in (second, first)
    )
    do_meet = np.maximum(np.abs(along_first - 0.5), np.abs(along_second - 0.5)) <= 0.5 + 1e-6
    crossings: Array = (starts[first] + along_first[:, None] * steps[first])[do_meet]
    return crossings


def _probes(points: Array, inward: Array, aim: Aim) -> Array:
    """A pixel's worth towards the middle of each one's triangle."""
    steps = inward - points
    sizes = np.abs(aim.pixel_sizes(points))
    probes: Array = (
        points + steps * (sizes / np.maximum(np.linalg.norm(steps, axis=1), sizes + 1e-300))[:, None]
    )
    return probes


def _is_kept(points: Array, planes: Planes, pixel_sizes: Array | float = 0.0) -> Array:
    is_kept = np.ones(len(points), bool)
    for plane in planes:
        is_kept &= (points - plane.point) @ plane.normal <= 1e-3 * pixel_sizes
    return is_kept


def _kept(points: Array, planes: Planes) -> Array:
    kept: Array = points[_is_kept(points, planes)]
    return kept


def _table(points: Array, probes: Array, **columns: Array | bool) -> Array:
    table = np.zeros(len(points), _CANDIDATE)
    table["point"], table["probe"] = points, probes
    for name, values in columns.items():
        table[name] = values
    return table
