"""Moving a view's camera with the mouse."""

from dataclasses import replace

import numpy as np

from vsgpy.app.viewer import Viewer
from vsgpy.scene import View
from vsgpy.scene.arrays import Array, unit
from vsgpy.scene.viewpoints import FOV_Y, framing, side_direction
from vsgpy.ui.events import Click, Drag, Event, KeyPress, Scroll
from vsgpy.ui.orbit import Orbit

_DEGREES_A_HEIGHT = 240  # of orbit, for a drag as long as the view is high
_ZOOM_A_STEP = 0.88
_ZOOM_RANGE = 1e-9, 1e4  # what the picture may span, in sizes of the scene


class OrbitControls:
    """Mouse controls that turn a view's camera about a centre. Append them to a Window's `handlers`.

    A left drag orbits, and any other drag pans. The wheel zooms towards the cursor, and a double click sets the
    centre. Home sets the view's camera to None, so that the view frames the scene again. They work with any camera.
    """

    _elevations = -89.5, 89.5  # degrees

    def __init__(self, viewer: Viewer, view: View) -> None:
        self._viewer, self._view = viewer, view
        self._last: Orbit | None = None  # any camera but this one's has no known centre
        self._own_up: Array | None = None  # for a camera that came upside down or on its side
        self._fov_y = FOV_Y
        self._zoom_anchor: tuple[object, Array] | None = None  # with the camera and cursor that it holds for

    def __call__(self, event: Event) -> None:
        if not all(self._size):
            return
        match event:
            case KeyPress("home"):
                self._view.camera = None
            case Scroll():
                self._zoom(event)
            case Drag():
                self._show(self._dragged(self.orbit(), event))
            case Click(x, y, "left", double=True) if (point := self._pick(x, y)) is not None:
                self._show(self.orbit().centred_on(point))

    def look_from(self, side: str) -> None:
        """Frame the scene from "front", "back", "left", "right", "top" or "bottom"."""
        context, up = self._viewer.context(self._view), self._view.scene.up
        orthographic = context.camera().is_orthographic
        direction = side_direction(side, up)
        self._view.camera = framing(self._bounds, direction, up, context.aspect, self._fov_y, orthographic)

    def toggle_orthographic(self) -> None:
        """Switch the view's camera between perspective and orthographic."""
        if not all(self._size):
            return
        orbit = self.orbit()
        if orbit.camera.is_orthographic:
            self._show(orbit.as_perspective(self._size, self._fov_y))
        else:
            self._fov_y = orbit.camera.fov_y or FOV_Y
            self._show(orbit.as_orthographic(self._size))

    def orbit(self) -> Orbit:
        """Return the present orbit: an object with the view's `camera` and the `centre` that it turns about."""
        camera = self._viewer.context(self._view).camera()
        if self._last is not None and camera is self._last.camera:
            return self._last
        return self._adopted(Orbit.round_scene(camera, self._bounds))

    def centre_ahead(self, distance: float) -> None:
        """Put the orbit's centre `distance` scene units in front of the camera, without moving the camera."""
        self._show(replace(self.orbit(), distance=distance))

    @property
    def _size(self) -> tuple[int, int]:
        _, _, width, height = self._viewer.context(self._view).viewport
        return width, height

    @property
    def _bounds(self) -> Array | None:
        return self._viewer.context(self._view).extent()

    def _pixel(self, x: float, y: float) -> Array:
        """From the window's coordinates to the camera's."""
        left, top, _, _ = self._viewer.context(self._view).viewport
        return np.array([x - left - 0.5, y - top - 0.5])

    def _pick(self, x: float, y: float) -> Array | None:
        return self._viewer.pick(self._view, x, y, roughly=True)

    def _show(self, orbit: Orbit) -> None:
        self._last = orbit.clear_of(self._bounds) if orbit.camera.is_orthographic else orbit
        self._view.camera = self._last.camera

    def _adopted(self, orbit: Orbit) -> Orbit:
        """Called with each camera that came from elsewhere."""
        up = unit(self._view.scene.up)
        sideways, upward, _ = orbit.camera.rotation @ up
        if abs(sideways) > 0.7:
            self._own_up = orbit.camera.rotation[1]
        else:
            self._own_up = -up if upward < -1e-6 else None
        return orbit

    def _up(self, orbit: Orbit) -> Array:
        return unit(self._view.scene.up) if self._own_up is None else self._own_up

    def _dragged(self, orbit: Orbit, drag: Drag) -> Orbit:
        if drag.button == "left" and not drag.shift:
            return self._orbited(orbit, drag)
        start, end = (orbit.point_under(pixel, self._size) for pixel in ((0, 0), (drag.dx, drag.dy)))
        return orbit.shifted(start - end)

    def _orbited(self, orbit: Orbit, drag: Drag) -> Orbit:
        up, degrees = self._up(orbit), _DEGREES_A_HEIGHT / self._size[1]
        elevation, (lowest, highest) = orbit.elevation(up), self._elevations
        # A camera that starts beyond a limit stays there until it is dragged back.
        climb = min(max(drag.dy * degrees, min(lowest - elevation, 0)), max(highest - elevation, 0))
        return orbit.swung(up, -drag.dx * degrees, climb)

    def _zoom(self, scroll: Scroll) -> None:
        cursor = scroll.x, scroll.y
        anchor: Array | None
        # A zoom leaves its anchor under the cursor, so a run of wheel steps needs only one pick.
        if self._zoom_anchor is not None and self._zoom_anchor[0] == (self._view.camera, cursor):
            anchor = self._zoom_anchor[1]
        else:
            anchor = self._pick(*cursor)
        orbit, bounds = self.orbit(), self._bounds
        if anchor is None:
            anchor = orbit.point_under(self._pixel(*cursor), self._size)
        scene_size = (0.0 if bounds is None else float(np.ptp(bounds, axis=0).max())) or 1.0
        least, most = (limit * scene_size / orbit.seen_height(self._size) for limit in _ZOOM_RANGE)
        factor = _ZOOM_A_STEP ** min(max(scroll.steps, -1000), 1000)
        self._show(orbit.zoomed(min(max(factor, min(least, 1)), max(most, 1)), anchor))
        self._zoom_anchor = (self._view.camera, cursor), anchor
