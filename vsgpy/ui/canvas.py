"""What the window's tools ask of the place where they run: a GLFW window, a Qt widget or a notebook."""

from collections.abc import Callable
from typing import Protocol

from vsgpy.app.canvas import Canvas
from vsgpy.record.target import RenderTarget
from vsgpy.ui.events import Event
from vsgpy.ui.input import Input

USUAL_REFRESH_RATE = 60  # in Hz, for a screen that does not say


class InteractiveCanvas(RenderTarget, Canvas, Protocol):
    """`dispatch_events` passes the events of its `input` to each of `handlers`."""

    input: Input
    handlers: list[Callable[[Event], object]]

    @property
    def title(self) -> str: ...
    @title.setter
    def title(self, title: str) -> None: ...


def pass_on_events(canvas: InteractiveCanvas) -> None:
    for event in canvas.input.take():
        for handler in list(canvas.handlers):
            handler(event)
