"""GLFW's event loop, which all windows share."""

import sys
from functools import cache
from typing import Any

from vsgpy.ui.display import started_glfw


class EventLoop:
    """A callback may draw a whole frame, but GLFW forbids it to take events or to destroy a window."""

    def __init__(self, glfw: Any) -> None:
        self._glfw = glfw
        self._running = False
        self._to_destroy: list[Any] = []

    def run(self, seconds: float = 0) -> None:
        """Call the callbacks of the events that have come, waiting so long for the first."""
        if self._running:
            return
        interruptions: list[BaseException] = []
        report = sys.unraisablehook

        def keep_interruption(unraisable: Any) -> None:
            """Python handles a signal in the next code that it runs, and ctypes drops a callback's exception."""
            if isinstance(unraisable.exc_value, KeyboardInterrupt | SystemExit):
                interruptions.append(unraisable.exc_value)
            else:
                report(unraisable)

        try:
            self._running, sys.unraisablehook = True, keep_interruption
            if seconds > 0:
                self._glfw.wait_events_timeout(seconds)
            self._glfw.poll_events()
        finally:
            self._running, sys.unraisablehook = False, report
            while self._to_destroy:
                self.destroy_window(self._to_destroy.pop())
        if interruptions:
            raise interruptions[0]

    def destroy_window(self, handle: Any) -> None:
        if self._running:
            self._to_destroy.append(handle)
        else:
            self._glfw.destroy_window(handle)
            self.run()  # or the window lingers on screen


@cache
def event_loop() -> EventLoop:
    return EventLoop(started_glfw())
