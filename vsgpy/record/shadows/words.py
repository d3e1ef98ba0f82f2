"""A view's shadow maps as its shaders take them. shaders/shadows.glsl describes the words."""

from collections.abc import Sequence

import numpy as np

from vsgpy.gpu.types import Array, Format
from vsgpy.record.shadows.atlas import ShadowMap
from vsgpy.record.shadows.windows import Window
from vsgpy.scene import Camera

_MAP_WORDS = 6
_DEPTH_STEPS = {Format.DEPTH32_FLOAT: 0.0, Format.DEPTH24_UNORM: 2.0**-23, Format.DEPTH16_UNORM: 2.0**-15}


def shadow_words(
    counts: Sequence[int],
    windows: Sequence[Window],
    maps: Sequence[ShadowMap],
    camera: Camera,
    format: Format,
) -> Array:
    """(n, 4) float32. `counts` says how many of the windows, and of their maps, each light has."""
    words = np.zeros((len(counts) + _MAP_WORDS * len(windows), 4), np.float32)
    stops = len(counts) + _MAP_WORDS * np.cumsum(counts)
    words[: len(counts), 0], words[: len(counts), 1] = stops - _MAP_WORDS * np.array(counts), stops
    eyes, rotations, projections, _, widths, roundings, handovers = zip(*windows, strict=True)
    from_view = np.linalg.inv(camera.rotation)
    matrices, areas = np.array(projections), np.array([each.viewport for each in maps], float)
    linear = matrices[..., :3] @ np.array(rotations)
    matrices[..., 3:] += linear @ (camera.eye - np.array(eyes))[..., None]
    matrices[..., :3] = linear @ from_view
    halves = areas[:, 2:, None] / 2
    matrices[:, :2] = matrices[:, :2] * halves + matrices[:, 3:] * (areas[:, :2, None] + halves)
    each = words[len(counts) :].reshape(-1, _MAP_WORDS, 4)
    each[:, :4], each[:, 4, :2], each[:, 4, 2:] = matrices, areas[:, :2], areas[:, :2] + areas[:, 2:]
    each[:, 5, 0], each[:, 5, 1], each[:, 5, 2:] = (
        widths / areas[:, 2],
        np.add(roundings, _DEPTH_STEPS[format]),
        handovers,
    )
    return words
