"""What a window puts round its scene: an environment, and a ground."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vsgpy.app.lighting_options import LightingOptions
from vsgpy.app.viewer import Viewer
from vsgpy.errors import Error, HostCopyError
from vsgpy.io import EnvironmentLight
from vsgpy.io.names import short_name
from vsgpy.scene import Group, ImageBasedLight, MatrixTransform, Node, Switch
from vsgpy.scene.arrays import Array
from vsgpy.scene.ground import ground_under, ground_under_box
from vsgpy.scene.world_visitor import WorldVisitor
from vsgpy.schedule import System, Tick, in_background, next_frame

ENVIRONMENT_SUFFIXES = ".hdr", ".exr"


class Surroundings:
    """`node` goes beside `scene`.

    A scene can show only one environment. So if it has its own, that light is the one that changes, until `close`.
    """

    def __init__(self, scene: Node, options: LightingOptions) -> None:
        self.node, self._scene = Group(), scene
        self._wants_ground = options.ground
        self._ground: Node | None = None
        self._added: ImageBasedLight | None = None
        self._borrowed: tuple[ImageBasedLight, dict[str, Any]] | None = None  # with its settings as they were
        self._sky: Node | None = None
        for light in options.lights(scene.up):
            self.change(**_settings_of(light))

    @property
    def settings(self) -> dict[str, Any] | None:
        """The environment's `panorama`, `rotation` and `background`; None if there is none."""
        if self._placed is None:
            return None
        return _settings_of(self._placed.light) | ({"background": True} if self._sky else {})

    def change(self, **settings: Any) -> None:
        """Any of those. With no environment yet, there must be a panorama."""
        self.take_back_sky()
        if self._placed is None:
            self._added = ImageBasedLight(settings["panorama"], up=self._scene.up)
            self._placed = _Placed(self._added, np.eye(4))
            self.node.add(self._added)
        light = self._placed.light
        if light is not self._added and self._borrowed is None:
            self._borrowed = light, _settings_of(light)
        for name, value in settings.items():
            setattr(light, name, value)

    def restore(self, settings: dict[str, Any] | None) -> None:
        """To what `settings` once gave."""
        if settings is not None:
            self.change(**settings)
        elif self._added is not None:
            self.node.remove(self._added)
            self._added = self._placed = self._sky = None

    def fit(self, extent: Callable[[], Array | None]) -> None:
        """To the scene as it is now. `extent` gives its (2, 3) box as it is drawn."""
        self.take_back_sky()
        if self._added is not None:
            self._added.up = self._scene.up
        if self._wants_ground:
            if self._ground is not None:
                self.node.remove(self._ground)
            try:
                self._ground = ground_under(self._scene)
            except HostCopyError:
                self._ground = ground_under_box(extent(), self._scene.up)
            self.node.add(self._ground)

    def lend_sky(self) -> Node | None:
        """The background alone, for a view that is drawn before the scene's, which stops drawing it."""
        if self._sky is None and self._placed is not None and self._placed.light.background:
            light, matrix = self._placed
            twin = ImageBasedLight(light.panorama, light.intensity, light.up, light.rotation, background=True)
            twin.color, light.background = light.color, False
            self._sky = MatrixTransform(matrix, [twin])
        return self._sky

    def take_back_sky(self) -> None:
        if self._sky is not None and self._placed is not None:
            self._placed.light.background, self._sky = True, None

    def close(self) -> None:
        self.take_back_sky()
        if self._borrowed is not None:
            self.restore(self._borrowed[1])

    @cached_property
    def _placed(self) -> "_Placed | None":
        """It walks the scene, so it waits until it is needed."""
        finder = _Finder()
        finder.traverse(self._scene)
        return finder.found


class EnvironmentOpener:
    """Reads a dropped environment on a background thread, and then lights the scene with it."""

    def __init__(
        self,
        viewer: Viewer,
        surroundings: Surroundings,
        on_arrival: Callable[[str], object],
        on_failure: Callable[[str], object],
    ) -> None:
        self._viewer, self._surroundings = viewer, surroundings
        self._on_arrival, self._on_failure = on_arrival, on_failure
        self.waiting: list[str] = []  # the first is being read
        self._on_trial = False  # until a frame has shown that it fits on the device
        self._before: dict[str, Any] | None = None
        viewer.register(System("load environment", writes=["scene"], run=self._open_waiting))

    def open(self, path: str) -> None:
        self.waiting.append(path)
        self._viewer.schedule.start("load environment")

    def give_up(self, error: Error) -> bool:
        """Blame an error from a frame on the environment that has just arrived. False if none has."""
        if not self._on_trial:
            return False
        self._on_trial = False
        self._surroundings.restore(self._before)
        self._on_failure(f"{short_name(self.waiting[0])}: {error}")
        return True

    async def _open_waiting(self, tick: Tick) -> None:
        while self.waiting:
            try:
                light = await in_background(EnvironmentLight, self.waiting[0])
            except Error as error:
                self._on_failure(str(error))
            else:
                self._before, self._on_trial = self._surroundings.settings, True
                self._surroundings.change(panorama=light.panorama)
                await next_frame()
                if self._on_trial:
                    self._on_arrival(f"Environment: {light.name}")
            finally:
                self._on_trial = False
                del self.waiting[0]


class _Placed(NamedTuple):
    light: ImageBasedLight
    matrix: Array


class _Finder(WorldVisitor):
    def __init__(self) -> None:
        super().__init__()
        self.found: _Placed | None = None

    def children_of(self, node: Node) -> tuple[Node, ...]:
        return node.enabled_children if isinstance(node, Switch) else node.children

    def visit_image_based_light(self, node: ImageBasedLight) -> None:
        self.found = _Placed(node, self.matrix)


def _settings_of(light: ImageBasedLight) -> dict[str, Any]:
    return {name: getattr(light, name) for name in ("panorama", "rotation", "background")}
