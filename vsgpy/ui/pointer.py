"""Telling drags, clicks and double clicks apart."""

import math

from vsgpy.ui.events import Button, Click, Drag

_CLICK_PIXELS = 4  # a hand moves this far without meaning to
_DOUBLE_CLICK_SECONDS = 0.4


class Pointer:
    def __init__(self) -> None:
        self.position = 0.0, 0.0
        self._held: tuple[Button, bool] | None = None
        self._reported = self.position  # where the next drag starts from
        self._dragging = False
        self._last_click: Click | None = None
        self._deadline = math.inf  # for a second click

    @property
    def is_held(self) -> bool:
        return self._held is not None

    def press(self, button: Button, shift: bool) -> None:
        self._held, self._reported, self._dragging = (button, shift), self.position, False

    def move(self, x: float, y: float) -> Drag | None:
        self.position = x, y
        dx, dy = x - self._reported[0], y - self._reported[1]
        if self._held is None or (not self._dragging and math.hypot(dx, dy) < _CLICK_PIXELS):
            return None
        drag = Drag(x, y, dx, dy, *self._held, first=not self._dragging)
        self._reported, self._dragging, self._last_click = self.position, True, None
        return drag

    def release(self, button: Button, now: float) -> Click | None:
        if self._held is None or self._held[0] != button:
            return None
        shift, self._held, last = self._held[1], None, self._last_click
        if self._dragging:
            return None
        double = (
            last is not None
            and last.button == button
            and now <= self._deadline
            and math.dist(self.position, (last.x, last.y)) < 2 * _CLICK_PIXELS
        )
        click = Click(*self.position, button, double, shift)
        self._last_click, self._deadline = None if double else click, math.inf
        return click

    def caught_up(self, now: float) -> None:
        """No event is waiting. A double click is timed from here, so a slow frame cannot split one."""
        self._deadline = min(self._deadline, now + _DOUBLE_CLICK_SECONDS)
