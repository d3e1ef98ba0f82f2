"""Rendering to numpy."""

import weakref
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, Self

from numpy.typing import ArrayLike

from vsgpy.app.stats import FrameStats
from vsgpy.app.viewer import Viewer
from vsgpy.compile import MemoryOptions
from vsgpy.errors import DeviceError
from vsgpy.gpu.opening import DeviceChoice
from vsgpy.gpu.types import Array
from vsgpy.record import CommandGraph, Framebuffer, RecordAndSubmitTask
from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.record.task import Upload
from vsgpy.scene import Camera, Group, Node, View


@dataclass(frozen=True, eq=False)
class Frame:
    """A finished picture. Its arrays are the caller's."""

    color: Array  # (h, w, 4) uint8, sRGB, straight alpha, top row first
    camera: Camera
    stats: FrameStats


class Renderer:
    """Draws scenes to numpy arrays, with no display. The device holds the scene that was last rendered.

    device: a Device to share, or an index, a kind or part of a name; None opens the best
    memory_budget: the most bytes to reserve for geometry and textures
    """

    def __init__(
        self,
        width: int,
        height: int,
        samples: int = 4,
        background: ArrayLike = DEFAULT_BACKGROUND,
        device: DeviceChoice = None,
        memory_budget: int | None = None,
        *,
        upload: Upload = "deferred",
        memory: MemoryOptions | None = None,
    ) -> None:
        memory = memory or MemoryOptions()
        if memory_budget is not None:
            memory = replace(memory, budget=memory_budget)
        self._view = View(Group())
        with ExitStack() as owner:
            self.framebuffer = owner.enter_context(Framebuffer(width, height, samples, device))
            self._graph = CommandGraph(self.framebuffer, self._view, background)
            self._task = RecordAndSubmitTask(self._graph, upload=upload, frames_in_flight=1)
            self.viewer = owner.enter_context(Viewer(self._task, memory=memory))
            self.device = self.framebuffer.device
            self._guard = self.viewer.resources[self.device].guard
            self._owner = owner.pop_all()
        self._finalizer = weakref.finalize(self, self._guard.when_free, self._owner.close)
        self._finalizer.atexit = False  # the device cleans up at exit, where it is safe to

    @property
    def size(self) -> tuple[int, int]:
        return self.framebuffer.size

    @property
    def background(self) -> Any:
        return self._graph.background

    @background.setter
    def background(self, color: ArrayLike) -> None:
        self._graph.background = color

    def render(self, scene: Node, camera: Camera | None = None, outputs: Iterable[str] = ("color",)) -> Frame:
        """Draw a frame and wait for it. With no camera, the scene is framed."""
        for output in [outputs] if isinstance(outputs, str) else outputs:
            if output != "color":
                raise ValueError(f'outputs can hold only "color", not {output!r}')
        with self._guard:
            if self.viewer.closed:
                raise DeviceError("the renderer is closed")
            self._view.scene, self._view.camera = scene, camera
            self.viewer.frame()
            color = self.framebuffer.read(opaque=self._graph.background[3] == 1)
            self.viewer.resources[self.device].collect()
            return Frame(color, self._task.recorders[self._graph][0].camera, self.viewer.stats)

    def close(self) -> None:
        with self._guard:
            self._finalizer.detach()
            self._owner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
