"""The georeference of a survey or a tileset: between its points and the coordinates that people use."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.io import earth
from vsgpy.io.geo.conversion import Conversion
from vsgpy.io.geo.map_frame import EARTH, UNPLACED, MapFrame
from vsgpy.scene.arrays import Array, real_array
from vsgpy.scene.node import Z_UP
from vsgpy.scene.units import METRE, Unit


@dataclass(frozen=True, slots=True)
class MapReference:
    """The `georeference` of a loaded model. It converts between the model's points and map coordinates.

    space: the coordinate frame that the model's points are in now
    native: the file's own frame, in whose system map coordinates are given; None for latitude and longitude
    """

    space: MapFrame
    native: MapFrame | None

    @property
    def unit(self) -> Unit | None:
        """The unit of the model's points, or None. A map grid's unit is known only if pyproj is installed."""
        if self.space.why_local:
            return None
        return (
            METRE if self.space.is_earth_centred or self.space.tangent_point else _unit_of(self.space.system)
        )

    def to_map(self, points: ArrayLike) -> Array:
        """Convert (..., 3) points of the model to (..., 3) map coordinates.

        Those are x, y and z in the file's system; or, if `native` is None, latitude and longitude in degrees and
        height in metres.
        """
        converted = Conversion(self.space, self.native or EARTH)(_points(points))
        if self.native is not None:
            return np.add(converted, self.native.origin)
        longitude, latitude, height = earth.geodetic(converted)
        return np.stack([np.degrees(latitude), np.degrees(longitude), height], axis=-1)

    def from_map(self, coordinates: ArrayLike) -> Array:
        """Convert (..., 3) map coordinates to points of the model. It is the inverse of `to_map`."""
        given = _points(coordinates)
        if self.native is not None:
            return Conversion(self.native, self.space)(given - self.native.origin)
        latitude, longitude, height = np.moveaxis(given, -1, 0)
        if (np.abs(latitude) > 90).any():
            raise ValueError("a latitude must lie between -90 and 90 degrees")
        return Conversion(EARTH, self.space)(
            earth.cartesian(np.radians(longitude), np.radians(latitude), height)
        )

    def height_at(self, point: Array) -> float:
        """Return a (3,) point's height on the map, or above the ellipsoid if the system is Earth-centred."""
        reference = replace(self, native=None) if self.native and self.native.is_earth_centred else self
        return float(reference.to_map(point)[2])

    def describe(self, point: Array) -> str:
        """Return the map coordinates of a (3,) point of the model, as text."""
        if self.native is None:
            return "latitude {:.8f}, longitude {:.8f}, height {:.3f} m (WGS 84)".format(*self.to_map(point))
        label = "" if self.native == UNPLACED else f" ({self.native.label})"
        return "x {:.3f}, y {:.3f}, z {:.3f}".format(*self.to_map(point)) + label

    def up_at(self, point: Array) -> Array:
        """Return the (3,) unit vector that points up at a point of the model."""
        if self.space.is_earth_centred:
            return earth.axes_at(np.add(point, self.space.origin))[:, 2]
        return np.array(Z_UP)


ON_THE_GLOBE, IN_ITS_OWN_SPACE = MapReference(EARTH, None), MapReference(UNPLACED, UNPLACED)


@lru_cache(maxsize=16)
def _unit_of(system: str) -> Unit | None:
    try:
        from pyproj import CRS
        from pyproj.exceptions import ProjError
    except ImportError:
        return None
    try:
        known = CRS.from_user_input(system)
    except ProjError:
        return None
    if not (known.is_projected or known.is_geocentric):
        return None
    across, upward = (
        Unit.of(axis.unit_conversion_factor, axis.unit_name)
        for axis in (known.axis_info[0], known.axis_info[-1])
    )
    return across if upward == across else across._replace(vertical=upward)


def _points(values: ArrayLike) -> Array:
    points = real_array(values, "points").astype(np.float64)
    if points.shape[-1:] != (3,):
        raise ValueError(f"points must have shape (..., 3), not {points.shape}")
    return points
