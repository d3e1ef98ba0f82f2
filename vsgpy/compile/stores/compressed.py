"""Which format and levels of a compressed texture go to a device."""

from typing import NamedTuple

from vsgpy.compile.maps import Map
from vsgpy.gpu.types import BLOCK_FORMATS, Array, DeviceInfo, Feature, Format, ImageSpec, ImageUsage
from vsgpy.scene.basis import BasisPicture, Target

_FORMATS: dict[Target, tuple[Format, Format]] = {  # linear, and sRGB
    "bc7": (Format.BC7_UNORM, Format.BC7_SRGB),
    "astc_4x4": (Format.ASTC_4X4_UNORM, Format.ASTC_4X4_SRGB),
    "etc2": (Format.ETC2_RGBA_UNORM, Format.ETC2_RGBA_SRGB),
    "rgba8": (Format.RGBA8_UNORM, Format.RGBA8_SRGB),
}


class Transcoding(NamedTuple):
    picture: BasisPicture
    target: Target
    levels: range
    srgb: bool

    def spec(self, usage: ImageUsage) -> ImageSpec:
        format = _FORMATS[self.target][self.srgb]
        # BC7 shares the lowest bit of alpha with the colours, so that opaque texels come out as 254.
        opaque = format in BLOCK_FORMATS and not self.picture.translucent_texels
        size = self.picture.size_at(self.levels.start)
        return ImageSpec(*size, format, usage, len(self.levels), opaque=opaque)

    def arrays(self) -> list[Array]:
        return self.picture.levels(self.target, self.levels)


def transcoding_of(item: Map, device: DeviceInfo) -> Transcoding | None:
    """None if its `pixels` are to be uploaded, and the device is to make the smaller levels."""
    picture = item.texture.compressed
    if picture is None or item.premultiplied:  # premultiplying draws to the image
        return None
    first = 0
    while max(picture.size_at(first)) > device.limits.max_image_size:
        first += 1
    levels = range(first, picture.all_levels if item.texture.mipmaps else first + 1)
    target = _best_target(picture, item.srgb, device.features)
    if target != "bc7" and levels.stop > picture.stored_levels:
        target = "rgba8"
    return Transcoding(picture, target, levels, item.srgb)


def _best_target(picture: BasisPicture, is_color: bool, features: frozenset[Feature]) -> Target:
    """ETC2 holds ETC1S exactly, and ASTC holds UASTC. ETC2 would spoil UASTC's normals and other data."""
    if "bc" in features:
        return "bc7"
    if "etc2" in features and picture.is_etc1s:
        return "etc2"
    if "astc" in features:
        return "astc_4x4"
    return "etc2" if "etc2" in features and is_color else "rgba8"
