"""What is drawn to one target."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from vsgpy.record.graph import Pass
from vsgpy.record.graph.passes import TilePlace
from vsgpy.record.hud import Hud
from vsgpy.record.outputs import OUTPUTS
from vsgpy.record.target import RenderTarget
from vsgpy.scene import Panorama, Texture, View
from vsgpy.scene.arrays import real_array
from vsgpy.scene.changes import announce
from vsgpy.scene.color import Color, as_color, srgb_to_linear
from vsgpy.scene.texture import RenderedTexture

DEFAULT_BACKGROUND = (0.20, 0.21, 0.24, 1.0)
_CLEAR: Color = 0.0, 0.0, 0.0, 0.0


class CommandGraph:
    """The picture on a Window or a Framebuffer: the background, then each view over those before it.

    passes: your own, which run after the views are drawn
    """

    def __init__(
        self,
        target: RenderTarget,
        views: View | Iterable[View],
        background: ArrayLike | Texture = DEFAULT_BACKGROUND,
        *,
        passes: Iterable[Pass] = (),
    ) -> None:
        self.target = target
        self.picture: Texture | None = None  # the background, if that is one
        self.tile: TilePlace | None = None  # for its passes, while the target is part of a larger picture
        self._hud: Hud | None = None
        self.hud_textures: tuple[Texture, ...] = ()
        self.views = (views,) if isinstance(views, View) else tuple(views)
        for view in self.views:
            if not isinstance(view, View):
                raise TypeError(f"views must hold View objects, not {type(view).__name__}")
        self.background, self.passes = background, passes

    @property
    def passes(self) -> tuple[Pass, ...]:
        return self._passes

    @passes.setter
    def passes(self, passes: Iterable[Pass]) -> None:
        given = (passes,) if isinstance(passes, Pass) else tuple(passes)
        for each in given:
            if not isinstance(each, Pass):
                raise TypeError(f"passes must hold Pass objects, not {type(each).__name__}")
        self._passes = given
        announce(self, "setting")

    @property
    def hud(self) -> Hud | None:
        """What is drawn over the finished colour, such as a window's panels."""
        return self._hud

    @hud.setter
    def hud(self, hud: Hud | None) -> None:
        if hud != self._hud:
            self._hud = hud
            self.hud_textures = tuple(dict.fromkeys(draw.texture for draw in hud.draws)) if hud else ()
            announce(self, "setting")

    @property
    def background(self) -> Any:
        """A colour, as sRGB with straight alpha in 0..1; or the Texture of a picture, which covers the target."""
        return self.picture or self._color

    @background.setter
    def background(self, given: ArrayLike | Texture) -> None:
        if isinstance(given, RenderedTexture | Panorama):
            raise TypeError(f"background must be a colour, a picture or a plain Texture, not {given!r}")
        if isinstance(given, Texture):
            self.picture, self._color = given, _CLEAR
        elif (array := real_array(given, "background")).ndim > 1:
            self.picture, self._color = Texture(array, name="background"), _CLEAR
        else:
            self._color, self.picture = as_color(array, "background"), None
        alpha = self._color[3]
        self.clear_color = (*(srgb_to_linear(self._color[:3]) * alpha).tolist(), alpha)
        announce(self, "setting")

    @property
    def is_opaque(self) -> bool:
        return self.clear_color[3] == 1 if self.picture is None else not self.picture.has_transparency

    def outputs_used(self, wanted: Iterable[str]) -> set[str]:
        """Those, and any others that one of its passes has a use for."""
        uses = (use for each in self.passes for use in (each.reads, each.copies, each.colors))
        return {
            *wanted,
            *(name for use in uses if isinstance(use, tuple | list) for name in OUTPUTS if name in use),
        }
