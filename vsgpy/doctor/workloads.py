"""The arrays of the "parts" and "worlds" benchmarks. A test holds them equal to those in benchmarks/."""

import math

import numpy as np

from vsgpy.gpu.types import Array

FOV_Y = 45.0

_CORNERS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], np.float32)
BOX = _CORNERS[[1, 5, 7, 3, 4, 0, 2, 6, 5, 4, 6, 7, 0, 1, 3, 2, 3, 7, 6, 2, 0, 4, 5, 1]]
BOX_NORMALS = BOX.reshape(6, 4, 3).mean(axis=1).repeat(4, axis=0)
BOX_INDICES = (np.arange(6)[:, None] * 4 + [0, 1, 2, 0, 2, 3]).astype(np.uint32).reshape(-1, 3)


def _matrices(centers: Array, yaws: Array | float = 0.0) -> Array:
    matrices = np.tile(np.eye(4), (*centers.shape[:-1], 1, 1))
    matrices[..., 0, 0] = matrices[..., 1, 1] = np.cos(yaws)
    matrices[..., 1, 0], matrices[..., 0, 1], matrices[..., :3, 3] = np.sin(yaws), -np.sin(yaws), centers
    return matrices


class Parts:
    """Boxes of distinct sizes on a grid. The camera looks at the origin, with +Y up."""

    SIZE = 512

    def __init__(self, count: int) -> None:
        side = math.ceil(math.sqrt(count))
        self.positions = BOX * np.random.default_rng(0).uniform(0.25, 0.45, (count, 1, 3)).astype(np.float32)
        self._centers = np.zeros((count, 3))
        self._centers[:, 1::-1] = np.transpose(np.divmod(np.arange(count), side)) - (side - 1) / 2
        self._distance = side / 2 / math.tan(math.radians(FOV_Y / 2)) * 1.1
        self.near, self.far = self._distance * 0.1, self._distance * 3

    def eye(self, frame: int) -> Array:
        return np.array(
            [self._distance * math.sin(0.01 * frame), 0.0, self._distance * math.cos(0.01 * frame)]
        )

    def matrices(self, frame: int | None = None) -> Array:
        """At rest, or in a frame in which all of them move."""
        centers = self._centers.copy()
        if frame is not None:
            centers[:, 2] = 0.2 * np.sin(0.3 * frame + np.arange(len(centers)))
        return _matrices(centers)


class Robots:
    """The worlds: each has a floor, an arm of eight links, four boxes and a camera. +Z is up."""

    SIZE, NEAR, FAR, TARGET = 64, 0.05, 20.0, (0, 0, 0.2)
    FLOOR = np.array([[-2, -2, 0], [2, -2, 0], [2, 2, 0], [-2, 2, 0]], np.float32)

    def __init__(self, count: int) -> None:
        links = [_ellipsoid(np.array([0.12, 0.05 + 0.004 * n, 0.05])) for n in range(8)]
        self.meshes = links + [(BOX * (0.05 + 0.01 * n), BOX_INDICES, BOX_NORMALS) for n in range(4)]
        self.colors = np.random.default_rng(1).uniform(0.3, 0.9, (len(self.meshes), 3))
        self._phases = np.random.default_rng(2).uniform(0, 6.28, (count, len(self.meshes)))
        self._bearings = np.random.default_rng(3).uniform(0, 6.28, count)

    def matrices(self, step: int) -> Array:
        phases = self._phases + 0.1 * step
        yaws = np.cumsum(0.6 * np.sin(phases), axis=1)
        centers = np.cumsum(0.09 * _circle(yaws, 1, 0.8), axis=1)
        centers[:, 8:] = _circle(phases[:, 8:], 0.5, 0.08)
        return _matrices(centers - (0.2, 0, 0), yaws)

    def eyes(self, step: int) -> Array:
        return _circle(self._bearings + 0.01 * step, 1.2, 1.1)


def _circle(angles: Array, radius: Array | float, height: Array | float) -> Array:
    return np.stack(np.broadcast_arrays(radius * np.cos(angles), radius * np.sin(angles), height), axis=-1)


def _ellipsoid(radii: Array, rings: int = 16, sides: int = 17) -> tuple[Array, Array, Array]:
    """Its positions, triangles and normals."""
    polar = np.linspace(0, np.pi, rings + 1)[:, None]
    ways = _circle(np.arange(sides) * 2 * np.pi / sides, np.sin(polar), np.cos(polar)).reshape(-1, 3)
    here = np.arange(rings * sides).reshape(rings, sides)
    beside = np.roll(here, -1, axis=1)
    halves = (
        np.dstack([here, here + sides, beside + sides])[:-1],
        np.dstack([here, beside + sides, beside])[1:],
    )
    normals = ways / radii / np.linalg.norm(ways / radii, axis=1, keepdims=True)
    return (ways * radii).astype(np.float32), np.vstack(halves).reshape(-1, 3), normals.astype(np.float32)
