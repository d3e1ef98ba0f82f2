"""The statements of an MTL file."""

import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from vsgpy.io.lines import PADDING, unix_text
from vsgpy.io.printable import quoted
from vsgpy.io.source import Source

_NUMERIC = {b"kd", b"ka", b"ke", b"ks", b"ns", b"d", b"tr", b"tf", b"pr", b"pm", b"illum"}
_MAP = re.compile(rb"map_\w+|norm|bump|disp|decal|refl")
_SYNONYMS = {
    b"map_bump": b"bump",
    b"map_emissive": b"map_ke",
    b"map_kn": b"norm",
    b"map_metallic": b"map_pm",
    b"map_norm": b"norm",
    b"map_normal": b"norm",
    b"map_occlusion": b"map_ao",
    b"map_opacity": b"map_d",
    b"map_refl": b"refl",
    b"map_roughness": b"map_pr",
}
_BLENDER = re.compile(rb"#\s*Blender (\d)?")  # the line has a version from 3.2 on
_BLENDERS_METALS = 3, 6  # illumination models
_BLENDERS_MOST_NS = 1000
_NUMBER = rb"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_OPTION = re.compile(
    rb"-(o|s|t|mm)((?:\s+" + _NUMBER + rb"){1,3})\s+"
    rb"|-(blendu|blendv|bm|boost|cc|clamp|colorspace|imfchan|texres|type)\s+(\S+)\s+",
    re.IGNORECASE,
)
_CONTINUATION = re.compile(rb"(?<=[ \t])\\[ \t]*\n")  # after a blank, since a path may end in a backslash


@dataclass(frozen=True)
class Map:
    """A texture statement. `spellings` are what its file name may be."""

    spellings: tuple[str, ...]
    folder: Path | None
    offset: tuple[float, ...]
    scale: tuple[float, ...]
    clamp: bool
    strength: float
    channel: bytes  # r, g, b, m for alpha, or anything else for the brightness


@dataclass
class Definition:
    """One `newmtl`, by lower-case keyword."""

    numbers: dict[bytes, list[float]] = field(default_factory=dict)
    maps: dict[bytes, Map] = field(default_factory=dict)


def material_name(written: bytes) -> bytes:
    return b" ".join(written.split())


def spellings_of(written: bytes) -> tuple[str, ...]:
    """A file name as written, and without a trailing comment."""
    names = (written, re.split(rb"\s#", written)[0].strip())
    return tuple(os.fsdecode(name.strip(b'"')) for name in names)


def parse_library(source: Source, data: bytes, path: Path) -> dict[bytes, Definition]:
    definitions: dict[bytes, Definition] = {}
    current, ignored = Definition(), []
    for line in _CONTINUATION.sub(b"", unix_text(data)).split(b"\n"):
        keyword, rest = [*line.strip(PADDING).split(None, 1), b"", b""][:2]
        keyword = keyword.lower()
        if keyword == b"newmtl":
            current = definitions[material_name(rest)] = Definition()
        elif _MAP.fullmatch(keyword) and rest:
            current.maps[_SYNONYMS.get(keyword, keyword)] = _map(rest, path.parent)
        elif keyword in _NUMERIC:
            if numbers := _numbers(re.sub(rb"(?i)^(-halo|xyz)|#.*", b"", rest)):
                current.numbers[keyword] = numbers
            elif keyword not in (b"ka", b"tf", b"illum"):  # which seldom count
                ignored.append(line.strip())
    if ignored:
        cause = f"ignored what {quoted(path.name)} does not give in numbers, such as {quoted(ignored[0])}"
        source.warn(cause, "Write numbers there")
    if blender := _BLENDER.search(data, 0, 32):
        for definition in definitions.values():
            _read_as_blender(definition, is_recent=bool(blender[1]))
    return definitions


def _read_as_blender(definition: Definition, is_recent: bool) -> None:
    """Unless it is asked for the PBR statements, Blender writes roughness and metal into older ones."""
    numbers, maps = definition.numbers, definition.maps
    for written, meant in (b"map_ns", b"map_pr"), (b"refl", b"map_pm"):
        if written in maps:
            maps.setdefault(meant, maps.pop(written))
    if is_recent and b"ns" in numbers:
        numbers.setdefault(b"pr", [1 - math.sqrt(max(numbers[b"ns"][0], 0) / _BLENDERS_MOST_NS)])
    if is_recent and b"ka" in numbers and numbers.get(b"illum", [2])[0] in _BLENDERS_METALS:
        numbers.setdefault(b"pm", numbers[b"ka"])


def _numbers(text: bytes) -> list[float]:
    try:
        numbers = [float(word.rstrip(b",").replace(b",", b".")) for word in text.split()]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def _map(text: bytes, folder: Path) -> Map:
    options, position = {}, 0
    while option := _OPTION.match(text, position):
        options[(option[1] or option[3]).lower()] = option[2] or option[4]
        position = option.end()
    return Map(
        spellings_of(text[position:]),
        folder,
        offset=(*_numbers(options.get(b"o", b"")), 0.0, 0.0)[:2],
        scale=(*_numbers(options.get(b"s", b"")), 1.0, 1.0)[:2],
        clamp=options.get(b"clamp", b"").lower() == b"on",
        strength=(*_numbers(options.get(b"bm", b"")), 1.0)[0],
        channel=options.get(b"imfchan", b"").lower(),
    )
