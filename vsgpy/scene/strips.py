"""Lines as triangles, which a vertex shader spreads out to any width.

A segment becomes a half disc at each end, and the rectangle between them. Each vertex is at its own end. Its tangent
holds the other end, and then its angle round the half disc, plus 8 at the second end.
"""

import math
from functools import cache

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.vertices import Vertices

_SQUARE_UP_TO = 2.0  # pixels. The ends of thinner lines are cut straight
_ROUNDING_ERROR = 0.25  # pixels


def arc_steps(width: float) -> int:
    """How many sides a half disc needs. It is a power of two, so that a change of width seldom changes it."""
    if width <= _SQUARE_UP_TO:
        return 1
    return 1 << math.ceil(math.log2(math.pi / 2 / math.acos(1 - 2 * _ROUNDING_ERROR / width)))


def strips_of(draw: VertexIndexDraw, segments: Array, steps: int, with_arrays: bool) -> VertexIndexDraw:
    """From (n, 2) indices of a draw's vertices, in its present pose. `with_arrays` keeps colours, uvs and the rest."""
    source, (angles, triangles) = draw.vertices, _outline(steps)
    positions = source.local_positions()
    if draw.deformation is not None:
        positions = (draw.deformation.posed_positions() - source.origin).astype(np.float32)
    own, other = (ends.repeat(steps + 1) for ends in (segments, segments[:, ::-1]))
    tangents = np.empty((len(segments), len(angles), 4), np.float32)
    tangents[..., :3], tangents[..., 3] = positions[other].reshape(-1, len(angles), 3), angles
    names = ("normals", "uvs", "colors", "uvs2") if with_arrays else ()
    vertices = Vertices(
        positions[own],
        tangents=tangents.reshape(-1, 4),
        fields={name: values[own] for name, values in source.fields.items()} if with_arrays else None,
        **{name: values[own] for name in names if (values := source.get(name)) is not None},
    )
    vertices.origin = source.origin
    return VertexIndexDraw(vertices, (np.arange(0, len(own), len(angles))[:, None] + triangles).ravel())


@cache
def _outline(steps: int) -> tuple[Array, Array]:
    """One segment's angles, and its flat indices."""
    angles, fan = np.linspace(-np.pi / 2, np.pi / 2, steps + 1), np.arange(1, steps)
    end = np.column_stack([0 * fan, fan, fan + 1]).ravel()
    body = [0, steps, steps + 1, 0, steps + 1, 2 * steps + 1]
    return np.concatenate([angles, angles + 8]), np.concatenate([body, end, end + steps + 1])
