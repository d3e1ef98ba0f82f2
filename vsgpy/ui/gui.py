"""Dear ImGui on a canvas: its input, its frames, and the head-up display that they become."""

import ctypes
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
from slimgui import imgui

from vsgpy.app.color_bar import TITLE_COLOR
from vsgpy.gpu.types import Array, Rect
from vsgpy.io.printable import plain
from vsgpy.record import CommandGraph
from vsgpy.record.hud import HUD_VERTEX, Hud, HudDraw
from vsgpy.scene import Texture
from vsgpy.scene.fonts import default_font, fallback_fonts
from vsgpy.ui.canvas import InteractiveCanvas
from vsgpy.ui.events import Button

FONT_SIZE = 15  # in screen units, as is all else that ImGui is given
MARGIN = 8
ACCENT = TITLE_COLOR[0] / 255, TITLE_COLOR[1] / 255, TITLE_COLOR[2] / 255, 1.0
FITTED = (  # a bare panel that is as large as its contents
    imgui.WindowFlags.NO_TITLE_BAR
    | imgui.WindowFlags.NO_RESIZE
    | imgui.WindowFlags.NO_MOVE
    | imgui.WindowFlags.ALWAYS_AUTO_RESIZE
)
# For every panel but the help, which lies over them.
BEHIND = imgui.WindowFlags.NO_FOCUS_ON_APPEARING | imgui.WindowFlags.NO_BRING_TO_FRONT_ON_FOCUS

_BUTTONS: dict[Button, int] = {"left": 0, "right": 1, "middle": 2}
_ARROWS = "left", "right", "up", "down"
_KEYS = {name: imgui.Key[f"KEY_{name.upper()}_ARROW"] for name in _ARROWS} | {
    name: imgui.Key[f"KEY_{name.upper()}"]
    for name in ("tab", "home", "end", "delete", "backspace", "enter", "escape", *"acvxyz")
}
_MOST_SETTLING = 6  # frames. A new panel takes two to find its size
_NOWHERE = -3.0e38, -3.0e38
_LONGEST_LINE = 400  # in characters; no panel is wider
_BUTTON_GAP = 3
_GREY, _LIGHT_GREY, _AMBER = (0.22, 0.23, 0.26, 1.0), (0.33, 0.34, 0.39, 1.0), (0.56, 0.39, 0.10, 1.0)
_COLORS = {
    "WINDOW_BG TITLE_BG TITLE_BG_COLLAPSED POPUP_BG": (0.06, 0.07, 0.08, 0.92),
    "BUTTON FRAME_BG CHECKBOX_SELECTED_BG TITLE_BG_ACTIVE RESIZE_GRIP": _GREY,
    "BUTTON_HOVERED FRAME_BG_HOVERED HEADER_HOVERED RESIZE_GRIP_HOVERED": _LIGHT_GREY,
    "BUTTON_ACTIVE FRAME_BG_ACTIVE HEADER HEADER_ACTIVE RESIZE_GRIP_ACTIVE": _AMBER,
    "CHECK_MARK SEPARATOR_HOVERED SEPARATOR_ACTIVE SLIDER_GRAB SLIDER_GRAB_ACTIVE PLOT_HISTOGRAM": ACCENT,
    "TEXT": (0.92, 0.92, 0.92, 1.0),
    "TEXT_DISABLED": (0.62, 0.63, 0.66, 1.0),
}
_GRIP = 5  # how far outside a panel its edge can be grabbed


class Gui:
    """It is its canvas's `Panels`. `update` calls each of `layers`, which draw with `imgui`.

    ImGui takes one event in each of its frames, and lays a panel out a frame late. So one `update` runs as many of
    those frames as it takes to settle, and a layer must change nothing unless a widget tells it to.
    """

    def __init__(self, canvas: InteractiveCanvas, graph: CommandGraph) -> None:
        self.layers: list[Callable[[], object]] = []
        self.is_typing = False
        self.right_inset = 0.0  # what a side panel takes of the width
        self._canvas, self._graph = canvas, graph
        self._textures: dict[int, Texture] = {}
        self._pictures: dict[Texture, int] = {}  # those of the present frame
        self._texture_ids = count(1)
        self._areas: list[tuple[float, float, float, float]] = []
        self._sizes: list[tuple[float, float]] = []  # of all panels, even those that take no clicks
        self._waiting_events, self._updated_at = 0, time.perf_counter()
        self._fonts: dict[Path, bool] = {default_font(): False}  # whether ImGui has each yet
        others = imgui.get_current_context()
        self._context: imgui.WrappedContext | None = imgui.create_context()
        imgui.set_current_context(self._context)
        io = self._io = imgui.get_io()
        io.ini_filename = io.log_filename = None
        io.backend_flags |= (
            imgui.BackendFlags.RENDERER_HAS_TEXTURES | imgui.BackendFlags.RENDERER_HAS_VTX_OFFSET
        )
        io.config_input_text_cursor_blink = io.config_mac_osx_behaviors = False
        io.config_windows_move_from_title_bar_only = True
        style = imgui.get_style()
        style.window_rounding, style.frame_rounding, style.window_border_size = 4, 3, 0
        style.window_min_size, style.window_padding = (8, 8), (MARGIN, 6)
        for names, color in _COLORS.items():
            for name in names.split():
                style.colors[imgui.Col[name]] = color
        if others is not None:
            imgui.set_current_context(others)
        canvas.input.panels = self

    @property
    def size(self) -> tuple[float, float]:
        """Of the canvas, in screen units."""
        return self._io.display_size

    @property
    def free_width(self) -> float:
        return self.size[0] - self.right_inset

    @property
    def scale(self) -> float:
        """Pixels to a screen unit."""
        return self._canvas.pixel_scale

    @contextmanager
    def panel(self, name: str, flags: imgui.WindowFlags = imgui.WindowFlags.NONE) -> Iterator[bool]:
        """An ImGui window, which takes the mouse from the scene unless it has NO_MOUSE_INPUTS. False if collapsed."""
        is_open, _ = imgui.begin(name, flags=flags | imgui.WindowFlags.NO_SAVED_SETTINGS)
        try:
            yield is_open
        finally:
            (left, top), (width, height) = imgui.get_window_pos(), imgui.get_window_size()
            self._sizes.append((width, height))
            if not flags & imgui.WindowFlags.NO_MOUSE_INPUTS:
                grip = 0 if flags & imgui.WindowFlags.NO_RESIZE else _GRIP
                self._areas.append((left - grip, top - grip, left + width + grip, top + height + grip))
            imgui.end()

    def text(self, text: str) -> str:
        """A user's text, fit for `imgui.text` and `add_text`. It must never be a widget's label, where ## hides."""
        text = plain(text)
        if not text.isascii():
            self._fonts = dict.fromkeys(fallback_fonts(text), False) | self._fonts
        return text

    def shortened(self, text: str, width: float) -> str:
        """As `text`, for one line that is at most so wide. A longer one loses its middle."""
        if len(text) > _LONGEST_LINE:
            text = f"{text[: _LONGEST_LINE // 2]}…{text[-_LONGEST_LINE // 2 :]}"
        line = text = self.text(text)
        kept = len(text) // 2
        while kept and (needed := imgui.calc_text_size(line)[0]) > width:
            kept = max(min(int(kept * width / needed), kept - 1), 0)
            line = f"{text[:kept]}…{text[len(text) - kept :]}"
        return line

    def button(self, label: str, tip: str = "", *, is_on: bool = False, beside: bool = False) -> bool:
        """Whether it was clicked. With `beside` it follows the last item, if the canvas has room for it there."""
        end = imgui.get_item_rect_max()[0] + imgui.calc_text_size(label)[0]
        if beside and end + 3 * MARGIN < self.free_width:
            imgui.same_line(spacing=_BUTTON_GAP)
        for part in (imgui.Col.BUTTON, imgui.Col.BUTTON_HOVERED) if is_on else ():
            imgui.push_style_color(part, _AMBER)
        is_clicked = imgui.button(label)
        imgui.pop_style_color(2 * is_on)
        if tip and imgui.is_item_hovered():  # at once, since a still window has no frames to time a delay by
            imgui.set_tooltip(tip)
        return is_clicked

    def picture(self, texture: Texture) -> int:
        """What `imgui.image` and `add_image` take for it, in this frame."""
        return self._pictures.setdefault(texture, 2**32 + len(self._pictures))

    def update(self) -> None:
        if self._context is None or not all(self._canvas.size):
            return
        now, io, scale = time.perf_counter(), self._io, self.scale
        io.display_size = self._canvas.size[0] / scale, self._canvas.size[1] / scale
        io.display_framebuffer_scale = scale, scale
        io.delta_time, self._updated_at = max(now - self._updated_at, 1e-6), now
        events, self._waiting_events, layout = self._waiting_events, 0, None
        with self._current():
            for number in range(events + _MOST_SETTLING):
                before, layout, io.delta_time = layout, self._frame(), 1e-6
                if number >= events and layout == before and all(self._fonts.values()):
                    break
            self._graph.hud = self._hud_of(imgui.get_draw_data())

    def close(self) -> None:
        if self._context is not None:
            imgui.destroy_context(self._context)
            self._context = self._canvas.input.panels = self._graph.hud = None
            self.layers, self._textures, self._pictures = [], {}, {}

    # What an Input needs of Panels.

    def catch_up(self) -> None:
        if self._waiting_events:
            self.update()

    def covers(self, x: float, y: float) -> bool:
        x, y = x / self.scale, y / self.scale
        return any(left <= x < right and top <= y < bottom for left, top, right, bottom in self._areas)

    def move(self, position: tuple[float, float] | None) -> None:
        place = _NOWHERE if position is None else (position[0] / self.scale, position[1] / self.scale)
        self._io.add_mouse_pos_event(*place)
        self._waiting_events = max(self._waiting_events, 1)

    def set_button(self, button: Button, down: bool, shift: bool) -> None:
        self._io.add_key_event(imgui.Key.MOD_SHIFT, shift)
        self._io.add_mouse_button_event(_BUTTONS[button], down)
        self._waiting_events += 2

    def scroll(self, steps: float) -> None:
        self._io.add_mouse_wheel_event(0, steps)
        self._waiting_events += 1

    def press_key(self, key: str, shift: bool, control: bool) -> None:
        """It is let go at once. A key that is held comes again, at the system's own rate."""
        if key in _KEYS:
            for down in True, False:
                self._io.add_key_event(imgui.Key.MOD_SHIFT, shift and down)
                self._io.add_key_event(imgui.Key.MOD_CTRL, control and down)
                self._io.add_key_event(_KEYS[key], down)
            self._waiting_events += 2

    def type_text(self, text: str) -> None:
        self._io.add_input_characters_utf8(self.text(text))
        self._waiting_events += 1

    @contextmanager
    def _current(self) -> Iterator[None]:
        """A program may have several canvases, or an ImGui of its own."""
        assert self._context is not None
        others = imgui.get_current_context()
        imgui.set_current_context(self._context)
        try:
            yield
        finally:
            if others is not None:
                imgui.set_current_context(others)

    def _frame(self) -> object:
        """Return what is equal for two frames that are laid out alike."""
        self._add_fonts()
        self._areas, self._sizes, self._pictures = [], [], {}
        imgui.new_frame()  # type: ignore[no-untyped-call]
        try:
            for layer in list(self.layers):
                layer()
            if imgui.is_popup_open("", imgui.PopupFlags.ANY_POPUP):  # a click anywhere is for it
                self._areas.append((-math.inf, -math.inf, math.inf, math.inf))
        except BaseException:
            self._io.config_error_recovery_enable_assert = False  # it unwinds what the layer left open
            imgui.end_frame()
            raise
        imgui.render()
        self.is_typing, data = self._io.want_text_input, imgui.get_draw_data()
        for texture in data.textures or ():
            self._keep_up_with(texture)
        return self._areas, self._sizes, [each.vtx_buffer_size for each in data.commands_lists]

    def _add_fonts(self) -> None:
        for path in sorted(
            (path for path, is_added in self._fonts.items() if not is_added), key=default_font().__ne__
        ):
            config = imgui.FontConfig()
            config.merge_mode = any(self._fonts.values())
            self._io.fonts.add_font_from_memory_ttf(path.read_bytes(), FONT_SIZE, config)
            self._fonts[path] = True

    def _keep_up_with(self, atlas: imgui.TextureData) -> None:
        """ImGui adds glyphs to its atlas as it meets them."""
        if atlas.status == imgui.TextureStatus.WANT_DESTROY:
            self._textures.pop(atlas.get_tex_id(), None)
            atlas.set_tex_id(0)
            atlas.set_status(imgui.TextureStatus.DESTROYED)
        elif atlas.status in (imgui.TextureStatus.WANT_CREATE, imgui.TextureStatus.WANT_UPDATES):
            pixels = np.array(atlas.get_pixels()).reshape(atlas.height, atlas.width, 4)
            pixels[..., :3] = 255  # clear texels are black, and filtering would darken the edges
            if atlas.status == imgui.TextureStatus.WANT_CREATE:
                atlas.set_tex_id(next(self._texture_ids))
                self._textures[atlas.get_tex_id()] = Texture(pixels, mipmaps=False, name="glyphs")
            else:
                self._textures[atlas.get_tex_id()].pixels = pixels
            atlas.set_status(imgui.TextureStatus.OK)

    def _hud_of(self, data: imgui.DrawData) -> Hud | None:
        textures = self._textures | {number: texture for texture, number in self._pictures.items()}
        parts, draws = [], []
        for each in data.commands_lists:
            vertices = _copied(each.vtx_buffer_data, each.vtx_buffer_size, HUD_VERTEX)
            indices = _copied(each.idx_buffer_data, each.idx_buffer_size, np.dtype(f"u{imgui.INDEX_SIZE}"))
            for command in each.commands:
                if command.elem_count:
                    own = indices[command.idx_offset : command.idx_offset + command.elem_count]
                    parts.append(vertices[command.vtx_offset :].take(own))
                    left, top, right, bottom = (
                        max(round(side * self.scale), 0) for side in command.clip_rect
                    )
                    clip = Rect(left, top, right - left, bottom - top)
                    draws.append(HudDraw(textures[command.tex_ref.get_tex_id()], clip, command.elem_count))
        if not draws:
            return None
        vertices = np.frombuffer(bytearray().join(part.tobytes() for part in parts), HUD_VERTEX)
        vertices["position"] *= self.scale
        return Hud(vertices.tobytes(), tuple(draws))


def _copied(address: int, length: int, dtype: np.dtype[np.generic]) -> Array:
    return np.frombuffer(ctypes.string_at(address, length * dtype.itemsize), dtype)
