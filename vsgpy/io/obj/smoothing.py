"""Normals for the faces of smoothing groups."""

import numpy as np

from vsgpy.io.lines import Lines
from vsgpy.io.obj.statements import ABSENT
from vsgpy.io.welding import weld
from vsgpy.scene.arrays import Array
from vsgpy.scene.normals import Faces


def smoothing_groups(lines: Lines, rows: Array) -> Array | None:
    """The group of the face on each of `rows`, with 0 for none; None if the file has no groups."""
    statements, numbers = lines.beginning_with(b"s"), {b"": 0, b"off": 0, b"null": 0}
    names = (
        lines.after_keyword(row).split(b"#")[0].strip().lower().lstrip(b"0") for row in statements.tolist()
    )
    sequence = np.array([0, *(numbers.setdefault(name, len(numbers)) for name in names)])
    return sequence[np.searchsorted(statements, rows)] if sequence.any() else None


def smooth_normals(positions: Array, triangles: Array, groups: Array) -> tuple[Array, Array]:
    """(k, 3) normals, and (m, 3) indices into them for the (m, 3) triangles; ABSENT where faces cancel out."""
    shared, (vertices, _) = weld(triangles.ravel(), np.repeat(groups, 3))
    if len(vertices) == len(shared):  # no faces meet, so flat shading gives the same
        return np.empty((0, 3), np.float32), np.full(triangles.shape, ABSENT)
    normals, cancelled = Faces.of(positions, triangles).averaged(shared)
    return normals, np.where(cancelled, ABSENT, np.arange(len(normals)))[shared].reshape(-1, 3)
