"""The list of keys."""

from slimgui import imgui

from vsgpy.ui.gui import ACCENT, FITTED, MARGIN, Gui
from vsgpy.ui.input import Input
from vsgpy.ui.tools.bindings import bindings_for
from vsgpy.ui.tools.toolbox import Tool, Toolbox


class Help(Tool):
    """It lies over the other panels, and scrolls if the canvas is too small for it."""

    label, tip = "H: help", "What the mouse and the keys do"

    def __init__(self, gui: Gui, toolbox: Toolbox, user_input: Input) -> None:
        self._gui, self._toolbox, self._input = gui, toolbox, user_input

    def draw(self) -> None:
        if not self.is_on:
            return
        (width, height), top = self._gui.size, self._toolbox.under_toolbar
        bindings = bindings_for(self._input.takes_drops, self._input.escape_action)
        column = max(imgui.calc_text_size(binding.label)[0] for binding in bindings) + 20
        widest = max(imgui.calc_text_size(binding.meaning)[0] for binding in bindings)
        imgui.set_next_window_pos((MARGIN, top))
        imgui.set_next_window_size_constraints(
            (0, 0), (max(width - 2 * MARGIN, 1), max(height - top - MARGIN, 1))
        )
        imgui.set_next_window_bg_alpha(1)
        with self._gui.panel("help", FITTED):
            imgui.push_text_wrap_pos(max(min(column + widest + 1, width - 5 * MARGIN), column + 60))
            imgui.push_style_var(imgui.StyleVar.ITEM_SPACING, (0, 2))
            for binding in bindings:
                imgui.text_colored(ACCENT, binding.label)
                imgui.same_line(column)
                imgui.text(binding.meaning)
            imgui.pop_style_var()
            imgui.pop_text_wrap_pos()
