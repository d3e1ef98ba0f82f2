"""What is drawn over the scene and takes no clicks: colour bars, the axes, a message, and the progress of a load."""

import numpy as np
from slimgui import imgui

from vsgpy.app.color_bar import placed_panels
from vsgpy.app.legend import Legend
from vsgpy.scene import Texture
from vsgpy.scene.arrays import Array
from vsgpy.ui.gui import FITTED, MARGIN, Gui
from vsgpy.ui.tools.opener import Progress
from vsgpy.ui.tools.toolbox import Toolbox

_AXIS_COLORS = 0xFF5555F0, 0xFF5AD26E, 0xFFFF965F  # ABGR
_AXIS_LENGTH, _PROGRESS_WIDTH = 36, 340
_NOTICE = (
    FITTED
    | imgui.WindowFlags.NO_FOCUS_ON_APPEARING
    | imgui.WindowFlags.NO_MOUSE_INPUTS
    | imgui.WindowFlags.NO_SCROLLBAR
)


class Overlay:
    """A layer of a Gui. Set what it shows.

    rotation: that of the scene's camera, for the axes; None hides them
    """

    def __init__(self, gui: Gui, toolbox: Toolbox) -> None:
        self._gui, self._toolbox = gui, toolbox
        self.message = ""
        self.legends: tuple[Legend, ...] = ()
        self.progress: Progress | None = None
        self.rotation: Array | None = None
        self._bars: list[tuple[Texture, Array]] = []  # with their corners, in screen units
        self._bars_made_for: object = None
        gui.layers.append(self._draw)

    def _draw(self) -> None:
        self._draw_color_bars()
        if self.rotation is not None:
            self._draw_axes(self.rotation)
        if self.progress is not None:
            self._draw_progress(self.progress)
        if self.message:
            self._draw_message()

    def _draw_color_bars(self) -> None:
        """They are the pictures that a screenshot gets, with one texel to a pixel."""
        scale, width, height = self._gui.scale, self._gui.free_width, self._gui.size[1]
        wanted = self.legends, (round(width * scale), round(height * scale)), scale
        if wanted != self._bars_made_for:
            self._bars_made_for, self._bars = wanted, []
            for pixels, left, top in placed_panels(*wanted):
                corners = np.array([(left, top), (left + pixels.shape[1], top + len(pixels))]) / scale
                self._bars.append((Texture(pixels, wrap="clamp", filter="nearest", mipmaps=False), corners))
        for texture, corners in self._bars:
            imgui.get_background_draw_list().add_image(self._gui.picture(texture), *corners.tolist())

    def _draw_axes(self, rotation: Array) -> None:
        pen, inset = imgui.get_background_draw_list(), MARGIN + 1.4 * _AXIS_LENGTH
        x, y = self._gui.free_width - inset, inset
        if x - inset < self._toolbox.beside_toolbar:
            y += self._toolbox.under_toolbar - MARGIN
        for axis in np.argsort(rotation[2]):  # the farthest first
            dx, dy = rotation[:2, axis] * (_AXIS_LENGTH, -_AXIS_LENGTH)
            name, color = "XYZ"[axis], _AXIS_COLORS[axis]
            width, height = imgui.calc_text_size(name)
            pen.add_line((x, y), (x + dx, y + dy), color, 2)
            pen.add_text((x + 1.25 * dx - width / 2, y + 1.25 * dy - height / 2), color, name)

    def _draw_progress(self, progress: Progress) -> None:
        width, height = self._gui.free_width, self._gui.size[1]
        room = max(min(_PROGRESS_WIDTH, width - 4 * MARGIN), 1)
        imgui.set_next_window_pos((width / 2, height * 7 / 8), pivot=(0.5, 1))
        with self._gui.panel("progress", _NOTICE):
            imgui.text(f"{self._gui.shortened(progress.task, room - 50)}  {progress.percent}%")
            imgui.progress_bar(progress.percent / 100, (room, 10), "")

    def _draw_message(self) -> None:
        width, height = self._gui.free_width, self._gui.size[1]
        imgui.set_next_window_pos((MARGIN, height - MARGIN), pivot=(0, 1))
        with self._gui.panel("message", _NOTICE):
            imgui.push_text_wrap_pos(max(width - 3 * MARGIN, 40))
            imgui.text(self._gui.text(self.message))
            imgui.pop_text_wrap_pos()
