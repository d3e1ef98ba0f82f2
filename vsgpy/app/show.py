"""A scene in a window, in one call."""

from collections.abc import Iterator
from contextlib import contextmanager

from numpy.typing import ArrayLike

from vsgpy.app.controls import OrbitControls
from vsgpy.app.viewer import Viewer
from vsgpy.app.window import Window
from vsgpy.gpu.opening import DeviceChoice
from vsgpy.record import CommandGraph
from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.scene import Camera, Node, View


@contextmanager
def orbit_viewer(
    view: View,
    size: tuple[int, int] = (1024, 768),
    title: str = "vsgpy",
    background: ArrayLike = DEFAULT_BACKGROUND,
    device: DeviceChoice = None,
) -> Iterator[Viewer]:
    """A viewer with one window, whose mouse moves the view's camera."""
    with (
        Window(*size, title, device=device) as window,
        Viewer(CommandGraph(window, view, background)) as viewer,
    ):
        window.handlers.append(OrbitControls(viewer, view))
        yield viewer


def show(
    scene: Node,
    camera: Camera | None = None,
    *,
    size: tuple[int, int] = (1024, 768),
    title: str | None = None,
    background: ArrayLike = DEFAULT_BACKGROUND,
    device: DeviceChoice = None,
    frames: int | None = None,
) -> None:
    """Show a scene until its window is closed, or for `frames` frames."""
    view = View(scene, camera)
    with orbit_viewer(view, size, title or scene.name or "vsgpy", background, device) as viewer:
        viewer.run(frames)
