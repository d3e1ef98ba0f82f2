"""A survey's georeference: in its own coordinates, or placed on the Earth."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vsgpy.io.attributes import Z_UP
from vsgpy.io.osgb.metadata import Metadata
from vsgpy.io.osgb.spheres import Sphere
from vsgpy.io.printable import quoted
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array, all_finite

_EARTH_CENTRED = "EPSG:4978"
_WGS84_AXES = np.array([6378137.0, 6378137.0, 6356752.314245179])
_SHORTEST_STEP = 1.0  # rounding in Earth-centred coordinates would show in a matrix fitted over less


def vertical_at(point: Array) -> Array:
    """The ellipsoid's normal under an Earth-centred point near its surface."""
    normal = point / _WGS84_AXES**2
    length = np.linalg.norm(normal)
    return normal / length if length else np.array(Z_UP, float)


@dataclass(frozen=True, slots=True)
class OwnCoordinates:
    metadata: Metadata

    def describe(self, point: Array) -> str:
        x, y, z = np.add(point, self.metadata.origin)
        return f"x {x:.3f}, y {y:.3f}, z {z:.3f} ({self.metadata.label})"

    def up_at(self, point: Array) -> Array:
        if self.metadata.system == _EARTH_CENTRED:
            return vertical_at(np.add(point, self.metadata.origin))
        return np.array(Z_UP, float)


@dataclass(frozen=True, slots=True)
class OnEarth:
    """Between the coordinates in a survey's tiles and Earth-centred ones. Heights are on the ellipsoid."""

    metadata: Metadata

    @classmethod
    def checked(cls, source: Source, metadata: Metadata) -> "OnEarth":
        cannot = "it cannot be placed on the Earth"
        remedy = "Correct metadata.xml, or load it without earth_centred"
        if metadata.why_local:
            raise source.error(cannot, metadata.why_local, remedy)
        try:
            from pyproj.exceptions import ProjError
        except ImportError:
            raise source.error(cannot, "that needs pyproj", 'Run pip install "vsgpy[geo]"') from None
        placement = cls(metadata)
        try:
            placement.matrix_for(None)
        except ProjError:
            cause = f"pyproj does not know the reference system {quoted(metadata.label)}"
            raise source.error(cannot, cause, remedy) from None
        except ValueError as error:
            raise source.error(cannot, str(error), remedy) from None
        return placement

    def matrix_for(self, tile: Sphere | None) -> Array:
        """The (4, 4) that fits a tile, or else the origin: a grid turns, stretches and curves over a survey."""
        tile = tile or Sphere((0.0, 0.0, 0.0), 0.0)
        center, step = np.array(tile.center), max(tile.radius, _SHORTEST_STEP)
        points = center + step * np.concatenate([np.zeros((1, 3)), np.eye(3), -np.eye(3)])
        conversion = _conversion(self.metadata)
        positions = (points + self.metadata.origin) * (1, 1, conversion.height_unit)
        placed = np.stack(conversion.transformer.transform(*positions.T), axis=1)
        if not all_finite(placed):
            raise ValueError("it lies outside the area of its reference system")
        matrix = np.eye(4)
        matrix[:3, :3] = (placed[1:4] - placed[4:]).T / (2 * step)
        matrix[:3, 3] = placed[0] - matrix[:3, :3] @ center
        return matrix

    def describe(self, point: Array) -> str:
        conversion = _conversion(self.metadata)
        x, y, z = conversion.transformer.transform(*map(float, point), direction="INVERSE")
        own = np.subtract((x, y, z / conversion.height_unit), self.metadata.origin)
        return OwnCoordinates(self.metadata).describe(own)

    def up_at(self, point: Array) -> Array:
        return vertical_at(np.asarray(point, float))


class _Conversion(NamedTuple):
    transformer: Any
    height_unit: float = 1.0


@lru_cache(maxsize=16)
def _conversion(metadata: Metadata) -> _Conversion:
    from pyproj import CRS, Transformer

    if point := metadata.tangent_point:
        plane = f"+proj=topocentric +ellps=WGS84 +lat_0={point[0]!r} +lon_0={point[1]!r}"
        return _Conversion(Transformer.from_pipeline(f"+proj=pipeline +step +inv {plane}"))
    system = CRS.from_user_input(metadata.system)
    if not (system.is_projected or system.is_geocentric):
        raise ValueError(f"{quoted(metadata.label)} is not a projected system, so its units are not lengths")
    # A grid with no height axis gets one in metres, but a mesh has one unit on all of its axes.
    height_unit = system.axis_info[0].unit_conversion_factor if len(system.axis_info) == 2 else 1.0
    return _Conversion(Transformer.from_crs(system.to_3d(), _EARTH_CENTRED, always_xy=True), height_unit)
