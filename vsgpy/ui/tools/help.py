"""The list of keys."""

from slimgui import imgui

from vsgpy.ui.gui import ACCENT
from vsgpy.ui.tools.bindings import BINDINGS
from vsgpy.ui.tools.toolbox import Tool, Toolbox


class Help(Tool):
    label, tip = "H: help", "What the mouse and the keys do"

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox

    def draw(self) -> None:
        if not self.is_on:
            return
        column = max(imgui.calc_text_size(binding.label)[0] for binding in BINDINGS) + 20
        widest = max(imgui.calc_text_size(binding.meaning)[0] for binding in BINDINGS)
        with self._toolbox.panel("help"):
            imgui.push_text_wrap_pos(max(min(column + widest + 1, self._toolbox.room), column + 60))
            imgui.push_style_var(imgui.StyleVar.ITEM_SPACING, (0, 2))
            for binding in BINDINGS:
                imgui.text_colored(ACCENT, binding.label)
                imgui.same_line(column)
                imgui.text(binding.meaning)
            imgui.pop_style_var()
            imgui.pop_text_wrap_pos()
