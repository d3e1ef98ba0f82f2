"""A view's `highlighted` parts: their depth is drawn alone, and the picture is tinted wherever that has any."""

from collections.abc import Iterator, Sequence

from vsgpy.gpu.descriptors import Blend
from vsgpy.gpu.types import Format
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.effects import unshaded
from vsgpy.record.graph import Pass, PassRecording, TransientImage
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.shaders import spirv


def highlight_passes(highlights: Sequence[DrawnView], depth_format: Format) -> Iterator[Pass]:
    for number, view in enumerate(highlights):
        first = _Silhouette([view], unshaded(name := f"highlight {number}", auxiliary=True), ())
        first.creates = {name: TransientImage(depth_format)}
        yield from (first, _Tint(view, name))


class _Silhouette(ScenePass[DrawnView]):
    name = "silhouette"

    def record_view(self, recording: SceneRecording, view: DrawnView) -> None:
        mode = recording.mode(view)._replace(solid_alpha=0)
        recording.bind_view(view)
        with recording.uncounted():
            for runs in view.visible.runs.values():
                recording.draw_runs(view, runs, mode)


class _Tint(Pass):
    name, colors = "highlight", ("color",)

    def __init__(self, view: DrawnView, depths: str) -> None:
        self._view, self.reads = view, (depths,)

    def record(self, recording: PassRecording) -> None:
        assert isinstance(recording, SceneRecording)
        entries = [recording.bound(self.reads[0])]
        recording.draw_over(self._view.viewport, spirv("highlight.frag"), entries, blend=Blend.OVER)
