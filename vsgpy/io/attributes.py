"""Vertex attributes as exporters write them, made fit for the scene graph."""

import re

import numpy as np

from vsgpy.scene.arrays import Array, all_finite

GREY, WHITE = (0.8, 0.8, 0.8), (1.0, 1.0, 1.0)

_UP_REMARK = re.compile(rb"(?:^#|^comment|;) Up is((?: -?\d(?:\.\d+)?(?:e-\d+)?){3}) *\r?$", re.MULTILINE)


def up_remark(up: tuple[float, ...]) -> str:
    return "Up is " + " ".join(f"{value + 0.0:.15g}" for value in up)


def stated_up(header: bytes) -> list[float] | None:
    """From the `up_remark` that `save` writes in a comment of a PLY or OBJ file, or in an STL file's title."""
    up = [float(word) for word in match[1].split()] if (match := _UP_REMARK.search(header, 0, 256)) else []
    return up if any(up) else None


def finite(values: Array) -> Array:
    """As float32, with zero for what is not finite: exporters write NaN on degenerate faces."""
    values = values.astype(np.float32, copy=False)
    return values if all_finite(values) else np.nan_to_num(values, posinf=0, neginf=0)


def usable_normals(normals: Array) -> Array | None:
    """As float32. None if all are zero, which is how some exporters say that there are none."""
    normals = normals.astype(np.float32, copy=False)
    return normals if normals[:1].any() or normals.any() else None


def top_left_uvs(uvs: Array) -> Array:
    """From (n, 2) coordinates whose origin is the picture's bottom left."""
    return finite(np.stack([uvs[:, 0], 1 - uvs[:, 1].astype(np.float64)], axis=1))


def color_bytes(channels: Array, whole: bool = False) -> Array:
    """uint8 from channels in 0..1, 0..255 or 0..65535, as their largest shows. `whole` rules out 0..1.

    A channel that is not finite becomes full.
    """
    if channels.dtype == np.uint8:
        return channels
    channels = channels.astype(np.float32, copy=False)
    largest = finite(channels).max(initial=0)
    full = 65535 if largest > 256 else 255 if whole or largest >= 2 else 1
    if not all_finite(channels):
        channels = np.where(np.isfinite(channels), channels, full)
    rounded: Array = np.clip(channels * (255 / full) + 0.5, 0, 255).astype(np.uint8)
    return rounded


def unpacked_colors(words: Array, whole: bool) -> Array:
    """(n, 4) bytes from PCL's 0xAARRGGBB words. Unless they are `whole` numbers, they are the bits of floats."""
    return words.astype("<u4" if whole else "<f4").view(np.uint8).reshape(-1, 4)[:, [2, 1, 0, 3]]


def with_alpha(colors: Array, alpha: Array) -> Array:
    """(n, 3) bytes, and their (n, 1) alpha only if it hides something, but not everything."""
    return np.hstack([colors, alpha]) if alpha.any() and alpha.min() < 255 else colors
