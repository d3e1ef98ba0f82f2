"""Bounding spheres, grown as OpenSceneGraph grows them, since a LOD's ranges were tuned to those."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from vsgpy.scene.arrays import Array, box_of
from vsgpy.scene.matrices import largest_scale


class Sphere(NamedTuple):
    center: tuple[float, ...]
    radius: float

    @property
    def is_finite(self) -> bool:
        return all(map(math.isfinite, (*self.center, self.radius)))


def sphere_of_points(points: Array) -> Sphere:
    """Round the box of one or more (n, 3) points."""
    low, high = box_of(points).tolist()
    return Sphere(tuple((a + b) / 2 for a, b in zip(low, high, strict=True)), math.dist(low, high) / 2)


def enclosing(spheres: Iterable[Sphere | None], center: tuple[float, ...] | None = None) -> Sphere | None:
    given = [sphere for sphere in spheres if sphere is not None]
    if not given:
        return None
    if center is None:
        axes = zip(*(sphere.center for sphere in given), strict=True)
        center = tuple((min(axis) + max(axis)) / 2 for axis in axes)
    return Sphere(center, max(math.dist(center, sphere.center) + sphere.radius for sphere in given))


def moved(sphere: Sphere, matrix: Array) -> Sphere:
    center = matrix[:3, :3] @ sphere.center + matrix[:3, 3]
    return Sphere(tuple(center.tolist()), sphere.radius * largest_scale(matrix))
