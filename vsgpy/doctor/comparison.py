"""Holding a picture against the function that says what it should show at any place.

Vulkan leaves a device some freedom: it may snap corners to a sixteenth of a pixel, filter to a sixteenth of a texel,
and put its samples anywhere in a pixel. Each of those moves a picture by a little. So a pixel is right if it lies
between the least and the most that the function gives within some `slack` of its centre. Its error is how far outside
that range it is, and no pixel is excused.
"""

from collections.abc import Callable

import numpy as np

from vsgpy.doctor.cards import pixel_centers
from vsgpy.doctor.results import Finding, Pictures
from vsgpy.gpu.types import Array

_PLACES_AT_ONCE = 2**15
_FEW_PIXELS = 50


def compare(
    name: str, drawn: Array, right_at: Callable[[Array], Array], tolerance: float, slack: float
) -> Finding:
    """drawn: (h, w) or (h, w, channels). slack: in pixels, along each axis"""
    height, width = drawn.shape[:2]
    places = pixel_centers((width, height))
    values = drawn.reshape(len(places), -1).astype(float)
    expected = right_at(places).reshape(values.shape)
    errors = np.abs(values - expected).max(axis=1)
    doubtful = np.flatnonzero(errors > tolerance / 4)  # a range can only make an error smaller
    errors[doubtful] = _outside_range(values[doubtful], places[doubtful], right_at, slack, 7)
    doubtful = np.flatnonzero(errors > tolerance)
    if len(doubtful) <= _FEW_PIXELS:  # a sample may have met a sliver between two edges
        errors[doubtful] = _outside_range(values[doubtful], places[doubtful], right_at, slack, 43)
    wrong = ~(errors <= tolerance).reshape(height, width)
    pictures = Pictures(values.reshape(height, width, -1), expected.reshape(height, width, -1), wrong)
    return Finding(name, float(errors.max()), tolerance, pictures if wrong.any() else None)


def _outside_range(
    values: Array, places: Array, right_at: Callable[[Array], Array], slack: float, side: int
) -> Array:
    """The range round each place is taken over a grid of side x side."""
    offsets = np.stack(np.meshgrid(*[np.linspace(-slack, slack, side)] * 2), axis=-1).reshape(-1, 2)
    errors, step = np.empty(len(places)), _PLACES_AT_ONCE // len(offsets)
    for start in range(0, len(places), step):
        part = slice(start, start + step)
        near = right_at((places[part, None] + offsets).reshape(-1, 2)).reshape(
            -1, len(offsets), values.shape[1]
        )
        errors[part] = np.abs(values[part] - values[part].clip(near.min(axis=1), near.max(axis=1))).max(
            axis=1
        )
    return errors
