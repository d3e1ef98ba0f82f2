"""What shading can have besides plain lights. A view that has none of it uses smaller shaders, and binds less."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.interface import FRAME_GROUP, FRAME_TEXTURES
from vsgpy.compile.maps import Map
from vsgpy.gpu.descriptors import BindGroupLayout, Binding
from vsgpy.gpu.protocol import Image
from vsgpy.gpu.types import Array
from vsgpy.record.lighting import Environment, Lighting
from vsgpy.scene import View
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
TURNED = 2048  # the camera is, from the one to which the studio is fixed
ALL_EFFECTS = 4095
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


def wanted_effects(view: View, has_environment: bool, casts: bool, has_glass: bool) -> int:
    settings = OCCLUSION * view.ambient_occlusion | EXPOSED * (view.exposure != 1)
    return settings | ENVIRONMENT * has_environment | SHADOWS * casts | REFRACTION * has_glass


def settled_effects(
    effects: int, lighting: Lighting, lamps: int, casting: Sequence[object], words: int
) -> int:
    """Once it is known that its shadows take so many words. `casting` is as ViewLights has it."""
    count = len(casting) if words else 0
    effects = (
        effects | KEY_CASTS * bool(casting[0]) | LAMPS_CAST * (count > 1) if count else effects & ~SHADOWS
    )
    if effects and lighting == Lighting.FEW_LIGHTS and lamps <= max(count - 1, 0):
        effects |= NO_OTHER_LAMPS
    return effects | SHADOWS_SPILL * (words > BLOCK_WORDS)


def spilled(tables: Array | None, words: Array) -> tuple[Array, Array]:
    """Each view's light table with its shadow words after it, and the one word that says where those start."""
    before = np.empty((len(words), 0, 4), np.uint32) if tables is None else tables
    return np.concatenate([before, words.view(np.uint32)], axis=1), np.full(
        (len(words), 1, 4), before.shape[1]
    )


def environment_images(
    scene: CompiledScene, environment: Environment | None
) -> tuple[Image | None, Image | None]:
    """Prefiltered, and as a background."""
    if environment is None:
        return None, None
    image_of, panorama = scene.resources.textures.image_of, environment.light.panorama
    sky = image_of(Map(panorama, False)) if environment.light.background else None
    return image_of(Map(panorama, False, prefiltered=True)), sky


def pack_effects(
    rotations: Array,
    exposure: float,
    environment: Environment | None,
    screens: Array,
    shift: tuple[int, int],
    shadow_count: int,
    shadow_words: Array,
) -> Array:
    """For n views, the (n, words, 4) float32 of shaders/effects_block.glsl. `screens` is (n, 4) Rects."""
    blocks = np.zeros((len(rotations), 7 + shadow_words.shape[1], 4), np.float32)
    if environment is not None:
        light, to_view = environment.light, rotations @ environment.orientation
        strength = srgb_to_linear(light.color[:3]) * np.reshape(environment.intensity, (-1, 1))
        blocks[:, :3, :3], blocks[:, :3, 3] = (
            to_view.swapaxes(1, 2),
            np.minimum(strength * light.panorama.scale, 1e30),
        )
        blocks[:, 4, 3] = light.background
        if environment.casts:
            towards, irradiance, blocks[:, 3, 3] = light.panorama.key_light
            blocks[:, 3, :3], blocks[:, 4, :3] = (
                to_view @ towards,
                np.minimum(strength * irradiance / math.pi, 1e30),
            )
    blocks[:, 5, :2], blocks[:, 5, 2:] = screens[:, :2], screens[:, :2] + screens[:, 2:]
    blocks[:, 6], blocks[:, 7:] = (*shift, exposure, shadow_count), shadow_words
    return blocks
