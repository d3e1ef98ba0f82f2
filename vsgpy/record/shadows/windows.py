"""What a light sees, as squares on a grid that is fixed in the world. A camera that moves never moves their texels.

Every array here has a first axis for the worlds, or the views, that are worked out together.
"""

from typing import NamedTuple

import numpy as np

from vsgpy.gpu.types import Array

_PADDING = 1.04  # room for the filter, round what a window is fitted to
_STEPS = 32  # of a window's side. It moves by whole steps, each a whole number of texels at any resolution
NO_HANDOVER = 1.0, 1e30


class Beams(NamedTuple):
    """One light that casts, in the world's space."""

    direction: Array
    position: Array | None  # a sun has none
    cone: float  # the tangent of a spot light's outer angle
    reach: float
    map_size: int  # 0 suits the picture

    def key(self) -> object:
        return (
            self.direction.tobytes(),
            self.position is None or self.position.tobytes(),
            self.cone,
            self.reach,
        )


class Squares(NamedTuple):
    """Across a sun's light, in scene units; or on a plane one unit in front of a lamp."""

    middle: Array  # (n, 2)
    side: Array

    @classmethod
    def about(cls, middle: Array, least_side: Array) -> "Squares":
        side = 2 ** (np.ceil(8 * np.log2(least_side * (_PADDING / (1 - 1 / _STEPS)))) / 8)
        step = side[:, None] / _STEPS
        return cls(np.rint(middle / step) * step, side)

    @classmethod
    def round_boxes(cls, low: Array, high: Array, chosen: Array) -> "Squares":
        """`low` and `high` have x and y as their first rows."""
        low, high = span_of(low[:, :2], high[:, :2], chosen[:, None])
        return cls.about((low + high) / 2, np.maximum((high - low).max(axis=1), 1e-30))

    def touch(self, low: Array, high: Array) -> Array:
        middle, half = self.middle[..., None], self.side[:, None, None] / 2
        overlaps = (low[:, :2] < middle + half) & (high[:, :2] > middle - half)
        mask: Array = overlaps[:, 0] & overlaps[:, 1]
        return mask


class Windows(NamedTuple):
    """The views of shadow maps. Their depth is reversed, as any view's is.

    depths: its side as a depth (if negative, as a share of the depth; if 0, it is not used); how far single precision
        may move a depth; and its handover, as shaders/shadows.glsl has it
    """

    eye: Array
    rotation: Array
    projection: Array
    depths: Array
    casts: Array  # a mask of the rows that cast into it


def span_of(low: Array, high: Array, chosen: Array) -> tuple[Array, Array]:
    """The least and the greatest along the last axis; 0 and 1 where none is chosen."""
    least, most = (
        low.min(axis=-1, where=chosen, initial=np.inf),
        high.max(axis=-1, where=chosen, initial=-np.inf),
    )
    return np.where(least <= most, least, 0), np.where(least <= most, most, 1)


def basis_along(directions: Array) -> Array:
    """(n, 3, 3): right, up and backward, for looking each way."""
    x, y, z = -directions.T
    level, basis = np.hypot(x, z), np.zeros((len(directions), 3, 3))
    across, along = np.where(level > 1e-6, np.array([z, -x]) / np.maximum(level, 1e-6), [[1], [0]])
    basis[:, 0, 0], basis[:, 0, 2], basis[:, 2] = across, along, -directions
    basis[:, 1, 0], basis[:, 1, 1], basis[:, 1, 2] = y * along, z * across - x * along, -y * across
    return basis


def sun_windows(
    rotation: Array,
    squares: Squares,
    low: Array,
    high: Array,
    casts: Array,
    farthest: Array | float = -np.inf,
) -> Windows:
    """`low` and `high` are (n, 3, rows) boxes along `rotation`. Nothing beyond `farthest` along it is wanted."""
    step, (least, most) = squares.side / 8, span_of(low[:, 2], high[:, 2], casts)
    far = (np.floor(np.maximum(least, farthest) / step) - 1) * step
    span = np.maximum((np.ceil(most / step) + 1) * step - far, step)
    projection, depths = np.zeros((len(step), 4, 4)), np.empty((len(step), 4))
    projection[:, 0, 0], projection[:, 1, 1] = 2 / squares.side, -2 / squares.side
    projection[:, 2, 2], projection[:, 3, 3] = 1 / span, 1
    largest = (high - low).max(axis=(1, 2), where=casts[:, None], initial=0)
    depths[:, 0], depths[:, 1], depths[:, 2:] = (
        squares.side / span * casts.any(axis=1),
        4e-7 * (largest + span) / span,
        NO_HANDOVER,
    )
    return Windows(
        (np.column_stack([squares.middle, far])[:, None] @ rotation)[:, 0],
        rotation,
        projection,
        depths,
        casts,
    )


def lamp_windows(position: Array, rotation: Array, squares: Squares, near: Array, casts: Array) -> Windows:
    across, projection, depths = 2 / squares.side, np.zeros((len(near), 4, 4)), np.zeros((len(near), 4))
    projection[:, 0, 0], projection[:, 1, 1], projection[:, :2, 2] = (
        across,
        -across,
        across[:, None] * squares.middle * (1, -1),
    )
    projection[:, 2, 3], projection[:, 3, 2] = 2 ** np.floor(np.log2(near)), -1
    depths[:, 0], depths[:, 2:] = -squares.side * casts.any(axis=1), NO_HANDOVER
    return Windows(position, rotation, projection, depths, casts)
