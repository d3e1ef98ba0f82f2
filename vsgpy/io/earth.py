"""The WGS 84 ellipsoid. Angles are in radians, and lengths in metres."""

import numpy as np

from vsgpy.scene.arrays import Array

RADIUS = 6378137.0  # at the equator

_FLATTENING = 1 / 298.257223563
_ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)
_LATITUDE_STEPS = 6  # each gains over two digits


def cartesian(longitude: Array | float, latitude: Array | float, height: Array | float) -> Array:
    """(..., 3) Earth-centred points, from arguments that broadcast together."""
    sine = np.sin(latitude)
    to_axis = RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * sine**2)  # along the normal
    across = (to_axis + height) * np.cos(latitude)
    along = (to_axis * (1 - _ECCENTRICITY_SQUARED) + height) * sine
    return np.stack(np.broadcast_arrays(across * np.cos(longitude), across * np.sin(longitude), along), -1)


def geodetic(points: Array) -> tuple[Array, Array, Array]:
    """Longitude, latitude and height of (..., 3) Earth-centred points."""
    x, y, z = np.moveaxis(np.asarray(points, np.float64), -1, 0)
    across = np.hypot(x, y)
    latitude = np.arctan2(z, across * (1 - _ECCENTRICITY_SQUARED))
    for _ in range(_LATITUDE_STEPS):
        sine = np.sin(latitude)
        shrink = np.sqrt(1 - _ECCENTRICITY_SQUARED * sine**2)
        latitude = np.arctan2(z + _ECCENTRICITY_SQUARED * RADIUS / shrink * sine, across)
    return np.arctan2(y, x), latitude, across * np.cos(latitude) + z * np.sin(latitude) - RADIUS * shrink


def east_north_up(longitude: Array | float, latitude: Array | float) -> Array:
    """(..., 3, 3): the three unit vectors as columns."""
    sin_lon, cos_lon = np.sin(longitude), np.cos(longitude)
    sin_lat, cos_lat = np.sin(latitude), np.cos(latitude)
    rows = [
        [-sin_lon, -sin_lat * cos_lon, cos_lat * cos_lon],
        [cos_lon, -sin_lat * sin_lon, cos_lat * sin_lon],
        [np.zeros_like(sin_lon), cos_lat, sin_lat],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def axes_at(points: Array) -> Array:
    """`east_north_up` at (..., 3) Earth-centred points. Up is the normal of the ellipsoid."""
    return east_north_up(*geodetic(points)[:2])
