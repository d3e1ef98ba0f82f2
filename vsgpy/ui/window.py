"""A GLFW window with a swapchain."""

import ctypes
import os
import time
from collections.abc import Callable
from typing import Any

from vsgpy.errors import DeviceError
from vsgpy.gpu.opening import DeviceChoice
from vsgpy.record.swapchain_target import FRAME_TIME, SwapchainTarget
from vsgpy.record.target import checked_size
from vsgpy.ui.canvas import USUAL_REFRESH_RATE, pass_on_events
from vsgpy.ui.display import last_error, started_glfw
from vsgpy.ui.event_loop import event_loop
from vsgpy.ui.events import SIGN_KEYS, Button, Event
from vsgpy.ui.input import Input

_BUTTONS: dict[int, Button] = {0: "left", 1: "right", 2: "middle"}
_LONGEST_TITLE = 500  # a title past 4 kB ends the connection to a Wayland compositor


class Window(SwapchainTarget):
    """A desktop window for a Viewer to draw in. Raises DeviceError if it cannot be opened.

    width, height: in screen units. `size` is in pixels, of which a HiDPI screen has more
    samples: samples per pixel, for anti-aliasing
    device: another window's device to share, or what `open_device` takes
    frame_time: the seconds that a frame may take while the view changes. Large meshes and clouds are drawn in part to
        keep to it; None always draws them whole
    """

    def __init__(
        self,
        width: int = 1024,
        height: int = 768,
        title: str = "vsgpy",
        samples: int = 4,
        device: DeviceChoice = None,
        *,
        frame_time: float | None = FRAME_TIME,
    ) -> None:
        self.handlers: list[Callable[[Event], object]] = []  # a Viewer calls each of them with every event
        self.on_resize: Callable[[], None] | None = None
        self._glfw = glfw = started_glfw()
        self._loop = event_loop()
        glfw.default_window_hints()
        glfw.window_hint(glfw.CLIENT_API, glfw.NO_API)
        glfw.window_hint(glfw.SCALE_TO_MONITOR, True)
        self._title = title
        self._handle = glfw.create_window(*checked_size(width, height), _printable(title), None, None)
        if not self._handle:
            raise DeviceError(f"the window could not be opened ({last_error(glfw)}); try `vsgpy render`")
        try:
            super().__init__(self, samples, device, frame_time)
        except BaseException:
            self._loop.destroy_window(self._handle)
            raise
        self._exposed, self._polled = True, False
        self._on_wayland = "VK_KHR_wayland_surface" in self.instance_extensions()
        self._last_due = 0.0
        self.input = Input()
        self._on_cursor(None, *glfw.get_cursor_pos(self._handle))
        self._key_names = {
            code: name.removeprefix("KEY_").removeprefix("KP_").lower()
            for name, code in vars(glfw).items()
            if name.startswith("KEY_")
        }
        self._on_scale(None, *glfw.get_window_content_scale(self._handle))
        glfw.set_window_content_scale_callback(self._handle, self._on_scale)
        glfw.set_window_refresh_callback(self._handle, self._on_refresh)
        glfw.set_framebuffer_size_callback(self._handle, self._on_expose)
        glfw.set_window_iconify_callback(self._handle, self._on_expose)
        glfw.set_mouse_button_callback(self._handle, self._on_button)
        glfw.set_cursor_pos_callback(self._handle, self._on_cursor)
        glfw.set_scroll_callback(self._handle, self._on_scroll)
        glfw.set_key_callback(self._handle, self._on_key)
        glfw.set_char_callback(self._handle, self._on_character)
        glfw.set_cursor_enter_callback(self._handle, self._on_enter)
        glfw.set_drop_callback(self._handle, self._on_drop)

    @property
    def title(self) -> str:
        return self._title

    @title.setter
    def title(self, title: str) -> None:
        if title != self._title and not self.closed:
            self._glfw.set_window_title(self._handle, _printable(title))
        self._title = title

    @property
    def should_close(self) -> bool:
        """Whether the window has been asked to close, by Esc, by its close button or by setting this."""
        return self.closed or bool(self._glfw.window_should_close(self._handle))

    @should_close.setter
    def should_close(self, value: bool) -> None:
        if not self.closed:
            self._glfw.set_window_should_close(self._handle, value)

    @property
    def minimised(self) -> bool:
        """Whether the window has no pixels to draw, as when it is minimised."""
        return not all(self.pixel_size())

    @property
    def wants_frame(self) -> bool:
        return self.input.wants_frame or (
            (self._exposed or self.stale or self.starved) and not self.minimised
        )

    def pace(self) -> None:
        """Sleep until the next frame is due, where presenting does not hold frames to the screen's rate."""
        if self._on_wayland or self.starved:
            now = time.monotonic()
            self._last_due = max(self._last_due + 1 / self._refresh_rate(), now)
            time.sleep(self._last_due - now)

    def wait_for_events(self, seconds: float) -> None:
        """Sleep until something happens to any window, or for this long."""
        try:
            self._loop.run(seconds)
        except UnicodeDecodeError as error:  # the glfw package reads a dropped file's name as strict UTF-8
            self.input.drop([os.fsdecode(error.object)])
        self._polled = True
        self.input.caught_up()

    def dispatch_events(self) -> None:
        if not self._polled:  # a Viewer takes the events before its frame, where a resize can be drawn
            self.wait_for_events(0)
        self._exposed = self._polled = False
        pass_on_events(self)

    def close(self) -> None:
        """Close the window and free its device memory. Closing twice is harmless."""
        if not self.closed:
            try:
                super().close()
            finally:
                self.handlers = []
                self._loop.destroy_window(self._handle)

    # What a device needs of a Surface.

    def instance_extensions(self) -> list[str]:
        return list(self._glfw.get_required_instance_extensions())

    def create_surface(self, instance: int) -> int:
        surface = ctypes.c_void_p()
        if self._glfw.create_window_surface(
            ctypes.c_void_p(instance), self._handle, None, ctypes.byref(surface)
        ):
            raise DeviceError(
                f"Vulkan cannot draw to this display ({last_error(self._glfw)}); try `vsgpy render`"
            )
        return surface.value or 0

    def pixel_size(self) -> tuple[int, int]:
        """Return the window's (width, height) in pixels right now; (0, 0) if it is minimised or closed."""
        if self.closed or self._glfw.get_window_attrib(self._handle, self._glfw.ICONIFIED):
            return 0, 0
        width, height = self._glfw.get_framebuffer_size(self._handle)
        return width, height

    def _refresh_rate(self) -> int:
        """Of the fastest screen, since GLFW does not say which one a window is on."""
        modes = map(self._glfw.get_video_mode, self._glfw.get_monitors())
        return max((mode.refresh_rate for mode in modes), default=0) or USUAL_REFRESH_RATE

    def _on_refresh(self, _: Any) -> None:
        self._exposed = True
        if self.on_resize is not None and not self.minimised and self.pixel_size() != self.size:
            self.on_resize()

    def _on_expose(self, *_: Any) -> None:
        self._exposed = True

    def _on_scale(self, _: Any, across: float, down: float) -> None:
        self.pixel_scale, self._exposed = down or 1.0, True

    def _on_button(self, _: Any, button: int, action: int, modifiers: int) -> None:
        if button not in _BUTTONS:
            return
        if action == self._glfw.PRESS:
            self.input.press(_BUTTONS[button], bool(modifiers & self._glfw.MOD_SHIFT))
        else:
            self.input.release(_BUTTONS[button])

    def _on_cursor(self, _: Any, x: float, y: float) -> None:
        pixels_per_unit = self.pixel_size()[0] / max(self._glfw.get_window_size(self._handle)[0], 1)
        self.input.move(x * pixels_per_unit, y * pixels_per_unit)

    def _on_enter(self, _: Any, has_entered: int) -> None:
        if not has_entered:
            self.input.leave()

    def _on_scroll(self, _: Any, across: float, down: float) -> None:
        self.input.scroll(down)

    def _on_drop(self, _: Any, paths: list[str]) -> None:
        self.input.drop(paths)

    def _on_character(self, _: Any, code: int) -> None:
        self.input.type_text(chr(code))

    def _on_key(self, _: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        glfw = self._glfw
        # A letter goes by what the user's layout prints on the key, not by where a US keyboard has it.
        printed = glfw.get_key_name(key, scancode)
        name = (
            printed if printed and printed.isascii() and printed.isalpha() else self._key_names.get(key, "")
        ).lower()
        if printed in SIGN_KEYS and not name.isdigit():
            name = SIGN_KEYS[printed]
        shift, control = modifiers & glfw.MOD_SHIFT, modifiers & (glfw.MOD_CONTROL | glfw.MOD_SUPER)
        if action == glfw.RELEASE:  # GLFW also releases every key when the window loses the focus
            self.input.release_key(name)
        elif self.input.press_key(name, bool(shift), bool(control), action == glfw.REPEAT):
            self.should_close = True


def _printable(title: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in title[:_LONGEST_TITLE])
