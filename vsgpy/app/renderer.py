"""Rendering to numpy."""

import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.app.frame import Frame
from vsgpy.app.stats import FrameStats
from vsgpy.app.tiling import MARGIN, Tile, largest_side, tile_size_for, tiles_of
from vsgpy.app.viewer import Viewer
from vsgpy.compile import MemoryOptions
from vsgpy.compile.tables.identities import Owners
from vsgpy.errors import DeviceError
from vsgpy.gpu.opening import DeviceChoice, device_for
from vsgpy.gpu.types import Array
from vsgpy.record import CommandGraph, Framebuffer, Pass, RecordAndSubmitTask
from vsgpy.record.capture import Capture
from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.record.graph.passes import TilePlace
from vsgpy.record.outputs import checked_outputs
from vsgpy.record.target import checked_size
from vsgpy.record.task import Upload
from vsgpy.scene import Camera, Group, Node, Texture, View

_FRAMES_IN_FLIGHT = 3
_LOOKING_AWAY = Camera.orthographic((0, 0, 1e30), (0, 0, 2e30), (0, 1, 0), 1, near=1, far=2)


class _Submitted(NamedTuple):
    capture: Capture
    camera: Camera
    stats: FrameStats
    owners: Owners | None


def _of_view(name: str) -> Any:
    return property(
        lambda self: getattr(self.view, name), lambda self, value: setattr(self.view, name, value)
    )


class Renderer:
    """Draws scenes to numpy arrays, with no display. The device holds the scene that was last rendered.

    background: a colour, or a picture that covers the frame: an array or a Texture
    device: a Device to share, or an index, a kind or part of a name; None opens the best
    memory_budget: the most bytes to reserve for geometry and textures
    passes: your own, which run after the scene is drawn
    tile_size: draw in tiles no larger than this; a picture that is too large for the device always is
    exposure, shadows, ambient_occlusion: as for a View. Each may be assigned between frames
    """

    exposure, shadows, ambient_occlusion = map(_of_view, ("exposure", "shadows", "ambient_occlusion"))

    def __init__(
        self,
        width: int,
        height: int,
        samples: int = 4,
        background: ArrayLike | Texture = DEFAULT_BACKGROUND,
        device: DeviceChoice = None,
        memory_budget: int | None = None,
        *,
        upload: Upload = "deferred",
        memory: MemoryOptions | None = None,
        tile_size: int | None = None,
        passes: Iterable[Pass] = (),
        exposure: float = 1.0,
        shadows: bool = False,
        ambient_occlusion: bool = False,
    ) -> None:
        self._size = checked_size(width, height)
        if tile_size is not None and tile_size < 3 * MARGIN:
            raise ValueError(f"tile_size must be at least {3 * MARGIN}, not {tile_size}")
        memory = memory or MemoryOptions()
        if memory_budget is not None:
            memory = replace(memory, budget=memory_budget)
        self._view = View(Group(), exposure=exposure, shadows=shadows, ambient_occlusion=ambient_occlusion)
        with ExitStack() as owner:
            self.device, opened = device_for(device)
            if opened:
                owner.callback(self.device.close)
            limit = largest_side(self.size, samples, self.device.info, tile_size)
            target = Framebuffer(*tile_size_for(self.size, limit), samples, self.device)
            self.framebuffer = owner.enter_context(target)
            self._graph = CommandGraph(self.framebuffer, self._view, background, passes=passes)
            self._task = RecordAndSubmitTask(self._graph, upload=upload, frames_in_flight=_FRAMES_IN_FLIGHT)
            self.viewer = owner.enter_context(Viewer(self._task, memory=memory))
            self._resources, self._recorder = (
                self.viewer.resources[self.device],
                self._task.recorders[0].views[0],
            )
            self._owner = owner.pop_all()
        self._finalizer = weakref.finalize(self, self._resources.guard.when_free, self._owner.close)
        self._finalizer.atexit = False  # the device cleans up at exit, where it is safe to

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)"""
        return self._size

    @property
    def view(self) -> View:
        """The view that it draws, whose `detail` may be set."""
        return self._view

    @property
    def background(self) -> Any:
        return self._graph.background

    @background.setter
    def background(self, background: ArrayLike | Texture) -> None:
        self._graph.background = background

    @property
    def passes(self) -> tuple[Pass, ...]:
        return self._graph.passes

    @passes.setter
    def passes(self, passes: Iterable[Pass]) -> None:
        self._graph.passes = passes

    def render(self, scene: Node, camera: Camera | None = None, outputs: Iterable[str] = ("color",)) -> Frame:
        """Draw a frame and wait for it. With no camera, the scene is framed.

        outputs: any of "color", "depth", "normal", "id" and "linear"; only those are drawn and read back
        """
        names = checked_outputs(outputs)
        self._require_open()
        with self._resources.guard:
            if self.size != self.framebuffer.size:
                return self._render_tiles(scene, camera, names)
            return self._finish(self._submit(scene, camera, names))

    def render_many(
        self, scene: Node, cameras: Iterable[Camera | None], outputs: Iterable[str] = ("color",)
    ) -> Iterator[Frame]:
        """Yield a frame for each camera, in order, while the device works on the next ones.

        Each shows the scene as it was when its camera was taken from `cameras`, so a generator of cameras
        may edit the scene as it goes. An error is raised in its turn, after the frames that came before it.
        """
        names = checked_outputs(outputs)
        if self.size != self.framebuffer.size:
            return (self.render(scene, camera, names) for camera in cameras)
        return map(self._finish, self._in_flight(scene, cameras, names))

    def extent(self, scene: Node) -> Array | None:
        """The (2, 3) box that `render` frames, or None. It waits for a paged scene's index, but loads no tile."""
        self._require_open()
        with self._resources.guard:
            self._view.scene = scene
            self.viewer.compile()
            if self._recorder.context.scene and self._recorder.context.scene.levels:
                self._read(self._submit(scene, _LOOKING_AWAY, self.framebuffer.outputs))
            box = self._recorder.context.extent()
        return None if box is None else box.copy()

    def close(self) -> None:
        if self._finalizer.detach():
            if self.device.closed:  # after a fork, a thread that no longer exists may hold the guard
                self._resources.guard.when_free(self._owner.close)
            else:
                with self._resources.guard:
                    self._owner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _require_open(self) -> None:
        if self.viewer.closed:
            raise DeviceError("the renderer is closed")
        self.device.require_open()

    def _submit(
        self, scene: Node, camera: Camera | None, outputs: tuple[str, ...], advance: bool = True
    ) -> _Submitted:
        self._view.scene, self._view.camera, self.framebuffer.outputs = scene, camera, outputs
        if advance:
            self.viewer.frame(wait_for_tiles=True)
        else:
            self.viewer.draw()
        owners = self._recorder.scene.rows.owners() if "id" in outputs else None
        return _Submitted(self.framebuffer.take_capture(), self._recorder.camera, self.viewer.stats, owners)

    def _in_flight(
        self, scene: Node, cameras: Iterable[Camera | None], outputs: tuple[str, ...], advance: bool = True
    ) -> Iterator[_Submitted]:
        """Each is yielded once enough later ones are on their way."""
        waiting: deque[_Submitted] = deque()
        try:
            try:
                for camera in cameras:
                    self._require_open()
                    with self._resources.guard:
                        waiting.append(self._submit(scene, camera, outputs, advance))
                    if len(waiting) == _FRAMES_IN_FLIGHT:
                        yield waiting.popleft()
            except Exception:
                yield from _drained(waiting)
                raise
            yield from _drained(waiting)
        finally:
            for submitted in waiting:
                self.framebuffer.return_capture(submitted.capture)

    def _read(self, submitted: _Submitted) -> tuple[dict[str, Array], FrameStats]:
        capture = submitted.capture
        self._require_open()
        with self._resources.guard:
            try:
                arrays = {name: capture.read(name) for name in capture.outputs}
            finally:
                self.framebuffer.return_capture(capture)
            if not self._resources.retirement:
                return arrays, submitted.stats
            self._resources.collect()
            memory = self.viewer.stats
            return arrays, submitted.stats._replace(
                allocations=memory.allocations, reserved_bytes=memory.reserved_bytes
            )

    def _finish(self, submitted: _Submitted) -> Frame:
        return self._frame(submitted.camera, *self._read(submitted), submitted.owners)

    def _frame(
        self, camera: Camera, arrays: dict[str, Array], stats: FrameStats, owners: Owners | None
    ) -> Frame:
        return Frame(self.size, camera, stats, **arrays, _owners=owners)

    def _render_tiles(self, scene: Node, camera: Camera | None, outputs: tuple[str, ...]) -> Frame:
        self._view.scene, self._view.camera = scene, camera
        self.viewer.advance()  # once, so that every tile shows the same moment
        self.viewer.compile()
        scene, camera = self._view.scene, self._recorder.context.camera(self.size[0] / self.size[1])
        tiles = tiles_of(self.size, self.framebuffer.size)
        cameras = (self._move_to(tile, camera) for tile in tiles)
        whole: dict[str, Array] = {}
        totals = np.zeros(3, np.int64)
        failed, limited = 0, False
        for tile, submitted in zip(
            tiles, self._in_flight(scene, cameras, outputs, advance=False), strict=True
        ):
            arrays, stats = self._read(submitted)
            totals += stats[:3]
            failed, limited = max(failed, stats.failed_tiles), limited or stats.limited_by_memory
            for name, array in arrays.items():
                if name not in whole:
                    whole[name] = np.empty((self.size[1], self.size[0], *array.shape[2:]), array.dtype)
                whole[name][tile.destination] = array[tile.source]
        draw_calls, triangles, uploaded_bytes = totals.tolist()
        stats = stats._replace(draw_calls=draw_calls, triangles=triangles, uploaded_bytes=uploaded_bytes)
        stats = stats._replace(failed_tiles=failed, limited_by_memory=limited)
        return self._frame(camera, whole, stats, submitted.owners)

    def _move_to(self, tile: Tile, camera: Camera) -> Camera:
        """Tell the passes of the next frame where it lies, and return its camera."""
        self._graph.tile = TilePlace((tile.left, tile.top), self.size)
        return camera.cropped(self.size, tile.left, tile.top)


def _drained(waiting: deque[_Submitted]) -> Iterator[_Submitted]:
    while waiting:
        yield waiting.popleft()
