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
    """A unit of length: what a distance of 1 in a model stands for.

    name: such as "metre" or "US survey foot"
    metres: its length in metres
    vertical: the unit of z if that differs, as in a scan with heights in feet over a map in metres
    """

    name: str
    metres: float
    vertical: "Unit | None" = None

    @classmethod
    def of(cls, metres: float, name: str = "") -> "Unit":
        """Return the Unit of this length. A well-known length gets its usual name.

        name: for any other length; by default a name such as "units of 0.5 m"
        """
        if not 0 < metres < math.inf:
            raise ValueError(f"a unit's length must be a positive number of metres, not {metres}")
        for known, (length, _) in _KNOWN.items():
            if math.isclose(metres, length, rel_tol=2e-7):  # files hold it as float32 too
                return cls(known, length)
        return cls(name or f"units of {metres:.7g} m", float(metres))

    @property
    def symbol(self) -> str:
        """Its abbreviation, such as "mm"; or its name, if it has none."""
        return _KNOWN[self.name][1] if self.name in _KNOWN else self.name


METRE = Unit("metre", 1.0)
