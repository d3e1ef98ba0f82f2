"""A widget's Session and canvas, which are closed with it and opened again if it is shown again."""

from collections.abc import Callable
from typing import Any

from vsgpy.errors import Error
from vsgpy.gpu.opening import DeviceChoice
from vsgpy.gpu.types import Array
from vsgpy.scene import Camera, Group, Node, View
from vsgpy.scene.node import checked_node
from vsgpy.scene.setting import Setting
from vsgpy.ui.callbacks import OnFrame, require_callable
from vsgpy.ui.image_canvas import ImageCanvas
from vsgpy.ui.session import Session


def _checked_callback(callback: Any, name: str) -> Any:
    require_callable(**{name: callback})
    return callback


class Host:
    """It does not refer to its widget, so it can be closed once that is gone.

    A callback may close it, or give it another scene, from inside a frame. That waits for the frame to end.

    options: the Session's
    picture: the last one that was drawn
    picks: those that the widget has yet to tell of
    """

    on_pick, on_key = Setting(_checked_callback), Setting(_checked_callback)

    def __init__(
        self, size: tuple[int, int], samples: int, device: DeviceChoice, options: dict[str, Any]
    ) -> None:
        self.canvas: ImageCanvas | None = None
        self.picture: Array | None = None
        self.picks: list[Any] = []
        self.on_pick = self.on_key = None
        self.is_in_frame = False
        self._size, self._samples, self._device, self._options = size, samples, device, options
        self._scene: Node | None = None
        self._session: Session | None = None
        self._camera: Camera | None = None  # this and the next are for the session that is to come
        self._on_frame: OnFrame | None = None
        self._after_frame: list[Callable[[], None]] = []

    @property
    def scene(self) -> Node | None:
        return self._scene

    @scene.setter
    def scene(self, scene: Node | None) -> None:
        if scene is not None:
            checked_node(scene, "scene")
        if scene is not self._scene:
            self._end_session()
            self._scene, self._camera = scene, None

    @property
    def camera(self) -> Camera | None:
        if self.canvas is None or self._after_frame:
            return self._camera
        session = self.open()
        if session.view.camera is None:
            session.viewer.compile()
        return session.viewer.context(session.view).camera()

    @camera.setter
    def camera(self, camera: Camera | None) -> None:
        if self._session is None:
            self._camera = View(Group(), camera).camera  # a view checks it
        else:
            self._session.view.camera = camera

    @property
    def on_frame(self) -> OnFrame | None:
        return self._on_frame if self._session is None else self._session.on_frame

    @on_frame.setter
    def on_frame(self, callback: OnFrame | None) -> None:
        require_callable(on_frame=callback)
        self._on_frame = callback
        if self._session is not None:
            self._session.on_frame = callback

    def open(self) -> Session:
        """Its session, which is a new one if it had none."""
        if self._session is None:
            if self._after_frame:
                raise Error("the widget's next session opens once this frame has ended")
            if self.canvas is None:
                self.canvas = ImageCanvas(*self._size, self._keep, samples=self._samples, device=self._device)
            callbacks: dict[str, Any] = {
                "on_frame": self._on_frame,
                "on_pick": self._pick,
                "on_key": self._key,
            }
            self._session = Session(self.canvas, self._scene, self._camera, **callbacks, **self._options)
        return self._session

    def scale_for(self, size: tuple[int, int], wanted: float) -> float:
        """Pixels to a screen unit: fewer than are wanted, if the picture would be too large for the device."""
        if self.canvas is None:
            return wanted
        return min(wanted, self.canvas.device.info.limits.max_image_size / max(*size, 1))

    def step(self, size: tuple[int, int], pixel_scale: float, is_seen: bool) -> float:
        """As `Session.step`, for a widget of that size in screen units."""
        session, canvas = self.open(), self.canvas
        assert canvas is not None
        self.is_in_frame, canvas.wants_picture = True, is_seen
        try:
            if is_seen:
                canvas.fit(size, self.scale_for(size, pixel_scale))
            return session.step()
        except BaseException:
            canvas.stale = True
            raise
        finally:
            self.is_in_frame = False
            while self._after_frame:
                self._after_frame.pop(0)()

    def close(self) -> None:
        """Free all that it has on the device. It keeps its scene, camera and callbacks."""
        try:
            self._end_session()
        finally:
            canvas, self.canvas, self.picture = self.canvas, None, None
            if canvas is not None:
                self._between_frames(canvas.close)

    def close_when_free(self) -> None:
        """For a finalizer, which may run in the middle of another frame on a shared device."""
        if self._session is None:
            self.close()
        else:
            self._session.viewer.resources[self._session.window.device].guard.when_free(self.close)

    def _end_session(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            self._camera, self._on_frame = session.view.camera, session.on_frame
            self._between_frames(session.close)

    def _between_frames(self, action: Callable[[], None]) -> None:
        if self.is_in_frame:
            self._after_frame.append(action)
        else:
            action()

    def _keep(self, picture: Array) -> None:
        if self.canvas is not None:
            self.picture = picture

    def _pick(self, hit: Any) -> object:
        self.picks.append(hit)
        return self.on_pick and self.on_pick(hit)

    def _key(self, event: Any) -> object:
        return self.on_key and self.on_key(event)
