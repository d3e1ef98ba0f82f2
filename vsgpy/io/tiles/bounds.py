"""Bounding volumes as tilesets give them, and as Volumes in the space of the whole tileset."""

import math
from typing import NamedTuple

import numpy as np

from vsgpy.io import earth
from vsgpy.io.gltf.entry import Entry
from vsgpy.scene import Volume
from vsgpy.scene.arrays import Array
from vsgpy.scene.matrices import largest_scale

_SIZES = {"box": 12, "region": 6, "sphere": 4}
_REGION_STEPS = 8
_REGION_SAMPLES = np.linspace(0, 1, _REGION_STEPS + 1)
_ROUNDING = 1e-4  # radians; writers round pi up


class Bounds(NamedTuple):
    kind: str
    numbers: tuple[float, ...]

    def volume(self, world: Array) -> Volume:
        """Under a tile's (4, 4) matrix, which does not apply to a region."""
        if self.kind == "region":
            return _region_box(*self.numbers)
        linear = world[:3, :3]
        center = linear @ self.numbers[:3] + world[:3, 3]
        if self.kind == "sphere":
            return Volume(center, abs(self.numbers[3]) * largest_scale(world))
        return Volume(center, half_axes=np.reshape(self.numbers[3:], (3, 3)) @ linear.T)

    def cell(self, level: int, coordinates: tuple[int, ...]) -> "Bounds":
        """Of a box or region halved `level` times: along all three axes, or with two coordinates along two."""
        sizes = np.array([0.5**level] * len(coordinates) + [1.0])[:3]
        starts = np.array([*coordinates, 0], np.float64)[:3] * sizes
        if self.kind == "box":
            axes = np.reshape(self.numbers[3:], (3, 3))
            center = self.numbers[:3] + (2 * starts + sizes - 1) @ axes
            return Bounds("box", (*center.tolist(), *(axes * sizes[:, None]).ravel().tolist()))
        west, south, east, north, bottom, top = self.numbers
        spans = np.array([_width(west, east), north - south, top - bottom])
        low = (west, south, bottom) + starts * spans
        high = low + sizes * spans
        return Bounds("region", (low[0], low[1], high[0], high[1], low[2], high[2]))


def bounds_of(entry: Entry) -> Bounds:
    kind = next((kind for kind in _SIZES if kind in entry), None)
    if kind is None:
        raise entry.error("it must have a box, a region or a sphere")
    numbers = entry.numbers(kind, (0.0,) * _SIZES[kind])
    if kind == "region" and (
        max(abs(numbers[1]), abs(numbers[3])) > math.pi / 2 + _ROUNDING
        or max(abs(numbers[0]), abs(numbers[2])) > math.tau + _ROUNDING
    ):
        raise entry.error("the angles of a region must be in radians")
    return Bounds(kind, numbers)


def _width(west: float, east: float) -> float:
    return east - west if east >= west else east - west + math.tau  # it may cross the antimeridian


def _region_box(west: float, south: float, east: float, north: float, bottom: float, top: float) -> Volume:
    """A box along east, north and up at the middle, round a grid of points and the bulges between them."""
    width, length = _width(west, east), north - south
    longitudes, latitudes = west + width * _REGION_SAMPLES, south + length * _REGION_SAMPLES
    axes = earth.east_north_up(west + width / 2, south + length / 2)
    points = (
        earth.cartesian(longitudes[:, None, None], latitudes[:, None], np.array([bottom, top])).reshape(-1, 3)
        @ axes
    )
    low, high = points.min(axis=0), points.max(axis=0)
    bulge = (1.01 * earth.RADIUS + abs(top)) * (math.hypot(width, length) / _REGION_STEPS) ** 2 / 8
    return Volume(axes @ (low + high) / 2, half_axes=(axes * ((high - low) / 2 + bulge)).T)
