"""New draws made from old ones, which stay as they are."""

import copy

import numpy as np

from vsgpy.scene import Deformation, VertexIndexDraw, Vertices
from vsgpy.scene.arrays import Array, unit
from vsgpy.scene.topology import numbered
from vsgpy.scene.vertices import ARRAY_NAMES


def posed(draw: VertexIndexDraw) -> VertexIndexDraw:
    """With the present pose of its skin and morph targets in its vertices."""
    if (deformation := draw.deformation) is None:
        return draw
    arrays = {name: draw.vertices.get(name) for name in ("normals", "uvs", "colors", "uvs2", "tangents")}
    linear = _skinning(deformation)
    for kind, name in enumerate(("normals", "tangents"), start=1):
        if (values := arrays[name]) is not None:
            arrays[name] = values = values.astype(np.float64)
            if deformation.morph_weights is not None and kind < len(offsets := deformation.morph_offsets()):
                values[:, :3] += np.tensordot(deformation.morph_weights.values, offsets[kind], 1)
            if linear is not None:
                values[:, :3] = np.einsum(
                    "nij,nj->ni", normal_matrices(linear) if kind == 1 else linear, values[:, :3]
                )
                values[:, 3:] *= np.where(np.linalg.det(linear) < 0, -1, 1)[:, None]
            values[:, :3] = unit(values[:, :3])
    vertices = Vertices(deformation.posed_positions(), **arrays, fields=draw.fields or None)
    is_mirrored = linear is not None and np.sign(np.linalg.det(linear)).sum() < 0
    return _like(draw, vertices, draw.primitives[:, ::-1] if is_mirrored else draw.indices)


def trimmed(draw: VertexIndexDraw, kept: Array | None = None) -> VertexIndexDraw:
    """With only those of its primitives that are flagged in `kept`, and only the vertices that they use."""
    primitives, old = draw.primitives if kept is None else draw.primitives[kept], draw.vertices
    if draw.index_count is None or draw.corners == 1:
        rows, indices = primitives.ravel(), None
    else:
        rows, indices = _renumbered(primitives, old.count)
    if (
        len(rows) == old.count
        and len(primitives) == draw.primitive_count
        and (indices is None) == (draw.indices is None)
    ):
        return draw
    arrays = {name: None if (values := old.get(name)) is None else values[rows] for name in ARRAY_NAMES[1:]}
    fields = {name: values[rows] for name, values in draw.fields.items()}
    vertices = Vertices(old.local_positions()[rows], **arrays, fields=fields or None)
    vertices.origin = old.origin
    return _like(draw, vertices, indices)


def with_instances(draw: VertexIndexDraw, kept: Array) -> VertexIndexDraw:
    """With only those of its instances that are flagged."""
    assert draw.instances is not None
    if kept.all():
        return draw
    # Sharing the vertices would limit how the scene's own draw can be edited afterwards.
    fewer, colors = _like(draw, copy.copy(draw.vertices), draw.indices), draw.instance_colors
    fewer.set_instances(draw.instances[kept], None if colors is None else colors[kept])
    return fewer


def normal_matrices(linear: Array) -> Array:
    """For (k, 3, 3) matrices: their inverses transposed, but for a positive factor. Flat ones have them too."""
    cofactors = np.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])
    signs = np.where(np.einsum("ni,ni->n", cofactors[:, 0], linear[:, 0]) < 0, -1.0, 1.0)
    largest = np.abs(cofactors).max(axis=(1, 2))
    matrices: Array = cofactors * (signs / np.where(largest > 0, largest, 1))[:, None, None]
    return matrices


def _renumbered(primitives: Array, count: int) -> tuple[Array, Array]:
    if 16 * primitives.size > count:
        return numbered(primitives)
    rows, indices = np.unique(primitives, return_inverse=True)  # a few of the vertices that many draws share
    return rows, indices.reshape(primitives.shape)


def _like(draw: VertexIndexDraw, vertices: Vertices, indices: Array | None) -> VertexIndexDraw:
    new = VertexIndexDraw(
        vertices,
        indices,
        material=draw.material,
        topology=draw.topology,
        instances=draw.instances,
        instance_colors=draw.instance_colors,
        name=draw.name,
    )
    new.take_settings(draw)
    return new


def _skinning(deformation: Deformation) -> Array | None:
    """(n, 3, 3): how the joints turn and stretch each vertex."""
    if deformation.skin is None:
        return None
    matrices, (joints, weights) = deformation.skin.matrices()[:, :3, :3], deformation.influences()
    blended = np.zeros((len(joints), 3, 3))
    for joint, share in zip(joints.T, weights.T, strict=True):
        blended += share[:, None, None] * matrices[joint]
    return blended
