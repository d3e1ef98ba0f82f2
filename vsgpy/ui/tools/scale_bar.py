"""A bar of a round length."""

import math
import time
from collections.abc import Callable

import numpy as np

from vsgpy.app.viewer import Viewer
from vsgpy.scene import Camera, View
from vsgpy.scene.arrays import Array
from vsgpy.schedule import System, Tick, sleep
from vsgpy.ui.gui import Gui
from vsgpy.ui.orbit import Orbit
from vsgpy.ui.tools.data_space import DataSpace
from vsgpy.ui.tools.sketch import WHITE, stroke
from vsgpy.ui.tools.toolbox import Tool, Toolbox

_LONGEST = 180  # in screen units
_RAISED = 44  # over the window's message; its colour bars have the right corner
_REST = 0.2  # seconds for which the camera must stand still before the surface is looked for


def round_length(most: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is no more than `most`."""
    power = math.floor(math.log10(most))
    return max(length for step in (0.5, 1, 2, 5) if (length := float(f"{step}e{power}")) <= most)


class ScaleBar(Tool):
    """In perspective it holds for the surface in the middle of the view, or with none there for the orbit centre.

    That surface is picked once each time the camera comes to rest. Meanwhile the last point found stands in.

    is_needed: whether to show it even while it is off
    """

    label, tip = "Scale", "A scale bar"

    def __init__(
        self,
        viewer: Viewer,
        view: View,
        gui: Gui,
        toolbox: Toolbox,
        space: Callable[[], DataSpace],
        orbit: Callable[[], Orbit],
        is_needed: Callable[[], bool],
    ) -> None:
        self._viewer, self._view, self._gui, self._toolbox = viewer, view, gui, toolbox
        self._space, self._orbit, self._is_needed = space, orbit, is_needed
        self._context = viewer.context(view)
        self._surface: Array | None = None
        self._seen: object = None
        self._rests_at = 0.0
        viewer.register(System("scale bar", writes=["scene"], run=self._find_surface))

    def measure(self) -> tuple[float, float]:
        """Its length in the data's unit, and in screen units."""
        camera, size = self._context.camera(), self._context.viewport[2:]
        depth = 0.0 if self._surface is None else float((camera.eye - self._surface) @ camera.rotation[2])
        if depth <= 0 and not camera.is_orthographic:
            depth = self._orbit().distance
        left, right = camera.unproject([(0, 0), (size[0], 0)], [depth, depth], size)
        per_unit = float(np.linalg.norm(self._space().own(right - left))) / size[0] * self._gui.scale
        length = round_length(per_unit * min(_LONGEST, self._gui.size[0] / 3))
        return length, length / per_unit

    def draw_in_world(self) -> None:
        if not (self.is_on or self._is_needed()) or self._context.extent() is None:
            return
        camera, (width, height) = self._context.camera(), self._gui.size
        (length, span), sketch = self.measure(), self._toolbox.sketch
        middle = np.array([self._gui.free_width / 2, height - _RAISED])
        stroke(middle + np.array([(-1, -6), (-1, 0), (1, 0), (1, -6)]) * (span / 2, 1), WHITE)
        text = f"{length:.15g}{self._space().suffix}"
        if not camera.is_orthographic:
            text += " at the cross"
            for arm in 5 * np.eye(2):
                stroke(np.array([width, height]) / 2 + [-arm, arm], WHITE, 1)
            self._watch(camera)
        sketch.label(middle - (0, 20), text)

    def _watch(self, camera: Camera) -> None:
        scene = self._context.scene
        seen = camera.eye.tobytes(), camera.rotation.tobytes(), scene and (scene.structure, scene.revision)
        if seen != self._seen:
            self._seen, self._rests_at = seen, time.monotonic() + _REST
            self._viewer.schedule.start("scale bar")

    async def _find_surface(self, tick: Tick) -> None:
        while (left := self._rests_at - time.monotonic()) > 0:
            await sleep(left)
        x, y, width, height = self._context.viewport
        self._surface = self._viewer.pick(self._view, x + width / 2, y + height / 2, roughly=True)
