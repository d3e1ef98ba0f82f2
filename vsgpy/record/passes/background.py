"""What is behind the scene, where that is more than a colour: a picture, and each view's environment."""

import struct
from collections.abc import Sequence

from vsgpy.gpu.descriptors import SampledImage
from vsgpy.gpu.protocol import Image
from vsgpy.gpu.types import Rect
from vsgpy.record.effects import BEHIND_GLASS, EXPOSED, UNMAPPED, Picture
from vsgpy.record.graph import PassRecording
from vsgpy.record.graph.passes import TilePlace
from vsgpy.record.picture_view import PictureView
from vsgpy.record.scene_pass import TRILINEAR, ScenePass, SceneRecording
from vsgpy.shaders import spirv


class BackgroundPass(ScenePass[PictureView]):
    """`is_first` says that no view has been drawn to the picture yet."""

    name, _on_background = "background", True

    def __init__(self, views: Sequence[PictureView], picture: Picture, is_first: bool) -> None:
        super().__init__(views, picture)
        self._is_first = is_first

    def record(self, recording: PassRecording) -> None:
        assert isinstance(recording, SceneRecording)
        whole = Rect(0, 0, *recording.resources[self.picture.color].spec[:2])
        will_be_mapped = self.picture.added & (BEHIND_GLASS | EXPOSED) == BEHIND_GLASS | EXPOSED
        if self._is_first and (image := recording.background_picture):
            origin = (self.views[0].origin if self.views else None) or recording.origin
            pictures = [(view.viewport, view.place) for view in self.views if view.place]
            for area, place in pictures or [(whole, TilePlace(origin, recording.picture_size))]:
                constants = struct.pack("4fI", *covering(image, area, place), will_be_mapped)
                recording.draw_over(area, spirv("picture.frag"), [SampledImage(image, TRILINEAR)], constants)
        elif will_be_mapped:
            recording.commands.clear(whole, _before_tone_map(recording.clear_color))
        super().record(recording)

    def record_view(self, recording: SceneRecording, view: PictureView) -> None:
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


def covering(image: Image, area: Rect, place: TilePlace) -> tuple[float, ...]:
    """The scale and the offset from a target's pixels to an image that covers the picture of which `area` is a part."""
    size, own = place.picture_size, image.spec[:2]
    zoom = max(size[0] / own[0], size[1] / own[1])
    scale = [1 / (zoom * side) for side in own]
    return *scale, *(
        0.5 + (place.origin[axis] - area[axis] - size[axis] / 2) * scale[axis] for axis in (0, 1)
    )


def _before_tone_map(color: Sequence[float]) -> tuple[float, ...]:
    """As in shaders/tone.glsl."""
    darkest = min(color[:3])
    toe = 0.4 * darkest**0.5 - darkest if darkest < 0.04 else 0.04
    return *(channel + toe for channel in color[:3]), color[3]
