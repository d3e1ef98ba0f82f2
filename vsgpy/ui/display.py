"""GLFW, imported and started on first use, so that headless programs never need it."""

import threading
from functools import cache
from typing import Any

from vsgpy.errors import DeviceError

_HEADLESS = "With no display, `vsgpy render` or a Renderer draws the picture without a window"


@cache
def started_glfw() -> Any:
    """The glfw module, ready to open windows. Raises DeviceError if none can open."""
    if threading.current_thread() is not threading.main_thread():
        raise DeviceError("windows can be opened only on the main thread")
    try:
        import glfw
    except ImportError as error:
        raise DeviceError(
            f"GLFW could not be loaded ({error}); reinstall the glfw package. {_HEADLESS}"
        ) from None
    glfw.ERROR_REPORTING = "ignore"  # failures are read back with `last_error`
    if not glfw.init():
        raise DeviceError(f"no display to open a window on ({last_error(glfw)}). {_HEADLESS}")
    return glfw


def last_error(glfw: Any) -> str:
    return str((glfw.get_error()[1] or b"no reason given").decode(errors="replace"))
