"""The widget: its life in a kernel, and what a user can ask of it."""

import gc
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import anywidget
import traitlets
from numpy.typing import ArrayLike

from vsgpy.app.frame import Frame
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.errors import Error
from vsgpy.gpu.opening import DeviceChoice
from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.record.target import checked_size
from vsgpy.scene import Camera, Node, View
from vsgpy.scene.node import checked_node
from vsgpy.ui.callbacks import OnFrame, OnKey, OnPick
from vsgpy.ui.kernel import CellRun, notebook_shell, running_cell
from vsgpy.ui.notebook.outputs import Outputs
from vsgpy.ui.notebook.remote import Message, Remote, encoded
from vsgpy.ui.session import Session
from vsgpy.ui.show import NOTEBOOK_SIZE

_FRAME_SECONDS = 1 / 60
_LEAST_PAUSE = 0.004  # between steps, in which the kernel takes its messages
_MOST_UNNAMED = 16

_open: dict["NotebookWidget", None] = {}  # the most recently used is last


def _of_session(name: str) -> Any:
    return property(
        lambda self: getattr(self.session, name), lambda self, value: setattr(self.session, name, value)
    )


class NotebookWidget(anywidget.AnyWidget):
    """The interactive viewer as a notebook widget, which `show` returns in a notebook.

    It takes the arguments of `show`, except `frames` and `window`. If you make one yourself, it appears only when you
    display it. `on_frame`, `on_pick` and `on_key` can be assigned later.
    """

    _esm = (files(__package__) / "widget.js").read_text("utf-8")
    _css = (files(__package__) / "widget.css").read_text("utf-8")
    _size = traitlets.List[int]().tag(sync=True)

    on_frame, on_pick, on_key = map(_of_session, ("on_frame", "on_pick", "on_key"))

    def __init__(
        self,
        scene: Node,
        camera: Camera | None = None,
        *,
        size: tuple[int, int] = NOTEBOOK_SIZE,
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
        self._remote: Remote | None = None
        self._lock, self._is_drawing, self._must_close = threading.RLock(), False, False
        checked_node(scene, "scene")
        if (shell := notebook_shell()) is None:
            raise Error("a NotebookWidget works only in a notebook; elsewhere, show() opens a window")
        self._shell, self._made_by = shell, running_cell(shell)
        self._loop = shell.kernel.io_loop.asyncio_loop  # of the thread that runs cells
        self._timer: Any = None
        self._busy_subshells: set[threading.Thread] = set()
        self._earliest_step, self._still_number = 0.0, 0
        self._shown_by: CellRun | None = None
        self._is_just_displayed = False
        self._title, size = title, checked_size(*size)
        options: dict[str, Any] = {
            "name": title or scene.name,
            "lighting": LightingOptions(**lighting).decoded(),
        }
        options |= {"up": up, "background": background, "memory_budget": memory_budget}
        options |= {"on_frame": on_frame, "on_pick": on_pick, "on_key": on_key}
        _close_abandoned(shell, self._made_by)
        self._remote = Remote(size, samples, device, scene, camera, options, self.send, self._replace_still)
        self._scene: Node | None = scene
        super().__init__(_size=list(size))
        self._outputs = Outputs(shell, (self._repr_mimebundle_() or ({},))[0])
        self.on_msg(self._receive)
        self.comm.on_close(lambda message: self._loop.call_soon_threadsafe(self.close))
        for event, hook in self._hooks.items():
            shell.events.register(event, hook)
        _open[self] = None
        self._wake()

    @property
    def closed(self) -> bool:
        """Whether the widget has been closed."""
        return self._remote is None

    @property
    def scene(self) -> Node:
        """The scene that it shows. Assigning a new scene frames it and resets the tools."""
        if self._scene is None:
            raise _closed()
        return self._scene

    @scene.setter
    def scene(self, scene: Node) -> None:
        checked_node(scene, "scene")
        with self._drawing():
            self._scene = scene
        self._wake()

    @property
    def session(self) -> Session:
        """The object that holds the widget's tools and its `viewer`."""
        return self._opened().session

    @property
    def view(self) -> View:
        """The View that the widget draws."""
        return self.session.view

    @property
    def camera(self) -> Camera:
        """The camera in use now. Assign another, or None to frame the scene."""
        with self._drawing() as remote:
            viewer = remote.session.viewer
            viewer.compile()
            return viewer.context(self.view).camera()

    @camera.setter
    def camera(self, camera: Camera | None) -> None:
        self.view.camera = camera

    def picture(self) -> Frame:
        """Return a Frame of what the widget shows, with all edits so far and in full detail.

        Called from a callback, it returns the last Frame that was drawn.
        """
        with self._lock:
            is_in_callback = self._is_drawing
            with self._drawing() as remote:
                if not is_in_callback:
                    remote.draw(whole=True)
                return remote.picture

    def close(self) -> None:
        """Free its device and let go of its scene. The notebook keeps the last picture."""
        with self._lock:
            self._must_close = self._is_drawing
            if self._remote is None or self._is_drawing:
                return
            try:
                self._replace_still()
            finally:
                remote, self._remote, self._scene = self._remote, None, None
                del _open[self]
                for event, hook in self._hooks.items():
                    self._shell.events.unregister(event, hook)
                self._outputs.close()
                super().close()
                self.layout.close()
                remote.close()
        del remote
        gc.collect()  # a session's cycles hold its scene, and the collector does not weigh arrays

    def __repr__(self) -> str:
        return "<NotebookWidget, closed>" if self.closed else f"<NotebookWidget of {self._scene!r}>"

    def show_once(self) -> None:
        """Display it now, and not again if it is also what its cell ends with."""
        self._ipython_display_()
        self._shown_by = running_cell(self._shell)

    def _ipython_display_(self) -> None:
        if self.closed:
            self._shell.display_pub.publish({"text/plain": repr(self)})
        elif self._shown_by != running_cell(self._shell):
            if self._outputs:
                self._catch_up(whole=False)
            self._outputs.add(self._still())
            self._is_just_displayed = True

    @property
    def _hooks(self) -> dict[str, Callable[..., None]]:
        return {"pre_execute": self._pause, "post_execute": self._resume, "post_run_cell": self._after_cell}

    def _opened(self) -> Remote:
        if self._remote is None:
            raise _closed()
        return self._remote

    @contextmanager
    def _drawing(self) -> Iterator[Remote]:
        """A callback that closes the widget, or gives it another scene, must wait for its own frame to end."""
        with self._lock:
            remote = self._opened()
            was_drawing, self._is_drawing = self._is_drawing, True
            try:
                yield remote
            finally:
                self._is_drawing = was_drawing
                if self._must_close:
                    self.close()
                elif not was_drawing and self.scene is not remote.scene:
                    remote.show(self.scene, self._title or self.scene.name)

    def _catch_up(self, whole: bool) -> None:
        with self._lock:
            if not self._is_drawing:
                with self._drawing() as remote:
                    remote.draw(whole)

    def _still(self) -> bytes:
        remote = self._opened()
        self._still_number, picture, scale = remote.pictures, remote.picture, remote.canvas.pixel_scale
        width, height = (max(round(side / scale), 1) for side in picture.size)
        return encoded(picture.color, True, (width, height))

    def _replace_still(self, only_last: bool = False) -> None:
        if self._remote is not None and self._outputs and self._still_number != self._remote.pictures:
            self._outputs.replace_still(self._still(), only_last)

    def _after_cell(self, result: object) -> None:
        """The still shows what the rest of its cell did."""
        if self._is_just_displayed and not self.closed:
            self._is_just_displayed = False
            try:
                self._catch_up(whole=not running_cell(self._shell).is_attended)
            except Error:  # the widget's next step says so, under its picture
                return
            self._replace_still(only_last=True)

    # Messages may come on a subshell's thread while a cell is editing the scene, and a slider's callback may edit
    # the scene there. So frames are drawn only on the thread of the cells, and only while no subshell is at work.

    def _receive(self, widget: object, batch: Message, buffers: object) -> None:
        if (remote := self._remote) is not None:
            remote.receive(batch)
            self._loop.call_soon_threadsafe(self._note_use, batch["hides_still"])

    def _pause(self) -> None:
        if threading.current_thread() is not threading.main_thread():
            with self._lock:
                self._busy_subshells.add(threading.current_thread())

    def _resume(self) -> None:
        self._busy_subshells.discard(threading.current_thread())
        self._wake()

    def _wake(self) -> None:
        self._loop.call_soon_threadsafe(self._step_in, 0)

    def _note_use(self, hides_still: bool) -> None:
        if not self.closed:
            _open[self] = _open.pop(self)
            if not hides_still:
                self._outputs.join()
            self._step_in(0)

    def _step_in(self, seconds: float) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if seconds < math.inf and not self.closed:
            self._timer = self._loop.call_later(
                max(seconds, self._earliest_step - time.monotonic()), self._step
            )

    def _step(self) -> None:
        with self._lock:
            if self.closed or self._is_drawing or self._busy_subshells:
                return
            began = time.monotonic()
            with self._drawing() as remote:
                seconds = remote.step()
        self._earliest_step = max(began + _FRAME_SECONDS, time.monotonic() + _LEAST_PAUSE)
        self._step_in(seconds)


def _closed() -> Error:
    return Error("the widget is closed; call show() again for a new one")


def _close_abandoned(shell: Any, run: CellRun) -> None:
    """IPython keeps what each cell returned, and ipywidgets every widget, so none is ever collected."""
    named = {id(value) for name, value in list(shell.user_ns.items()) if not name.startswith("_")}
    for widget in list(_open):
        made_by = widget._made_by
        is_replaced = run.cell is not None and made_by.cell == run.cell and made_by.request != run.request
        if is_replaced or (id(widget) not in named and widget._opened().was_cleared):
            widget.close()
    for widget in [widget for widget in _open if id(widget) not in named][: 1 - _MOST_UNNAMED]:
        widget.close()
