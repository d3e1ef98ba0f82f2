"""Draws that are sorted by their centres: those that a user's shader blends, and overlays."""

from collections.abc import Sequence

from vsgpy.compile.render_state import Phase
from vsgpy.record.effects import Picture
from vsgpy.record.picture_view import PictureView
from vsgpy.record.scene_pass import ScenePass, SceneRecording


class BackToFrontPass(ScenePass[PictureView]):
    """The sorted draws of one of its views' slabs; or with None, their overlays."""

    def __init__(self, views: Sequence[PictureView], picture: Picture, slab: int | None) -> None:
        super().__init__(views, picture)
        self.name, self._slab = "overlay" if slab is None else "sorted", slab

    def record_view(self, recording: SceneRecording, view: PictureView) -> None:
        runs = view.visible.runs[Phase.OVERLAY] if self._slab is None else view.slabs[self._slab].sorted_runs
        recording.bind_view(view)
        recording.draw_runs(view, runs, recording.mode(view))
