"""One window on one scene, and what its keys do."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from numpy.typing import ArrayLike

from vsgpy.app.data_options import DataOptions
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.app.viewer import Viewer
from vsgpy.compile import MemoryOptions
from vsgpy.errors import OutOfMemoryError
from vsgpy.io import load as load_model
from vsgpy.io.names import short_name
from vsgpy.record import CommandGraph
from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.scene import Camera, Group, Hit, Node, StateGroup, View
from vsgpy.schedule import System, Tick
from vsgpy.ui.callbacks import Callbacks, OnFrame, OnKey, OnPick
from vsgpy.ui.canvas import InteractiveCanvas
from vsgpy.ui.events import Click, Drag, Drop, Event, KeyPress
from vsgpy.ui.gui import Gui
from vsgpy.ui.tools.arrangement import Arrangement
from vsgpy.ui.tools.bindings import ACTIONS, MODE_KEYS
from vsgpy.ui.tools.choices import Choices
from vsgpy.ui.tools.data_display import DataDisplay
from vsgpy.ui.tools.data_space import DataSpace
from vsgpy.ui.tools.edges import EdgeSwitch
from vsgpy.ui.tools.effects import Effects
from vsgpy.ui.tools.grid import Grid
from vsgpy.ui.tools.help import Help
from vsgpy.ui.tools.measuring import Measuring
from vsgpy.ui.tools.messages import Messages
from vsgpy.ui.tools.navigation import Navigation
from vsgpy.ui.tools.opener import Load, Opener
from vsgpy.ui.tools.overlay import Overlay
from vsgpy.ui.tools.playback import Playback
from vsgpy.ui.tools.scale_bar import ScaleBar
from vsgpy.ui.tools.screenshot import Screenshots
from vsgpy.ui.tools.section import Section
from vsgpy.ui.tools.selector import Selector
from vsgpy.ui.tools.surroundings import ENVIRONMENT_SUFFIXES, EnvironmentOpener, Surroundings
from vsgpy.ui.tools.title import Title
from vsgpy.ui.tools.toolbox import Toolbox
from vsgpy.ui.tools.tree import Tree
from vsgpy.ui.tools.up_axis import name_of
from vsgpy.ui.tools.walking import Walking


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
        if up is not None:
            self.root.up = up
        lighting = lighting or LightingOptions()
        self.surroundings = Surroundings(self.root, lighting)
        self.view = View(Group([self.root, self.surroundings.node]), camera)
        self.grid = Grid(self.surroundings)
        lighting.apply_to(self.view)
        views = self.grid.view, self.view, self.grid.view_from_below
        self._graph = CommandGraph(window, views, background)
        self._names = [name] if name else []
        self._drawn_for: object = None  # what the panels were last laid out for
        with ExitStack() as owner:
            owner.callback(self.surroundings.close)
            self.viewer = viewer = owner.enter_context(
                Viewer(self._graph, memory=MemoryOptions(memory_budget))
            )
            self._context = viewer.context(self.view)
            self.navigation = Navigation(viewer, self._context, self.root, up is not None)
            self.messages = Messages(viewer)
            super().__init__(viewer, self.say)
            self.on_frame, self.on_pick, self.on_key = on_frame, on_pick, on_key
            self.gui = Gui(window, self._graph)
            owner.callback(self.gui.close)
            self.tools = Toolbox(self.gui, self._context)
            self.overlay = Overlay(self.gui, self.tools)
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
            self.effects = Effects(
                viewer, self.view, self.root, self.surroundings, self.messages, window.input.takes_drops
            )
            self.choices = Choices(lambda: self.navigation.models, self.view, self.playback, self.say)
            self.screenshots = Screenshots(
                viewer, self._graph, self._context, self.surroundings, self.data, self.messages
            )
            owner.callback(self.screenshots.close)
            viewer.add_system(
                System("panels", writes=["scene", "camera"], run=self._panels, passive=True), "compile"
            )
            viewer.add_system(
                System("grid", ["draw tables"], ["camera"], run=self._grid, passive=True), "cull"
            )
            viewer.add_system(
                System("check panels", ["draw lists"], run=self._check_panels, passive=True), "present"
            )
            self._title = Title(viewer, window, self._subject)
            self.selector = self.tools.add(
                Selector(
                    viewer,
                    self._context,
                    self.root,
                    self.gui,
                    self.tools,
                    say=self.say,
                    frame=self.navigation.frame_box,
                    on_pick=self._picked,
                )
            )
            self.help = self.tools.add(Help(self.gui, self.tools, window.input))
            self.tree = self.tools.add(Tree(self.root, self.gui, self.selector))
            self.edges = self.tools.add(EdgeSwitch(self.root, self.messages.complain))
            self._add_spatial_tools()
            self._owner = owner.pop_all()
        window.handlers.append(self.handle)
        window.input.escape_closes = self._escape_closes

    def run(self, frames: int | None = None, until: Callable[[], object] = lambda: False) -> None:
        """As `Viewer.run`, but it survives what its tools ask for and the device or the scene has no room for."""

        def done() -> object:
            self._title.between_frames()
            return until()

        while True:
            try:
                self.viewer.run(frames, done)
                return self._title.between_frames()
            except (OutOfMemoryError, ValueError) as error:
                self._recover_from(error)

    def step(self) -> float:
        """One turn of `run` that never sleeps. Return the seconds until the next, as `Viewer.step` does."""
        self._title.between_frames()
        try:
            seconds = self.viewer.step()
        except (OutOfMemoryError, ValueError) as error:
            self._recover_from(error)
            self.viewer.request_frame()
            return 0.0
        self._title.between_frames()
        return seconds

    def handle(self, event: Event) -> None:
        if isinstance(event, KeyPress) and self._takes_key(event):
            self.window.input.release_key(event.key)  # nor is it held, for the tools that look
            return
        if self.viewer.closed:
            return
        if isinstance(event, Click | KeyPress) or (isinstance(event, Drag) and event.first):
            self.navigation.follow_models()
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
                self.navigation.controls(event)

    def turn_up(self, over: bool = False) -> None:
        """To the next axis, or with `over` upside down."""
        self.tools.switch(self.walking, False)
        up = self.navigation.turn_up(over)
        self._refit()
        self.say(f"Up is {name_of(up)}")

    def toggle_grid(self) -> None:
        if self.grid.spacing is None:
            self.grid.show(self.root, self._context.extent())
            self.say(f"Grid lines are {self.grid.spacing:g} apart")
        else:
            self.grid.hide()

    def next_field(self, step: int) -> None:
        self.say(self.data.next_field(step))

    def resize_points(self, step: int) -> None:
        self.say(self.data.resize_points(step))

    def say(self, message: str) -> None:
        """Show a line in the window for a few seconds."""
        self.messages.say(message)

    def close(self) -> None:
        if self.handle in self.window.handlers:
            self.window.handlers.remove(self.handle)
        self.window.input.escape_closes = lambda: True
        self._owner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _add_spatial_tools(self) -> None:
        viewer, view, gui, tools = self.viewer, self.view, self.gui, self.tools

        def space() -> DataSpace:
            return self.navigation.space

        def orbit_ahead(distance: float) -> None:
            self.navigation.controls.centre_ahead(distance)

        # Later tools see events first: the section's handle takes a drag before the walker does.
        self.measuring = tools.add(Measuring(viewer, view, gui, tools, self.messages, space))
        self.walking = tools.add(Walking(viewer, view, self.window.input, gui, tools, space, orbit_ahead))
        self.section = tools.add(Section(self._context, self.root, gui, tools, space))
        self.scale_bar = tools.add(
            ScaleBar(
                viewer,
                view,
                gui,
                tools,
                space,
                lambda: self.navigation.controls.orbit(),
                lambda: self.measuring.is_on,
            )
        )

    def _refit(self) -> None:
        """To the files and the up that there are now."""
        self.navigation.refit()
        self.surroundings.fit(self._context.extent)
        self.section.refit()
        if self.grid.spacing is not None:
            self.grid.show(self.root, self._context.extent())

    def _welcome(self, path: str, dropped: bool) -> None:
        self._names.append(short_name(path))
        self.navigation.take_files_up(self._arrangement.up)
        self._refit()
        self.data.refit()
        if dropped:
            self.navigation.frame_everything()

    def _recover_from(self, error: OutOfMemoryError | ValueError) -> None:
        suspects = self.environment_opener, self.opener, self.data, self.edges
        if isinstance(error, OutOfMemoryError):
            if not any(tool.give_up(error) for tool in suspects):
                raise error
        elif self.section.is_on and not self._compiles():  # its plane may be one too many for some draw
            self.tools.switch(self.section, False)
            if not self._compiles():
                raise error
            self.messages.complain(f"cannot add a section: {error}")
        else:
            raise error

    def _compiles(self) -> bool:
        try:
            self.viewer.compile()
        except ValueError:
            return False
        return True

    def _escape_closes(self) -> bool:
        """Nor does it just after a key that starts a mode, which may still be waiting for a slow frame."""
        waiting = {event.key for event in self.window.input.events if isinstance(event, KeyPress)}
        return not (self.measuring.is_on or self.walking.is_on or waiting & MODE_KEYS)

    def _picked(self, hit: Hit | None) -> None:
        if (terrain := self.navigation.space.terrain) and hit is not None:
            self.messages.report(terrain.describe(hit.point))
        self._tell_of_pick(hit)

    def _panels(self, tick: Tick) -> None:
        if self.view.camera is None and self.viewer.animations and self._context.extent() is not None:
            self.view.camera = self._context.camera()  # framing that followed the moving bounds would shake
        rotation = None
        if self.grid.spacing is not None:
            camera = self._context.camera()
            self.grid.choose_view(camera, self.view.exposure, may_take_sky=not self.screenshots.is_taking)
            rotation = camera.rotation
        self.overlay.legends, self.overlay.progress = self.data.legends, self.opener.progress
        self.overlay.message, self.overlay.rotation = self.messages.current, rotation
        self.gui.update()
        self._drawn_for = self._under_panels()

    def _check_panels(self, tick: Tick) -> None:
        """They are drawn before a frame compiles the scene's edits, and before a window takes its new size."""
        if self._drawn_for != self._under_panels():
            self.viewer.request_frame()

    def _under_panels(self) -> object:
        return self.window.size, self.navigation.scene_version if self.tools.has_sketch else None

    def _grid(self, tick: Tick) -> None:
        if self.grid.spacing is not None:
            self.grid.follow(self._context.camera())

    def _subject(self) -> str:
        return str(self.opener.progress or ", ".join(self._names) or "vsgpy")
