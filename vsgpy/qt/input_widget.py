"""From Qt's mouse, key and drop events to a canvas's Input."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import (
    QDragEnterEvent,
    QDropEvent,
    QFocusEvent,
    QInputEvent,
    QInputMethodEvent,
    QKeyEvent,
    QMouseEvent,
    QSinglePointEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from vsgpy.qt.keys import key_code, key_name
from vsgpy.ui.events import Button
from vsgpy.ui.input import Input

_BUTTONS: dict[Qt.MouseButton, Button] = {
    Qt.MouseButton.LeftButton: "left",
    Qt.MouseButton.RightButton: "right",
    Qt.MouseButton.MiddleButton: "middle",
}
_CONTROL = Qt.KeyboardModifier.ControlModifier  # Command on a Mac
_OF_SHORTCUTS = _CONTROL | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
_TABS = Qt.Key.Key_Tab, Qt.Key.Key_Backtab
_WHEEL_STEP = 120  # in eighths of a degree


class InputWidget(QWidget):
    """A subclass gives `_input`, `_pixel_scale` and `_wake`."""

    def __init__(self, parent: QWidget | None) -> None:
        self._held_keys: dict[int, str] = {}  # by code, since Shift may rename a key before it is released
        super().__init__(parent)
        self.setMouseTracking(True)
        self.setAcceptDrops(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)  # the right button pans

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and self._is_typing():
            event.accept()
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _TABS:
            if (
                event.modifiers() & _OF_SHORTCUTS
            ):  # Tab alone is for walking, so it takes Ctrl to move the focus
                self.focusNextPrevChild(event.key() == Qt.Key.Key_Tab)
            else:
                self.keyPressEvent(event)
            return True
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        with self._pointing(event):
            pass

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Qt calls it for the second press of a double click too."""
        if (button := _BUTTONS.get(event.button())) is None:
            event.ignore()
            return
        with self._pointing(event) as mouse:
            mouse.press(button, _has_shift(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (button := _BUTTONS.get(event.button())) is not None:
            with self._pointing(event) as mouse:
                mouse.release(button)

    def wheelEvent(self, event: QWheelEvent) -> None:
        with self._pointing(event) as mouse:
            mouse.scroll(event.angleDelta().y() / _WHEEL_STEP)

    def leaveEvent(self, event: QEvent) -> None:
        with self._telling() as mouse:
            mouse.leave()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.modifiers() & _OF_SHORTCUTS and not self._is_typing():
            event.ignore()  # it is the program's
            return
        name, has_control = key_name(event), bool(event.modifiers() & _CONTROL)
        self._held_keys[key_code(event) or event.key()] = name
        with self._telling() as keys:
            asks_to_close = keys.press_key(name, _has_shift(event), has_control, event.isAutoRepeat())
            if event.text() and event.text().isprintable():
                keys.type_text(event.text())
        if asks_to_close and self.isWindow():
            self.close()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            with self._telling() as keys:
                keys.release_key(self._held_keys.pop(key_code(event) or event.key(), ""))

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        with self._telling() as keys:
            keys.type_text(event.commitString())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        with self._telling() as keys:
            keys.lose_focus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        _accept_files(event)

    def dragMoveEvent(self, event: QDropEvent) -> None:
        _accept_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _accept_files(event):
            with self._telling() as mouse:
                mouse.drop(paths)

    def _input(self) -> Input:
        raise NotImplementedError

    def _pixel_scale(self) -> float:
        raise NotImplementedError

    def _wake(self) -> None:
        raise NotImplementedError

    def _is_typing(self) -> bool:
        panels = self._input().panels
        return panels is not None and panels.is_typing

    @contextmanager
    def _telling(self) -> Iterator[Input]:
        mouse_and_keys = self._input()
        mouse_and_keys.escape_action = "close" if self.isWindow() else None
        yield mouse_and_keys
        if mouse_and_keys.wants_frame:
            self._wake()

    @contextmanager
    def _pointing(self, event: QSinglePointEvent) -> Iterator[Input]:
        position = event.position() * self._pixel_scale()
        with self._telling() as mouse:
            mouse.move(position.x(), position.y())
            yield mouse


def _has_shift(event: QInputEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)


def _accept_files(event: QDropEvent) -> list[str]:
    """Always as a copy: after a move, the file manager would delete them."""
    paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
    if not (paths and event.possibleActions() & Qt.DropAction.CopyAction):
        event.ignore()
        return []
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()
    return paths
