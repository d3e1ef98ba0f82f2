"""What a light sees, as squares on a grid that is fixed in the world. A camera that moves never moves their texels."""

import math
from typing import NamedTuple

import numpy as np

from vsgpy.gpu.types import Array

_PADDING = 1.04  # room for the filter, round what a window is fitted to
_STEPS = 32  # of a window's side. It moves by whole steps, each a whole number of texels at any resolution


class ShadowLight(NamedTuple):
    """In the world's space."""

    direction: tuple[float, ...]
    position: tuple[float, ...] | None  # a sun has none
    cone: float  # the tangent of a spot light's outer angle
    reach: float
    map_size: int  # 0 suits the picture


class Square(NamedTuple):
    """Across a sun's light, in scene units; or on a plane one unit in front of a lamp."""

    x: float  # of its middle
    y: float
    side: float

    @classmethod
    def about(cls, x: float, y: float, least_side: float) -> "Square":
        side = least_side * _PADDING / (1 - 1 / _STEPS)
        step = (side := 2 ** (math.ceil(8 * math.log2(side)) / 8)) / _STEPS
        return cls(round(x / step) * step, round(y / step) * step, side)

    @classmethod
    def round_boxes(cls, low: Array, high: Array) -> "Square":
        """`low` and `high` have x and y as their first rows."""
        (left, bottom), (right, top) = low[:2].min(axis=1).tolist(), high[:2].max(axis=1).tolist()
        return cls.about((left + right) / 2, (bottom + top) / 2, max(right - left, top - bottom, 1e-30))

    def touches(self, low: Array, high: Array) -> Array:
        x, y, half = self.x, self.y, self.side / 2
        mask: Array = (low[0] < x + half) & (high[0] > x - half) & (low[1] < y + half) & (high[1] > y - half)
        return mask


class Window(NamedTuple):
    """The view of one shadow map. Its depth is reversed, as any view's is."""

    eye: Array
    rotation: Array
    projection: Array
    rows: Array  # those that cast into it
    width: float  # its side as a depth; or if negative, as a share of the depth
    rounding: float  # how far single precision may move a depth
    handover: tuple[float, float] = 1.0, 1e30  # see shaders/shadows.glsl


def basis_along(direction: Array) -> Array:
    """(3, 3): right, up and backward, for looking that way."""
    x, y, z = (-direction).tolist()
    level = math.hypot(x, z)
    right = (z / level, 0.0, -x / level) if level > 1e-6 else (1.0, 0.0, 0.0)
    up = y * right[2], z * right[0] - x * right[2], -y * right[0]
    return np.array([right, up, (x, y, z)])


def sun_window(
    rotation: Array, square: Square, low: Array, high: Array, rows: Array, farthest: float = -math.inf
) -> Window:
    """`low` and `high` are the rows' (3, n) boxes along `rotation`. Nothing beyond `farthest` along it is wanted."""
    step = square.side / 8
    far = (math.floor(max(float(low[2].min()), farthest) / step) - 1) * step
    span = (math.ceil(float(high[2].max()) / step) + 1) * step - far
    across = 2 / square.side
    projection = np.diag([across, -across, 1 / span, 1])
    rounding = 4e-7 * (float((high - low).max()) + span) / span
    return Window(
        np.array([square.x, square.y, far]) @ rotation,
        rotation,
        projection,
        rows,
        square.side / span,
        rounding,
    )


def lamp_window(position: Array, rotation: Array, square: Square, near: float, rows: Array) -> Window:
    across, near = 2 / square.side, 2.0 ** math.floor(math.log2(near))
    projection = np.array(
        [
            [across, 0, across * square.x, 0],
            [0, -across, -across * square.y, 0],
            [0, 0, 0, near],
            [0, 0, -1, 0],
        ]
    )
    return Window(position, rotation, projection, rows, -square.side, 0.0)
