"""Where an IFC file says that its building stands."""

import math
from typing import NamedTuple

from vsgpy.io.geo.map_frame import MapFrame
from vsgpy.scene import Model, rotate, scale, translate
from vsgpy.scene.arrays import Array

_MOST_STRETCH = 0.01  # of a map grid against the ground


class MapConversion(NamedTuple):
    """matrix: from the model's metres to the map's coordinates, in metres too"""

    frame: MapFrame
    matrix: Array


def map_conversion_of(model: Model) -> MapConversion | None:
    if not isinstance(given := model.facts.get("map_conversion"), dict) or "map_unit_metres" not in given:
        return None
    place = [
        given.get(name, 0) * given["map_unit_metres"]
        for name in ("Eastings", "Northings", "OrthogonalHeight")
    ]
    angle = math.degrees(math.atan2(given.get("XAxisOrdinate", 0), given.get("XAxisAbscissa", 1)))
    # Exporters disagree on whether the scale includes the change of unit. What is left of it is close to 1.
    stated = given.get("Scale", 1)
    stretches = stated * given["map_unit_metres"] / given["file_unit_metres"], stated
    stretch = next((each for each in stretches if abs(each - 1) < _MOST_STRETCH), 1)
    matrix = translate(place) @ rotate(angle, (0, 0, 1)) @ scale((stretch, stretch, 1))
    return MapConversion(MapFrame.named(given["system"]), matrix)
