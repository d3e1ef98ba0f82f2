"""OpenCV's two models of a real lens, for many lenses at once.

Both bend the distance from the axis by a ratio of polynomials, in the tangent of a ray's angle or, for a fisheye,
in the angle itself. The ordinary model then adds a tangential term. shaders/through_lens.frag undoes them likewise.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, read_only, real_array, require_finite

_WIDEST = math.radians(89.9)
_ANGLES = np.linspace(0, _WIDEST, 1024)


def checked_distortion(value: ArrayLike | None, fisheye: bool, leading_axes: int = 0) -> Array | None:
    """(..., 8) coefficients in OpenCV's order, or (..., 4) for a fisheye. None if they bend nothing."""
    if isinstance(fisheye, float) or fisheye not in (False, True):
        raise ValueError(f"fisheye must be True or False, not {fisheye!r}; near and far are given by name")
    given = real_array((0, 0, 0, 0) if value is None else value, "distortion").astype(np.float64)
    if given.ndim > 1 and 1 in given.shape[-2:]:  # OpenCV gives a row or a column
        given = given.reshape(*given.shape[:-2], given.shape[-2] * given.shape[-1])
    counts = (4,) if fisheye else (4, 5, 8)
    if not fisheye and given.shape[-1:] in ((12,), (14,)):
        if given[..., 8:].any():
            raise ValueError(
                "a distortion with thin prism or tilt coefficients is not supported; calibrate with at most 8"
            )
        given = given[..., :8]
    if not 0 < given.ndim <= 1 + leading_axes or given.shape[-1] not in counts:
        hint = "; near and far are given by name" if not given.ndim else ""
        raise ValueError(
            f"distortion must have {' or '.join(map(str, counts))} coefficients, not shape {given.shape}{hint}"
        )
    require_finite(given, "distortion")
    padded = np.zeros((*given.shape[:-1], counts[-1]))
    padded[..., : given.shape[-1]] = given
    return read_only(padded) if fisheye or padded.any() else None


class Distortion(NamedTuple):
    """Its arrays are (terms, ...), and broadcast with the points that they are used on."""

    above: Array  # the 4 terms of the numerator, after its 1
    below: Array  # and the 3 of the denominator
    tangential: Array
    limit: Array  # (...): the tangent, or the angle, up to which the picture spreads outwards
    fisheye: bool

    @classmethod
    def of(cls, coefficients: Array, fisheye: bool) -> "Distortion":
        """From what `checked_distortion` gives."""
        given = np.moveaxis(coefficients, -1, 0)
        zeros = np.zeros_like(given[:3])
        terms = (
            (given, zeros, zeros[:2])
            if fisheye
            else (np.concatenate([given[[0, 1, 4]], zeros[:1]]), given[5:], given[2:4])
        )
        steps = _ANGLES if fisheye else np.tan(_ANGLES)
        sampled = cls(terms[0][..., None], terms[1][..., None], terms[2], steps, fisheye)
        with np.errstate(all="ignore"):
            spreads = np.diff(steps * sampled._gain(steps * steps)[0]) > 0
        return cls(
            *terms,
            steps[np.where(spreads.all(axis=-1), -1, np.maximum(spreads.argmin(axis=-1) - 1, 0))],
            fisheye,
        )

    @property
    def folds(self) -> Array:
        """Whether the picture turns back before a ray is at right angles to the axis."""
        folds: Array = self.limit < (_WIDEST if self.fisheye else math.tan(_WIDEST)) * (1 - 1e-9)
        return folds

    def bent(self, x: Array, y: Array) -> tuple[Array, Array]:
        """From the slopes of rays to the picture, before K. It is NaN past the `limit`."""
        slope = np.hypot(x, y)
        measure = np.arctan(slope) if self.fisheye else slope
        squared = np.where(measure <= self.limit, measure * measure, np.nan)
        gain = self._gain(squared)[0] * (measure / np.maximum(slope, 1e-300) if self.fisheye else 1)
        shift_x, shift_y = self._shift(x, y)
        return x * gain + shift_x, y * gain + shift_y

    def rays(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Undoes `bent`: (..., 3) directions with z forward, and whether each is exact, and not only at the `limit`."""
        with np.errstate(all="ignore"):
            measure = self._measure_at(radius := np.hypot(x, y))
            across = np.where(radius > 0, (np.sin(measure) if self.fisheye else measure) / radius, 0)
            ray_x, ray_y, ray_z = (
                x * across,
                y * across,
                np.cos(measure) if self.fisheye else np.ones_like(measure),
            )
            for _ in range(6 if self.tangential.any() else 0):
                ray_x, ray_y = self._newton_step(ray_x, ray_y, x, y)
            seen_x, seen_y = self.bent(ray_x / ray_z, ray_y / ray_z)
        return np.stack([ray_x, ray_y, ray_z], axis=-1), np.hypot(seen_x - x, seen_y - y) < 1e-6

    def _gain(self, squared: Array) -> tuple[Array, Array]:
        """The ratio of the polynomials, and its derivative by the square."""
        (a, b, c, d), (e, f, g) = self.above, self.below
        top, bottom = (
            1 + squared * (a + squared * (b + squared * (c + squared * d))),
            1 + squared * (e + squared * (f + squared * g)),
        )
        top_rate, bottom_rate = (
            a + squared * (2 * b + squared * (3 * c + squared * 4 * d)),
            e + squared * (2 * f + squared * 3 * g),
        )
        return top / bottom, (top_rate - top / bottom * bottom_rate) / bottom

    def _shift(self, x: Array, y: Array) -> tuple[Array, Array]:
        (p, q), squared = self.tangential, x * x + y * y
        return 2 * p * x * y + q * (squared + 2 * x * x), p * (squared + 2 * y * y) + 2 * q * x * y

    def _measure_at(self, radius: Array) -> Array:
        """By Newton's method, halving where it would leave the range that holds the answer."""
        low, high = np.zeros_like(radius), self.limit + np.zeros_like(radius)
        measure: Array = np.minimum(radius, 0.9 * high)
        for _ in range(40):
            gain, rate = self._gain(measure * measure)
            excess = measure * gain - radius
            if not (np.minimum(np.abs(excess), high - low) > 1e-12).any():
                break
            low, high = np.where(excess < 0, measure, low), np.where(excess > 0, measure, high)
            better = measure - excess / (gain + 2 * measure * measure * rate)
            measure = np.where(
                (low <= better) & (better <= high), better, (low + np.minimum(high, 4 * low + 1)) / 2
            )
        return measure

    def _newton_step(self, x: Array, y: Array, wanted_x: Array, wanted_y: Array) -> tuple[Array, Array]:
        (p, q), (gain, rate), (shift_x, shift_y) = (
            self.tangential,
            self._gain(x * x + y * y),
            self._shift(x, y),
        )
        off_x, off_y = x * gain + shift_x - wanted_x, y * gain + shift_y - wanted_y
        xx, yy = gain + 2 * (rate * x * x + p * y + 3 * q * x), gain + 2 * (rate * y * y + 3 * p * y + q * x)
        xy = 2 * (rate * x * y + p * x + q * y)
        determinant = xx * yy - xy * xy
        return x - (yy * off_x - xy * off_y) / determinant, y - (xx * off_y - xy * off_x) / determinant
