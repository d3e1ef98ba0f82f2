"""What the coordinates of a model mean on the Earth."""

import math
import re
from dataclasses import dataclass

from vsgpy.io.printable import plain, quoted
from vsgpy.scene import Model, rotate

SAVED_FRAME = "map_frame"  # the name of a fact
Y_UP_TO_Z_UP = rotate(90, (1, 0, 0)).round()

_ENU = re.compile(r"ENU\s*:(.*)", re.IGNORECASE | re.DOTALL)
_EPSG = re.compile(r"EPSG\s*:\s*(\d+(?:\+\d+)?)", re.IGNORECASE)
_WKT = re.compile(
    r'(?:PROJCS|PROJCRS|COMPD_CS|COMPOUNDCRS|BOUNDCRS|GEOCCS)\s*\[\s*(?:"([^"]*)")?', re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class MapFrame:
    """A point of the model plus `origin` is a position in `system`: on a map, x east, y north and z up.

    why_local: empty if `system` says where on the Earth that is
    """

    system: str
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    why_local: str = ""

    @classmethod
    def named(cls, system: str, origin: tuple[float, ...] = (0.0, 0.0, 0.0)) -> "MapFrame":
        """From "EPSG:n", "EPSG:n+m", "ENU:latitude,longitude" or WKT. Anything else is local."""
        if match := _EPSG.fullmatch(system):
            return cls(f"EPSG:{match[1]}", origin)
        if (frame := cls(system, origin)).tangent_point or _WKT.match(system):
            return frame
        return cls(system, origin, f"the reference system {quoted(system)} is not known")

    @property
    def tangent_point(self) -> tuple[float, ...] | None:
        """Latitude and longitude in degrees, if the system is a tangent plane."""
        point = numbers_in(match[1], 2) if (match := _ENU.fullmatch(self.system)) else None
        return point if point and abs(point[0]) <= 90 else None

    @property
    def is_earth_centred(self) -> bool:
        return self.system == EARTH.system

    @property
    def label(self) -> str:
        if self.why_local:
            return "local"
        match = _WKT.match(self.system)
        return plain((match[1] or "WKT") if match else self.system)

    def has_system_of(self, other: "MapFrame") -> bool:
        return self.system.split() == other.system.split()


EARTH = MapFrame("EPSG:4978")
UNPLACED = MapFrame("", why_local="it names no reference system")


def saved_frame(model: Model) -> MapFrame | None:
    """For a glTF file that vsgpy saved from a map: the frame that it is in, once it is turned to Z up."""
    fact = model.facts.get(SAVED_FRAME)
    return None if fact is None else MapFrame.named(fact["system"], tuple(fact["origin"]))


def numbers_in(text: str, count: int) -> tuple[float, ...] | None:
    """None unless the text is that many finite numbers."""
    try:
        numbers = tuple(map(float, re.split(r"\s*[,;]\s*|\s+", text.strip())))
    except ValueError:
        return None
    return numbers if len(numbers) == count and all(map(math.isfinite, numbers)) else None
