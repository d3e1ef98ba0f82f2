"""Vertex attributes as exporters write them, made fit for the scene graph."""

import numpy as np

from vsgpy.scene.arrays import Array, all_finite

Y_UP, Z_UP = (0, 1, 0), (0, 0, 1)
GREY, WHITE = (0.8, 0.8, 0.8), (1.0, 1.0, 1.0)
BAD_POSITION = "a position is NaN, infinite or too large to draw"

_FLOAT32_MAX = np.finfo(np.float32).max


def first_bad_row(positions: Array) -> int | None:
    """The first row that float32 cannot hold as finite numbers."""
    if not positions.size or (positions.min() >= -_FLOAT32_MAX and positions.max() <= _FLOAT32_MAX):
        return None
    return int(np.argmin((np.abs(positions) <= _FLOAT32_MAX).all(axis=1)))


def finite(values: Array) -> Array:
    """As float32, with zero for what is not finite: exporters write NaN on degenerate faces."""
    values = values.astype(np.float32, copy=False)
    return values if all_finite(values) else np.nan_to_num(values, posinf=0, neginf=0)


def usable_normals(normals: Array) -> Array | None:
    """None if all are zero, which is how some exporters say that there are none."""
    normals = finite(normals)
    return normals if normals[:1].any() or normals.any() else None


def top_left_uvs(uvs: Array) -> Array:
    """From (n, 2) coordinates whose origin is the picture's bottom left."""
    return finite(np.stack([uvs[:, 0], 1 - uvs[:, 1].astype(np.float64)], axis=1))


def color_bytes(channels: Array, whole: bool = False) -> Array:
    """uint8 from channels in 0..1, 0..255 or 0..65535, as their largest shows. `whole` rules out 0..1."""
    if channels.dtype == np.uint8:
        return channels
    channels = finite(channels)
    largest = channels.max(initial=0)
    full = 65535 if largest > 256 else 255 if whole or largest >= 2 else 1
    rounded: Array = np.clip(channels * (255 / full) + 0.5, 0, 255).astype(np.uint8)
    return rounded
