"""The arrays of simple solids. Each is centred on the origin, and stands along Z. Sizes are not checked here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, unit

SEGMENTS = 48  # round a circle: the outline is within 0.22% of the radius
_SQUARE_UVS, _SQUARE_INDICES = np.array([(0, 1), (1, 1), (1, 0), (0, 0)]), np.array([0, 1, 2, 0, 2, 3])


class Mesh(NamedTuple):
    """In the order that a VertexIndexDraw takes them. The indices are flat."""

    positions: Array
    indices: Array
    normals: Array
    uvs: Array

    def placed(self, axes: Array, center: ArrayLike) -> "Mesh":
        """With its X, Y and Z along the rows of a rotation."""
        # Not a matrix product, which may round equal rows differently, and so open a seam.
        positions, normals = (
            (each[:, :, None] * axes).sum(axis=1) for each in (self.positions, self.normals)
        )
        return self._replace(positions=positions + center, normals=normals)

    def with_planar_caps(self) -> "Mesh":
        """For a round solid: its flat ends each show the whole picture, as a coin does."""
        across, facing = self.positions[:, :2], self.normals[:, 2:]
        planar = 0.5 + across / (2 * np.abs(across).max()) * np.hstack([facing, -np.ones_like(facing)])
        return self._replace(uvs=np.where(self.normals[:, :2].any(axis=1, keepdims=True), self.uvs, planar))


def joined(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.positions) for mesh in meshes[:-1]])
    moved = [mesh._replace(indices=mesh.indices + start) for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(*map(np.concatenate, zip(*moved, strict=True)))


def plane_mesh(size: Array) -> Mesh:
    corners = np.column_stack([(_SQUARE_UVS - 0.5) * (1, -1) * size, np.zeros(4)])
    return Mesh(corners, _SQUARE_INDICES, np.tile((0, 0, 1), (4, 1)), _SQUARE_UVS)


def box_mesh(size: Array) -> Mesh:
    normals = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])[:, None]
    ups, (us, vs) = np.array([(0, 0, 1)] * 4 + [(0, 1, 0)] * 2)[:, None], _SQUARE_UVS.T[..., None]
    corners = normals + (2 * us - 1) * np.cross(ups, normals) + (1 - 2 * vs) * ups
    return Mesh(
        corners.reshape(-1, 3) * size / 2,
        (4 * np.arange(6)[:, None] + _SQUARE_INDICES).ravel(),
        normals.repeat(4, axis=1).reshape(-1, 3),
        np.tile(_SQUARE_UVS, (6, 1)),
    )


def cylinder_mesh(radius: float, height: float, segments: int = SEGMENTS) -> Mesh:
    outline = np.column_stack(
        [radius * np.array([0, 1, 1, 1, 1, 0]), np.repeat([height / 2, -height / 2], 3)]
    )
    normals = np.repeat([(0, 1), (1, 0), (0, -1)], 2, axis=0)
    return _revolved(outline, normals, np.repeat([0.0, 1.0], 3), segments)


def capsule_mesh(radius: float, height: float, segments: int = SEGMENTS) -> Mesh:
    """`height` is that of the straight part, so 0 gives a sphere."""
    quarter = np.linspace(0, np.pi / 2, -(-segments // 4) + 1)
    top = np.column_stack([np.sin(quarter), np.sin(quarter[::-1])])
    normals = np.vstack([top, top[::-1] * (1, -1)])
    outline = radius * normals + np.repeat([(0, height / 2), (0, -height / 2)], len(top), axis=0)
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(outline, axis=0), axis=1)))
    return _revolved(outline, normals, along / (along[-1] or 1), segments)


def cone_mesh(radius: float, height: float, segments: int = SEGMENTS) -> Mesh:
    return _creased(np.array([(0, height / 2), (radius, -height / 2), (0, -height / 2)]), segments)


def arrow_mesh(length: float, radius: float, head_radius: float, head_length: float, segments: int) -> Mesh:
    tip, neck = length / 2, length / 2 - head_length
    return _creased(
        np.array([(0, tip), (head_radius, neck), (radius, neck), (radius, -tip), (0, -tip)]), segments
    )


def _creased(outline: Array, segments: int) -> Mesh:
    """Turned from an outline that has a crease at every point."""
    normals = unit(np.diff(outline, axis=0)[:, ::-1] * (-1, 1)).repeat(2, axis=0)
    points = outline.repeat(2, axis=0)[1:-1]
    return _revolved(points, normals, (points[0, 1] - points[:, 1]) / np.ptp(points[:, 1]), segments)


def _revolved(outline: Array, normals: Array, vs: Array, segments: int) -> Mesh:
    """outline, normals: (n, 2), away from the axis and along it, from the top down. A repeated point is a crease"""
    us = np.linspace(0, 1, segments + 1)
    angles = 2 * np.pi * (us % 1)  # so that the seam closes exactly
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.ones_like(us)])
    positions, directions = ((each[:, None, (0, 0, 1)] * ring).reshape(-1, 3) for each in (outline, normals))
    bands, below = np.flatnonzero(np.diff(outline, axis=0).any(axis=1)), len(us)
    first = (bands[:, None] * below + np.arange(segments))[..., None]
    # A band that ends on the axis has only one triangle to a segment.
    lower, upper = first[outline[bands + 1, 0] > 0], first[outline[bands, 0] > 0]
    indices = np.append(lower + np.array([0, below, below + 1]), upper + np.array([0, below + 1, 1]))
    return Mesh(positions, indices, directions, np.stack(np.meshgrid(us, vs), -1).reshape(-1, 2))
