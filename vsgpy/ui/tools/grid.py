"""The floor grid."""

import math

import numpy as np

from vsgpy.scene import Camera, Group, Material, Node, VertexIndexDraw, View
from vsgpy.scene.arrays import Array
from vsgpy.scene.viewpoints import upright_axes
from vsgpy.ui.orbit import Orbit
from vsgpy.ui.tools.surroundings import Surroundings
from vsgpy.ui.upright_box import upright_corners

_MINOR, _MAJOR = (0.36, 0.37, 0.41), (0.55, 0.56, 0.60)


class Grid:
    """It has views of its own, so that it is never framed, picked or made wireframe.

    All of the scene is on one side of it. So from above it is in `view`, which is drawn before the scene's, and
    from below in `view_from_below`, which is drawn after. An environment behind the scene would hide the first,
    which therefore draws that too.
    """

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings, self._nothing = surroundings, Group()
        self._lines: Node = self._nothing
        self._with_sky = Group()
        self.view, self.view_from_below = View(self._nothing), View(self._nothing)
        self._up, self._level = np.zeros(3), 0.0
        self.spacing: float | None = None  # between lines; None while it is hidden
        self._bounds: Array | None = None

    def show(self, scene: Node, extent: Array | None) -> None:
        """Under a scene, whose (2, 3) box is `extent`, with lines at round coordinates."""
        axes = upright_axes(scene.up)
        corners = upright_corners(scene, extent, axes[1]) @ axes.T
        size = float(np.ptp(corners, axis=0).max()) or 1.0
        self.spacing = spacing = 10.0 ** math.floor(math.log10(size / 3))
        middle, half = np.rint(corners.mean(axis=0) / spacing), math.ceil(size / spacing)
        steps = np.arange(-half, half + 1)
        ends = np.zeros((2, len(steps), 2, 3))  # by direction, line and end; along right, up and front
        ends[0, ..., 0], ends[0, ..., 2] = steps[:, None], (-half, half)
        ends[1] = ends[0, ..., ::-1]
        ends += middle
        major = np.concatenate([ends[0, ..., 0], ends[1, ..., 2]]).reshape(-1, 1) % 10 == 0
        points = ends.reshape(-1, 3) * spacing
        self._up, self._level = axes[1], float(corners[:, 1].min())
        points[:, 1] = self._level
        points = points @ axes
        self._bounds = np.array([points.min(axis=0), points.max(axis=0)])
        colors = np.where(major, _MAJOR, _MINOR)
        self._lines = VertexIndexDraw(points, colors=colors, material=Material(unlit=True), topology="lines")

    def hide(self) -> None:
        self._lines = self.view.scene = self.view_from_below.scene = self._nothing
        self.spacing = None
        self._surroundings.take_back_sky()

    def choose_view(self, camera: Camera, exposure: float, may_take_sky: bool) -> None:
        """This edits the views' scenes, so it must come before they are compiled."""
        chosen, sky = self.view if self._is_behind_scene(camera) else self.view_from_below, None
        if chosen is self.view and may_take_sky:
            sky = self._surroundings.lend_sky()
        else:
            self._surroundings.take_back_sky()
        if self.view.exposure != exposure:  # for the sky: the lines are unlit
            self.view.exposure = exposure
        if sky is not None and self._with_sky.children != (self._lines, sky):
            self._with_sky = Group([self._lines, sky])
        shown = self._lines if sky is None else self._with_sky
        for view in self.view, self.view_from_below:
            scene = shown if view is chosen else self._nothing
            if view.scene is not scene:  # setting it would ask for another frame
                view.scene = scene

    def follow(self, camera: Camera) -> None:
        """Take the scene's camera, with near and far of the grid's own."""
        self.view.camera = self.view_from_below.camera = Orbit.round_scene(camera, self._bounds).camera

    def _is_behind_scene(self, camera: Camera) -> bool:
        height = (
            camera.rotation[2] @ self._up if camera.is_orthographic else camera.eye @ self._up - self._level
        )
        return bool(height >= 0)
