"""What a Viewer asks of a target that a person looks at."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable


@runtime_checkable
class Canvas(Protocol):
    """A target with input events, such as a Window. `Viewer.run` sleeps on it between frames."""

    on_resize: Callable[[], None] | None  # called from inside a wait for events, to draw at the new size

    @property
    def should_close(self) -> bool: ...

    @property
    def minimised(self) -> bool: ...

    @property
    def wants_frame(self) -> bool:
        """Whether it has events waiting, or its picture must be drawn again."""

    def pace(self) -> None:
        """Sleep until the next frame is due, where presenting does not hold frames to the screen's rate."""

    def wait_for_events(self, seconds: float) -> None: ...

    def dispatch_events(self) -> None: ...


def take_events(windows: Sequence[Canvas], seconds: float, draw: Callable[[], None]) -> bool:
    """Wait so long for events, between frames. Return whether `draw` was called meanwhile.

    Windows and macOS do not return from this wait while the user drags a window's edge, so the frames of a
    resize are drawn from inside it.
    """
    drawn = False
    failures: list[BaseException] = []

    def listen(listener: Callable[[], None] | None) -> None:
        for window in windows:
            window.on_resize = listener

    def draw_once() -> None:
        nonlocal drawn
        listen(None)  # the frame may itself resize a window
        try:
            draw()
        except BaseException as failure:  # it cannot pass through the window system's own code
            failures.append(failure)
        else:
            drawn = True
            listen(draw_once)

    listen(draw_once)
    try:
        for window in windows:
            window.wait_for_events(seconds if window is windows[0] else 0)
    finally:
        listen(None)
    if failures:
        raise failures.pop()
    return drawn
