"""Drawing the shadow maps in which something has changed."""

from vsgpy.record.effects import unshaded
from vsgpy.record.graph import PassRecording
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.record.shadows.atlas import SHADOW_MAPS, ShadowAtlas, ShadowMap
from vsgpy.record.variant import Glass


class ShadowMapsPass(ScenePass[ShadowMap]):
    name = "shadow maps"

    def __init__(self, atlas: ShadowAtlas) -> None:
        super().__init__((), unshaded(SHADOW_MAPS, auxiliary=True), (), over_others=atlas.is_loaded)
        self._atlas = atlas

    def record(self, recording: PassRecording) -> None:
        self.views = self._atlas.stale
        super().record(recording)
        self.views = ()

    def record_view(self, recording: SceneRecording, view: ShadowMap) -> None:
        recording.bind_view(view)
        for runs in view.visible.runs.values():
            recording.draw_runs(view, runs, recording.mode(view, glass=Glass.SHADOW))
