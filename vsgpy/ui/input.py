"""From what a window system, Qt or a browser says of the mouse and the keys, to events."""

import time
from collections.abc import Callable, Iterable
from typing import Protocol

from vsgpy.ui.events import Button, Drop, Event, KeyPress, Scroll
from vsgpy.ui.pointer import Pointer


class Panels(Protocol):
    """What lies over the scene, and has the first claim on input. Positions are in pixels."""

    @property
    def is_typing(self) -> bool: ...

    def catch_up(self) -> None:
        """Act now on the input that is waiting for the next frame."""

    def covers(self, x: float, y: float) -> bool: ...
    def move(self, position: tuple[float, float] | None) -> None: ...
    def set_button(self, button: Button, down: bool, shift: bool) -> None: ...
    def scroll(self, steps: float) -> None: ...
    def press_key(self, key: str, shift: bool, control: bool) -> None: ...
    def type_text(self, text: str) -> None: ...


class Input:
    """One canvas's. Its methods take positions in pixels, and keys by the names that KeyPress has.

    held_keys: those that are down now
    follows_pointer: any move of the pointer asks for a frame
    escape_closes: gives False while a tool has its own use for Esc
    escape_action, takes_drops: for the help, what the host does when it is asked to close, and whether it calls `drop`
    """

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.held_keys: set[str] = set()
        self.panels: Panels | None = None
        self.follows_pointer = False
        self.escape_closes: Callable[[], bool] = lambda: True
        self.escape_action: str | None = "close"
        self.takes_drops = True
        self._pointer = Pointer()
        self._is_stirred = self._is_over_panels = False
        self._held_on_panels: set[Button] = set()

    @property
    def position(self) -> tuple[float, float]:
        return self._pointer.position

    @property
    def wants_frame(self) -> bool:
        return self._is_stirred or bool(self.events)

    def take(self) -> list[Event]:
        events, self.events, self._is_stirred = self.events, [], False
        return events

    def caught_up(self) -> None:
        """The window system has nothing more waiting."""
        if not self.events:
            self._pointer.caught_up(time.monotonic())

    def move(self, x: float, y: float) -> None:
        if drag := self._pointer.move(x, y):
            self.events.append(drag)
        self._is_stirred |= self.follows_pointer
        self._hover(self._panels_under_pointer())

    def leave(self) -> None:
        """The pointer has left the canvas."""
        if not self._held_on_panels:
            self._hover(None)

    def press(self, button: Button, shift: bool = False) -> None:
        if panels := self._panels_under_pointer():
            self._held_on_panels.add(button)
            self._hover(panels)
            panels.set_button(button, True, shift)
            return
        self._pointer.press(button, shift)
        if self.panels is not None and self.panels.is_typing:  # a click on the scene ends that
            self.panels.press_key("enter", False, False)
            self._is_stirred = True

    def release(self, button: Button) -> None:
        if button in self._held_on_panels and self.panels is not None:
            self._held_on_panels.remove(button)
            self.panels.set_button(button, False, False)
            self._is_stirred = True
        elif click := self._pointer.release(button, time.monotonic()):
            self.events.append(click)

    def scroll(self, steps: float) -> None:
        if steps and (panels := self._panels_under_pointer()):
            self._hover(panels)
            panels.scroll(steps)
        elif steps:
            self.events.append(Scroll(*self.position, steps))

    def press_key(self, key: str, shift: bool = False, control: bool = False, repeat: bool = False) -> bool:
        """Return whether it asks to close the canvas."""
        if self.panels is not None:
            self.panels.catch_up()  # a click or a key just before this one may have begun or ended the typing
        if self.panels is not None and self.panels.is_typing:
            self.panels.press_key(key, shift, control)
            self._is_stirred = True
            return False
        if not repeat:
            self.held_keys.add(key)
            self.events.append(KeyPress(key, shift))
        return key == "escape" and not repeat and self.escape_closes()

    def release_key(self, key: str) -> None:
        self.held_keys.discard(key)

    def lose_focus(self) -> None:
        """No release will come for the keys that are down."""
        self.held_keys.clear()

    def type_text(self, text: str) -> None:
        if self.panels is not None and self.panels.is_typing:
            self.panels.type_text(text)
            self._is_stirred = True

    def drop(self, paths: Iterable[str]) -> None:
        self.events.append(Drop(tuple(paths)))

    def _panels_under_pointer(self) -> Panels | None:
        """A drag stays with whichever it began on."""
        panels = self.panels
        if panels is None or self._pointer.is_held:
            return None
        return panels if self._held_on_panels or panels.covers(*self.position) else None

    def _hover(self, panels: Panels | None) -> None:
        if self.panels is not None and (panels or self._is_over_panels):
            self.panels.move(self.position if panels else None)
            self._is_stirred, self._is_over_panels = True, panels is not None
