"""Distances, heights and areas between points, and how they are written."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from vsgpy.scene.arrays import Array, unit
from vsgpy.ui.tools.data_space import DataSpace
from vsgpy.ui.tools.snapping import Snap

Kind = Literal["distance", "height", "area"]
FEWEST: dict[Kind, int] = {"distance": 2, "height": 2, "area": 3}  # points

_DIGITS = 5  # significant, at least


def written(value: float, beside: float = 0.0) -> str:
    """With the decimals that suit it, or a larger value `beside` it."""
    size = max(abs(value), abs(beside))
    if size and not 1e-5 <= size < 1e15:
        return f"{value:z.{_DIGITS}g}"
    decimals = _DIGITS - 1 - math.floor(math.log10(size * (1 + 1e-6))) if size else 0
    return f"{value:z.{max(decimals, 2 * (size < 1e6))}f}"


@dataclass
class Measurement:
    kind: Kind
    snaps: list[Snap] = field(default_factory=list)

    @property
    def points(self) -> Array:
        """(n, 3), in the world."""
        return np.array([each.point for each in self.snaps]).reshape(-1, 3)

    @property
    def has_result(self) -> bool:
        return len(self.snaps) >= FEWEST[self.kind]

    @property
    def path(self) -> Array:
        """Its points, and for an area the first again."""
        points = self.points
        return np.concatenate([points, points[:1]]) if self.kind == "area" and self.has_result else points

    def legs(self, space: DataSpace) -> Array:
        """The length of each step of its `path`."""
        lengths: Array = np.linalg.norm(space.own(np.diff(self.path, axis=0)), axis=1)
        return lengths

    def figures(self, space: DataSpace) -> dict[str, float]:
        """By name, the main one first. Lengths are in the data's unit, and the slope in degrees."""
        if not self.has_result:
            return {}
        points, length = self.points, float(self.legs(space).sum())
        if self.kind == "distance":
            return {"distance": length}
        # On a globe, the vertical midway makes two points of one height level, however far apart they are.
        up, steps = unit(space.own(space.up_at(points.mean(axis=0)))), space.own(points - points[0])
        if self.kind == "height":
            rise = float(steps[1] @ up)
            run = float(np.linalg.norm(steps[1] - rise * up))
            slope = math.degrees(math.atan2(rise, run))
            return {"height": rise, "horizontal": run, "distance": length, "slope": slope}
        # Of a polygon that is not flat, this is the area of its largest shadow.
        vector = np.cross(steps[:-1], steps[1:]).sum(axis=0) / 2
        return {
            "area": float(np.linalg.norm(vector)),
            "plan area": abs(float(vector @ up)),
            "perimeter": length,
        }

    def results(self, space: DataSpace) -> dict[str, str]:
        """Its `figures`, with their units."""
        figures, results = self.figures(space), {}
        for name, value in figures.items():
            if name == "slope":
                results[name] = f"{value:z.2f}°"
            elif name.endswith("area"):
                results[name] = written(value, figures["area"]) + (space.suffix and f"{space.suffix}²")
            else:
                results[name] = written(value, figures.get("distance", 0)) + space.suffix
        if self._crosses_itself():
            results["area"] = results["plan area"] = "none: its sides cross"
        return results

    def _crosses_itself(self) -> bool:
        """Whether two sides of an area do, which makes its parts cancel."""
        if self.kind != "area" or len(points := self.points) < 4:
            return False
        flat = (points - points.mean(axis=0)) @ np.linalg.svd(points - points.mean(axis=0))[2][:2].T
        starts = flat[:, 0] + 1j * flat[:, 1]
        sides = ((starts - starts[:, None]) * (np.roll(starts, -1) - starts).conj()[:, None]).imag
        straddles = sides * np.roll(sides, -1, axis=1) < -1e-12 * np.ptp(flat) ** 4
        return bool((straddles & straddles.T).any())
