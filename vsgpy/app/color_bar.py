"""The colour bar of a ColorScale, as pixels."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.app.frame import Frame
from vsgpy.app.legend import Legend
from vsgpy.app.ticks import ticks_between
from vsgpy.io.printable import plain
from vsgpy.scene import ColorScale, Node
from vsgpy.scene.arrays import Array
from vsgpy.scene.colormaps import NO_VALUE_COLOR, Category
from vsgpy.scene.field_survey import FieldSurvey
from vsgpy.scene.setting import number_in

if TYPE_CHECKING:
    from PIL import Image, ImageDraw

FONT_PIXELS = 14
PANEL_COLOR, TITLE_COLOR, TEXT_COLOR = (16, 17, 20, 225), (255, 205, 110), (235, 235, 235)

# In pixels, at a zoom of 1.
_GAP, _LINE, _SWATCH, _HEIGHT, _LEAST_HEIGHT, _WIDEST_TEXT = 10, 19, 14, 280, 100, 220
_USUAL_SIDE, _LEAST_ZOOM = 768, 0.8  # a picture with that shorter side has a zoom of 1


def color_bar(
    source: ColorScale | Node, height: int = _HEIGHT, *, title: str | None = None, zoom: float = 1.0
) -> Array:
    """Draw the legend of a colour scale, and return it as (h, w, 4) uint8 pixels.

    The legend is a dark panel with a title over a bar with ticks, or over a list of categories.

    source: a ColorScale that has a range; or a node, to show its `color_scale` with only the categories that occur
        below the node
    height: in pixels. A list of categories is only as tall as it needs to be, and is cut short to fit
    title: replaces the field's name
    zoom: multiplies the size of the text
    """
    zoom = number_in(0.5, 64)(zoom, "zoom")
    height = round(number_in(round(_LEAST_HEIGHT * zoom), 2**14)(height, "height"))
    return _panel(_legend_of(source), title, height, zoom).copy()


def with_color_bar(
    picture: Frame | ArrayLike, source: ColorScale | Node, *, title: str | None = None
) -> Array:
    """Return a copy of a picture with a `color_bar` at its bottom right.

    The bar's size follows the picture's. The bar is left out if it would hide over half of the width.

    picture: a Frame, or (h, w, 3 or 4) uint8 pixels
    source, title: as for `color_bar`
    """
    pixels = picture._output("color") if isinstance(picture, Frame) else np.asarray(picture)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (3, 4):
        raise ValueError(f"picture must be (h, w, 3 or 4) uint8, not {pixels.shape} {pixels.dtype}")
    return with_legends(pixels, [_legend_of(source)], title=title)


def with_legends(
    pixels: Array, legends: Sequence[Legend], zoom: float | None = None, title: str | None = None
) -> Array:
    from PIL import Image

    picture = Image.fromarray(pixels).convert("RGBA")
    for panel, left, top in placed_panels(legends, picture.size, zoom, title):
        picture.paste(Image.fromarray(panel), (left, top))
    return np.array(picture)[..., : pixels.shape[2]]


class PlacedPanel(NamedTuple):
    pixels: Array
    left: int
    top: int


def placed_panels(
    legends: Sequence[Legend], size: tuple[int, int], zoom: float | None = None, title: str | None = None
) -> list[PlacedPanel]:
    """Side by side at the bottom right of a picture, for as many as fit in the right half of it."""
    zoom = zoom or max(min(size) / _USUAL_SIDE, _LEAST_ZOOM)
    (width, height), margin = size, round(_GAP * zoom)
    placed, left, room = list[PlacedPanel](), width, height - 2 * margin
    for legend in legends if room >= _LEAST_HEIGHT * zoom else ():
        tallest = (
            room
            if legend.scale.categories
            else round(np.clip(0.4 * height, _LEAST_HEIGHT * zoom, _HEIGHT * zoom))
        )
        pixels = _panel(legend, title, tallest, zoom)
        if (left := left - margin - pixels.shape[1]) < width / 2:
            break
        placed.append(PlacedPanel(pixels, left, height - margin - len(pixels)))
    return placed


def _legend_of(source: ColorScale | Node) -> Legend:
    if isinstance(source, ColorScale):
        return Legend(source)
    if not isinstance(source, Node):
        raise TypeError(f"source must be a ColorScale, or a Node that has one, not {type(source).__name__}")
    if (scale := getattr(source, "override_color_scale", None) or source.color_scale) is None:
        raise ValueError(f"{source!r} has no color_scale")
    return Legend.of(scale, FieldSurvey(source).vertex_sets)


@lru_cache(maxsize=8)
def _panel(legend: Legend, title: str | None, height: int, zoom: float) -> Array:
    painter = _Painter(legend.scale.field if title is None else title, zoom)
    if legend.scale.categories:
        return np.asarray(painter.list_of(_categories_of(legend), height))
    return np.asarray(painter.bar_of(legend.scale, height))


def _categories_of(legend: Legend) -> list[Category]:
    known = legend.scale.categories
    assert known is not None
    present = known.keys() if legend.present is None else legend.present
    listed = [
        Category(f"{value}  {label}", color) for value, (label, color) in known.items() if value in present
    ]
    return listed + [Category("other", NO_VALUE_COLOR)] * (len(listed) < len(present))


class _Painter:
    def __init__(self, title: str, zoom: float) -> None:
        from vsgpy.scene.typeface import Typeface

        self._face, self._zoom = Typeface(None, round(FONT_PIXELS * zoom)), zoom
        self._gap, self._line, self._swatch = (round(length * zoom) for length in (_GAP, _LINE, _SWATCH))
        self._title = self._fitted(title)
        self._top, self._text_left = self._gap + self._line * bool(title), 2 * self._gap + self._swatch

    def bar_of(self, scale: ColorScale, height: int) -> "Image.Image":
        """The first of its ends is at the bottom."""
        from PIL import Image

        top, bottom = self._top + self._line // 2, height - self._gap - self._line // 3
        (first, last), colors = scale.ends, scale.colors
        ticks = ticks_between(first, last, 1 + (bottom - top) // round(1.5 * self._line))
        image, pen = self._blank(list(ticks.values()), height)
        steps = np.rint(np.linspace(len(colors) - 1, 0, bottom - top + 1)).astype(np.intp)
        image.paste(Image.fromarray(colors[steps, None].repeat(self._swatch, axis=1)), (self._gap, top))
        for value, label in ticks.items():
            y, x = round(bottom - (value - first) / (last - first) * (bottom - top)), self._gap + self._swatch
            pen.line([(x, y), (x + self._gap // 2, y)], TEXT_COLOR, max(round(self._zoom), 1))
            self._face.write(pen, self._text_left, y, label, TEXT_COLOR)
        return image

    def list_of(self, categories: list[Category], tallest: int) -> "Image.Image":
        room = (tallest - self._top - self._gap) // self._line
        listed = categories if len(categories) <= room else categories[: room - 1]
        labels = [self._fitted(category.label) for category in listed]
        labels += [f"and {len(categories) - len(listed)} more"] * (len(listed) < len(categories))
        image, pen = self._blank(labels, self._top + len(labels) * self._line + self._gap)
        for number, label in enumerate(labels):
            top, side = self._top + number * self._line + (self._line - self._swatch) // 2, self._swatch - 1
            if number < len(listed):
                pen.rectangle((self._gap, top, self._gap + side, top + side), listed[number].color)
            self._face.write(pen, self._text_left, top + self._swatch // 2, label, TEXT_COLOR)
        return image

    def _blank(self, labels: list[str], height: int) -> tuple["Image.Image", "ImageDraw.ImageDraw"]:
        """A panel that has the title, and is wide enough for those labels."""
        from PIL import Image, ImageDraw

        length = self._face.length
        width = max(self._gap + length(self._title), self._text_left + max(map(length, labels), default=0))
        image = Image.new("RGBA", (round(width) + self._gap, height), PANEL_COLOR[:3])
        pen = ImageDraw.Draw(image)
        self._face.write(pen, self._gap, (self._gap + self._line) // 2, self._title, TITLE_COLOR)
        return image, pen

    def _fitted(self, text: str) -> str:
        kept = text = plain(text)[:_WIDEST_TEXT].rstrip()
        while self._face.length(kept) > _WIDEST_TEXT * self._zoom:
            kept = kept[:-1]
        return kept if kept == text else f"{kept}..."
