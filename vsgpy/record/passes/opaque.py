"""The opaque surfaces, users' commands, and then the opaque parts of translucent surfaces."""

from vsgpy.compile.render_state import Phase
from vsgpy.record.draw_list import Run
from vsgpy.record.effects import UNMAPPED
from vsgpy.record.picture_view import PictureView
from vsgpy.record.pipelines import scene_pipeline
from vsgpy.record.recording import Recording
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.record.variant import Coverage


class OpaquePass(ScenePass[PictureView]):
    name, _on_background = "opaque", True

    def record_view(self, recording: SceneRecording, view: PictureView) -> None:
        mode, scene = recording.mode(view), view.scene
        for key in scene.draw_order.pipeline_keys:  # so that no later frame waits for one
            recording.pipelines.described_by(scene_pipeline, mode, key)
        runs = view.visible.runs.get(Phase.OPAQUE, [])
        if view.eye_dome_runs:
            runs = [run for run in runs if not view.has_eye_dome(run.batch.key)]
        if runs:
            recording.bind_view(view)
            recording.draw_runs(view, runs, mode)
        # Users' commands are compiled for the target's own format.
        for node, matrix in () if self.picture.added & UNMAPPED else view.users_commands:
            for command in node.commands:
                recording.bind_view(view)
                command.record(
                    Recording(recording.commands, view.context, view.camera, view.projection, matrix.copy())
                )
        draw_solid_parts(recording, view, view.visible.runs.get(Phase.TRANSLUCENT, []))


def draw_solid_parts(recording: SceneRecording, view: PictureView, translucent: list[Run]) -> None:
    if solid := [run for run in translucent if run.batch.key.partly_solid]:
        recording.bind_view(view)
        recording.draw_runs(view, solid, recording.mode(view, auxiliary=True, coverage=Coverage.SOLID_PART))
