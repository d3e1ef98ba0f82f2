"""The opaque surfaces, users' commands, and then the opaque parts of translucent surfaces."""

import numpy as np

from vsgpy.compile.render_state import Phase
from vsgpy.record.effects import UNMAPPED
from vsgpy.record.pipelines import scene_pipeline
from vsgpy.record.recording import Recording
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.record.variant import Coverage
from vsgpy.record.view_recorder import ViewRecorder


class OpaquePass(ScenePass[ViewRecorder]):
    name, _on_background = "opaque", True

    def record_view(self, recording: SceneRecording, view: ViewRecorder) -> None:
        mode, scene = recording.mode(view), view.scene
        for key in scene.draw_order.pipeline_keys:  # so that no later frame waits for one
            recording.pipelines.described_by(scene_pipeline, mode, key)
        if runs := view.visible.runs.get(Phase.OPAQUE):
            recording.bind_view(view)
            recording.draw_runs(view, runs, mode)
        # Users' commands are compiled for the target's own format.
        for placement, node in () if self.picture.added & UNMAPPED else scene.commands:
            matrix = scene.transforms.world[placement.transform].copy()
            if not np.isnan(matrix[0, 0]) and (
                view.active_levels is None or view.active_levels[placement.level]
            ):
                for command in node.commands:
                    recording.bind_view(view)
                    command.record(
                        Recording(recording.commands, view.context, view.camera, view.projection, matrix)
                    )
        draw_solid_parts(recording, view)


def draw_solid_parts(recording: SceneRecording, view: ViewRecorder) -> None:
    if solid := [run for run in view.visible.runs.get(Phase.TRANSLUCENT, ()) if run.batch.key.partly_solid]:
        recording.bind_view(view)
        recording.draw_runs(view, solid, recording.mode(view, auxiliary=True, coverage=Coverage.SOLID_PART))
