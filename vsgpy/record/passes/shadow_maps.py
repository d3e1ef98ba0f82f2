"""Drawing the shadow maps in which something has changed."""

from collections.abc import Sequence

from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.effects import unshaded
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.record.shadows.atlas import SHADOW_MAPS
from vsgpy.record.variant import Glass


class ShadowMapsPass(ScenePass[DrawnView]):
    """It draws what `maps` holds when it is recorded. `is_loaded` says that the image has others, which stay."""

    name = "shadow maps"

    def __init__(self, maps: Sequence[DrawnView], is_loaded: bool) -> None:
        super().__init__(maps, unshaded(SHADOW_MAPS, auxiliary=True), (), over_others=is_loaded)

    def record_view(self, recording: SceneRecording, view: DrawnView) -> None:
        recording.bind_view(view)
        for runs in view.visible.runs.values():
            recording.draw_runs(view, runs, recording.mode(view, glass=Glass.SHADOW))
