"""Setting a line of text: which font draws each part of it, and in what order the parts stand."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, features

from vsgpy.scene.arrays import Array
from vsgpy.scene.fonts import default_font, font_for, has

Direction = Literal["ltr", "rtl"]

_CAN_SHAPE = bool(features.check("raqm"))
# The blocks whose letters join, stack or change places, from Hebrew to Adlam.
_SHAPED_SCRIPTS = re.compile("[\u0590-\u1dff\ua800-\uabff\ud7b0-\ud7ff\ufb1d-\ufeff\U00010000-\U0001efff]")
_RIGHT_TO_LEFT = {"R", "AL", "RLE", "RLO", "RLI"}


class Run(NamedTuple):
    """Text that one font draws in one go."""

    text: str
    font: Path
    pixels: int
    direction: Direction | None  # None where each character keeps a shape of its own

    def length(self) -> float:
        return self._opened().getlength(self.text, direction=self.direction)

    def write(
        self, pen: ImageDraw.ImageDraw, x: float, y: float, color: tuple[int, ...], stroke: int = 0
    ) -> None:
        """It starts at x, on a baseline at y."""
        pen.text(
            (x, y), self.text, color, self._opened(), "ls", direction=self.direction, stroke_width=stroke
        )

    def coverage(self, stroke: int) -> tuple[Array, int, int]:
        """A (h, w) uint8 picture, thickened by `stroke`, and its left and top from the start of the baseline."""
        left, top, right, bottom = map(
            int, self._opened().getbbox(self.text, direction=self.direction, stroke_width=stroke, anchor="ls")
        )
        picture = Image.new("L", (right - left, bottom - top))
        self.write(ImageDraw.Draw(picture), -left, -top, (255,), stroke)
        return np.asarray(picture), left, top

    def _opened(self) -> ImageFont.FreeTypeFont:
        return _opened(self.font, self.pixels, self.direction is not None)


class Typeface:
    """A font file, or with None the default font, at a size. Other fonts stand in for what it lacks."""

    def __init__(self, font: Path | None, pixels: int) -> None:
        self._font, self._pixels = font or default_font(), pixels
        if not self._font.is_file():
            raise FileNotFoundError(
                f"font must be the path of a font file, but there is none at {self._font}"
            )
        with self._font.open("rb"):  # FreeType would blame the file for a lack of permission
            if not _is_usable(self._font):
                raise ValueError(f"{self._font} is not a scalable font, such as a TrueType or OpenType file")
        self.ascent, self.descent = _opened(self._font, pixels, False).getmetrics()

    def runs(self, line: str) -> list[Run]:
        """From left to right."""
        if line.isascii() and self._font == default_font():
            return [Run(line, self._font, self._pixels, None)]
        base = _base_direction(line) if _CAN_SHAPE else None
        marked = [each for word in re.findall(r"\S+\s*|\s+", line) for each in self._marked(word, base)]
        runs = [
            Run("".join(character for character, _ in group), font, self._pixels, direction)
            for (font, direction), group in groupby(marked, lambda each: each[1])
        ]
        if base is None:
            return runs
        # Pillow orders the text within a run. Between runs, it is enough to know which way each one reads.
        parts = [(is_rtl, list(group)) for is_rtl, group in groupby(runs, lambda run: _has_rtl(run.text))]
        return [
            run
            for is_rtl, part in parts[:: -1 if base == "rtl" else 1]
            for run in part[:: -1 if is_rtl else 1]
        ]

    def length(self, line: str) -> float:
        return sum(run.length() for run in self.runs(line))

    def write(
        self, pen: ImageDraw.ImageDraw, left: float, middle: int, line: str, color: tuple[int, ...]
    ) -> None:
        for run in self.runs(line):
            run.write(pen, round(left), middle + (self.ascent - self.descent) // 2, color)
            left += run.length()

    def _marked(
        self, word: str, base: Direction | None
    ) -> Iterator[tuple[str, tuple[Path, Direction | None]]]:
        """Each character, with its font and direction."""
        fonts = [font if _is_usable(font := font_for(each, self._font)) else self._font for each in word]
        is_shaped = _SHAPED_SCRIPTS.search(word) or any(map(_clings, word))
        if is_shaped and len(set(fonts)) > 1:
            # Letters join only within one font.
            whole = (font for font in dict.fromkeys(fonts) if all(_clings(c) or has(font, c) for c in word))
            fonts = [found] * len(word) if (found := next(whole, None)) else fonts
            for index in range(1, len(word)):
                if _clings(word[index]) and has(fonts[index - 1], word[index]):
                    fonts[index] = fonts[index - 1]
        direction = base or ("ltr" if is_shaped and _CAN_SHAPE else None)
        return ((character, (font, direction)) for character, font in zip(word, fonts, strict=True))


def lines_of(text: str) -> list[str]:
    """Tabs become spaces, and what no font can draw is written as an escape."""
    visible = re.sub("[\0-\b\x0e-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)
    return visible.expandtabs(4).splitlines()


def _clings(character: str) -> bool:
    """Whether it is an accent or a joiner, which belongs to the character before it."""
    return unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")


def _has_rtl(text: str) -> bool:
    return not _RIGHT_TO_LEFT.isdisjoint(map(unicodedata.bidirectional, text))


def _base_direction(line: str) -> Direction | None:
    """That of its first letter; None if nothing in it reads from the right."""
    if not _has_rtl(line):
        return None
    first = next(
        kind for kind in map(unicodedata.bidirectional, line) if kind == "L" or kind in _RIGHT_TO_LEFT
    )
    return "ltr" if first == "L" else "rtl"


@lru_cache(maxsize=1024)
def _is_usable(font: Path) -> bool:
    try:
        return _opened(font, 16, False) is not None
    except OSError:
        return False


@lru_cache(maxsize=64)
def _opened(font: Path, pixels: int, shapes: bool) -> ImageFont.FreeTypeFont:
    # The basic layout is the same on every machine, and puts each letter on a whole pixel.
    return ImageFont.FreeTypeFont(font, pixels, layout_engine=ImageFont.Layout(int(shapes)))
