"""The points that --eye and --target take: in the model's own coordinates, or in map coordinates."""

import re
from typing import NamedTuple

import numpy as np

from vsgpy import Model
from vsgpy.cli.parameters import Parsed, Vector, parse_point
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
        if model.georeference is None and not self.is_geographic:
            return np.array(self.numbers)
        from vsgpy.io.geo.locating import locate  # here, since most models are on no map

        return locate(model, np.array(self.numbers), self.system, self.is_geographic)


def _given_point(text: str) -> GivenPoint:
    if match := _ON_THE_GLOBE.fullmatch(text.strip()):
        return GivenPoint(parse_point(" ".join(match.groups())), is_geographic=True)
    if match := _ON_A_MAP.fullmatch(text.strip()):
        return GivenPoint(parse_point(" ".join(match.groups()[:3])), match[4] or "")
    return GivenPoint(parse_point(text))


POINT = Parsed("X,Y,Z", _given_point, "a point such as 1,2.5,-3, or one that a click printed")
