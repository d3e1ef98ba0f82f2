"""The points that --eye and --target take: in the model's own coordinates, or in map coordinates."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from vsgpy import Model, summarize
from vsgpy.cli.parameters import Parsed, Vector, parse_point
from vsgpy.io.geo.georeference import MapReference
from vsgpy.io.geo.map_frame import EARTH, MapFrame
from vsgpy.io.geo.site import NEARBY
from vsgpy.io.geo.warping import sphere_round
from vsgpy.scene.arrays import Array

# As a click prints them. The commas, the unit and the system may be left out.
_ON_A_MAP = re.compile(r"x\s*(\S+?),?\s*y\s*(\S+?),?\s*z\s*([^\s(]+)\s*(?:\((.*)\))?", re.IGNORECASE)
_ON_THE_GLOBE = re.compile(
    r"latitude\s*(\S+?),?\s*longitude\s*(\S+?),?\s*height\s*([^\s(m]+)\s*m?\s*(?:\(WGS 84\))?", re.IGNORECASE
)


class GivenPoint(NamedTuple):
    """system: None for three bare numbers; "" for the model's own system; else its name"""

    numbers: Vector
    system: str | None = None
    is_geographic: bool = False

    def in_space_of(self, model: Model) -> Array:
        """Raises ValueError if the point cannot be related to the model."""
        reference = model.georeference if isinstance(model.georeference, MapReference) else None
        if self.is_geographic:
            if reference is None or reference.space.why_local:
                raise ValueError(
                    "it does not say where on the Earth it is, so give x, y and z, not a latitude"
                )
            return MapReference(reference.space, None).from_map(self.numbers)
        if reference is None:
            return np.array(self.numbers)
        if self.system is None:
            return _likelier(np.array(self.numbers), reference, model)
        named = MapFrame.named(self.system)
        native = (reference.native or EARTH) if named.why_local else named
        return MapReference(reference.space, native).from_map(self.numbers)


def _likelier(numbers: Array, reference: MapReference, model: Model) -> Array:
    """Bare numbers are the model's own, unless they are far from it, and near it as map coordinates."""
    if (extent := summarize(model).extent) is None:
        return numbers
    centre, radius = sphere_round(extent)
    if np.linalg.norm(numbers - centre) > radius + NEARBY:
        with suppress(ValueError):
            if np.linalg.norm((point := reference.from_map(numbers)) - centre) < radius + NEARBY:
                return point
    return numbers


def _given_point(text: str) -> GivenPoint:
    if match := _ON_THE_GLOBE.fullmatch(text.strip()):
        return GivenPoint(parse_point(" ".join(match.groups())), is_geographic=True)
    if match := _ON_A_MAP.fullmatch(text.strip()):
        return GivenPoint(parse_point(" ".join(match.groups()[:3])), match[4] or "")
    return GivenPoint(parse_point(text))


POINT = Parsed("X,Y,Z", _given_point, "a point such as 1,2.5,-3, or one that a click printed")
