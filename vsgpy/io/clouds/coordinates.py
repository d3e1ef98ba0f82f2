"""Giving the three axes of a text cloud one unit, where they are angles and a height, or unlike lengths."""

import math

import numpy as np

from vsgpy.io.clouds.layout import ADD_HEADER, GEOGRAPHIC
from vsgpy.io.field_names import METRES_IN, first_named, words_of
from vsgpy.io.geo.georeference import MapReference
from vsgpy.io.geo.map_frame import MapFrame
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array

_SAMPLE = 2**14
_AT_ONCE = 2**16  # points
_NEEDLE = 200  # height over width; a degree is some 100,000 metres, so a slope of 1 in 500 has it


def placed(source: Source, positions: Array, names: list[str]) -> tuple[Array, MapReference | None]:
    """(n, 3) positions, which it may overwrite, in the unit of x; or in metres on a plane that touches the Earth.

    names: of the columns of x, y and z
    """
    units = [*map(metres_in, names)]
    sample = positions[:: len(positions) // _SAMPLE + 1]
    if not len(sample := sample[np.isfinite(sample).all(axis=1)]):
        return positions, None
    are_in_degrees = all({"deg", "degrees"} & set(words_of(name)) for name in names[:2])
    if are_in_degrees or first_named(names, *GEOGRAPHIC):
        positions[:, 2] *= units[2] or 1
        return _on_tangent_plane(source, positions, sample)
    if units[0] is None and _look_geographic(sample):
        cause = (
            "its x and y look like degrees, beside heights that are lengths, which would draw it as a needle"
        )
        remedy = f'{ADD_HEADER} "longitude,latitude,height" in their order, or "x (m),y (m),z (m)"'
        raise source.error("", cause, remedy)
    for axis, unit in enumerate(units):
        if unit and units[0] and unit != units[0]:
            positions[:, axis] *= unit / units[0]
    return positions, None


def metres_in(name: str) -> float | None:
    """The length of the unit that a column's name gives."""
    return next((METRES_IN[word] for word in words_of(name) if word in METRES_IN), None)


def _look_geographic(sample: Array) -> bool:
    farthest, spans = np.sort(np.abs(sample[:, :2]).max(axis=0)), np.ptp(sample, axis=0)
    width = spans[:2].max()
    is_a_site = farthest[0] <= 90 and 10 * width < farthest[1] <= 360 and spans[:2].min() > 0
    return bool(is_a_site and np.ptp(np.percentile(sample[:, 2], [5, 95])) > _NEEDLE * width)


def _on_tangent_plane(source: Source, positions: Array, sample: Array) -> tuple[Array, MapReference]:
    if (beyond := (np.abs(positions[:, 0]) > 360) | (np.abs(positions[:, 1]) > 90)).any():
        longitude, latitude, _ = positions[beyond.argmax()]
        cause = f"longitude {longitude:g}, latitude {latitude:g} is no place on the Earth"
        raise source.error(
            f"point {beyond.argmax() + 1}", cause, "Give them in degrees, under the right names"
        )
    turns = np.radians(sample[:, 0])  # their mean as directions is right across the 180th meridian too
    longitude = math.degrees(math.atan2(np.sin(turns).mean(), np.cos(turns).mean()))
    reference = MapReference(MapFrame(f"ENU:{sample[:, 1].mean():.6f},{longitude:.6f}"), None)
    for start in range(0, len(positions), _AT_ONCE):
        part = positions[start : start + _AT_ONCE]
        is_finite = np.isfinite(part).all(axis=1)
        part[is_finite] = reference.from_map(part[is_finite][:, [1, 0, 2]])
    return positions, reference
