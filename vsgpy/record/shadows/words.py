"""Views' shadow maps as their shaders take them. shaders/shadows.glsl describes the words."""

from collections.abc import Sequence

import numpy as np

from vsgpy.gpu.types import Array, Format
from vsgpy.record.shadows.windows import Windows

_MAP_WORDS = 6
_DEPTH_STEPS = {Format.DEPTH32_FLOAT: 0.0, Format.DEPTH24_UNORM: 2.0**-23, Format.DEPTH16_UNORM: 2.0**-15}


def shadow_words(
    counts: Sequence[int],
    windows: Sequence[Windows],
    areas: Array,
    eyes: Array,
    rotations: Array,
    format: Format,
) -> Array:
    """(views, n, 4) float32. `counts` says how many of the windows each light has. `areas` is (views, maps, 4)."""
    words = np.zeros((len(eyes), len(counts) + _MAP_WORDS * len(windows), 4), np.float32)
    stops = len(counts) + _MAP_WORDS * np.cumsum(counts)
    words[:, : len(counts), 0], words[:, : len(counts), 1] = stops - _MAP_WORDS * np.array(counts), stops
    places, turns, matrices, depths = (
        np.stack([each[field] for each in windows], axis=1) for field in range(4)
    )
    linear, halves = matrices[..., :3] @ turns, areas[..., 2:, None] / 2
    matrices[..., 3:] += linear @ (eyes[:, None] - places)[..., None]
    matrices[..., :3] = linear @ np.linalg.inv(rotations)[:, None]
    matrices[:, :, :2] = matrices[:, :, :2] * halves + matrices[:, :, 3:] * (areas[..., :2, None] + halves)
    matrices[depths[..., 0] == 0] = 0  # which no point is inside
    depths[..., 0] /= areas[..., 2]
    depths[..., 1] += _DEPTH_STEPS[format]
    corners = np.concatenate([areas[..., :2], areas[..., :2] + areas[..., 2:]], axis=2)
    words[:, len(counts) :] = np.concatenate(
        [matrices, corners[:, :, None], depths[:, :, None]], axis=2
    ).reshape(len(eyes), -1, 4)
    return words
