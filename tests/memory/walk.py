"""What a frame should draw, by a plain recursive walk that shares no code with the pipeline."""

from collections import Counter

import numpy as np

import vsgpy as vsg

# Sees all of any scene here, so that nothing is culled.
EVERYTHING = vsg.Camera.orthographic((0, 0, 1e7), (0, 0, 0), (0, 1, 0), 1e7)


def walked(scene):
    return Counter(_walk(scene, np.eye(4), None, None))


def decoded(draws):
    return Counter(
        _summary(d.topology, d.positions, d.indices, d.colors, d.matrix, d.color, d.texture)
        + _faces(d.topology, d.pipeline.cull, d.pipeline.clockwise)
        + (d.pipeline.blend,)
        for d in draws
    )


def assert_draws(renderer, scene):
    """Render on the mock, compare with the walk, and return the frame's statistics."""
    stats = renderer.render(scene, EVERYTHING).stats
    assert decoded(renderer.device.drawn()) == walked(scene)
    return stats


def _walk(node, matrix, material, cull):
    if isinstance(node, vsg.VertexIndexDraw):
        if node.primitive_count:
            for instance in [np.eye(4)] if node.instances is None else node.instances:
                yield _expected(node, matrix @ instance, node.material or material or vsg.Material(), cull)
        return
    if isinstance(node, vsg.MatrixTransform):
        matrix = matrix @ node.matrix
    if isinstance(node, vsg.StateGroup):
        material, cull = node.material or material, node.cull or cull
    for child in node.children:
        if not isinstance(node, vsg.Switch) or node.is_enabled(child):
            yield from _walk(child, matrix, material, cull)


def _expected(draw, matrix, material, cull):
    indices = None if draw.indices is None else draw.indices.ravel()
    used = slice(None if indices is None else indices.max() + 1)
    colors = None if draw.colors is None else draw.colors[used]
    texture = material.texture.pixels if material.texture and draw.uvs is not None else None
    srgb = np.array(material.color[:3])
    color = [*np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4), material.color[3]]
    cull = cull or ("none" if material.double_sided else "back")
    return (
        _summary(draw.topology, draw.positions[used], indices, colors, matrix, color, texture)
        + _faces(draw.topology, cull, np.linalg.det(matrix) < 0)
        + (material.blends,)
    )


def _faces(topology, cull, mirrored):
    return (cull, bool(mirrored)) if topology == "triangles" else ()


def _summary(topology, positions, indices, colors, matrix, color, texture):
    """Scenes here use small whole numbers, so world positions are exact."""
    world = positions.astype(float) @ matrix[:3, :3].T + matrix[:3, 3]
    return (
        topology,
        _digest(world + 0.0),  # adding zero turns -0.0 into 0.0
        _digest(indices),
        _digest(colors),
        tuple(matrix[:3, :3].ravel().tolist()),
        tuple(round(float(channel), 3) for channel in color),
        _digest(texture),
    )


def _digest(array):
    return None if array is None else (array.shape, hash(array.tobytes()))
