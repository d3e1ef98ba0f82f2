"""A picture of what a window shows, saved under a name that is free."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from numpy.typing import ArrayLike

from vsgpy.app.color_bar import with_legends
from vsgpy.app.frame import Frame
from vsgpy.app.legend import Legend
from vsgpy.app.renderer import Renderer
from vsgpy.compile import Context
from vsgpy.scene import Texture
from vsgpy.schedule import next_frame
from vsgpy.ui.canvas import InteractiveCanvas


async def still_of(
    window: InteractiveCanvas,
    context: Context,
    background: ArrayLike | Texture,
    legends: Sequence[Legend],
    in_pieces: bool,
) -> Frame:
    """One view of a window, as the window draws it, with the colour bars.

    in_pieces: a large scene takes many of the window's frames, during which it must stand still
    """
    view, camera = context.view, context.camera()
    with Renderer(
        *window.size,
        window.pass_spec.samples,
        background,
        window.device,
        exposure=view.exposure,
        shadows=view.shadows,
        ambient_occlusion=view.ambient_occlusion,
    ) as renderer:
        renderer.eye_dome_lighting = view.eye_dome_lighting
        renderer.framebuffer.pixel_scale = window.pixel_scale
        if in_pieces and renderer.framebuffer.size == window.size:
            renderer.framebuffer.frame_time = window.frame_time
            renderer.view.scene, renderer.view.camera = view.scene, camera
            renderer.viewer.frame()
            while renderer.viewer.stats.refined < 1 or renderer.viewer.stats.pending_tiles:
                await next_frame()
                renderer.viewer.frame()
        frame = renderer.render(view.scene, camera)
    return replace(frame, color=with_legends(frame.color, legends, window.pixel_scale))


def save_new(frame: Frame, folder: Path) -> Path:
    """As the first of vsgpy-001.png, vsgpy-002.png and so on that does not exist."""
    for number in count(1):
        path = folder / f"vsgpy-{number:03}.png"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)  # claims the name, even against another viewer
            break
    try:
        frame.save(path)
    except BaseException:
        path.unlink()
        raise
    return path
