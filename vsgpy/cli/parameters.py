"""Kinds of value that options take."""

import math
import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from vsgpy.scene.setting import number_in
from vsgpy.scene.viewpoints import SIDES

Vector = tuple[float, float, float]
_Value = TypeVar("_Value")


class Parsed(click.ParamType[_Value]):
    """What `parse` makes of the text. If it raises ValueError, the usage message says what was `expected`."""

    def __init__(self, name: str, parse: Callable[[str], _Value], expected: str) -> None:
        self.name, self.parse, self._expected = name, parse, expected

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> _Value:
        try:
            return self.parse(str(value))
        except (ValueError, OverflowError):
            self.fail(f"{value!r} is not {self._expected}", param, ctx)


def _matched(pattern: str, text: str) -> tuple[str, ...]:
    if not (match := re.fullmatch(pattern, text, re.IGNORECASE | re.ASCII)):
        raise ValueError
    return match.groups()


def _size(text: str) -> tuple[int, int]:
    width, height = _matched(r"([1-9]\d{0,5})x([1-9]\d{0,5})", text)
    return int(width), int(height)


def _byte_count(text: str) -> int:
    number, prefix = _matched(r"(\d+\.?\d*|\.\d+) ?(?:([KMGT])i?)?B?", text)
    count = int(float(number) * 1024 ** " KMGT".index((prefix or " ").upper()))
    if not 0 < count < 2**63:
        raise ValueError
    return count


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


def number_between(low: float, high: float, name: str, expected: str) -> Parsed[float]:
    """Neither end is allowed."""

    def parse(text: str) -> float:
        if not low < (number := float(text)) < high:
            raise ValueError
        return number

    return Parsed(name, parse, expected)


def _number_within(low: float, high: float) -> Callable[[str], float]:
    return lambda text: number_in(low, high)(text, "it")


def parse_point(text: str) -> Vector:
    x, y, z = map(_number, text.replace(",", " ").split())
    return x, y, z


def _range(text: str) -> tuple[float, float]:
    low, high = map(_number, text.split(","))
    if low == high:
        raise ValueError
    return low, high


def _axis(text: str) -> Vector:
    if match := re.fullmatch(r"([+-]?)([xyz])", text.lower()):
        text = ",".join(f"{match[1]}1" if name == match[2] else "0" for name in "xyz")
    x, y, z = parse_point(text)
    if not 0 < (length := math.hypot(x, y, z)) < math.inf:
        raise ValueError
    return x / length, y / length, z / length


def _direction(text: str) -> Vector | str:
    return text.lower() if text.lower() in SIDES else _axis(text)


def _color(text: str) -> tuple[float, ...]:
    from PIL import ImageColor

    channels = (0, 0, 0, 0) if text.lower() == "transparent" else ImageColor.getrgb(text)
    if max(channels) > 255:
        raise ValueError
    return tuple(channel / 255 for channel in channels)


def _header(text: str) -> tuple[str, str]:
    name, value = _matched(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([ -~\t]*)", text)
    return name, value.strip()


def _origin(text: str) -> str:
    from vsgpy.io.web.urls import origin_of  # here, since few commands use the network

    if origin_of(text) is None:
        raise ValueError(text)
    return text


def _package(text: str) -> tuple[str, str]:
    name, folder = _matched(r"([^=/]+)=(.+)", text)
    return name, folder


SIZE = Parsed("WxH", _size, "a size such as 1280x720")
BYTE_COUNT = Parsed("BYTES", _byte_count, "an amount such as 512M or 2G")
SECONDS = Parsed("SECONDS", _number, "a number of seconds")
DEGREES = Parsed("DEGREES", _number_within(-1e9, 1e9), "an angle")
CREASE_ANGLE = Parsed("[ANGLE]", _number_within(0, 180), "an angle from 0 to 180")
EXPOSURE = Parsed("FACTOR", _number_within(0, 1e12), "a factor from 0 to 1e12")
FRAME_RATE = Parsed("NUMBER", _number_within(0.01, 1000), "a rate from 0.01 to 1000")
POSITIVE = number_between(0, math.inf, "NUMBER", "a positive number")
POINT_SIZE = Parsed("PIXELS", _number_within(1, 64), "a width from 1 to 64 pixels")
POINT_DIAMETER = Parsed("LENGTH", _number_within(1e-30, 1e30), "a positive length")
RANGE = Parsed("LOW,HIGH", _range, "two different numbers, such as 0,255")
AXIS = Parsed("AXIS", _axis, "an axis such as z, -y or 0,1,1")
DIRECTION = Parsed("SIDE", _direction, f"one of {', '.join(SIDES)}, an axis such as -y, or X,Y,Z")
COLOR = Parsed("COLOUR", _color, "a colour such as white, #336699 or transparent")
HEADER = Parsed("'NAME: VALUE'", _header, "a header such as 'Authorization: Bearer abc'")
PACKAGE = Parsed("NAME=FOLDER", _package, "a package and its folder, such as arm_description=src/arm")
ORIGIN = Parsed("ORIGIN", _origin, "an origin such as https://cdn.example.com")
