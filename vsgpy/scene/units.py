"""Units of length."""

import math
from typing import NamedTuple

_KNOWN = {  # by name: the length in metres, and the symbol
    "micrometre": (1e-6, "µm"),
    "millimetre": (0.001, "mm"),
    "centimetre": (0.01, "cm"),
    "decimetre": (0.1, "dm"),
    "metre": (1.0, "m"),
    "kilometre": (1000.0, "km"),
    "inch": (0.0254, "in"),
    "foot": (0.3048, "ft"),
    "US survey foot": (1200 / 3937, "US ft"),
    "yard": (0.9144, "yd"),
    "mile": (1609.344, "mi"),
}


class Unit(NamedTuple):
    """What a length of 1 in a model is.

    vertical: the unit of z where that is another, as in a scan with heights in feet over a map in metres
    """

    name: str
    metres: float
    vertical: "Unit | None" = None

    @classmethod
    def of(cls, metres: float, name: str = "") -> "Unit":
        """The usual unit of that length; else one called `name`, or by its length."""
        if not 0 < metres < math.inf:
            raise ValueError(f"a unit's length must be a positive number of metres, not {metres}")
        for known, (length, _) in _KNOWN.items():
            if math.isclose(metres, length, rel_tol=2e-7):  # files hold it as float32 too
                return cls(known, length)
        return cls(name or f"units of {metres:.7g} m", float(metres))

    @property
    def symbol(self) -> str:
        return _KNOWN[self.name][1] if self.name in _KNOWN else self.name


METRE = Unit("metre", 1.0)
