"""Texts as rectangles of one white picture, which vertex colours then tint.

A piece is one character, or a word or a line of a script that needs shaping. It is in the atlas once, however
many texts use it: as its letters, and thickened as their outline. The atlas has two texels to a screen unit, so
a screen of twice the density shows it as it is, and on an ordinary one a pixel is the mean of four texels.
"""

import math
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.typeface import Run, Typeface, lines_of

BACKGROUND, OUTLINE, LETTERS = range(3)  # the layers of a text, from the back
_DENSITY = 2
_MARGIN = 2  # clear texels round each piece, which filtering may reach into
_LONGEST_SIDE, _MOST_TEXELS = 16384, 2**26
_SOLID = np.full((4, 4), 255, np.uint8), 0, 0  # backgrounds are cut from the middle of it


class Quads(NamedTuple):
    """In the order of drawing: text by text, and in each, layer by layer."""

    text: Array  # the index of the text that each belongs to
    layer: Array
    corners: Array  # (n, 2, 2): the top left and the bottom right, in screen units from the text's anchor
    uvs: Array  # likewise
    atlas: Array  # (h, w) uint8 coverage


class _Layout(NamedTuple):
    pieces: list[Run]
    placed: Array  # (n, 4): the text, the piece, and the start of its baseline from the text's top left
    sizes: Array  # (texts, 2)


def quads_of(texts: tuple[str, ...], font: Path | None, size: float, anchor: tuple[float, float]) -> Quads:
    """`anchor` is a place in each text's box, from (0, 0) at its top left to (1, 1). Lines are aligned by it too."""
    pixels = round(size * _DENSITY)
    stroke, padding = max(round(pixels / 10), 2), np.array([round(size / 4), round(size / 8)])
    pieces, placed, sizes = _layout(texts, Typeface(font, pixels), anchor[0])
    # Whole screen units, so that every text lies on the pixels in the same way.
    boxes = np.ceil(sizes / _DENSITY) + 2 * padding
    starts = -np.floor(boxes * anchor)
    shrink = _shrinking_for(pieces, pixels, stroke)
    pictures = [
        _coverage(piece._replace(pixels=pixels // shrink), -(-thickness // shrink))
        for piece in pieces
        for thickness in (stroke, 0)
    ]
    atlas, areas = _packed([picture for picture, _, _ in (*pictures, _SOLID)])
    firsts = np.array([(left, top) for _, left, top in (*pictures, _SOLID)]) - _MARGIN
    extents = (areas - areas[:, :1] + firsts[:, None]) * shrink / _DENSITY

    owners, chosen = placed[:, 0].repeat(2), (2 * placed[:, 1:2] + (0, 1)).ravel()
    pens = (placed[:, 2:] / _DENSITY).repeat(2, axis=0) + starts[owners] + padding
    filled = np.flatnonzero(sizes[:, 0])
    text = np.concatenate([filled, owners])
    layer = np.concatenate([np.full(len(filled), BACKGROUND), OUTLINE + chosen % 2])
    corners = np.concatenate(
        [np.stack([starts, starts + boxes], axis=1)[filled], pens[:, None] + extents[chosen]]
    )
    uvs = np.concatenate([np.broadcast_to(areas[-1].mean(axis=0), (len(filled), 2, 2)), areas[chosen]])
    order = np.argsort(3 * text + layer, kind="stable")
    return Quads(text[order], layer[order], corners[order], uvs[order] / atlas.shape[::-1], atlas)


def _layout(texts: tuple[str, ...], face: Typeface, alignment: float) -> _Layout:
    """In texels."""
    known: dict[tuple[Path, str | None], dict[str, tuple[int, float]]] = {}  # each piece's number and length
    pieces: list[Run] = []
    placed: list[float] = []
    sizes = np.zeros((len(texts), 2))
    ascent, pitch = (_DENSITY * round(each / _DENSITY) for each in (face.ascent, face.ascent + face.descent))
    for index, text in enumerate(texts):
        lines: list[tuple[list[tuple[int, float]], float]] = []
        for line in lines_of(text):
            pens, x = [], 0.0
            for run in face.runs(line):
                measured = known.setdefault((run.font, run.direction), {})
                for part in [run.text] if run.direction else run.text:
                    if part not in measured:
                        pieces.append(run._replace(text=part))
                        measured[part] = len(pieces) - 1, pieces[-1].length()
                    piece, length = measured[part]
                    if not part.isspace():
                        pens.append((piece, x))
                    x += length
            lines.append((pens, x))
        width = max((length for _, length in lines), default=0)
        sizes[index] = width, pitch * len(lines)
        for row, (pens, length) in enumerate(lines):
            indent = _DENSITY * round((width - length) * alignment / _DENSITY)
            for piece, x in pens:
                placed += index, piece, indent + x, ascent + row * pitch
    return _Layout(pieces, np.rint(placed).astype(np.intp).reshape(-1, 4), sizes)


def _shrinking_for(pieces: list[Run], pixels: int, stroke: int) -> int:
    """2 if the pieces fit only at one texel to a screen unit. It refuses too many before any is drawn."""
    widths = np.array([piece.length() for piece in pieces]) + 2 * (stroke + _MARGIN)
    texels = 2 * widths.sum() * (1.2 * pixels + 2 * (stroke + _MARGIN))
    for shrink in 1, 2:
        if texels <= _MOST_TEXELS * shrink**2 and widths.max(initial=0) + pixels <= _LONGEST_SIDE * shrink:
            return shrink
    raise ValueError(
        f"these texts are past the limit of {_MOST_TEXELS:,} pixels of different letters and words, or of "
        f"{_LONGEST_SIDE:,} pixels for a line that needs shaping; use a smaller size, or divide them"
    )


def _coverage(piece: Run, stroke: int) -> tuple[Array, int, int]:
    return (
        _small_coverage(piece, stroke)
        if len(piece.text) == 1 and piece.pixels <= 96
        else piece.coverage(stroke)
    )


_small_coverage = lru_cache(maxsize=2048)(Run.coverage)  # for a text that changes in every frame


def _packed(pictures: list[Array]) -> tuple[Array, Array]:
    """An atlas filled row by row, tallest first; and each picture's (2, 2) corners in it, with its margin."""
    sizes = np.array([picture.shape[::-1] for picture in pictures]) + 2 * _MARGIN
    width = max(int(sizes[:, 0].max()), 2 ** round(math.log2(sizes.prod(axis=1).sum()) / 2))
    starts, x, y, bottom = np.empty_like(sizes), 0, 0, 0
    for index in np.argsort(-sizes[:, 1], kind="stable").tolist():
        across, down = sizes[index].tolist()
        x, y = (x, y) if x + across <= width else (0, bottom)
        starts[index], x, bottom = (x, y), x + across, max(bottom, y + down)
    atlas = np.zeros((bottom, width), np.uint8)
    for picture, (x, y) in zip(pictures, (starts + _MARGIN).tolist(), strict=True):
        atlas[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return atlas, np.stack([starts, starts + sizes], axis=1)
