"""A survey's metadata.xml: its reference system, and the origin that its vertices are measured from."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from vsgpy.io.geo.map_frame import MapFrame, numbers_in
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import Source

_MOST_BYTES = 2**24


def facts_of(frame: MapFrame) -> dict[str, Any]:
    system = f"local coordinates: {frame.why_local}" if frame.why_local else " ".join(frame.system.split())
    return {"reference_system": plain(system), "origin": list(frame.origin)}


def read_metadata(source: Source, path: Path | None) -> MapFrame:
    """A file that cannot be used leaves the survey in local coordinates, with a warning."""
    if path is None:
        return MapFrame("", why_local="there is no metadata.xml")
    try:
        return _from_xml(path)
    except (OSError, ValueError, ElementTree.ParseError) as error:
        why = f"{path.name} cannot be used ({error.strerror if isinstance(error, OSError) else error})"
        source.warn(
            f"shown in local coordinates: {why}",
            "Repair it, or export it again",
            transient=isinstance(error, OSError),
        )
        return MapFrame("", why_local=why)


def _from_xml(path: Path) -> MapFrame:
    with path.open("rb") as file:
        data = file.read(_MOST_BYTES)
    try:
        root = ElementTree.fromstring(data)
    except (ValueError, LookupError, ElementTree.ParseError):
        # expat has no GBK, in which Chinese surveys are saved; the two values that matter are ASCII.
        root = ElementTree.fromstring(data.decode("utf-8-sig", "replace").lstrip())
    system, origin_text = (root.findtext(f"{{*}}{tag}", "").strip() for tag in ("SRS", "SRSOrigin"))
    origin = numbers_in(origin_text or "0,0,0", 3)
    if origin is None:
        raise ValueError(f"its SRSOrigin is {quoted(origin_text)}, not x,y,z")
    if not system or system.upper().startswith("LOCAL"):
        return MapFrame(system, origin, f"{path.name} names no place on the Earth")
    return MapFrame.named(system, origin)
