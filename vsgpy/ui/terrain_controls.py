"""Moving a view's camera over the ground."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from vsgpy.app.viewer import Viewer
from vsgpy.scene import View, rotate
from vsgpy.scene.arrays import Array, unit
from vsgpy.ui.controls import OrbitControls
from vsgpy.ui.events import Drag
from vsgpy.ui.orbit import Orbit

_LEAST_DESCENT = 0.1  # a ray that falls more gently would meet the ground too far off to drag by
_STRAIGHT_DOWN = 0.1  # radians, within which a roll cannot be told from a heading


class TerrainControls(OrbitControls):
    """Mouse controls that move a view's camera over the ground, as on a map.

    A left drag pulls the ground along, and any other drag orbits the ground in the middle of the view. Pans and zooms
    keep the same ground under the cursor, so their speed follows the camera's height.

    up_at: a function from a (3,) world point to the unit vector that points up there
    """

    _elevations = 2.0, 90.0

    def __init__(self, viewer: Viewer, view: View, up_at: Callable[[Array], Array]) -> None:
        super().__init__(viewer, view)
        self._up_at = up_at
        self._grabbed: Array | None = None

    def _up(self, orbit: Orbit) -> Array:
        return self._up_at(orbit.centre)

    def _show(self, orbit: Orbit) -> None:
        super()._show(self._adopted(orbit))

    def _adopted(self, orbit: Orbit) -> Orbit:
        """Without roll."""
        across, upward, _ = orbit.camera.rotation @ self._up(orbit)
        if math.hypot(across, upward) < _STRAIGHT_DOWN:
            return orbit
        roll = math.degrees(math.atan2(across, upward))
        return orbit.turned(rotate(-roll, orbit.camera.rotation[2])[:3, :3])

    def _dragged(self, orbit: Orbit, drag: Drag) -> Orbit:
        if drag.button == "left" and not drag.shift:
            if drag.first:
                self._grabbed = self._pick(drag.x - drag.dx, drag.y - drag.dy)
            return self._panned(orbit, drag)
        if drag.first:
            left, top, width, height = self._viewer.context(self._view).viewport
            if (ground := self._pick(left + width / 2, top + height / 2)) is not None:
                orbit = replace(orbit, distance=float((orbit.camera.eye - ground) @ orbit.camera.rotation[2]))
        return self._orbited(orbit, drag)

    def _panned(self, orbit: Orbit, drag: Drag) -> Orbit:
        up, ground = self._up(orbit), orbit.centre if self._grabbed is None else self._grabbed
        start = self._on_ground(orbit, self._pixel(drag.x - drag.dx, drag.y - drag.dy), ground, up)
        step = start - self._on_ground(orbit, self._pixel(drag.x, drag.y), ground, up)
        # On a globe, a step along the chord keeps the height, and the camera leans as up does.
        midway = self._up_at(orbit.centre + (step - up * (step @ up)) / 2)
        moved = orbit.shifted(step - midway * (step @ midway))
        return moved.turned(_turn_between(up, self._up(moved)))

    def _on_ground(self, orbit: Orbit, pixel: Array, ground: Array, up: Array) -> Array:
        """Where a pixel's ray comes down to the level of `ground`."""
        reach = float(np.linalg.norm(orbit.camera.eye - ground)) or 1.0
        origin, ahead = orbit.camera.unproject([pixel, pixel], [0, reach], self._size)
        ray, height = unit(ahead - origin), (origin - ground) @ up
        if not orbit.camera.is_orthographic:
            height = max(height, _LEAST_DESCENT * reach)
        point: Array = origin + ray * height / max(-ray @ up, _LEAST_DESCENT)
        return point


def _turn_between(before: Array, after: Array) -> Array:
    """The least (3, 3) rotation from one unit vector to another."""
    axis = np.cross(before, after)
    sine = float(np.linalg.norm(axis))
    return rotate(math.degrees(math.atan2(sine, before @ after)), axis)[:3, :3] if sine else np.eye(3)
