"""Moving a view's camera with the mouse."""

import math
from dataclasses import replace

import numpy as np

from vsgpy.app.events import Drag, Event, KeyPress, Scroll
from vsgpy.app.viewer import Viewer
from vsgpy.scene import Camera, View, rotate
from vsgpy.scene.arrays import Array, read_only

_DEGREES_A_HEIGHT = 240  # of orbit, for a drag as long as the view is high
_ZOOM_A_STEP = 0.88
_STEEPEST = 89.5  # degrees above or below the horizon


class OrbitControls:
    """An event handler: left drag orbits, middle or Shift+drag pans, the wheel zooms, Home reframes.

    While the view's camera is None it keeps framing the scene, so Home just sets that again.
    """

    def __init__(self, viewer: Viewer, view: View) -> None:
        self._viewer, self._view = viewer, view
        self._camera: Camera | None = None  # the last that this made; any other has no known centre
        self._distance = 1.0

    def __call__(self, event: Event) -> None:
        if isinstance(event, KeyPress):
            if event.key == "home":
                self._view.camera = None
            return
        context = self._viewer.context(self._view)
        camera, height = self._adopt(), max(context.viewport.height, 1)
        if isinstance(event, Scroll):
            camera = self._zoomed(camera, _ZOOM_A_STEP**event.steps)
        elif isinstance(event, Drag) and event.button == "left" and not event.shift:
            camera = self._orbited(camera, event.dx / height, event.dy / height)
        elif isinstance(event, Drag):
            camera = self._panned(camera, event.dx / height, event.dy / height)
        self._view.camera = self._camera = camera

    def _adopt(self) -> Camera:
        """The view's camera, with the orbit's centre on its axis, abreast of the middle of the scene."""
        context = self._viewer.context(self._view)
        camera = context.camera()
        if camera is not self._camera:
            bounds = context.table.bounds
            middle = np.zeros(3) if bounds is None else bounds.mean(axis=0)
            ahead = float((camera.eye - middle) @ camera.rotation[2])
            self._distance = ahead if ahead > 0 else float(np.linalg.norm(camera.eye - middle)) or 1.0
        return camera

    def _orbited(self, camera: Camera, across: float, down: float) -> Camera:
        up = np.array(self._view.scene.up) / np.linalg.norm(self._view.scene.up)
        right, _, backward = camera.rotation
        elevation = math.degrees(math.asin(min(max(float(backward @ up), -1), 1)))
        climb = min(max(elevation + down * _DEGREES_A_HEIGHT, -_STEEPEST), _STEEPEST) - elevation
        turn = (rotate(-across * _DEGREES_A_HEIGHT, up) @ rotate(-climb, right))[:3, :3]
        rotation = camera.rotation @ turn.T
        return _moved(camera, camera.eye + self._distance * (rotation[2] - backward), rotation)

    def _panned(self, camera: Camera, across: float, down: float) -> Camera:
        size = self._viewer.context(self._view).viewport[2:]
        seen = (1 if camera.is_orthographic else self._distance) * size[1] / camera.intrinsics(size)[1, 1]
        return _moved(camera, camera.eye + seen * (down * camera.rotation[1] - across * camera.rotation[0]))

    def _zoomed(self, camera: Camera, factor: float) -> Camera:
        if camera.height is not None:
            return replace(camera, height=camera.height * factor)
        step, self._distance = self._distance * (factor - 1), self._distance * factor
        return _moved(camera, camera.eye + step * camera.rotation[2])


def _moved(camera: Camera, eye: Array, rotation: Array | None = None) -> Camera:
    return replace(
        camera, eye=read_only(eye), rotation=camera.rotation if rotation is None else read_only(rotation)
    )
