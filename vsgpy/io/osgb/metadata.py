"""A survey's metadata.xml: its reference system, and the origin that its vertices are measured from."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import Source

_ENU = re.compile(r"ENU\s*:(.*)", re.IGNORECASE | re.DOTALL)
_EPSG = re.compile(r"EPSG\s*:\s*(\d+(?:\+\d+)?)", re.IGNORECASE)
_WKT = re.compile(
    r'(?:PROJCS|PROJCRS|COMPD_CS|COMPOUNDCRS|BOUNDCRS|GEOCCS)\s*\[\s*(?:"([^"]*)")?', re.IGNORECASE
)
_MOST_BYTES = 2**24


@dataclass(frozen=True, slots=True)
class Metadata:
    """A vertex plus `origin` is a position in `system`: x east, y north, z up.

    system: as the file gives it
    why_local: empty if `system` says where on the Earth that is
    """

    system: str = ""
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    why_local: str = "there is no metadata.xml"

    @property
    def tangent_point(self) -> tuple[float, ...] | None:
        """Latitude and longitude in degrees, if the system is a tangent plane."""
        point = _numbers(match[1], 2) if (match := _ENU.fullmatch(self.system)) else None
        return point if point and abs(point[0]) <= 90 else None

    @property
    def label(self) -> str:
        if self.why_local:
            return "local"
        match = _WKT.match(self.system)
        return plain((match[1] or "WKT") if match else self.system)

    def facts(self) -> dict[str, Any]:
        system = f"local coordinates: {self.why_local}" if self.why_local else " ".join(self.system.split())
        return {"reference_system": plain(system), "origin": list(self.origin)}


def read_metadata(source: Source, path: Path | None) -> Metadata:
    """A file that cannot be used leaves the survey in local coordinates, with a warning."""
    if path is None:
        return Metadata()
    try:
        return _from_xml(path)
    except (OSError, ValueError, ElementTree.ParseError) as error:
        why = f"{path.name} cannot be used ({error.strerror if isinstance(error, OSError) else error})"
        source.warn(f"shown in local coordinates: {why}", "Repair it, or export it again")
        return Metadata(why_local=why)


def _from_xml(path: Path) -> Metadata:
    with path.open("rb") as file:
        data = file.read(_MOST_BYTES)
    try:
        root = ElementTree.fromstring(data)
    except (ValueError, LookupError, ElementTree.ParseError):
        # expat has no GBK, in which Chinese surveys are saved; the two values that matter are ASCII.
        root = ElementTree.fromstring(data.decode("utf-8-sig", "replace").lstrip())
    system, origin_text = (root.findtext(f"{{*}}{tag}", "").strip() for tag in ("SRS", "SRSOrigin"))
    origin = _numbers(origin_text or "0,0,0", 3)
    if origin is None:
        raise ValueError(f"its SRSOrigin is {quoted(origin_text)}, not x,y,z")
    if match := _EPSG.fullmatch(system):
        return Metadata(f"EPSG:{match[1]}", origin, "")
    metadata = Metadata(system, origin, "")
    if metadata.tangent_point or _WKT.match(system):
        return metadata
    if not system or system.upper().startswith("LOCAL"):
        return Metadata(system, origin, f"{path.name} names no place on the Earth")
    return Metadata(system, origin, f"the reference system {quoted(system)} is not known")


def _numbers(text: str, count: int) -> tuple[float, ...] | None:
    try:
        numbers = tuple(map(float, re.split(r"\s*[,;]\s*|\s+", text.strip())))
    except ValueError:
        return None
    return numbers if len(numbers) == count and all(map(math.isfinite, numbers)) else None
