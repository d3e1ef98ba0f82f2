"""Text as pixels."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from vsgpy.scene.arrays import Array

_FONT_PIXELS = 14
_PANEL = 16, 17, 20, 225
_LABEL, _TEXT = (255, 205, 110), (235, 235, 235)


def panel(rows: Sequence[Sequence[str]], scale: float, widest: int) -> Array:
    """RGBA pixels of a table on a dark ground. Its last column wraps so as to fit `widest` pixels."""
    font, gap, pitch = ImageFont.load_default(_FONT_PIXELS * scale), round(10 * scale), round(19 * scale)
    starts = [gap]
    for column in list(zip(*rows, strict=True))[:-1]:
        starts.append(starts[-1] + round(max(map(font.getlength, column))) + 2 * gap)
    lines: list[list[str]] = []
    for *labels, text in rows:
        first, *words = text.split(" ")
        lines.append([*labels, first])
        for word in words:
            if starts[-1] + font.getlength(f"{lines[-1][-1]} {word}") + gap <= widest:
                lines[-1][-1] += f" {word}"
            else:
                lines.append([""] * len(labels) + [word])
    width = starts[-1] + round(max(font.getlength(line[-1]) for line in lines)) + gap
    image = Image.new("RGBA", (min(width, max(widest, 1)), pitch * len(lines) + gap), _PANEL)
    pen = ImageDraw.Draw(image)
    for number, line in enumerate(lines):
        for start, cell in zip(starts, line, strict=True):
            pen.text((start, gap // 2 + number * pitch), cell, _TEXT if start == starts[-1] else _LABEL, font)
    return np.asarray(image)


def letter(character: str, color: tuple[int, int, int], scale: float) -> Array:
    """RGBA pixels of one character, in the middle of a clear square."""
    side = round(1.2 * _FONT_PIXELS * scale)
    image = Image.new("RGBA", (side, side), (*color, 0))
    font = ImageFont.load_default(_FONT_PIXELS * scale)
    ImageDraw.Draw(image).text((side / 2, side / 2), character, color, font, anchor="mm")
    return np.asarray(image)
