"""Materials for the formats that do not say how a texture is meant."""

import numpy as np

from vsgpy.scene import Texture
from vsgpy.scene.arrays import Array
from vsgpy.scene.material import AlphaMode

_SOFT_EDGE_SHARE = 0.1  # a cut-out has at most this share of half-clear texels
_TEXELS_SAMPLED = 64  # along each side


def average_color(pixels: Array) -> Array:
    """Red, green and blue in 0..1."""
    rows, columns = (max(side // _TEXELS_SAMPLED, 1) for side in pixels.shape[:2])
    average: Array = pixels[::rows, ::columns, :3].mean(axis=(0, 1)) / 255
    return average


def never_invisible(pixels: Array) -> Array:
    """`pixels`, made opaque if all are clear: some writers leave an unused alpha channel at zero."""
    if pixels[0, 0, 3] or pixels[..., 3].any():
        return pixels
    return pixels | np.array([0, 0, 0, 255], np.uint8)


def alpha_mode_for(texture: Texture | None, opacity: float = 1.0) -> AlphaMode:
    """Cut-outs, such as leaves and the gaps in an atlas, are masked: unlike blending, that needs no order."""
    if texture is None or opacity < 1 or not texture.has_transparency:
        return "auto"
    alpha = texture.pixels[..., 3]
    half_clear = np.count_nonzero((alpha > 0) & (alpha < 255))
    return "mask" if half_clear <= _SOFT_EDGE_SHARE * alpha.size and not alpha.all() else "auto"


def clamped(value: float, low: float = 0.0, high: float = 1.0) -> float:
    return min(max(value, low), high)


def roughness_for(exponent: float) -> float:
    """The roughness whose highlight is as wide as Blinn-Phong's with that exponent."""
    return float((2 / (max(exponent, 0) + 2)) ** 0.25)
