"""Rendering to numpy."""

import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from numpy.typing import ArrayLike

from vsgpy.app.frame import Frame
from vsgpy.app.frames import Frames
from vsgpy.app.spare_arrays import SpareArrays
from vsgpy.app.stats import FrameStats
from vsgpy.app.tiling import MARGIN, Tile, largest_side, stitched, tile_size_for, tiles_of
from vsgpy.app.viewer import Viewer
from vsgpy.compile import MemoryOptions
from vsgpy.compile.moment import Moment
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
from vsgpy.scene import Camera, Cameras, Group, Node, Texture, View, Worlds
from vsgpy.scene.node import Y_UP
from vsgpy.scene.view import EyeDome

if TYPE_CHECKING:
    from vsgpy.record.views.task import ViewsTask

Only = Node | Iterable[Node] | None

_FRAMES_IN_FLIGHT = 3
_PINHOLE_SIZE = 4096, 4096  # the most that is drawn at once for a lens
_LOOKING_AWAY = Camera.orthographic((0, 0, 1e30), (0, 0, 2e30), Y_UP, 1, near=1, far=2)


class _Submitted(NamedTuple):
    capture: Capture
    camera: Camera
    stats: FrameStats
    moment: Moment | None


def _of_view(name: str) -> Any:
    return property(
        lambda self: getattr(self.view, name), lambda self, value: setattr(self.view, name, value)
    )


class Renderer:
    """Draws scenes to numpy arrays, with no display. The device holds the scene that was last rendered.

    samples: samples per pixel of the colour, for anti-aliasing; 1 turns that off. Depth, normal and id always take
        one
    background: an sRGB colour in 0..1 with optional alpha; or a picture that covers the frame, as an array or a
        Texture
    device: a Device to share, or an index, a kind of device or part of a device's name; None opens the best
    memory_budget: the most bytes to reserve for geometry and textures
    upload: "deferred" gathers new data and uploads it with the frame; "immediate" waits for it while compiling
    memory: further options for device memory. `memory_budget`, if given, replaces their `budget`
    tile_size: draw in tiles of at most this many pixels a side. A picture too large for the device is always tiled
    passes: your own Pass objects, which run after the scene is drawn
    exposure, shadows, ambient_occlusion, eye_dome_lighting, solid_alpha: as for a View. Each can be assigned later
    """

    exposure, shadows, ambient_occlusion, solid_alpha = map(
        _of_view, ("exposure", "shadows", "ambient_occlusion", "solid_alpha")
    )
    eye_dome_lighting = _of_view("eye_dome_lighting")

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
        eye_dome_lighting: EyeDome = False,
        solid_alpha: float = 0.5,
    ) -> None:
        self._size = checked_size(width, height)
        if tile_size is not None and tile_size < 3 * MARGIN:
            raise ValueError(f"tile_size must be at least {3 * MARGIN}, not {tile_size}")
        memory = memory or MemoryOptions()
        if memory_budget is not None:
            memory = replace(memory, budget=memory_budget)
        self._view = View(
            Group(),
            exposure=exposure,
            shadows=shadows,
            ambient_occlusion=ambient_occlusion,
            eye_dome_lighting=eye_dome_lighting,
            solid_alpha=solid_alpha,
        )
        with ExitStack() as owner:
            self.device, opened = device_for(device)
            if opened:
                owner.callback(self.device.close)
            self._largest_side = partial(
                largest_side, samples=samples, device=self.device.info, wanted=tile_size
            )
            target = Framebuffer(*self._target_size(self.size), samples, self.device)
            self.framebuffer = owner.enter_context(target)
            self._graph = CommandGraph(self.framebuffer, self._view, background, passes=passes)
            self._task = RecordAndSubmitTask(self._graph, upload=upload, frames_in_flight=_FRAMES_IN_FLIGHT)
            self.viewer = owner.enter_context(Viewer(self._task, memory=memory))
            self._resources, self._recorder = (
                self.viewer.resources[self.device],
                self._task.recorders[0].views[0],
            )
            self._views: ViewsTask | None = None  # until `render_views` is first called
            self._spare = SpareArrays()
            owner.callback(self._spare.clear)
            self._owner = owner.pop_all()
        self._finalizer = weakref.finalize(self, self._resources.guard.when_free, self._owner.close)
        self._finalizer.atexit = False  # the device cleans up at exit, where it is safe to

    @property
    def size(self) -> tuple[int, int]:
        """The picture's (width, height) in pixels. Assigning it calls `resize`."""
        return self._size

    @size.setter
    def size(self, size: tuple[int, int]) -> None:
        self.resize(*size)

    @property
    def view(self) -> View:
        """The View that it draws. Set `view.detail` to choose finer or coarser levels of detail."""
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

    def resize(self, width: int, height: int) -> None:
        """Draw later frames at another size. The scene stays on the device. If it fails, nothing has changed."""
        size = checked_size(width, height)
        self._require_open()
        with self._resources.guard:
            if size != self._size:
                self.framebuffer.resize(*self._target_size(size))
                self._size, self._graph.tile = size, None
                if self._views is not None:
                    self._views.close()
                self._spare.clear()

    def render(
        self,
        scene: Node,
        camera: Camera | None = None,
        outputs: Iterable[str] = ("color",),
        *,
        only: Only = None,
    ) -> Frame:
        """Draw a scene, wait for the picture, and return it as a Frame.

        camera: None frames the scene
        outputs: any of "color", "depth", "normal", "id" and "linear"; only those are drawn and read back
        only: a node of the scene, or a list of them, to draw alone and in place. The scene's lights still shine
        """
        names, only = checked_outputs(outputs), _listed(only)
        self._require_open()
        with self._resources.guard:
            return self._finish(self._start(scene, camera, names, only))

    def render_many(
        self,
        scene: Node,
        cameras: Iterable[Camera | None],
        outputs: Iterable[str] = ("color",),
        *,
        only: Only = None,
    ) -> Iterator[Frame]:
        """Yield a Frame for each camera, in order, while the device works on the next ones.

        Each frame shows the scene as it was when its camera was taken from `cameras`, so a generator of cameras may
        edit the scene as it goes. An error is raised only after the frames before it have been yielded.
        """
        names, only = checked_outputs(outputs), _listed(only)
        start = partial(self._start, scene, outputs=names, only=only)
        return map(self._finish, self._in_flight(cameras, start))

    def render_views(
        self,
        scene: Node | Worlds,
        cameras: Cameras | Camera | Iterable[Camera],
        outputs: Iterable[str] = ("color",),
        *,
        out: Frames | Mapping[str, Array] | None = None,
        only: Only = None,
    ) -> Frames:
        """Draw many views of one moment, and return them as Frames. Each view is as `render` would draw it.

        scene: a node, or Worlds. With k cameras for each world, camera i sees world i // k. A single Camera sees
            every world
        out: earlier Frames, or {output: array}, to fill instead of new arrays
        """
        from vsgpy.app.many_views import checked_cameras, draw_views, stacks_for
        from vsgpy.record.views.cells import cells_of
        from vsgpy.record.views.task import Job, ViewsTask

        names, worlds = checked_outputs(outputs), scene if isinstance(scene, Worlds) else None
        cameras = checked_cameras(cameras, worlds)
        self._require_open()
        with self._resources.guard:
            stacks = stacks_for(names, len(cameras), self.size, out, self._spare)
            self._show(scene.scene if isinstance(scene, Worlds) else scene, _listed(only))
            if not len(cameras):
                return Frames(self.size, cameras, FrameStats(), **stacks, _parts=())
            largest = self._largest_side(self.size if cameras.distortion is None else _PINHOLE_SIZE)
            cells = cells_of(cameras, self.size, largest)
            self.viewer.advance()
            self.viewer.compile()
            if self._views is None:
                views = ViewsTask(self._recorder.context, self._graph)
                self._owner.callback(views.close)
                self._views = views
            stats, parts = draw_views(self.viewer, self._views, Job(cells, self.size, worlds, names), stacks)
        return Frames(self.size, cameras, stats, **stacks, _parts=parts)

    def extent(self, scene: Node) -> Array | None:
        """Return the (2, 3) box that `render` frames when it has no camera, or None for an empty scene.

        It waits for a paged scene's index, but loads no tile.
        """
        self._require_open()
        with self._resources.guard:
            self._show(scene, None)
            self.viewer.compile()
            if self._recorder.context.scene and self._recorder.context.scene.levels:
                self._finish(self._submit(scene, _LOOKING_AWAY, self.framebuffer.outputs, None))
            box = self._recorder.context.extent()
        return None if box is None else box.copy()

    def close(self) -> None:
        """Free the renderer's device memory, and close the device if it opened it. Closing twice is harmless."""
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

    def _target_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return tile_size_for(size, self._largest_side(size))

    def _show(self, scene: Node, only: Only) -> None:
        if isinstance(scene, Worlds):
            raise TypeError("Worlds are drawn by render_views")
        if scene is not self._view.scene:
            self._view.scene = scene
            if self._views is not None:
                self._views.let_go()
        if only is not None or self._view.only is not None:
            self._view.only = only

    def _start(
        self, scene: Node, camera: Camera | None, outputs: tuple[str, ...], only: Only
    ) -> _Submitted | Frame:
        """What is seen through a real lens, or drawn in tiles, is finished at once."""
        if camera is not None and _has_lens(camera):
            self._show(scene, only)
            return replace(self.render_views(scene, camera, outputs, only=only)[0], camera=camera)
        if self.size != self.framebuffer.size:
            return self._render_tiles(scene, camera, outputs, only)
        return self._submit(scene, camera, outputs, only)

    def _submit(
        self, scene: Node, camera: Camera | None, outputs: tuple[str, ...], only: Only, advance: bool = True
    ) -> _Submitted:
        self._show(scene, only)
        self._view.camera, self.framebuffer.outputs = camera, outputs
        if advance:
            self.viewer.frame(wait_for_tiles=True)
        else:
            self.viewer.draw()
        moment = self._recorder.scene.moment() if "id" in outputs else None
        return _Submitted(self.framebuffer.take_capture(), self._recorder.camera, self.viewer.stats, moment)

    def _in_flight(
        self, cameras: Iterable[Camera | None], start: Callable[[Camera | None], _Submitted | Frame]
    ) -> Iterator[_Submitted | Frame]:
        """Each is yielded once it is finished, or enough later ones are on their way."""
        waiting: deque[_Submitted | Frame] = deque()
        try:
            try:
                for camera in cameras:
                    self._require_open()
                    with self._resources.guard:
                        waiting.append(start(camera))
                    while waiting and (len(waiting) == _FRAMES_IN_FLIGHT or isinstance(waiting[0], Frame)):
                        yield waiting.popleft()
            except Exception:
                yield from _drained(waiting)
                raise
            yield from _drained(waiting)
        finally:
            for submitted in waiting:
                if isinstance(submitted, _Submitted):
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

    def _finish(self, submitted: _Submitted | Frame) -> Frame:
        if isinstance(submitted, Frame):
            return submitted
        arrays, stats = self._read(submitted)
        return Frame(submitted.capture.size, submitted.camera, stats, **arrays, _moment=submitted.moment)

    def _render_tiles(
        self, scene: Node, camera: Camera | None, outputs: tuple[str, ...], only: Only
    ) -> Frame:
        self._show(scene, only)
        self._view.camera = camera
        self.viewer.advance()  # once, so that every tile shows the same moment
        self.viewer.compile()
        scene, camera = self._view.scene, self._recorder.context.camera(self.size[0] / self.size[1])
        tiles = tiles_of(self.size, self.framebuffer.size)
        cameras = (self._move_to(tile, camera) for tile in tiles)
        submit = partial(self._submit, scene, outputs=outputs, only=only, advance=False)
        return stitched(
            tiles, map(self._finish, self._in_flight(cameras, submit)), self.size, camera, outputs
        )

    def _move_to(self, tile: Tile, camera: Camera) -> Camera:
        """Tell the passes of the next frame where it lies, and return its camera."""
        self._graph.tile = TilePlace((tile.left, tile.top), self.size)
        return camera.cropped(self.size, tile.left, tile.top)


def _listed(only: Only) -> Only:
    """An iterator can be read only once, and each frame and tile needs it."""
    return tuple(only) if isinstance(only, Iterable) and not isinstance(only, Node) else only


def _has_lens(camera: Camera | None) -> bool:
    return isinstance(camera, Camera) and camera.distortion is not None


def _drained(waiting: deque[_Submitted | Frame]) -> Iterator[_Submitted | Frame]:
    while waiting:
        yield waiting.popleft()
