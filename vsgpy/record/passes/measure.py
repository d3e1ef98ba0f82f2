"""Depth, normal and id, where the opaque pass cannot draw them together with the colour."""

from collections.abc import Sequence

from vsgpy.compile.render_state import Phase
from vsgpy.record.effects import unshaded
from vsgpy.record.outputs import MEASURES
from vsgpy.record.picture_view import PictureView
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.record.variant import Glass


class MeasurePass(ScenePass[PictureView]):
    """With `after_opaque`, it adds the other phases to what the opaque pass drew."""

    name = "measure"

    def __init__(
        self, views: Sequence[PictureView], depth: str, over_others: bool = False, after_opaque: bool = False
    ) -> None:
        super().__init__(views, unshaded(depth), (None, *MEASURES), over_others)
        self._after_opaque = after_opaque

    def record_view(self, recording: SceneRecording, view: PictureView) -> None:
        alpha = view.context.view.solid_alpha
        mode = recording.mode(
            view, self._after_opaque, glass=Glass.MEASURED if alpha > 0.5 else Glass.REFRACTS
        )
        recording.bind_view(view)
        for phase, runs in view.visible.runs.items():
            if phase != Phase.SHADOW_CATCHER and not (self._after_opaque and phase == Phase.OPAQUE):
                recording.draw_runs(view, view.without_annotations(runs), mode._replace(solid_alpha=alpha))
