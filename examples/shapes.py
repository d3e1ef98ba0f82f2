"""Meshes and a way to save pictures, for the other examples."""

import numpy as np
from PIL import Image

import vsgpy as vsg


def slopes(points, axis):
    """Where the grid closes on itself, its two ends get one slope, or a seam would show in reflections."""
    result = np.gradient(points, axis=axis)
    ends, lines = points.swapaxes(0, axis), result.swapaxes(0, axis)
    if np.allclose(ends[0], ends[-1]):
        lines[0] = lines[-1] = (lines[0] + lines[-1]) / 2
    return result


def surface(points, **options):
    """A smooth mesh from a (rows, columns, 3) grid. Its front is the side from which rows go up, columns right."""
    rows, columns = points.shape[:2]
    normals = np.cross(slopes(points, axis=1), slopes(points, axis=0))
    normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-30)
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    indices = corner + np.array([0, 1, columns + 1, 0, columns + 1, columns])
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(1, 0, rows)), axis=-1)
    return vsg.VertexIndexDraw(
        points.reshape(-1, 3), indices.ravel(), normals.reshape(-1, 3), uvs.reshape(-1, 2), **options
    )


def knot(**options):
    """A tube round a trefoil, about 2.4 across."""
    t = np.linspace(0, 2 * np.pi, 361)[:, None]
    reach = 0.75 + 0.32 * np.cos(3 * t)
    spine = np.hstack([reach * np.sin(2 * t), reach * np.cos(2 * t), 0.36 * np.sin(3 * t)])
    along = np.roll(spine[:-1], -1, axis=0) - np.roll(spine[:-1], 1, axis=0)
    along = np.vstack([along, along[:1]])
    side = np.cross(along, [0, 0, 1])
    third = np.cross(along, side)
    side, third = (axis / np.linalg.norm(axis, axis=1, keepdims=True) for axis in (side, third))
    angle = np.linspace(0, 2 * np.pi, 33)[None, :, None]
    return surface(
        spine[:, None] + 0.19 * (np.cos(angle) * side[:, None] + np.sin(angle) * third[:, None]), **options
    )


def cushion(**options):
    """Round and pleated, of radius 1, from y = 0 to about 1.2."""
    rise, turn = np.meshgrid(np.linspace(-1.57, 1.57, 41), np.linspace(0, 2 * np.pi, 241), indexing="ij")
    puff = 0.84 + 0.16 * np.abs(np.sin(6 * turn)) ** 0.7
    across, height = np.cos(rise) * puff, np.sin(rise) * (0.75 * puff - 0.35 * np.sin(rise) ** 16)
    return surface(np.stack([across * np.sin(turn), 0.62 + height, across * np.cos(turn)], -1), **options)


def prism(sides, **options):
    """Flat shaded, of radius 1, from y = 0 to 1."""
    round_one = vsg.cylinder(1, start=(0, 0, 0), end=(0, 1, 0), segments=sides)
    positions = round_one.positions @ vsg.rotate(-90, (0, 1, 0))[:3, :3].T
    return vsg.VertexIndexDraw(positions, round_one.indices, **options)


def save(pixels, name):
    Image.fromarray(pixels).save(name)
    print(f"Wrote {name}")
