"""Text that faces the camera, and keeps its size on the screen."""

import copy
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, read_only, real_array, require_finite, rows_of, vector3
from vsgpy.scene.color import as_color, as_rgba8, srgb_to_linear
from vsgpy.scene.glyph_atlas import Quads, quads_of
from vsgpy.scene.group import Group
from vsgpy.scene.material import Material
from vsgpy.scene.setting import number_in, one_of, or_none
from vsgpy.scene.sprites import Sprites
from vsgpy.scene.texture import Texture

LONGEST_TEXT, MOST_CHARACTERS = 10_000, 1_000_000
_ANCHORS = {
    "-".join(filter(None, (row, column))) or "center": (x / 2, y / 2)
    for y, row in enumerate(("top", "", "bottom"))
    for x, column in enumerate(("left", "", "right"))
}
_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)]), (0, 1)  # picks them from a top left and a bottom right
_DARK = 0.18  # the luminance under which white stands out from a colour more than black does


class LabelOptions(TypedDict, total=False):
    """The keyword arguments that Label and Labels take.

    size: the font size, in screen units. A screen unit is one pixel, or more on a HiDPI screen
    color, outline, background: sRGB in 0..1, with optional alpha. The last two may be None. An "auto" outline is
        black or white, whichever stands out from `color`, and is left out over a background
    anchor: the part of the text that lies at its position: "center", "top", "left", "bottom-right" and so on
    offset: moves the text right and down, in screen units
    font: the path of a font file, in place of the default
    on_top: False lets nearer surfaces hide it
    """

    size: float
    color: ArrayLike
    outline: ArrayLike | Literal["auto"] | None
    background: ArrayLike | None
    anchor: str
    offset: ArrayLike
    font: str | os.PathLike[str] | None
    on_top: bool


def _as_texts(value: Iterable[str], name: str) -> tuple[str, ...]:
    if isinstance(value, str | bytes):
        raise TypeError("texts must be a list of strings; for a single text, use Label")
    texts = tuple(value)
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"the text of a label must be a str, not {type(text).__name__}")
        if len(text) > LONGEST_TEXT:
            raise ValueError(
                f"a text of {len(text):,} characters is past a label's limit of {LONGEST_TEXT:,}"
            )
    if (total := sum(map(len, texts))) > MOST_CHARACTERS:
        raise ValueError(f"{name} of {total:,} characters in all are past the limit of {MOST_CHARACTERS:,}")
    return texts


def _as_positions(value: ArrayLike, name: str) -> Array:
    positions = rows_of(value, name, 3).astype(np.float64)
    require_finite(positions, name)
    return positions


def _as_colors(value: ArrayLike, name: str) -> Any:
    """One colour, or one for each text."""
    given = real_array(value, name)
    return as_color(given, name) if given.ndim != 2 else as_rgba8(rows_of(given, name, 3, 4), name) / 255


def _as_outline(value: Any, name: str) -> Any:
    return one_of("auto")(value, name) if isinstance(value, str) else or_none(_as_colors)(value, name)


def _as_offset(value: ArrayLike, name: str) -> tuple[float, ...]:
    if (given := real_array(value, name)).shape != (2,):
        raise ValueError(f"{name} must be 2 numbers, not an array of shape {given.shape}")
    return tuple(number_in(-16384, 16384)(each, name) for each in given.tolist())


def _as_font(value: Any, name: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be the path of a font file, or None, not {type(value).__name__}")
    return Path(value).absolute()


class _Option:
    """An attribute that is assigned by way of `update`."""

    def __init__(self, check: Callable[[Any, str], Any], default: Any = None) -> None:
        self.check, self.default = check, default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: "Labels | None", owner: type) -> Any:
        value = self if instance is None else instance._options[self._name]
        return read_only(value) if isinstance(value, np.ndarray) else value

    def __set__(self, instance: "Labels", value: Any) -> None:
        instance.update(**{self._name: value})


class Labels(Group):
    """A node that shows many texts in one draw. They face the camera and keep their size on the screen.

    Any of the arguments can also be assigned later.

    positions: (n, 3), one for each text
    annotation: as for a Node. True keeps the texts out of depth, normal, id, picks and shadows
    options: those of `LabelOptions`. Each colour may also be (n, 3 or 4), one for each text
    """

    __slots__ = ("_draw", "_options", "_quads")

    texts = _Option(_as_texts)
    positions = _Option(_as_positions)
    # At the default size of 15, the default font's letters end on whole pixels.
    size = _Option(number_in(4, 256), 15.0)
    color = _Option(_as_colors, (1.0, 1.0, 1.0, 1.0))
    outline = _Option(_as_outline, "auto")
    background = _Option(or_none(_as_colors))
    anchor = _Option(one_of(*_ANCHORS), "center")
    offset = _Option(_as_offset, (0.0, 0.0))
    font = _Option(or_none(_as_font))
    on_top = _Option(one_of(False, True), True)

    def __init__(
        self,
        texts: Iterable[str],
        positions: ArrayLike,
        *,
        annotation: bool | None = True,
        name: str = "",
        **options: Unpack[LabelOptions],
    ) -> None:
        atlas = Texture([[0.0]], wrap="clamp", mipmaps=False)
        self._draw = Sprites(
            np.empty((0, 3)), material=Material(texture=atlas, unlit=True, alpha_mode="blend")
        )
        super().__init__([self._draw], name=name)
        self.annotation = annotation
        self._options = {key: option.default for key, option in _OPTIONS.items()}
        self._quads: Quads | None = None
        self.update(texts=texts, positions=positions, **options)

    def update(self, **options: Any) -> None:
        """Assign several attributes at once. Use it to change the number of texts and positions together.

        If any value is refused, nothing changes.
        """
        if unknown := options.keys() - _OPTIONS.keys():
            raise TypeError(f"a label has no option named {min(unknown)!r}")
        old = self._options
        new = old | {name: _OPTIONS[name].check(value, name) for name, value in options.items()}
        for name, value in new.items():
            if isinstance(value, np.ndarray) and len(value) != len(new["texts"]):
                raise ValueError(
                    f"{name} has {len(value)} rows, but there are {len(new['texts'])} texts; "
                    "to change their number, pass both to update()"
                )
        quads = self._quads
        if quads is None or any(new[name] != old[name] for name in ("texts", "font", "size", "anchor")):
            quads = quads_of(new["texts"], new["font"], new["size"], _ANCHORS[new["anchor"]])
        self._draw.vertices.shared = False  # unpickling takes them to be, and shared ones cannot become fewer
        self._draw.replace(**_arrays_of(quads, new))
        if quads is not self._quads:
            atlas: Any = self._draw.material
            atlas.texture.pixels = np.dstack([np.full_like(quads.atlas, 255)] * 3 + [quads.atlas])
        if self._draw.on_top != new["on_top"]:
            self._draw.on_top = new["on_top"]
        self._options, self._quads = new, quads

    def __copy__(self) -> Self:
        return copy.deepcopy(self)  # with one draw between them, an edit of one would show in both


class Label(Labels):
    """A node that shows one text at a position. The text faces the camera and keeps its size on the screen.

    It takes the options of `LabelOptions`. Any of the arguments can also be assigned later.
    """

    __slots__ = ()

    def __init__(
        self,
        text: str,
        position: ArrayLike = (0.0, 0.0, 0.0),
        *,
        annotation: bool | None = True,
        name: str = "",
        **options: Unpack[LabelOptions],
    ) -> None:
        super().__init__([text], [vector3(position, "position")], annotation=annotation, name=name, **options)

    @property
    def text(self) -> str:
        text: str = self.texts[0]
        return text

    @text.setter
    def text(self, text: str) -> None:
        self.texts = [text]

    @property
    def position(self) -> Array:
        position: Array = self.positions[0]
        return position

    @position.setter
    def position(self, position: ArrayLike) -> None:
        self.positions = [vector3(position, "position")]


_OPTIONS = {name: option for name, option in vars(Labels).items() if isinstance(option, _Option)}


def _arrays_of(quads: Quads, options: dict[str, Any]) -> dict[str, Array]:
    color, outline, background = np.asarray(options["color"]), options["outline"], options["background"]
    if isinstance(outline, str):
        is_dark = srgb_to_linear(color[..., :3]) @ np.array([[0.2126], [0.7152], [0.0722]]) < _DARK
        outline = np.concatenate([is_dark] * 3 + [color[..., 3:]], axis=-1) if background is None else None
    palette = np.zeros((3, len(options["texts"]), 4))
    for layer, given in zip(palette, (background, outline, color), strict=True):
        layer[:] = 0 if given is None else given
    colors = as_rgba8(palette, "color")[quads.layer, quads.text]
    shown = colors[:, 3] > 0
    offsets = quads.corners[shown][:, *_CORNERS].reshape(-1, 2) + np.rint(options["offset"])
    return {
        "positions": options["positions"][quads.text[shown].repeat(4)],
        "uvs": quads.uvs[shown][:, *_CORNERS].reshape(-1, 2),
        "colors": colors[shown].repeat(4, axis=0),
        "tangents": np.hstack([offsets, np.zeros_like(offsets)]),
        "indices": (np.arange(0, len(offsets), 4)[:, None] + (0, 1, 2, 0, 2, 3)).ravel(),
    }
