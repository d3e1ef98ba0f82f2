"""The one table of what a frame can give."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from vsgpy.gpu.types import Format


class Output(NamedTuple):
    """conversion: the compute shader that makes the array's pixels from the image's texels, if they differ"""

    format: Format  # of its image
    pixel: np.dtype[Any]  # of its array
    conversion: str | None = None


# The first four are in the order of their locations in shaders/surface.frag. The last is a picture of its own.
OUTPUTS = {
    "color": Output(Format.RGBA8_SRGB, np.dtype((np.uint8, 4)), "straight_alpha.comp"),
    "depth": Output(Format.R32_FLOAT, np.dtype(np.float32)),
    "normal": Output(Format.RGBA32_FLOAT, np.dtype((np.float32, 3)), "three_channels.comp"),
    "id": Output(Format.R32_UINT, np.dtype(np.uint32)),
    "linear": Output(Format.RGBA16_FLOAT, np.dtype((np.float32, 4)), "straight_floats.comp"),
}
MEASURES = tuple(OUTPUTS)[1:4]  # those that describe the one surface at each pixel's centre


def checked_outputs(outputs: Iterable[str]) -> tuple[str, ...]:
    """In their standard order."""
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    if not names or not all(name in OUTPUTS for name in names):
        raise ValueError(f"outputs must be one or more of {', '.join(map(repr, OUTPUTS))}, not {outputs!r}")
    return tuple(name for name in OUTPUTS if name in names)
