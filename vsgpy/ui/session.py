"""One window on one scene, and what its keys do."""

import math
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Self

from numpy.typing import ArrayLike

from vsgpy.app.data_options import DataOptions
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.app.viewer import Viewer
from vsgpy.compile import MemoryOptions
from vsgpy.errors import Error, OutOfMemoryError
from vsgpy.io import load as load_model
from vsgpy.io.names import short_name
from vsgpy.record import CommandGraph
from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.scene import Camera, Group, Node, StateGroup, View
from vsgpy.scene.arrays import Array, unit
from vsgpy.schedule import System, Tick
from vsgpy.ui.callbacks import Callbacks, OnFrame, OnKey, OnPick
from vsgpy.ui.canvas import InteractiveCanvas
from vsgpy.ui.controls import OrbitControls
from vsgpy.ui.events import Drop, Event, KeyPress
from vsgpy.ui.gui import Gui
from vsgpy.ui.terrain_controls import TerrainControls
from vsgpy.ui.tools.arrangement import Arrangement
from vsgpy.ui.tools.bindings import ACTIONS
from vsgpy.ui.tools.data_display import DataDisplay
from vsgpy.ui.tools.grid import Grid
from vsgpy.ui.tools.help import Help
from vsgpy.ui.tools.messages import Messages
from vsgpy.ui.tools.models import PlacedModel, models_in
from vsgpy.ui.tools.opener import Load, Opener
from vsgpy.ui.tools.overlay import Overlay
from vsgpy.ui.tools.playback import Playback
from vsgpy.ui.tools.screenshot import save_new, still_of
from vsgpy.ui.tools.selector import Selector
from vsgpy.ui.tools.surroundings import ENVIRONMENT_SUFFIXES, EnvironmentOpener, Surroundings
from vsgpy.ui.tools.title import Title
from vsgpy.ui.tools.toolbox import Toolbox
from vsgpy.ui.tools.wireframe import require_wireframes

_DARKEST, _BRIGHTEST = 2.0**-30, 2.0**30  # the exposures that the keys reach


class Session(Callbacks):
    """Runs a canvas, which stays the caller's. Of the scene, only its pose and its variant are left changed.

    name: what the title starts with; the names of opened files are added
    up: in place of the scene's own
    load: reads the files given to `opener`, and those dropped on the window
    data: its points' shape holds at once, and its field from `data.show_options_field()`
    on_frame, on_pick, on_key: see Callbacks
    """

    def __init__(
        self,
        window: InteractiveCanvas,
        scene: Node | None = None,
        camera: Camera | None = None,
        *,
        name: str = "",
        up: ArrayLike | None = None,
        background: ArrayLike = DEFAULT_BACKGROUND,
        memory_budget: int | None = None,
        load: Load = load_model,
        lighting: LightingOptions | None = None,
        data: DataOptions | None = None,
        on_frame: OnFrame | None = None,
        on_pick: OnPick | None = None,
        on_key: OnKey | None = None,
    ) -> None:
        self.window, self.root = window, StateGroup([] if scene is None else [scene])
        self._up_is_fixed = up is not None
        if up is not None:
            self.root.up = up
        lighting = lighting or LightingOptions()
        self.surroundings = Surroundings(self.root, lighting)
        self.view = View(Group([self.root, self.surroundings.node]), camera)
        self.grid = Grid()
        lighting.apply_to(self.view)
        views = self.grid.view, self.view, self.grid.view_from_below
        self._graph = CommandGraph(window, views, background)
        self._names = [name] if name else []
        self._camera_number = -1
        self._is_taking_still = False
        with ExitStack() as owner:
            owner.callback(self.surroundings.close)
            self.viewer = viewer = owner.enter_context(
                Viewer(self._graph, memory=MemoryOptions(memory_budget))
            )
            self._context = viewer.context(self.view)
            self.messages = Messages(viewer)
            super().__init__(viewer, self.say)
            self.on_frame, self.on_pick, self.on_key = on_frame, on_pick, on_key
            self.gui = Gui(window, self._graph)
            owner.callback(self.gui.close)
            self.overlay, self.tools = Overlay(self.gui), Toolbox(self.gui)
            owner.callback(self.tools.close)
            self.playback = Playback(viewer)
            self._arrangement = Arrangement(self.root, self._context.extent)
            self.opener = Opener(
                viewer, self.root, self._arrangement, load, self._welcome, self.messages.complain
            )
            self.environment_opener = EnvironmentOpener(
                viewer, self.surroundings, self.say, self.messages.complain
            )
            self.data = DataDisplay(
                viewer, self._context, self.root, data or DataOptions(), self.messages.complain
            )
            self.surroundings.fit(self._context.extent)
            viewer.register(System("screenshot", writes=["scene"], run=self._screenshot))
            viewer.add_system(
                System("panels", writes=["scene", "camera"], run=self._panels, passive=True), "compile"
            )
            viewer.add_system(
                System("grid", ["draw tables"], ["camera"], run=self._grid, passive=True), "cull"
            )
            self._title = Title(viewer, window, self._subject)
            self.selector = self.tools.add(Selector(viewer, self.view, self._picked))
            self.help = self.tools.add(Help(self.tools))
            self._owner = owner.pop_all()
        window.handlers.append(self.handle)

    def run(self, frames: int | None = None, until: Callable[[], object] = lambda: False) -> None:
        """As `Viewer.run`, but it survives a dropped file, or a field, that does not fit on the device."""

        def done() -> object:
            self._title.between_frames()
            return until()

        while True:
            try:
                self.viewer.run(frames, done)
                return self._title.between_frames()
            except OutOfMemoryError as error:
                self._recover_from(error)

    def step(self) -> float:
        """One turn of `run` that never sleeps. Return the seconds until the next, as `Viewer.step` does."""
        self._title.between_frames()
        try:
            seconds = self.viewer.step()
        except OutOfMemoryError as error:
            self._recover_from(error)
            self.viewer.request_frame()
            return 0.0
        self._title.between_frames()
        return seconds

    def handle(self, event: Event) -> None:
        if (isinstance(event, KeyPress) and self._takes_key(event)) or self.viewer.closed:
            return
        if self.tools.handle(event):
            return
        match event:
            case KeyPress(key, shift):
                if action := (shift and ACTIONS.get(f"shift+{key}")) or ACTIONS.get(key):
                    action(self)
            case Drop(paths):
                environments = [path for path in paths if path.lower().endswith(ENVIRONMENT_SUFFIXES)]
                if environments:
                    self.environment_opener.open(environments[-1])
                self.opener.open([path for path in paths if path not in environments], dropped=True)
            case _:
                self._controls(event)

    def frame_everything(self) -> None:
        self.view.camera = None

    def look_from(self, side: str) -> None:
        self._controls.look_from(side)

    def toggle_orthographic(self) -> None:
        self._controls.toggle_orthographic()

    def next_camera(self) -> None:
        if not (cameras := [camera for placed in self._models for camera in placed.cameras()]):
            return self.say("There are no cameras in the scene")
        self._camera_number = (self._camera_number + 1) % len(cameras)
        name, self.view.camera = cameras[self._camera_number]
        return self.say(f"Camera {self._camera_number + 1} of {len(cameras)}: {name}")

    def toggle_wireframe(self) -> None:
        if self.root.wireframe:
            self.root.wireframe = None
            return
        try:
            require_wireframes(self.window.device)
        except Error as error:
            self.messages.complain(f"cannot show a wireframe: {error}")
        else:
            self.root.wireframe = True

    def toggle_grid(self) -> None:
        if self.grid.spacing is None:
            self.grid.show(self.root, self._context.extent())
            self.say(f"Grid lines are {self.grid.spacing:g} apart")
        else:
            self.grid.hide()
            self.surroundings.take_back_sky()

    def toggle_shadows(self) -> None:
        self.view.shadows = not self.view.shadows
        self.say(f"Shadows {'on' if self.view.shadows else 'off'}")

    def toggle_ambient_occlusion(self) -> None:
        self.view.ambient_occlusion = not self.view.ambient_occlusion
        self.say(f"Ambient occlusion {'on' if self.view.ambient_occlusion else 'off'}")

    def toggle_eye_dome_lighting(self) -> None:
        """From "auto" it goes to whichever makes a difference."""
        drawn = (view for task in self.viewer.tasks for graph in task.recorders for view in graph.views)
        is_on = self.view.eye_dome_lighting is True or any(view.eye_dome_runs for view in drawn)
        self.view.eye_dome_lighting = not is_on
        self.say(f"Eye-dome lighting {'off' if is_on else 'on'}")

    def next_field(self, step: int) -> None:
        self.say(self.data.next_field(step))

    def resize_points(self, step: int) -> None:
        self.say(self.data.resize_points(step))

    def expose(self, stops: float) -> None:
        exposure = min(max(self.view.exposure * 2**stops, _DARKEST), _BRIGHTEST)
        self.view.exposure = 1.0 if math.isclose(exposure, 1) else exposure  # at exactly 1 it costs nothing
        self.say(f"Exposure {self.view.exposure:.3g}")

    def toggle_background(self) -> None:
        if (settings := self.surroundings.settings) is None:
            self.say("There is no environment. Drop an .hdr or .exr file on the window")
        else:
            self.surroundings.change(background=not settings["background"])

    def next_variant(self) -> None:
        """After the last come the default materials."""
        if not (names := self._variants):
            return self.say("There are no material variants in the scene")
        current = next((placed.model.variant for placed in self._models if placed.model.variant), None)
        number = 0 if current is None else names.index(current) + 1
        if number == len(names):
            self.choose_variant(None)
            return self.say("Default materials")
        self.choose_variant(names[number])
        return self.say(f"Variant {number + 1} of {len(names)}: {names[number]}")

    def choose_variant(self, name: str | None) -> None:
        """Models that lack it get their default materials. Raises ValueError if all do."""
        if name is not None and name not in (names := self._variants):
            known = f"its variants are {', '.join(map(repr, names))}" if names else "it has none"
            raise ValueError(f"it has no variant named {name!r}: {known}")
        for model, _ in self._models:
            model.variant = name if name in model.variants else None

    def toggle_playing(self) -> None:
        if self.playback.animation is None:
            self.next_animation()
        elif self.playback.playing:
            self.playback.pause()
        else:
            self.playback.play()

    def next_animation(self) -> None:
        animations = list(dict.fromkeys(each for placed in self._models for each in placed.model.animations))
        if not animations:
            return self.say("There are no animations in the scene")
        chosen = self.playback.play_next(animations)
        return self.say(f"Animation {animations.index(chosen) + 1} of {len(animations)}: {chosen.name}")

    def save_screenshot(self) -> None:
        """The scene and its colour bars, at the window's size."""
        self.viewer.schedule.start("screenshot")

    def say(self, message: str) -> None:
        """Show a line in the window for a few seconds."""
        self.messages.say(message)

    def close(self) -> None:
        if self.handle in self.window.handlers:
            self.window.handlers.remove(self.handle)
        if self._is_taking_still:
            print("The window was closed before its screenshot was finished", file=sys.stderr, flush=True)
        self._owner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # These walk the scene, so they wait until an event needs them.

    @cached_property
    def _models(self) -> list[PlacedModel]:
        return models_in(self.root)

    @property
    def _variants(self) -> list[str]:
        return list(dict.fromkeys(name for placed in self._models for name in placed.model.variants))

    @property
    def _terrain(self) -> PlacedModel | None:
        return next((placed for placed in self._models if placed.model.georeference is not None), None)

    @cached_property
    def _controls(self) -> OrbitControls:
        if self._terrain is None:
            return OrbitControls(self.viewer, self.view)
        up_at = (lambda point: unit(self.root.up)) if self._up_is_fixed else self._terrain.up_at
        return TerrainControls(self.viewer, self.view, up_at)

    def _welcome(self, path: str, dropped: bool) -> None:
        self._names.append(short_name(path))
        if not self._up_is_fixed and (up := self._arrangement.up) is not None:
            self.root.up = up
        for stale in "_models", "_controls":
            vars(self).pop(stale, None)
        self.surroundings.fit(self._context.extent)
        self.data.refit()
        if dropped:
            self.frame_everything()
        if self.grid.spacing is not None:
            self.grid.show(self.root, self._context.extent())

    def _recover_from(self, error: OutOfMemoryError) -> None:
        if not any(tool.give_up(error) for tool in (self.environment_opener, self.opener, self.data)):
            raise error

    def _picked(self, point: Array | None) -> None:
        if self._terrain and point is not None:
            self.messages.report(self._terrain.describe(point))

    async def _screenshot(self, tick: Tick) -> None:
        if not all(self.window.size):
            return
        in_pieces = self.viewer.tasks[0].is_progressive and not self.viewer.animations
        if in_pieces:
            self.say("Taking a screenshot")
        self.surroundings.take_back_sky()
        self._is_taking_still = True
        try:
            still = await still_of(
                self.window, self._context, self._graph.background, self.data.legends, in_pieces
            )
            self.messages.report(f"Saved {save_new(still, Path())}")
        except OSError as error:
            self.messages.complain(f"cannot save a screenshot in the current folder: {error.strerror}")
        except Error as error:
            self.messages.complain(f"cannot take a screenshot: {error}")
        finally:
            self._is_taking_still = False

    def _panels(self, tick: Tick) -> None:
        if self.view.camera is None and self.playback.playing:
            self.view.camera = self._context.camera()  # framing that followed the moving bounds would shake
        rotation = None
        if self.grid.spacing is not None:
            camera = self._context.camera()
            if self.grid.is_behind_scene(camera) and not self._is_taking_still:
                self.grid.choose_view(camera, self.surroundings.lend_sky())
            else:
                self.surroundings.take_back_sky()
                self.grid.choose_view(camera, None)
            if self.grid.view.exposure != self.view.exposure:  # for the sky: the lines are unlit
                self.grid.view.exposure = self.view.exposure
            rotation = camera.rotation
        self.overlay.legends, self.overlay.progress = self.data.legends, self.opener.progress
        self.overlay.message, self.overlay.rotation = self.messages.current, rotation
        self.gui.update()

    def _grid(self, tick: Tick) -> None:
        if self.grid.spacing is not None:
            self.grid.follow(self._context.camera())

    def _subject(self) -> str:
        return str(self.opener.progress or ", ".join(self._names) or "vsgpy")
