"""A scene in a window or a notebook, in one call."""

import os
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from vsgpy.app.frame import Frame
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.gpu.opening import DeviceChoice
from vsgpy.gpu.types import Array
from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.scene import Camera, Node
from vsgpy.scene.node import checked_node
from vsgpy.scene.view import EyeDome
from vsgpy.ui.callbacks import OnFrame, OnKey, OnPick, require_callable
from vsgpy.ui.canvas import InteractiveCanvas
from vsgpy.ui.kernel import notebook_shell
from vsgpy.ui.window import Window

if TYPE_CHECKING:
    from vsgpy.ui.notebook import NotebookWidget
    from vsgpy.ui.session import Session

WINDOW_SIZE, NOTEBOOK_SIZE = (1024, 768), (800, 500)


def show(
    scene: Node,
    camera: Camera | None = None,
    *,
    size: tuple[int, int] | None = None,
    title: str | None = None,
    background: ArrayLike = DEFAULT_BACKGROUND,
    up: ArrayLike | None = None,
    samples: int = 4,
    device: DeviceChoice = None,
    memory_budget: int | None = None,
    frames: int | None = None,
    environment: str | os.PathLike[str] | ArrayLike | None = None,
    environment_rotation: float = 0.0,
    environment_background: bool = False,
    exposure: float = 1.0,
    shadows: bool = False,
    ambient_occlusion: bool = False,
    eye_dome_lighting: EyeDome = "auto",
    ground: bool = False,
    on_frame: OnFrame | None = None,
    on_pick: OnPick | None = None,
    on_key: OnKey | None = None,
    window: bool = False,
) -> "NotebookWidget | None":
    """Show a scene in an interactive window until the window is closed. Press H there to list the keys.

    In a notebook, it returns a live NotebookWidget at once. Otherwise it returns None.

    camera: the camera to start with; None frames the scene
    size: in screen units; by default 1024 x 768 for a window, and 800 x 500 in a notebook
    up: replaces the scene's up direction
    background, samples, device, memory_budget: as for a Renderer
    frames: return after this many frames. A notebook then shows the last of them, as a still picture
    environment: a panorama's path or array, which lights the scene in place of any environment that it has
    environment_rotation, environment_background: that EnvironmentLight's `rotation` and `background`
    exposure, shadows, ambient_occlusion, eye_dome_lighting: as for a View
    ground: put a floor that shows only shadows under the scene. Without ambient occlusion, this turns on shadows
    on_frame: called with a Tick before each frame. Frames keep coming until it returns False
    on_pick: called with the Hit of each click that selects, or with None for a click on nothing
    on_key: called with each KeyPress. If it returns True, the viewer's own tools do not get that key
    window: open a desktop window even in a notebook
    """
    from vsgpy.ui.session import Session  # here, since headless programs never need it

    checked_node(scene, "scene")
    require_callable(on_frame=on_frame, on_pick=on_pick, on_key=on_key)
    lighting = LightingOptions(
        environment=environment,
        environment_rotation=environment_rotation,
        environment_background=environment_background,
        exposure=exposure,
        shadows=shadows,
        ambient_occlusion=ambient_occlusion,
        eye_dome_lighting=eye_dome_lighting,
        ground=ground,
    ).decoded()
    options: dict[str, Any] = {"up": up, "background": background, "memory_budget": memory_budget}
    options |= {"on_frame": on_frame, "on_pick": on_pick, "on_key": on_key}
    name = title or scene.name

    def session_on(canvas: InteractiveCanvas) -> Session:
        return Session(canvas, scene, camera, name=name, lighting=lighting, **options)

    if window or notebook_shell() is None:
        with (
            Window(*(WINDOW_SIZE if size is None else size), name or "vsgpy", samples, device) as shown,
            session_on(shown) as session,
        ):
            session.run(frames)
        return None
    size = NOTEBOOK_SIZE if size is None else size
    if frames is not None:
        _display_last_of(frames, session_on, size, samples, device)
        return None
    from vsgpy.ui.notebook import NotebookWidget

    options |= {"size": size, "title": title, "samples": samples, "device": device}
    widget = NotebookWidget(scene, camera, **options, **vars(lighting))
    widget.show_once()
    return widget


def _display_last_of(
    frames: int,
    session_on: Callable[[InteractiveCanvas], "Session"],
    size: tuple[int, int],
    samples: int,
    device: DeviceChoice,
) -> None:
    from IPython.display import display

    from vsgpy.ui.image_canvas import ImageCanvas

    last: deque[Array] = deque(maxlen=1)
    with (
        ImageCanvas(*size, last.append, samples=samples, device=device, frame_time=None) as canvas,
        session_on(canvas) as session,
    ):
        session.run(frames)
        if last:
            camera = session.viewer.context(session.view).camera()
            display(Frame(canvas.size, camera, session.viewer.stats, last[0]))
