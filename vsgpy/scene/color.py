"""Colour checks, and conversion between sRGB and linear light."""

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, real_array, rows_of

Color = tuple[float, float, float, float]


def srgb_to_linear(srgb: ArrayLike) -> Array:
    value = np.asarray(srgb, np.float64)
    return np.where(value <= 0.04045, value / 12.92, ((np.maximum(value, 0) + 0.055) / 1.055) ** 2.4)


LINEAR = srgb_to_linear(np.arange(256) / 255).astype(np.float32)  # for each sRGB byte


def linear_to_srgb(linear: ArrayLike) -> Array:
    """Encode, clamping to 0..1."""
    return linear_to_tint(np.clip(np.asarray(linear, np.float64), 0, 1))


def linear_to_tint(linear: ArrayLike) -> Array:
    """Encode values of 0 or more on sRGB's curve, continued past 1 for a factor that may brighten."""
    value = np.asarray(linear, np.float64)
    return np.where(
        value <= 0.0031308, value * 12.92, 1.055 * (value ** (1 / 2.4) - 1) + 1
    )  # 1 stays exactly 1


def as_color(value: ArrayLike, name: str) -> Color:
    """Three or four numbers in 0..1 as (r, g, b, a)."""
    array = real_array(value, name)
    if array.shape not in ((3,), (4,)):
        raise ValueError(f"{name} must be (r, g, b) or (r, g, b, a), not an array of shape {array.shape}")
    red, green, blue, alpha = [*map(float, array.tolist()), 1.0][:4]
    if not (0 <= red <= 1 and 0 <= green <= 1 and 0 <= blue <= 1 and 0 <= alpha <= 1):
        raise ValueError(f"{name} must lie in 0..1, not {tuple(array.tolist())}; divide bytes by 255")
    return red, green, blue, alpha


def as_colors(value: ArrayLike, name: str) -> Array:
    """A new (n, 4) float64 array in 0..1, from (n, 3 or 4) channels: uint8, or anything else in 0..1."""
    rows = rows_of(value, name, 3, 4)
    colors = np.ones((len(rows), 4))
    colors[:, : rows.shape[1]] = rows / 255 if rows.dtype == np.uint8 else rows
    if len(colors) and not (colors.min() >= 0 and colors.max() <= 1):
        wrong = int((~((colors >= 0) & (colors <= 1)).all(axis=1)).argmax())
        raise ValueError(
            f"{name}[{wrong}] must lie in 0..1, not {tuple(rows[wrong].tolist())}; pass 0..255 as a uint8 array"
        )
    return colors


def as_rgba8(values: Array, name: str) -> Array:
    """A new (..., 4) uint8 array from (..., 3 or 4) channels: uint8, uint16, or anything else in 0..1."""
    rgba = np.empty((*values.shape[:-1], 4), np.uint8)
    if (
        values.dtype == np.uint8
        and values.shape[-1] == 3
        and values.size > 1024
        and values.flags.c_contiguous
    ):
        # Each colour is read as a word with the next one's red, which is then overwritten: several times quicker.
        words = np.ndarray(values.size // 3 - 1, "<u4", values.data, strides=(3,))
        np.bitwise_or(words, 0xFF << 24, rgba.reshape(-1).view("<u4")[:-1])
        rgba.reshape(-1, 4)[-1] = *values.reshape(-1, 3)[-1], 255
        return rgba
    rgba[..., 3] = 255
    channels = rgba[..., : values.shape[-1]]
    if values.dtype == np.uint8:
        channels[...] = values
    elif values.dtype.kind == "u" and values.dtype.itemsize == 2:
        channels[...] = (values.astype(np.uint32) + 128) // 257
    else:
        # Half a byte of slack forgives rounding in computed colours.
        if values.size and not (values.min() >= -0.5 / 255 and values.max() <= 255.49 / 255):
            raise ValueError(f"{name} must lie in 0..1; pass 0..255 as a uint8 array")
        channels[...] = values.astype(np.float32) * 255 + 0.5
    return rgba
