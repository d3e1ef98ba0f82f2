"""Whether a window on Linux should use Wayland or X11.

This is settled before GLFW is imported, since the glfw package then loads a library built for only one.
"""

import ctypes
import os
from ctypes import CFUNCTYPE, byref, c_char_p, c_uint32, c_void_p
from typing import Literal

WindowSystem = Literal["wayland", "x11"]

_GET_REGISTRY = 1  # the number of this request of wl_display
_OnGlobal = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32, c_char_p, c_uint32)
_OnGlobalRemoved = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32)


def choose_window_system() -> WindowSystem:
    """The one that the environment names. If it names both, the session's own, unless that does not work."""
    wayland_session = os.environ.get("XDG_SESSION_TYPE") == "wayland"
    if not (wayland_session or os.environ.get("WAYLAND_DISPLAY") or os.environ.get("WAYLAND_SOCKET")):
        return "x11"
    if not os.environ.get("DISPLAY"):
        return "wayland"
    if wayland_session and ("WAYLAND_SOCKET" in os.environ or b"wl_seat" in _wayland_interfaces()):
        return "wayland"
    return "x11" if _x11_answers() else "wayland"


def compositor_lacks_seat() -> bool:
    """Whether a Wayland compositor answers, and has no place for a keyboard or a pointer."""
    interfaces = _wayland_interfaces()
    return bool(interfaces) and b"wl_seat" not in interfaces


def _wayland_interfaces() -> set[bytes]:
    """What the compositor offers: nothing if it cannot be asked."""
    if "WAYLAND_SOCKET" in os.environ:  # an inherited connection, which asking would use up
        return set()
    try:
        wayland = ctypes.CDLL("libwayland-client.so.0")
    except OSError:
        return set()
    wayland.wl_display_connect.restype = wayland.wl_proxy_marshal_constructor.restype = c_void_p
    if not (display := c_void_p(wayland.wl_display_connect(None))):
        return set()
    interfaces: set[bytes] = set()
    on_global = _OnGlobal(lambda data, registry, number, interface, version: interfaces.add(interface))
    on_removed = _OnGlobalRemoved(lambda data, registry, number: None)
    listener = (c_void_p * 2)(ctypes.cast(on_global, c_void_p), ctypes.cast(on_removed, c_void_p))
    description = byref(c_void_p.in_dll(wayland, "wl_registry_interface"))
    registry = c_void_p(wayland.wl_proxy_marshal_constructor(display, _GET_REGISTRY, description, None))
    wayland.wl_proxy_add_listener(registry, listener, None)
    wayland.wl_display_roundtrip(display)
    wayland.wl_proxy_destroy(registry)
    wayland.wl_display_disconnect(display)
    return interfaces


def _x11_answers() -> bool:
    try:
        xlib = ctypes.CDLL("libX11.so.6")
    except OSError:
        return False
    xlib.XInitThreads()  # it must come before any other call, and GLFW relies on it
    xlib.XOpenDisplay.restype = c_void_p
    # The connection stays open: a server that loses its last client resets, and refuses others meanwhile.
    return bool(xlib.XOpenDisplay(None))
