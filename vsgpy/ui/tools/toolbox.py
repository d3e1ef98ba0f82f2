"""The tools of a window, and the toolbar that turns them on and off."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from slimgui import imgui

from vsgpy.ui.events import Click, Event
from vsgpy.ui.gui import BEHIND, FITTED, MARGIN, Gui


class Tool:
    """Override what is needed. Its keys are in bindings.py.

    label, tip: of its button in the toolbar; with no label it has none
    takes_clicks: of such tools, exactly one is on at a time
    is_on: set by the Toolbox
    """

    label = tip = ""
    takes_clicks = is_on = False

    def switched(self) -> None:
        """`is_on` has just changed."""

    def handle(self, event: Event) -> bool:
        """On or off, it sees each event before the keys and the controls do. True keeps the event from them."""
        return False

    def click(self, click: Click) -> None:
        """A single left click on the scene, while this is the tool that takes them."""

    def draw(self) -> None:
        """With `imgui`, on or off. It may be called several times in one of the window's frames."""

    def close(self) -> None:
        """The window is closing."""


AnyTool = TypeVar("AnyTool", bound=Tool)


class Toolbox:
    """The first tool that takes clicks has them whenever no other does."""

    def __init__(self, gui: Gui) -> None:
        self._gui = gui
        self._tools: list[Tool] = []
        self.free_top = float(MARGIN)  # below the toolbar, and the panels drawn so far
        self.under_toolbar = self.beside_toolbar = self.free_top
        gui.layers.append(self._draw)

    @property
    def room(self) -> float:
        """How wide a panel's contents can be, beside a scrollbar."""
        return max(self._gui.free_width - 5 * MARGIN, 1)

    def add(self, tool: AnyTool) -> AnyTool:
        if tool.takes_clicks:
            tool.is_on = not self._taking_clicks
        self._tools.append(tool)
        return tool

    def toggle(self, tool: Tool) -> None:
        self.switch(tool, not tool.is_on)

    def switch(self, tool: Tool, is_on: bool) -> None:
        if tool.is_on == is_on:
            return
        wanted = {tool: is_on}
        if tool.takes_clicks:
            owner = tool if is_on else self._taking_clicks[0]
            wanted = {each: False for each in self._taking_clicks if each is not owner} | {owner: True}
        for each, state in wanted.items():
            if each.is_on != state:
                each.is_on = state
                each.switched()

    def handle(self, event: Event) -> bool:
        """Whether a tool took it. Those added last are asked first."""
        if any(tool.handle(event) for tool in reversed(self._tools)):
            return True
        if isinstance(event, Click) and event.button == "left" and not event.double:
            next(tool for tool in self._taking_clicks if tool.is_on).click(event)
            return True
        return False

    @contextmanager
    def panel(self, name: str) -> Iterator[None]:
        """For a tool's `draw`: a panel that fits its contents, at the left, under those drawn before it."""
        width, height = self._gui.free_width, self._gui.size[1]
        imgui.set_next_window_pos((MARGIN, self.free_top))
        room = max(width - 2 * MARGIN, 1), max(height - self.free_top - MARGIN, 1)
        imgui.set_next_window_size_constraints((0, 0), room)
        with self._gui.panel(name, FITTED | BEHIND):
            yield
            self.free_top += imgui.get_window_height() + MARGIN / 2

    def close(self) -> None:
        for tool in reversed(self._tools):
            tool.close()

    @property
    def _taking_clicks(self) -> list[Tool]:
        return [tool for tool in self._tools if tool.takes_clicks]

    def _draw(self) -> None:
        self.free_top = MARGIN
        imgui.push_style_var(imgui.StyleVar.WINDOW_PADDING, (3, 3))
        with self.panel("toolbar"):
            imgui.pop_style_var()
            for number, tool in enumerate(tool for tool in self._tools if tool.label):
                if self._gui.button(tool.label, tool.tip, is_on=tool.is_on, beside=number > 0):
                    self.toggle(tool)
            self.beside_toolbar = MARGIN + imgui.get_window_width()
        self.under_toolbar = self.free_top
        for tool in self._tools:
            tool.draw()
