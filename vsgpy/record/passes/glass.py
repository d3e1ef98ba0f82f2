"""The passes that are particular to the backdrop: the picture of what is behind glass, which the glass then shows.

The depth of the nearest glass is drawn first, and the backdrop leaves out all that is not behind it. Farther glass
tints it and reflects, but bends nothing. Its mipmaps are the blur of rough glass.
"""

from collections.abc import Sequence

from vsgpy.compile.render_state import Phase
from vsgpy.record.graph import Pass, PassRecording
from vsgpy.record.picture_view import PictureView
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.record.variant import Glass
from vsgpy.shaders.pruning import pruned


class GlassDepthPass(ScenePass[PictureView]):
    name = "glass depth"

    def record_view(self, recording: SceneRecording, view: PictureView) -> None:
        recording.bind_view(view)
        recording.draw_runs(view, view.glass_runs, recording.mode(view))


class FarGlassPass(ScenePass[PictureView]):
    name = "far glass"

    def record_view(self, recording: SceneRecording, view: PictureView) -> None:
        recording.bind_view(view)
        runs = [run for run in view.visible.runs[Phase.TRANSMISSIVE] if run.batch.key.corners == 3]
        for part in Glass.OPAQUE_PART, Glass.TINT, Glass.GLOSS:
            recording.draw_runs(view, runs, recording.mode(view, glass=part))


class GapsPass(Pass):
    """How far behind the glass the backdrop is."""

    name = "backdrop gaps"

    def __init__(
        self, views: Sequence[PictureView], glass_depth: str, backdrop_depth: str, gaps: str
    ) -> None:
        self._views, self.reads, self.colors = views, (glass_depth, backdrop_depth), (gaps,)

    def record(self, recording: PassRecording) -> None:
        assert isinstance(recording, SceneRecording)
        samples = recording.resources[self.reads[1]].spec.samples
        depths = (0, 3 if samples > 1 else 2)
        shader = pruned("backdrop_gaps.frag", frozenset({("out", 0), (0, 0), (0, 1), depths}), ((depths, 2),))
        for view in self._views:
            entries = recording.data.view_block(view), *map(recording.bound, self.reads)
            recording.draw_over(view.viewport, shader, entries, constants=(samples,))
