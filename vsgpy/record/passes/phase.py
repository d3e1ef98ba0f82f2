"""A phase that is simply drawn in its turn: shadow catchers, or glass."""

from collections.abc import Sequence

from vsgpy.compile.render_state import Phase
from vsgpy.record.effects import Picture
from vsgpy.record.picture_view import PictureView
from vsgpy.record.scene_pass import ScenePass, SceneRecording


class PhasePass(ScenePass[PictureView]):
    def __init__(self, views: Sequence[PictureView], picture: Picture, phase: Phase) -> None:
        super().__init__(views, picture)
        self.name, self._phase = phase.name.lower().replace("_", " "), phase

    def record_view(self, recording: SceneRecording, view: PictureView) -> None:
        recording.bind_view(view)
        recording.draw_runs(view, view.visible.runs[self._phase], recording.mode(view))
