"""Normals for the faces of smoothing groups."""

import numpy as np

from vsgpy.io.lines import Lines
from vsgpy.io.obj.statements import ABSENT
from vsgpy.io.welding import weld
from vsgpy.scene.arrays import Array

_CANCELLED = 1e-3  # the length of a sum of normals, each weighted by an angle in radians


def smoothing_groups(lines: Lines, rows: Array) -> Array | None:
    """The group of the face on each of `rows`, with 0 for none; None if the file has no groups."""
    statements, numbers = lines.beginning_with(b"s"), {b"": 0, b"off": 0, b"null": 0}
    names = (
        lines.after_keyword(row).split(b"#")[0].strip().lower().lstrip(b"0") for row in statements.tolist()
    )
    sequence = np.array([0, *(numbers.setdefault(name, len(numbers)) for name in names)])
    return sequence[np.searchsorted(statements, rows)] if sequence.any() else None


def smooth_normals(positions: Array, triangles: Array, groups: Array) -> tuple[Array, Array]:
    """(k, 3) normals, and (m, 3) indices into them for the (m, 3) triangles; ABSENT where faces cancel out.

    Faces count by their angle at a vertex, so it does not matter how a polygon was cut.
    """
    shared, (vertices, _) = weld(triangles.ravel(), np.repeat(groups, 3))
    if len(vertices) == len(shared):  # no faces meet, so flat shading gives the same
        return np.empty((0, 3), np.float32), np.full(triangles.shape, ABSENT)
    corners = np.ascontiguousarray(positions.T, np.float64).take(triangles.T, axis=1)
    edges = np.roll(corners, -1, axis=1) - corners  # (axis, corner, triangle)
    normals = np.cross(edges[:, 0], edges[:, 1], axis=0)
    areas = np.linalg.norm(normals, axis=0)
    angles = np.arctan2(areas, -(edges * np.roll(edges, 1, axis=1)).sum(axis=0))
    normals /= np.where(areas, areas, 1)
    sums = np.stack([np.bincount(shared, (angles * axis).T.ravel()) for axis in normals], axis=1)
    lengths = np.linalg.norm(sums, axis=1)
    numbers = np.where(lengths > _CANCELLED, np.arange(len(sums)), ABSENT)
    return (sums / np.maximum(lengths, _CANCELLED)[:, None]).astype(np.float32), numbers[shared].reshape(
        -1, 3
    )
