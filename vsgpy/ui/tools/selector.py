"""The tool that has the clicks when no other does."""

from collections.abc import Callable

from vsgpy.app.viewer import Viewer
from vsgpy.scene import View
from vsgpy.scene.arrays import Array
from vsgpy.ui.events import Click
from vsgpy.ui.tools.toolbox import Tool


class Selector(Tool):
    takes_clicks = True

    def __init__(self, viewer: Viewer, view: View, on_pick: Callable[[Array | None], object]) -> None:
        self._viewer, self._view, self._on_pick = viewer, view, on_pick

    def click(self, click: Click) -> None:
        roughly = self._viewer.stats.refined < 1  # as the picture is
        self._on_pick(self._viewer.pick(self._view, click.x, click.y, roughly=roughly))
