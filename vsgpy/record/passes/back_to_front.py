"""Draws that are sorted by their centres: those that a user's shader blends, and overlays."""

from collections.abc import Sequence

from vsgpy.compile.render_state import Phase
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.record.view_recorder import ViewRecorder


class BackToFrontPass(ScenePass):
    def __init__(self, views: Sequence[ViewRecorder], color: str, depth: str, phase: Phase) -> None:
        super().__init__(views, (color,), depth)
        self.name, self._phase = phase.name.lower(), phase

    def record_view(self, recording: SceneRecording, view: ViewRecorder) -> None:
        recording.bind_view(view)
        recording.draw_runs(view, view.visible.runs[self._phase], recording.mode(view))
