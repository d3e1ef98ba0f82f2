"""What is behind the scene, where that is more than a colour: a picture, and each view's environment."""

import struct
from collections.abc import Sequence

from vsgpy.gpu.descriptors import SampledImage
from vsgpy.gpu.types import Rect
from vsgpy.record.effects import BEHIND_GLASS, EXPOSED, UNMAPPED, Picture
from vsgpy.record.graph import PassRecording
from vsgpy.record.scene_pass import TRILINEAR, ScenePass, SceneRecording
from vsgpy.record.view_recorder import ViewRecorder
from vsgpy.shaders import spirv


class BackgroundPass(ScenePass[ViewRecorder]):
    """`is_first` says that no view has been drawn to the picture yet."""

    name, _on_background = "background", True

    def __init__(self, views: Sequence[ViewRecorder], picture: Picture, is_first: bool) -> None:
        super().__init__(views, picture)
        self._is_first = is_first

    def record(self, recording: PassRecording) -> None:
        assert isinstance(recording, SceneRecording)
        whole = Rect(0, 0, *recording.resources[self.picture.color].spec[:2])
        will_be_mapped = self.picture.added & (BEHIND_GLASS | EXPOSED) == BEHIND_GLASS | EXPOSED
        if self._is_first and (image := recording.background_picture):
            origin = (self.views[0].origin if self.views else None) or recording.origin
            size, own = recording.picture_size, image.spec[:2]
            zoom = max(size[0] / own[0], size[1] / own[1])
            scale = [1 / (zoom * side) for side in own]
            offset = [0.5 + (origin[axis] - size[axis] / 2) * scale[axis] for axis in (0, 1)]
            place = struct.pack("4fI", *scale, *offset, will_be_mapped)
            recording.draw_over(whole, spirv("picture.frag"), [SampledImage(image, TRILINEAR)], place)
        elif will_be_mapped:
            recording.commands.clear(whole, _before_tone_map(recording.clear_color))
        super().record(recording)

    def record_view(self, recording: SceneRecording, view: ViewRecorder) -> None:
        if view.effects and (sky := view.environment_images[1]):
            effects, data = self.picture.effects(view.effects), recording.data
            entries = (
                data.view_block(view),
                data.effects_block(view),
                SampledImage(sky, TRILINEAR._replace(wrap_u="repeat")),
            )
            recording.draw_over(
                view.viewport,
                spirv("sky.frag"),
                entries,
                constants=(bool(effects & EXPOSED), bool(effects & UNMAPPED)),
            )


def _before_tone_map(color: Sequence[float]) -> tuple[float, ...]:
    """As in shaders/tone.glsl."""
    darkest = min(color[:3])
    toe = 0.4 * darkest**0.5 - darkest if darkest < 0.04 else 0.04
    return *(channel + toe for channel in color[:3]), color[3]
