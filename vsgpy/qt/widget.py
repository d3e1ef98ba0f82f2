"""The widget: what a user can ask of it, when it draws, and when it frees its device."""

import math
import time
import traceback
import weakref
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QImage, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QDialog, QSizePolicy, QWidget
from shiboken6 import isValid

from vsgpy.app.lighting_options import LightingOptions
from vsgpy.errors import Error
from vsgpy.gpu.opening import DeviceChoice
from vsgpy.io.printable import plain
from vsgpy.qt.host import Host
from vsgpy.qt.input_widget import InputWidget
from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.record.target import checked_size
from vsgpy.scene import Camera, Node, View
from vsgpy.ui.callbacks import OnFrame, OnKey, OnPick
from vsgpy.ui.canvas import USUAL_REFRESH_RATE
from vsgpy.ui.input import Input
from vsgpy.ui.session import Session

_ALERT_SECONDS = 1.0  # after a picture, it looks for edits at the screen's rate, as a slider's come in runs
_RETRY_SECONDS = 0.5  # after a frame has failed
_LONGEST_MESSAGE = 1000
_MAY_BE_IN_A_NEW_WINDOW = QEvent.Type.ParentChange, QEvent.Type.Polish, QEvent.Type.Show


def _of_host(name: str, doc: str = "") -> Any:
    def assign(widget: "SceneWidget", value: object) -> None:
        setattr(widget._host, name, value)
        widget._wake()

    return property(lambda widget: getattr(widget._host, name), assign, doc=doc)


class SceneWidget(InputWidget):
    """The interactive viewer as a Qt widget. It takes the arguments of `show`, except `frames` and `window`.

    Closing it, or its window, frees its device memory. If it is shown again, it still has its scene, camera and
    callbacks.

    scene: the scene to show; or the parent widget, which is how Qt Designer calls a constructor. Assigning a new
        scene frames it and resets the tools
    camera: the camera in use now. Assign another, or None to frame the scene
    size: the (width, height) that it asks its layout for
    picked: a signal that carries the same value as `on_pick` receives
    """

    picked = Signal(object)

    scene = _of_host("scene", "A new one is framed, and starts the tools afresh.")
    camera = _of_host(
        "camera", "The one that it looks through now. Assign another, or None to frame the scene."
    )
    on_frame, on_pick, on_key = map(_of_host, ("on_frame", "on_pick", "on_key"))

    def __init__(
        self,
        scene: Node | QWidget | None = None,
        camera: Camera | None = None,
        *,
        parent: QWidget | None = None,
        size: tuple[int, int] = (640, 480),
        title: str | None = None,
        background: ArrayLike = DEFAULT_BACKGROUND,
        up: ArrayLike | None = None,
        samples: int = 4,
        device: DeviceChoice = None,
        memory_budget: int | None = None,
        on_frame: OnFrame | None = None,
        on_pick: OnPick | None = None,
        on_key: OnKey | None = None,
        **lighting: Any,
    ) -> None:
        if not isinstance(QApplication.instance(), QApplication):  # Qt would abort the process
            raise Error("make a QApplication before a SceneWidget")
        if isinstance(scene, QWidget):
            scene, parent = None, scene
        size = checked_size(*size)
        self._wanted_size = QSize(*size)
        options = {"up": up, "background": background, "memory_budget": memory_budget}
        self._host = host = Host(
            size, samples, device, options | {"lighting": LightingOptions(**lighting).decoded()}
        )
        host.scene, host.camera = scene, camera
        host.on_frame, host.on_pick, host.on_key = on_frame, on_pick, on_key
        self._earliest_step = self._alert_until = 0.0
        self._failure = ""  # of the last frame
        self._watched: Callable[[], QWidget | None] = lambda: None  # the window, held weakly
        self._window_is_closing = False
        self._timer = QTimer()
        finalizer = weakref.finalize(self, host.close_when_free)
        try:
            host.open()
            super().__init__(parent)
        except BaseException:
            finalizer()
            raise
        self.destroyed.connect(lambda: finalizer())
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setWindowTitle(title or (scene.name if scene is not None else "") or "vsgpy")
        self._timer.setParent(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._step)
        self._wake()

    @property
    def session(self) -> Session:
        """The object that holds the widget's tools and its `viewer`. Each new scene gets a new one."""
        session = self._host.open()
        self._wake()
        return session

    @property
    def view(self) -> View:
        """The View that the widget draws."""
        return self.session.view

    def sizeHint(self) -> QSize:
        return self._wanted_size

    def event(self, event: QEvent) -> bool:
        if event.type() in _MAY_BE_IN_A_NEW_WINDOW:
            self._watch_window()
        return super().event(event)

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        """A window tells its children nothing of closing, and may refuse to. A dialog ends by hiding."""
        is_hidden = event.type() == QEvent.Type.Hide and not event.spontaneous()
        if event.type() in (QEvent.Type.Close, QEvent.Type.Show):
            self._window_is_closing = event.type() == QEvent.Type.Close
        elif is_hidden and (self._window_is_closing or isinstance(window, QDialog)):
            self._release()
        return False

    def closeEvent(self, event: QCloseEvent) -> None:
        self._release()

    def showEvent(self, event: QShowEvent) -> None:
        self._wake()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if (picture := self._host.picture) is not None:
                height, width, _ = picture.shape
                image = QImage(picture.data, width, height, QImage.Format.Format_RGBA8888)
                image.setDevicePixelRatio(ratio := self.devicePixelRatioF())
                if max(abs(width - self.width() * ratio), abs(height - self.height() * ratio)) < 1:
                    painter.drawImage(QPointF(), image)  # pixel for pixel, even at a fractional ratio
                else:
                    painter.drawImage(QRectF(self.rect()), image)
            if self._failure:
                self._paint_failure(painter)
        if not self._failure:
            self._wake()  # its size or its screen may be new

    def _input(self) -> Input:
        return Input() if self._host.canvas is None else self._host.canvas.input

    def _pixel_scale(self) -> float:
        return self._host.scale_for((self.width(), self.height()), self.devicePixelRatioF())

    def _wake(self) -> None:
        if isValid(self._timer):
            self._step_in(0)

    def _step_in(self, seconds: float) -> None:
        """The timer repeats, so that Ctrl+C in the middle of a step does not stop it."""
        seconds = min(max(seconds, self._earliest_step - time.monotonic()), _RETRY_SECONDS)
        self._timer.start(math.ceil(seconds * 1000))

    def _step(self) -> None:
        host, began = self._host, time.monotonic()
        if host.is_in_frame or (host.canvas is None and not self.isVisible()):
            self._timer.stop()  # a callback has opened a dialog, or the widget is closed
            return
        self._watch_window()
        shown, failure = host.picture, self._failure
        period = 1 / (self.screen().refreshRate() or USUAL_REFRESH_RATE)
        self._earliest_step = began + period
        seconds = self._step_host()
        if not isValid(self):  # a callback has deleted it
            return
        if host.picture is not shown or self._failure != failure:
            self._alert_until = time.monotonic() + _ALERT_SECONDS
            self.update()
        if self._is_typing() != self.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled):
            self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, self._is_typing())
        self._step_in(0 if began < self._alert_until and not self._failure else seconds)
        while host.picks and isValid(self):  # after the frame, so that a slot may do anything
            self.picked.emit(host.picks.pop(0))

    def _step_host(self) -> float:
        is_seen = not (self.visibleRegion().isEmpty() or self.window().isMinimized())
        try:
            seconds = self._host.step((self.width(), self.height()), self.devicePixelRatioF(), is_seen)
        except Exception as error:
            failure = " ".join(line.strip() for line in traceback.format_exception_only(error))
            if failure != self._failure:
                traceback.print_exception(error)
            self._failure = failure
            return _RETRY_SECONDS
        if is_seen:
            self._failure = ""
        return seconds

    def _paint_failure(self, painter: QPainter) -> None:
        """By Qt, since no frame may be possible."""
        text, flags = plain(self._failure[:_LONGEST_MESSAGE]), Qt.TextFlag.TextWordWrap.value
        area = painter.boundingRect(QRectF(self.rect()).adjusted(8, 8, -8, -8), flags, text)
        painter.fillRect(QRectF(0, 0, self.width(), area.bottom() + 8), Qt.GlobalColor.darkRed)
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(area, flags, text)

    def _watch_window(self) -> None:
        window, watched = self.window(), self._watched()
        if window is not watched:
            if watched is not None and isValid(watched):
                watched.removeEventFilter(self)
            self._watched, self._window_is_closing = weakref.ref(window), False
            window.installEventFilter(self)

    def _release(self) -> None:
        self._failure = ""
        self._host.close()
