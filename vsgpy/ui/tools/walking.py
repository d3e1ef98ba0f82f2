"""The mode in which the keys walk or fly."""

from collections.abc import Callable
from functools import partial

import numpy as np
from slimgui import imgui

from vsgpy.app.viewer import Viewer
from vsgpy.scene import View
from vsgpy.ui.events import Click, Drag, Event, KeyPress, Scroll
from vsgpy.ui.gui import ACCENT, Gui
from vsgpy.ui.input import Input
from vsgpy.ui.tools.data_space import DataSpace
from vsgpy.ui.tools.toolbox import Tool, Toolbox
from vsgpy.ui.walk_controls import MOVES, WalkControls, fitted_eye_height

_KEYS = (
    ("WASD, arrows", "move; Shift hurries"),
    ("Q, E", "down, up"),
    ("Drag", "look round"),
    ("Wheel", "speed"),
    ("Double click", "go there"),
    ("Esc, Tab", "leave"),
)


class Walking(Tool):
    """It ends when anything else moves the camera.

    on_leaving: is told how far ahead to orbit from then on
    controls: None while it is off
    """

    label, tip = "Walk", "Walk (Tab) or fly (Shift+Tab) with the keys"

    def __init__(
        self,
        viewer: Viewer,
        view: View,
        user_input: Input,
        gui: Gui,
        toolbox: Toolbox,
        space: Callable[[], DataSpace],
        on_leaving: Callable[[float], object],
    ) -> None:
        self._viewer, self._view, self._input, self._gui = viewer, view, user_input, gui
        self._toolbox, self._space, self._on_leaving = toolbox, space, on_leaving
        self.controls: WalkControls | None = None
        self._flies = False
        self._eye_height: tuple[DataSpace, float] | None = None  # as it was left, and for which files

    def toggle(self, flying: bool) -> None:
        """Start, or change between walking and flying, or leave."""
        if self.is_on and not (flying and not self._flies):
            return self._toolbox.switch(self, False)
        return self._start(flying)

    def switched(self) -> None:
        if (old := self.controls) is not None:
            old.stop()
            self.controls, self._eye_height = None, (self._space(), old.eye_height)
            if old.has_camera:
                self._on_leaving(max(old.distance_ahead() or 5 * old.eye_height, old.eye_height / 2))
        if not self.is_on:
            self._flies = False
            return
        self.controls = WalkControls(
            self._viewer,
            self._view,
            flying=self._flies,
            eye_height=self._known_eye_height(),
            up_at=self._space().up_at,
        )
        pointer = self._input.position
        self.controls.start(*(() if self._gui.covers(*pointer) else pointer))

    def handle(self, event: Event) -> bool:
        if self.controls is None:
            return False
        match event:
            case KeyPress("escape"):
                self._toolbox.switch(self, False)
            case KeyPress(key) if key in MOVES:
                self.controls(event)
            case Drag() | Scroll() | Click(double=True):
                self.controls(event)
            case _:
                return False
        return True

    def draw(self) -> None:
        if self.controls is not None and not self.controls.has_camera:
            self._toolbox.switch(self, False)
        if self.controls is not None:
            self._toolbox.show_panel("Walking", partial(self._draw_panel, self.controls))

    def _draw_panel(self, controls: WalkControls) -> None:
        gui, is_brief = self._gui, self._toolbox.is_cramped
        suffix, tip = gui.text(self._space().suffix), "\n".join(map(": ".join, _KEYS)) if is_brief else ""
        for name, flying in ("Walk", False), ("Fly", True):
            if gui.button(name, tip, is_on=flying == self._flies, beside=flying) and flying != self._flies:
                self._start(flying)
        imgui.text(f"Speed {_brief(controls.speed)}{suffix}/s")
        if not self._flies:
            if not is_brief:
                imgui.same_line(spacing=12)
            imgui.text(f"Eye height {_brief(controls.eye_height)}{suffix}")
        for keys, meaning in () if is_brief else _KEYS:
            imgui.text_colored(ACCENT, keys)
            imgui.same_line(115)
            imgui.text(meaning)

    def _start(self, flying: bool) -> None:
        self._toolbox.switch(self, False)
        self._flies = flying
        self._toolbox.switch(self, True)

    def _known_eye_height(self) -> float | None:
        space, box = self._space(), self._viewer.context(self._view).extent()
        if self._eye_height is not None and self._eye_height[0] is space:
            return self._eye_height[1]
        if box is None or (space.unit is None and space.terrain is None):
            return None
        sides = np.ptp(box, axis=0)
        scale = float(np.linalg.norm(space.own(np.eye(3)[0])))
        return fitted_eye_height(scale * (space.unit.metres if space.unit else 1.0), float(sides.max()))


def _brief(value: float) -> str:
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"
