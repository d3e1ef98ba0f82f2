"""The viewer as a Qt widget.

It draws off screen and paints the pictures, since a native Vulkan surface cannot be had on every Qt platform and does
not survive reparenting. It does not use rendercanvas, which would save only the painting and the mouse events, passes
on no dropped file and no repeat of a key, and on import may move the whole program from Wayland to X11.
"""

try:
    import PySide6  # noqa: F401
except ImportError as error:
    raise ImportError('vsgpy.qt needs PySide6. Run pip install "vsgpy[qt]"') from error

from vsgpy.qt.widget import SceneWidget

__all__ = ["SceneWidget"]
