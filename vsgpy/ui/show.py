"""A scene in a window, in one call."""

from numpy.typing import ArrayLike

from vsgpy.gpu.opening import DeviceChoice
from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.scene import Camera, Node
from vsgpy.ui.window import Window


def show(
    scene: Node,
    camera: Camera | None = None,
    *,
    size: tuple[int, int] = (1024, 768),
    title: str | None = None,
    background: ArrayLike = DEFAULT_BACKGROUND,
    up: ArrayLike | None = None,
    samples: int = 4,
    device: DeviceChoice = None,
    memory_budget: int | None = None,
    frames: int | None = None,
) -> None:
    """Show a scene until its window is closed, or for `frames` frames. In the window, H lists the keys."""
    from vsgpy.ui.session import Session  # here, since headless programs never need it

    if not isinstance(scene, Node):
        raise TypeError(f"scene must be a Node, such as load() returns, not {type(scene).__name__}")
    name = title or scene.name
    with (
        Window(*size, name or "vsgpy", samples, device) as window,
        Session(
            window, scene, camera, name=name, up=up, background=background, memory_budget=memory_budget
        ) as session,
    ):
        session.run(frames)
