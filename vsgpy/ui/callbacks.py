"""Calling a user's functions from a window, which outlives their errors."""

import traceback
from collections.abc import Callable
from typing import Any

from vsgpy.app.viewer import Viewer
from vsgpy.scene import Hit
from vsgpy.schedule import Tick
from vsgpy.ui.events import KeyPress

OnFrame = Callable[[Tick], object]
OnPick = Callable[[Hit | None], object]
OnKey = Callable[[KeyPress], object]

_MOST_FAILURES = 3  # in a row, before `on_frame` is dropped


class Callbacks:
    """on_frame: while there is one, frames keep coming. It is dropped once it returns False, or keeps failing
    on_pick: takes the Hit of each click that selects, or None for a click on nothing
    on_key: by returning True it keeps a key from the window's own tools
    on_error: shows an exception that one of those raised
    """

    def __init__(self, viewer: Viewer, say: Callable[[str], object]) -> None:
        self._animations, self._say = viewer.animations, say
        self._on_frame: OnFrame | None = None
        self._on_pick: OnPick | None = None
        self._on_key: OnKey | None = None
        self.on_error: Callable[[Exception], object] = traceback.print_exception
        self._failures = 0
        self._shown: set[object] = set()  # where `on_frame` has failed, and how

    @property
    def on_frame(self) -> OnFrame | None:
        return self._on_frame

    @on_frame.setter
    def on_frame(self, callback: OnFrame | None) -> None:
        require_callable(on_frame=callback)
        if self._frame in self._animations:
            self._animations.remove(self._frame)
        self._on_frame, self._failures, self._shown = callback, 0, set()
        if callback is not None:
            self._animations.append(self._frame)

    @property
    def on_pick(self) -> OnPick | None:
        return self._on_pick

    @on_pick.setter
    def on_pick(self, callback: OnPick | None) -> None:
        require_callable(on_pick=callback)
        self._on_pick = callback

    @property
    def on_key(self) -> OnKey | None:
        return self._on_key

    @on_key.setter
    def on_key(self, callback: OnKey | None) -> None:
        require_callable(on_key=callback)
        self._on_key = callback

    def _tell_of_pick(self, hit: Hit | None) -> None:
        self._call("on_pick", self._on_pick, hit)

    def _takes_key(self, event: KeyPress) -> bool:
        return self._call("on_key", self._on_key, event) is True

    def _call(self, name: str, callback: Callable[[Any], object] | None, argument: object) -> object:
        try:
            return None if callback is None else callback(argument)
        except Exception as error:
            self._show(name, error)
            return None

    def _frame(self, tick: Tick) -> None:
        if (callback := self._on_frame) is None:
            return
        try:
            is_over, self._failures = callback(tick) is False, 0
        except Exception as error:
            self._failures += 1
            lines = ((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
            if (kind := (type(error), *lines)) not in self._shown:
                self._shown.add(kind)
                self._show("on_frame", error)
            if is_over := self._failures >= _MOST_FAILURES:
                self._say(f"on_frame is no longer called, as it keeps raising {_summary(error)}")
        if is_over and self._on_frame is callback:  # it may have set its own successor
            self.on_frame = None

    def _show(self, name: str, error: Exception) -> None:
        self.on_error(error)
        self._say(f"{name} raised {_summary(error)}")


def require_callable(**callbacks: object) -> None:
    for name, callback in callbacks.items():
        if callback is not None and not callable(callback):
            raise TypeError(f"{name} must be a function or None, not {type(callback).__name__}")


def _summary(error: Exception) -> str:
    return " ".join(line.strip() for line in traceback.format_exception_only(error))
