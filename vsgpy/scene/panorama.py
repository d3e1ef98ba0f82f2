"""The picture of an environment: linear radiance by latitude and longitude."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, real_array, unit
from vsgpy.scene.color import LINEAR
from vsgpy.scene.node import Y_UP
from vsgpy.scene.texture import Texture

_BRIGHTEST = 1e30
_KEY_ANGLE = math.radians(20)  # how far from its middle the key light may reach


class KeyLight(NamedTuple):
    """The strongest compact source in a panorama, such as its sun."""

    towards: Array
    irradiance: Array  # linear RGB, on a surface that faces it
    spread: float  # its radius, in radians


class Panorama(Texture):
    """It cannot be changed. Lights that share one share its prefiltering too.

    radiance: (h, 2 h, 3 or 4), with the top row up. Bytes are sRGB, and anything else is linear. A texel that is
        infinite or NaN takes the mean of its neighbours

    Its `pixels` are half floats, which give the radiance when multiplied by `scale`.
    """

    def __init__(self, radiance: ArrayLike, name: str = "") -> None:
        super().__init__([[0.0]], wrap=("repeat", "clamp"), name=name)
        linear = _as_radiance(radiance, name or "an environment")
        self.scale = 2.0 ** max(math.frexp(float(linear.max()))[1] - 15, -100)
        self._size = linear.shape[1], linear.shape[0]
        self._pixels = np.ones((*linear.shape[:2], 4), np.float16)
        np.divide(linear, self.scale, out=self._pixels[..., :3], casting="same_kind")
        self._pixels.flags.writeable = False

    def resampled(self, height: int) -> Array:
        """(height, 2 height, 3) float32, in the units of `pixels`. Each texel is the mean over its solid angle."""
        pixels, width = self._host_copy()[..., :3], 2 * height
        if pixels.shape[:2] == (height, width):
            return pixels.astype(np.float32)
        edges = np.linspace(0, 1, pixels.shape[1] + 1), np.linspace(0, 1, width + 1)
        bands = np.array_split(pixels, 1 + pixels.size // 2**22)
        narrow = np.concatenate([_means(band.swapaxes(0, 1), *edges).swapaxes(0, 1) for band in bands])
        return _means(narrow, _zone_edges(len(pixels)), _zone_edges(height))

    @cached_property
    def key_light(self) -> KeyLight:
        directions, excess = self._excess(32)
        power = excess.sum(axis=1)
        middle = directions[((directions @ directions.T > math.cos(_KEY_ANGLE)) @ power).argmax()]
        directions, excess = self._excess(256)
        for _ in range(3):  # each step centres it better
            near = directions @ middle > math.cos(_KEY_ANGLE)
            if not (power := excess[near].sum(axis=1)).any():
                return KeyLight(np.array(Y_UP), np.zeros(3), _KEY_ANGLE)
            mean = power @ directions[near] / power.sum()
            middle = unit(mean)
        return KeyLight(middle, excess[near].sum(axis=0), 2 * math.sqrt(max(1 - float(mean @ middle), 0)))

    def _excess(self, height: int) -> tuple[Array, Array]:
        """(n, 3) directions, and the light that each gives beyond the mean radiance."""
        directions, solid_angles = texel_geometry(height)
        radiance = self.resampled(height).astype(np.float64) * self.scale
        mean = (radiance * solid_angles).sum(axis=(0, 1)) / (4 * math.pi)
        return directions.reshape(-1, 3), (np.maximum(radiance - mean, 0) * solid_angles).reshape(-1, 3)

    def _store(self, pixels: Array) -> None:
        if hasattr(self, "scale"):
            raise TypeError("a Panorama cannot be changed; give the light another")
        super()._store(pixels)

    def update(self, x: int, y: int, pixels: ArrayLike) -> None:
        self._store(np.asarray(pixels))


def texel_geometry(height: int) -> tuple[Array, Array]:
    """The (height, 2 height, 3) directions of a panorama's texels, and their (height, 1, 1) solid angles."""
    down, around = (np.arange(height)[:, None] + 0.5) / height, (np.arange(2 * height) + 0.5) / height - 1
    level, longitude = np.sin(math.pi * down), math.pi * around
    parts = np.broadcast_arrays(level * np.cos(longitude), np.cos(math.pi * down), level * np.sin(longitude))
    return np.stack(parts, axis=-1), np.diff(_zone_edges(height))[:, None, None] * math.pi / height


def _zone_edges(height: int) -> Array:
    """Solid angle grows in step with these, from row to row."""
    return 1 - np.cos(np.linspace(0, math.pi, height + 1))


def _means(values: Array, old_edges: Array, new_edges: Array) -> Array:
    """Along the first axis of (n, m, 3) values, each of which is constant between its edges."""
    edges = np.union1d(old_edges, new_edges)
    pieces = (
        values[old_edges.searchsorted(edges[:-1], "right") - 1]
        * np.diff(edges).astype(np.float32)[:, None, None]
    )
    sums: Array = np.add.reduceat(pieces, edges.searchsorted(new_edges[:-1]))
    return sums / np.diff(new_edges).astype(np.float32)[:, None, None]


def _as_radiance(value: ArrayLike, name: str) -> Array:
    given = real_array(value, name)
    if given.ndim != 3 or given.shape[2] not in (3, 4) or not given.size:
        raise ValueError(f"{name} must have shape (h, w, 3), not {given.shape}")
    given, (height, width) = given[..., :3], given.shape[:2]
    # Rows of one colour each mean the same at any width.
    if abs(width - 2 * height) > 1 + 0.1 * width and not (given == given[:, :1]).all():
        raise ValueError(
            f"{name} must be a latitude-longitude picture, twice as wide as it is high, not {width} x {height}"
        )
    if given.dtype == np.uint8:
        return LINEAR[given]
    radiance: Array = np.clip(
        given.astype(np.result_type(given, np.float32), copy=False), 0, _BRIGHTEST
    ).astype(np.float32, copy=False)
    if not (is_finite := np.isfinite(given)).all():
        if not (known := np.asarray(is_finite.all(axis=2))).any():
            raise ValueError(f"{name} has no texel that is finite")
        _fill_in(radiance, known)
    return radiance


def _fill_in(radiance: Array, known: Array) -> None:
    rows, columns = np.nonzero(~known)
    radiance[rows, columns] = 0
    sums, counts = np.zeros((len(rows), 3)), np.zeros(len(rows))
    for down, right in (-1, 0), (1, 0), (0, -1), (0, 1):
        beside = np.clip(rows + down, 0, len(known) - 1), (columns + right) % known.shape[1]
        sums, counts = sums + radiance[beside], counts + known[beside]
    radiance[rows, columns] = sums / np.maximum(counts, 1)[:, None]
    if not counts.all():  # inside a patch
        radiance[rows[counts == 0], columns[counts == 0]] = np.median(
            sums[counts > 0] / counts[counts > 0, None], axis=0
        )
