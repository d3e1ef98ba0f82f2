"""What shading can have besides plain lights. A view that has none of it uses smaller shaders, and binds less."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from vsgpy.compile.interface import FRAME_GROUP, FRAME_TEXTURES
from vsgpy.gpu.descriptors import BindGroupLayout, Binding
from vsgpy.gpu.types import Array, Rect
from vsgpy.record.lighting import Environment
from vsgpy.scene import Camera
from vsgpy.scene.color import srgb_to_linear

# Bits, as shaders/constants.glsl has them.
ENVIRONMENT = 1
SHADOWS = 2
SHADOWS_SPILL = 4  # their words are too many for the block, and follow the view's light table
OCCLUSION = 8
EXPOSED = 16
UNMAPPED = 32  # the picture holds light, and not what tone mapping makes of it
BEHIND_GLASS = 64  # the picture is a backdrop
REFRACTION = 128  # there is glass in view, and a backdrop for it to show
# These only let a shader leave out code, which a software driver would run in vain.
KEY_CASTS = 256  # the studio or the environment does
LAMPS_CAST = 512
NO_OTHER_LAMPS = 1024  # than those that cast
ALL_EFFECTS = 2047
OF_SHADOWS = SHADOWS | SHADOWS_SPILL | KEY_CASTS | LAMPS_CAST

BLOCK_WORDS = 768  # of shadows, as in shaders/effects_block.glsl
_TEXTURED = ENVIRONMENT | SHADOWS | OCCLUSION | BEHIND_GLASS | REFRACTION


class EffectImages(NamedTuple):
    """The names of those that a pass reads."""

    shadow_maps: str | None = None
    occlusion: str | None = None
    backdrop: str | None = None  # or while that is being drawn, the glass's depth buffer
    gaps: str | None = None


class Picture(NamedTuple):
    """One drawing of some views: the colour, the linear output, or the backdrop that glass shows.

    added, removed: effects, beside each view's own
    auxiliary: another picture of the frame has the same draws
    """

    color: str
    depth: str
    samples: int = 1
    added: int = 0
    removed: int = 0
    images: EffectImages = EffectImages()
    auxiliary: bool = False

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(filter(None, self.images))

    @property
    def solid(self) -> "Picture":
        """For the passes that draw no glass, and so need not wait for a backdrop."""
        if self.images.gaps is None:
            return self
        return self._replace(removed=self.removed | REFRACTION, images=EffectImages(*self.images[:2]))

    def effects(self, of_view: int) -> int:
        return (of_view | self.added) & ~self.removed


def unshaded(depth: str, auxiliary: bool = False) -> Picture:
    """For a pass that draws no colour."""
    return Picture("", depth, removed=ALL_EFFECTS, auxiliary=auxiliary)


@cache
def frame_group(effects: int) -> BindGroupLayout:
    """Set 2, as shaders/effects.glsl has it."""
    more = [Binding.UNIFORMS] * bool(effects & ~UNMAPPED) + [Binding.TEXTURE] * FRAME_TEXTURES * bool(
        effects & _TEXTURED
    )
    return BindGroupLayout((*FRAME_GROUP.bindings, *more))


def pack_effects(
    camera: Camera,
    exposure: float,
    environment: Environment | None,
    screen: Rect,
    shift: tuple[int, int],
    shadow_count: int,
    shadow_words: Array,
) -> Array:
    """The bytes of shaders/effects_block.glsl."""
    block = np.zeros((7 + len(shadow_words), 4), np.float32)
    if environment is not None:
        light, to_view = environment.light, camera.rotation @ environment.orientation
        strength = srgb_to_linear(light.color[:3]) * light.intensity
        block[:3, :3], block[:3, 3] = to_view.T, np.minimum(strength * light.panorama.scale, 1e30)
        block[4, 3] = light.background
        if environment.casts:
            towards, irradiance, spread = light.panorama.key_light
            block[3], block[4, :3] = (
                (*to_view @ towards, spread),
                np.minimum(strength * irradiance / math.pi, 1e30),
            )
    block[5] = screen.x, screen.y, screen.x + screen.width, screen.y + screen.height
    block[6], block[7:] = (*shift, exposure, shadow_count), shadow_words
    return block.reshape(-1).view(np.uint8)
