"""The depth of opaque surfaces, drawn first, so that only the nearest at each pixel is then shaded.

Drawing front to back would do as much, but the order decides ties, and a new one means recording again. A software
driver takes ten times as long to shade a textured pixel as to test it. GPUs are not known to gain, and go without.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.render_state import Alpha, Phase
from vsgpy.gpu.types import Array, Rect
from vsgpy.record.draw_list import Run
from vsgpy.record.picture_view import PictureView
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.scene import Camera

FEWEST_RUNS = 8
PIXELS_A_TRIANGLE = 16  # with smaller ones, setting them up twice costs more than is saved
_LEAST_LAYERS = 2.0  # of boxes over a covered pixel


def hides_much(
    scene: CompiledScene, visible: Array, triangles: int, camera: Camera, projection: Array, viewport: Rect
) -> bool:
    """Whether the textured rows of a mask seem to lie several deep, going by their boxes."""
    rows, materials = scene.rows, scene.materials
    (ids,) = visible.nonzero()
    boxes = rows.boxes.array[:, ids[materials.states.maps[materials.state[rows.material[ids]], 0] >= 0]]
    if boxes.shape[1] < FEWEST_RUNS:
        return False
    boxes = np.column_stack([boxes, np.concatenate([boxes[:3].min(axis=1), boxes[3:].max(axis=1)])])
    (x, y, z), ways = boxes[3:] - boxes[:3], (boxes[:3] + boxes[3:]) / 2 - camera.eye[:, None]
    if camera.is_orthographic:
        ways = camera.rotation[2][:, None]
    distances = np.maximum(np.linalg.norm(ways, axis=0), 1e-100)
    areas = (np.abs(ways) * (y * z, z * x, x * y)).sum(axis=0) / distances**3
    shares = np.minimum(
        areas * abs(projection[0, 0] * projection[1, 1]) / 4, 1
    )  # of the picture; the last is all's
    covered = shares[-1] * viewport.width * viewport.height
    return bool(shares[:-1].sum() >= _LEAST_LAYERS * shares[-1] and covered >= PIXELS_A_TRIANGLE * triangles)


class DepthPrepass(ScenePass[PictureView]):
    name = "depth prepass"

    def record_view(self, recording: SceneRecording, view: PictureView) -> None:
        if view.has_prepass:
            recording.bind_view(view)
            with recording.uncounted():
                recording.draw_runs(
                    view, view.visible.runs[Phase.OPAQUE], recording.mode(view), choose=_solid
                )


def _solid(runs: Iterable[Run]) -> Iterator[Run]:
    """Those whose depth needs no texture, joined where they differ in nothing else."""
    last: Run | None = None
    for run in runs:
        key = run.batch.key
        if (
            key.corners == 3
            and key.alpha == Alpha.OPAQUE
            and not (key.shader or key.wireframe or key.deforms)
        ):
            run = run._replace(batch=run.batch._replace(textures=None))
            if last and last[:2] == run[:2] and last.first + last.length == run.first:
                run = last._replace(length=last.length + run.length)
            elif last:
                yield last
            last = run
    if last:
        yield last
