"""The statements of an MTL file."""

import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from vsgpy.io.lines import PADDING, unix_text
from vsgpy.io.printable import quoted
from vsgpy.io.source import Source

_NUMERIC = {b"kd", b"ke", b"ks", b"ns", b"d", b"tr", b"pr", b"pm"}
_MAPS = {b"map_kd", b"map_ka", b"map_d", b"map_ke", b"norm", b"map_bump", b"bump"}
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
    folder: Path
    offset: tuple[float, ...]
    scale: tuple[float, ...]
    clamp: bool
    strength: float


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
        elif keyword in _MAPS and rest:
            current.maps[keyword] = _map(rest, path.parent)
        elif keyword in _NUMERIC:
            if numbers := _numbers(re.sub(rb"(?i)^(-halo|xyz)|#.*", b"", rest)):
                current.numbers[keyword] = numbers
            else:
                ignored.append(line.strip())
    if ignored:
        cause = f"ignored what {quoted(path.name)} does not give in numbers, such as {quoted(ignored[0])}"
        source.warn(cause, "Write numbers there")
    return definitions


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
    )
