"""Polygons, strips and polylines as triangles and line segments."""

import numpy as np

from vsgpy.runs import spans, starts_of
from vsgpy.scene.arrays import Array, crosses

_CORNERS_AT_ONCE = 2**16  # keeps the temporary arrays in cache
_OTHER_DIAGONAL = np.array([[1, 2, 3], [1, 3, 0]])


def segments(counts: Array) -> Array:
    """(m, 2) corner numbers for polylines of `counts` corners that lie end to end."""
    first = spans(starts_of(counts), np.maximum(counts - 1, 0))
    return np.stack([first, first + 1], axis=1)


def strip_triangles(counts: Array) -> Array:
    """(m, 3) corner numbers for strips of `counts` corners that lie end to end, all wound alike."""
    sizes = np.maximum(counts - 2, 0)
    first, odd = spans(starts_of(counts), sizes), spans(np.zeros_like(sizes), sizes) % 2
    return np.stack([first, first + 1 + odd, first + 2 - odd], axis=1)


def fan_triangles(counts: Array) -> Array:
    """(m, 3) corner numbers for fans of `counts` corners that lie end to end."""
    sizes, hubs = np.maximum(counts - 2, 0), starts_of(counts)
    second = spans(hubs + 1, sizes)
    return np.stack([np.repeat(hubs, sizes), second, second + 1], axis=1)


def triangulate(positions: Array, corners: Array, counts: Array) -> Array:
    """(m, 3) places in `corners`, which lists the vertices of polygons of `counts` corners end to end.

    An n-gon gives n - 2 triangles that stay inside it and keep its winding. The polygons keep their order.
    """
    first_corner, first_triangle = starts_of(counts), starts_of(np.maximum(counts - 2, 0))
    triangles = fan_triangles(counts)
    columns = np.ascontiguousarray(positions.T) if counts.max(initial=0) > 3 else positions.T
    for count in (np.flatnonzero(np.bincount(counts)[4:]) + 4).tolist():
        alike = np.flatnonzero(counts == count)
        for polygons in np.array_split(alike, min(len(alike), len(alike) * count // _CORNERS_AT_ONCE + 1)):
            vertices = corners[first_corner[polygons] + np.arange(count)[:, None]]
            points = columns.take(vertices, axis=1).astype(np.float64, copy=False)
            concave, pieces = _recut(points[:, 1:] - points[:, :1])
            rows = first_triangle[polygons[concave], None] + np.arange(count - 2)
            triangles[rows] = first_corner[polygons[concave], None, None] + pieces
    return triangles


def _recut(spokes: Array) -> tuple[Array, Array]:
    """Which polygons a fan would spill out of, and their (k, n - 2, 3) triangles.

    spokes: (3, n - 1, polygons), from each polygon's first corner to its others
    """
    areas = crosses(spokes[:, :-1], spokes[:, 1:])
    normals = areas.sum(axis=1)
    concave = np.flatnonzero(((areas * normals[:, None]).sum(axis=0) < 0).any(axis=0))
    if spokes.shape[1] == 3 or not len(concave):
        return concave, _OTHER_DIAGONAL if len(concave) else np.empty((0, spokes.shape[1] - 1, 3), int)
    return concave, np.array([_clip_ears(spokes[..., n], normals[:, n]) for n in concave])


def _clip_ears(spokes: Array, normal: Array) -> Array:
    from mapbox_earcut import triangulate_float64

    count, axis = spokes.shape[1] + 1, int(np.abs(normal).argmax())
    outline = np.zeros((count, 2))
    outline[1:] = spokes[[(axis + 1) % 3, (axis + 2) % 3]].T
    ears = triangulate_float64(outline, np.array([count], np.uint32)).reshape(-1, 3)[: count - 2]
    one, two = outline[ears[:, 1]] - outline[ears[:, 0]], outline[ears[:, 2]] - outline[ears[:, 0]]
    backwards = (one[:, 0] * two[:, 1] - one[:, 1] * two[:, 0]).sum() * normal[axis] < 0
    # earcut skips corners on a straight edge; triangles of no area stand in for them.
    triangles = np.zeros((count - 2, 3), int)
    triangles[: len(ears)] = ears[:, ::-1] if backwards else ears
    return triangles
