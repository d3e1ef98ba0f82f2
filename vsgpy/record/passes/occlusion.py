"""Ambient occlusion: a depth picture of the opaque surfaces, the light that it lets in, and blurs of that."""

import struct
from collections.abc import Sequence
from functools import partial

from vsgpy.compile.render_state import Phase
from vsgpy.gpu.types import Format
from vsgpy.record.effects import unshaded
from vsgpy.record.graph import Pass, PassRecording, TransientImage
from vsgpy.record.passes.opaque import draw_solid_parts
from vsgpy.record.picture_view import PictureView
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.shaders import spirv

_REACH, _MOST_REACH = 0.35, 500  # of the picture's height, and in pixels
_BLURS = (1, 0, 1), (0, 1, 1), (3, 0, 0.03), (0, 3, 0.03)  # as shaders/occlusion_blur.frag takes them


def occlusion_passes(
    views: Sequence[PictureView], name: str, depth_format: Format, size: tuple[int, int] | None
) -> list[Pass]:
    """They make the image of that name. Its `size` is None if it is the target's."""
    depth_buffer, depths = f"{name}: depth buffer", f"{name}: depths"
    stages = [*(f"{name}: after {count} blurs" for count in range(len(_BLURS))), name]
    first = _Occluders(views, unshaded(depth_buffer, auxiliary=True), (None, depths))
    first.creates = dict.fromkeys(stages, TransientImage(Format.RG32_FLOAT, size=size)) | {
        depth_buffer: TransientImage(depth_format, size=size),
        depths: TransientImage(Format.R32_FLOAT, size=size),
    }
    return [first, *map(partial(_Estimate, views), [depths, *stages], stages, [None, *_BLURS])]


class _Occluders(ScenePass[PictureView]):
    name = "occluders"

    def record_view(self, recording: SceneRecording, view: PictureView) -> None:
        recording.bind_view(view)
        for phase in Phase.OPAQUE, Phase.SHADOW_CATCHER:
            recording.draw_runs(
                view, view.without_annotations(view.visible.runs.get(phase, [])), recording.mode(view)
            )
        draw_solid_parts(
            recording, view, view.without_annotations(view.visible.runs.get(Phase.TRANSLUCENT, []))
        )


class _Estimate(Pass):
    """With a `blur`, it smooths an earlier estimate."""

    def __init__(
        self, views: Sequence[PictureView], source: str, result: str, blur: tuple[float, ...] | None
    ) -> None:
        self.name, self.reads, self.colors = "blur occlusion" if blur else "occlusion", (source,), (result,)
        self._views, self._blur = views, blur

    def record(self, recording: PassRecording) -> None:
        assert isinstance(recording, SceneRecording)
        for view in self._views:
            entries = recording.data.view_block(view), recording.bound(self.reads[0])
            if self._blur:
                recording.draw_over(
                    view.viewport, spirv("occlusion_blur.frag"), entries, struct.pack("3f", *self._blur)
                )
            else:
                height = recording.picture_size[1] if recording.tile else view.viewport.height
                reach = min(max(_REACH * height, 4), _MOST_REACH)
                recording.draw_over(view.viewport, spirv("occlusion.frag"), entries, struct.pack("f", reach))
