"""The tools of a window, and the toolbar that turns them on and off."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from slimgui import imgui

from vsgpy.compile import Context
from vsgpy.ui.events import Click, Event
from vsgpy.ui.gui import BEHIND, FITTED, MARGIN, Gui
from vsgpy.ui.tools.sketch import Sketch

_STACKED_FROM = 560, 600  # the free width and the height below which panels are tabs
_DETAILED_FROM = 560, 380  # and those below which they leave out lists and hints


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

    def draw_in_world(self) -> None:
        """As `draw`, on the Toolbox's `sketch`. Those added last go first, as they do for events."""

    def close(self) -> None:
        """The window is closing."""


AnyTool = TypeVar("AnyTool", bound=Tool)


class Toolbox:
    """The first tool that takes clicks has them whenever no other does."""

    def __init__(self, gui: Gui, context: Context) -> None:
        self._gui, self._context = gui, context
        self._sketch: Sketch | None = None
        self._panels: dict[str, Callable[[], object]] = {}  # of the present frame
        self._subjects: dict[str, object] = {}  # of each of those; the last is the tab in front
        self._tools: list[Tool] = []
        self._free_top = float(MARGIN)  # below the toolbar, and the panels drawn so far
        self.under_toolbar = self.beside_toolbar = self._free_top
        gui.layers.append(self._draw)

    @property
    def room(self) -> float:
        """How wide a panel's contents can be, beside a scrollbar."""
        return max(self._gui.free_width - 5 * MARGIN, 1)

    @property
    def is_cramped(self) -> bool:
        return self._is_smaller_than(*_DETAILED_FROM)

    @property
    def sketch(self) -> Sketch:
        """One for all tools, so that labels keep clear of each other's marks."""
        if self._sketch is None:
            self._sketch = Sketch(self._context, self._gui.scale)
        return self._sketch

    @property
    def has_sketch(self) -> bool:
        return self._sketch is not None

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

    def show_panel(self, name: str, draw: Callable[[], object], subject: object = None) -> None:
        """For a tool's `draw`. Panels are stacked at the left. In a small canvas they are tabs instead, and one
        comes to the front when it appears or its `subject` changes.
        """
        self._panels[name] = draw
        if name not in self._subjects or self._subjects[name] != subject:
            self._subjects.pop(name, None)
            self._subjects[name] = subject

    def close(self) -> None:
        for tool in reversed(self._tools):
            tool.close()

    @property
    def _taking_clicks(self) -> list[Tool]:
        return [tool for tool in self._tools if tool.takes_clicks]

    def _is_smaller_than(self, width: float, height: float) -> bool:
        return self._gui.free_width < width or self._gui.size[1] < height

    @contextmanager
    def _panel(self, name: str) -> Iterator[None]:
        """It fits its contents, under those drawn before it."""
        width, height = self._gui.free_width, self._gui.size[1]
        imgui.set_next_window_pos((MARGIN, self._free_top))
        room = max(width - 2 * MARGIN, 1), max(height - self._free_top - MARGIN, 1)
        imgui.set_next_window_size_constraints((0, 0), room)
        with self._gui.panel(name, FITTED | BEHIND):
            yield
            self._free_top += imgui.get_window_height() + MARGIN / 2

    @contextmanager
    def _bar(self, name: str) -> Iterator[None]:
        imgui.push_style_var(imgui.StyleVar.WINDOW_PADDING, (3, 3))
        with self._panel(name):
            imgui.pop_style_var()
            yield

    def _draw(self) -> None:
        self._free_top, self._sketch, self._panels = MARGIN, None, {}
        with self._bar("toolbar"):
            for number, tool in enumerate(tool for tool in self._tools if tool.label):
                if self._gui.button(tool.label, tool.tip, is_on=tool.is_on, beside=number > 0):
                    self.toggle(tool)
            self.beside_toolbar = MARGIN + imgui.get_window_width()
        self.under_toolbar = self._free_top
        for tool in reversed(self._tools):
            tool.draw_in_world()
        for tool in self._tools:
            tool.draw()
        self._subjects = {name: subject for name, subject in self._subjects.items() if name in self._panels}
        are_tabs = len(self._panels) > 1 and self._is_smaller_than(*_STACKED_FROM)
        for name in [self._draw_tabs()] if are_tabs else self._panels:
            with self._panel(name):
                self._panels[name]()

    def _draw_tabs(self) -> str:
        """Return the one in front."""
        *_, front = self._subjects
        with self._bar("tabs"):
            for number, name in enumerate(self._panels):
                if self._gui.button(name, is_on=name == front, beside=number > 0):
                    self._subjects[name] = self._subjects.pop(name)
        return front
