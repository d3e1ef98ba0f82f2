"""The keys that change how a window's scene is shaded."""

import math

import numpy as np

from vsgpy.app.renderer import Renderer
from vsgpy.app.viewer import Viewer
from vsgpy.errors import Error
from vsgpy.gpu.protocol import Device
from vsgpy.scene import StateGroup, VertexIndexDraw, View
from vsgpy.ui.tools.messages import Messages
from vsgpy.ui.tools.surroundings import Surroundings

_DARKEST, _BRIGHTEST = 2.0**-30, 2.0**30  # the exposures that the keys reach


class Effects:
    """It sets only `view` and `root`, which are the window's own."""

    def __init__(
        self,
        viewer: Viewer,
        view: View,
        root: StateGroup,
        surroundings: Surroundings,
        messages: Messages,
        takes_drops: bool,
    ) -> None:
        self._way_to_an_environment = (
            "Drop an .hdr or .exr file on the window" if takes_drops else "Give show() an environment"
        )
        self._viewer, self._view, self._root = viewer, view, root
        self._surroundings, self._messages = surroundings, messages

    def toggle_wireframe(self) -> None:
        if self._root.wireframe:
            self._root.wireframe = None
            return
        try:
            _require_wireframes(self._viewer.tasks[0].device)
        except Error as error:
            self._messages.complain(f"cannot show a wireframe: {error}")
        else:
            self._root.wireframe = True

    def toggle_shadows(self) -> None:
        self._view.shadows = not self._view.shadows
        self._messages.say(f"Shadows {'on' if self._view.shadows else 'off'}")

    def toggle_ambient_occlusion(self) -> None:
        self._view.ambient_occlusion = not self._view.ambient_occlusion
        self._messages.say(f"Ambient occlusion {'on' if self._view.ambient_occlusion else 'off'}")

    def toggle_eye_dome_lighting(self) -> None:
        """From "auto" it goes to whichever makes a difference."""
        drawn = (view for task in self._viewer.tasks for graph in task.recorders for view in graph.views)
        is_on = self._view.eye_dome_lighting is True or any(view.eye_dome_runs for view in drawn)
        self._view.eye_dome_lighting = not is_on
        self._messages.say(f"Eye-dome lighting {'off' if is_on else 'on'}")

    def expose(self, stops: float) -> None:
        exposure = min(max(self._view.exposure * 2**stops, _DARKEST), _BRIGHTEST)
        self._view.exposure = 1.0 if math.isclose(exposure, 1) else exposure  # at exactly 1 it costs nothing
        self._messages.say(f"Exposure {self._view.exposure:.3g}")

    def toggle_background(self) -> None:
        if (settings := self._surroundings.settings) is None:
            self._messages.say(f"There is no environment. {self._way_to_an_environment}")
        else:
            self._surroundings.change(background=not settings["background"])


def _require_wireframes(device: Device) -> None:
    """Raises DeviceError. It tries one off screen, since a failure in the middle of a window's frame ends it."""
    with Renderer(1, 1, 1, device=device) as renderer:
        renderer.render(StateGroup([VertexIndexDraw(np.eye(3))], cull="none", wireframe=True))
