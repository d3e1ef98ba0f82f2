"""GLFW, imported and started on first use, so that headless programs never need it."""

import os
import sys
import threading
from functools import cache
from typing import Any

from vsgpy.errors import DeviceError
from vsgpy.gpu.opening import loader_entry_point
from vsgpy.ui.window_system import choose_window_system, compositor_lacks_seat

_HEADLESS = "With no display, `vsgpy render` or a Renderer draws the picture without a window"
_VARIANT = "PYGLFW_LIBRARY_VARIANT"


@cache
def started_glfw() -> Any:
    """The glfw module, ready to open windows. Raises DeviceError if none can open."""
    if threading.current_thread() is not threading.main_thread():
        raise DeviceError("windows can be opened only on the main thread")
    glfw = _import_glfw(None) if sys.platform in ("win32", "darwin") else _glfw_for_linux()
    glfw.ERROR_REPORTING = "ignore"  # failures are read back with `last_error`
    if glfw.get_version() >= (3, 4):
        glfw.init_vulkan_loader(loader_entry_point())  # or it looks for the loader itself, in fewer places
    if not glfw.init():
        raise DeviceError(f"no display to open a window on ({last_error(glfw)}). {_HEADLESS}")
    return glfw


def last_error(glfw: Any) -> str:
    return str((glfw.get_error()[1] or b"no reason given").decode(errors="replace"))


def _glfw_for_linux() -> Any:
    wanted = os.environ.get(_VARIANT, "").lower() or choose_window_system()
    glfw = _import_glfw(wanted)
    # The program may have imported it earlier, and a system's own GLFW is built for both.
    built_for = {"wayland", "x11"} & set(glfw.get_version_string().decode().lower().split())
    on_wayland = "wayland" in built_for and (wanted == "wayland" or "x11" not in built_for)
    if len(built_for) == 2:
        glfw.init_hint(glfw.PLATFORM, glfw.PLATFORM_WAYLAND if on_wayland else glfw.PLATFORM_X11)
    if on_wayland and glfw.get_version() < (3, 5) and compositor_lacks_seat():  # starting would crash
        raise DeviceError(
            "the Wayland compositor has no seat (a keyboard or a pointer), and GLFW before 3.5 needs one. "
            + _HEADLESS
        )
    return glfw


def _import_glfw(variant: str | None) -> Any:
    chosen_here = variant is not None and not os.environ.get(_VARIANT)
    if variant and chosen_here:
        os.environ[_VARIANT] = variant
    try:
        import glfw
    except ImportError as error:
        raise DeviceError(
            f"GLFW could not be loaded ({error}); reinstall the glfw package. {_HEADLESS}"
        ) from None
    finally:
        if chosen_here:
            del os.environ[_VARIANT]  # a child process may have another display
    return glfw
