"""Points from one map frame to another. Only a change of map grid needs pyproj."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vsgpy.io import earth
from vsgpy.io.geo.map_frame import EARTH, MapFrame
from vsgpy.io.printable import quoted
from vsgpy.scene import translate
from vsgpy.scene.arrays import Array, all_finite

_SHORTEST_STEP = 1.0  # rounding in Earth-centred coordinates would show in a matrix fitted over less


class ConversionError(ValueError):
    """`remedy` is given where it is the installation that lacks something, and not the file."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.remedy = remedy


@dataclass(frozen=True, slots=True)
class Conversion:
    """Its methods raise ConversionError. Heights are on the ellipsoid, unless a system says otherwise."""

    start: MapFrame
    end: MapFrame

    @property
    def exact_matrix(self) -> Array | None:
        """The (4, 4) that converts every point, if there is one."""
        between = np.eye(4)
        if not self.start.has_system_of(self.end):
            start, end = _rigid_to_earth(self.start), _rigid_to_earth(self.end)
            if start is None or end is None:
                return None
            between[:3, :3] = end[:3, :3].T @ start[:3, :3]
            between[:3, 3] = end[:3, :3].T @ (start[:3, 3] - end[:3, 3])
        matrix: Array = translate(np.negative(self.end.origin)) @ between @ translate(self.start.origin)
        return matrix

    def __call__(self, points: Array) -> Array:
        """(..., 3) points."""
        if (matrix := self.exact_matrix) is not None:
            return _moved(points, matrix)
        on_earth = _to_earth(np.add(points, self.start.origin), self.start)
        converted: Array = _from_earth(on_earth, self.end) - self.end.origin
        if not all_finite(converted):
            raise ConversionError("it lies outside the area of the reference system")
        return converted

    def matrix_at(self, centre: Array, radius: float) -> Array:
        """The (4, 4) that fits within a sphere: over a longer way, a grid turns, stretches and curves."""
        step = max(radius, _SHORTEST_STEP)
        placed = self(centre + step * np.concatenate([np.zeros((1, 3)), np.eye(3), -np.eye(3)]))
        matrix = np.eye(4)
        matrix[:3, :3] = (placed[1:4] - placed[4:]).T / (2 * step)
        matrix[:3, 3] = placed[0] - matrix[:3, :3] @ centre
        return matrix


def _moved(points: Array, matrix: Array) -> Array:
    moved: Array = points @ matrix[:3, :3].T + matrix[:3, 3]
    return moved


def _rigid_to_earth(frame: MapFrame) -> Array | None:
    """The (4, 4) from its system to Earth-centred coordinates; None for a map grid."""
    if frame.why_local:
        raise ConversionError(frame.why_local)
    matrix = np.eye(4)
    if (point := frame.tangent_point) is None:
        return matrix if frame.is_earth_centred else None
    latitude, longitude = map(math.radians, point)
    matrix[:3, :3] = earth.east_north_up(longitude, latitude)
    matrix[:3, 3] = earth.cartesian(longitude, latitude, 0)
    return matrix


def _to_earth(positions: Array, frame: MapFrame) -> Array:
    if (matrix := _rigid_to_earth(frame)) is not None:
        return _moved(positions, matrix)
    grid = _grid(frame.system)
    return np.stack(grid.to_earth.transform(*np.moveaxis(positions * grid.units, -1, 0)), axis=-1)


def _from_earth(points: Array, frame: MapFrame) -> Array:
    if (matrix := _rigid_to_earth(frame)) is not None:
        return _moved(points, np.linalg.inv(matrix))
    grid = _grid(frame.system)
    positions = grid.to_earth.transform(*np.moveaxis(points, -1, 0), direction="INVERSE")
    in_units: Array = np.stack(positions, axis=-1) / grid.units
    return in_units


class _Grid(NamedTuple):
    to_earth: Any
    units: tuple[float, ...]  # what `to_earth` takes for one unit of a model, on each axis


def _grid(name: str) -> _Grid:
    try:
        import pyproj  # noqa: F401
    except ImportError:
        raise ConversionError("that needs pyproj", 'Run pip install "vsgpy[geo]"') from None
    return _known_grid(name)


@lru_cache(maxsize=16)
def _known_grid(name: str) -> _Grid:
    from pyproj import CRS, Transformer
    from pyproj.exceptions import ProjError

    label = quoted(MapFrame(name).label)
    try:
        system = CRS.from_user_input(name)
        if not (system.is_projected or system.is_geocentric):
            raise ConversionError(f"{label} is not a projected system, so its units are not lengths")
        transformer = Transformer.from_crs(system.to_3d(), EARTH.system, always_xy=True)
    except ProjError:
        raise ConversionError(f"pyproj does not know the reference system {label}") from None
    # A grid with no height axis gets one in metres, but a mesh has one unit on all of its axes.
    height_unit = system.axis_info[0].unit_conversion_factor if len(system.axis_info) == 2 else 1.0
    return _Grid(transformer, (1.0, 1.0, height_unit))
