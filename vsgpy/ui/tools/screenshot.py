"""A picture of what a window shows, saved under a name that is free."""

import sys
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from vsgpy.app.color_bar import with_legends
from vsgpy.app.frame import Frame
from vsgpy.app.renderer import Renderer
from vsgpy.app.viewer import Viewer
from vsgpy.compile import Context
from vsgpy.errors import Error
from vsgpy.record import CommandGraph
from vsgpy.schedule import System, Tick, next_frame
from vsgpy.ui.tools.data_display import DataDisplay
from vsgpy.ui.tools.messages import Messages
from vsgpy.ui.tools.surroundings import Surroundings


class Screenshots:
    """Of one view of a graph, at its target's size, with the colour bars."""

    def __init__(
        self,
        viewer: Viewer,
        graph: CommandGraph,
        context: Context,
        surroundings: Surroundings,
        data: DataDisplay,
        messages: Messages,
    ) -> None:
        self._viewer, self._graph, self._context = viewer, graph, context
        self._surroundings, self._data, self._messages = surroundings, data, messages
        self.is_taking = False
        viewer.register(System("screenshot", writes=["scene"], run=self._take))

    def save(self) -> None:
        self._viewer.schedule.start("screenshot")

    def close(self) -> None:
        if self.is_taking:
            print("The window was closed before its screenshot was finished", file=sys.stderr, flush=True)

    async def _take(self, tick: Tick) -> None:
        if not all(self._graph.target.size):
            return
        in_pieces = self._viewer.tasks[0].is_progressive and not self._viewer.animations
        if in_pieces:
            self._messages.say("Taking a screenshot")
        self._surroundings.take_back_sky()
        self.is_taking = True
        try:
            self._messages.report(f"Saved {save_new(await self._still(in_pieces), Path())}")
        except OSError as error:
            self._messages.complain(f"cannot save a screenshot in the current folder: {error.strerror}")
        except Error as error:
            self._messages.complain(f"cannot take a screenshot: {error}")
        finally:
            self.is_taking = False

    async def _still(self, in_pieces: bool) -> Frame:
        """in_pieces: a large scene takes many of the window's frames, during which it must stand still"""
        window, legends = self._graph.target, self._data.legends
        view, camera = self._context.view, self._context.camera()
        with Renderer(
            *window.size,
            window.pass_spec.samples,
            self._graph.background,
            window.device,
            exposure=view.exposure,
            shadows=view.shadows,
            ambient_occlusion=view.ambient_occlusion,
        ) as renderer:
            renderer.eye_dome_lighting = view.eye_dome_lighting
            renderer.view.hidden, renderer.view.only = view.hidden, view.only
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
