"""From the premultiplied pixels that blending needs to the straight ones that users get."""

from functools import cache

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.scene.color import linear_to_srgb, srgb_to_linear


def unpremultiply(pixels: Array) -> None:
    """In place, on (h, w, 4) uint8 whose colour was multiplied by alpha in linear light."""
    flat = pixels.reshape(-1, 4)
    alpha = flat[:, 3]
    partial = np.flatnonzero((alpha != 255) & (alpha != 0))
    flat[partial, :3] = _straight()[alpha[partial, None], flat[partial, :3]]


@cache
def _straight() -> Array:
    levels = np.arange(256) / 255
    divided = srgb_to_linear(levels) / np.maximum(levels, levels[1])[:, None]
    table: Array = np.round(linear_to_srgb(divided) * 255).astype(np.uint8)
    return table
