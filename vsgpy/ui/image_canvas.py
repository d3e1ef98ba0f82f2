"""A canvas with no display of its own, for a host that shows pictures: a Qt widget, or a notebook."""

import time
from collections.abc import Callable

from vsgpy.gpu.opening import DeviceChoice
from vsgpy.gpu.protocol import Fence
from vsgpy.gpu.types import Array
from vsgpy.record.framebuffer import Framebuffer
from vsgpy.record.swapchain_target import FRAME_TIME
from vsgpy.scene.setting import Setting, number_in, or_none
from vsgpy.ui.canvas import pass_on_events
from vsgpy.ui.events import Event
from vsgpy.ui.input import Input


class ImageCanvas(Framebuffer):
    """Its host tells `input` of the mouse and the keys, calls `fit` with its size, and paces the frames.

    width, height: in pixels
    on_picture: called at the end of each frame with a new (height, width, 4) uint8 array, which it may keep
    frame_time: as a Window's

    wants_picture: while the host sets it to False, as when it is hidden or still busy with the last picture, the
        canvas counts as minimised. Events are still handled, and the next picture shows all that happened meanwhile
    stale: asks for a picture, even if nothing has changed
    """

    frame_time = Setting(or_none(number_in(1e-4, 1e4)))
    pixel_scale = Setting(number_in(1e-2, 1e2))

    def __init__(
        self,
        width: int,
        height: int,
        on_picture: Callable[[Array], object],
        title: str = "vsgpy",
        samples: int = 4,
        device: DeviceChoice = None,
        *,
        frame_time: float | None = FRAME_TIME,
    ) -> None:
        self.on_picture, self.title, self.frame_time, self.pixel_scale = on_picture, title, frame_time, 1.0
        self.input = Input()
        self.handlers: list[Callable[[Event], object]] = []
        self.on_resize: Callable[[], None] | None = None  # never called: a host resizes between frames
        self.wants_picture = self.stale = True
        self._should_close = self._has_new_picture = False
        self._drawn_scale = self.pixel_scale
        super().__init__(width, height, samples, device)

    @property
    def should_close(self) -> bool:
        return self.closed or self._should_close

    @should_close.setter
    def should_close(self, value: bool) -> None:
        self._should_close = value

    @property
    def minimised(self) -> bool:
        return self.closed or not self.wants_picture

    @property
    def wants_frame(self) -> bool:
        is_outdated = self.stale or not self.drawn or self.pixel_scale != self._drawn_scale
        return self.input.wants_frame or (is_outdated and not self.minimised)

    def fit(self, size: tuple[float, float], pixel_scale: float) -> None:
        """To a host of that size in screen units, with so many pixels to each."""
        self.size = max(round(size[0] * pixel_scale), 1), max(round(size[1] * pixel_scale), 1)
        self.pixel_scale = pixel_scale

    def pace(self) -> None:
        """The host does."""

    def wait_for_events(self, seconds: float) -> None:
        if seconds:
            time.sleep(seconds)
        self.input.caught_up()

    def dispatch_events(self) -> None:
        pass_on_events(self)

    def prepare(self) -> bool:
        self.require_open()
        self.stale |= self.minimised
        return not self.minimised and super().prepare()

    def submitted(self, fence: Fence) -> None:
        super().submitted(fence)
        self.stale, self._has_new_picture, self._drawn_scale = False, True, self.pixel_scale

    def present(self) -> None:
        is_due, self._has_new_picture = self._has_new_picture and self.drawn, False
        if is_due:
            self.on_picture(self.read())

    def close(self) -> None:
        self.handlers = []
        super().close()
