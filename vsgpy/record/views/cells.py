"""What is drawn for each camera: its own picture, or the parts of one that is too large or that a lens bends.

A real lens's picture is cut into cells. Each is drawn by a pinhole camera that is turned towards it, with twice the
resolution that it needs anywhere, and is then resampled along each pixel's own ray.
"""

import math
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.scene import Cameras
from vsgpy.scene.arrays import unit
from vsgpy.scene.distortion import Distortion
from vsgpy.scene.pose import TO_OPENCV

Size = tuple[int, int]

_OVERLAP = 32  # pixels round a part of a large picture, as round a Renderer's tiles
_DENSITY, _MOST_DENSITY = 2, 8  # texels of a pinhole's picture to a pixel, and to one at the lens's axis
_BORDER = 4  # texels round what a cell reads
_LEAST_COSINE = math.cos(math.radians(55))  # of a ray's angle from its pinhole's axis
_SAMPLES = 9  # along each side of a cell


class Cells(NamedTuple):
    """Each picture has `grid` cells, across and down, and theirs follow each other in rows."""

    cameras: Cameras
    grid: Size
    size: Size  # in the picture
    drawn_size: Size
    margin: int = 0  # of what is drawn, if there is no lens
    lenses: Array | None = None  # (n, 8, 4), as shaders/through_lens.frag has them
    turns: Array | None = None  # (n, 3, 3): from the picture's view space to each camera's

    @property
    def each(self) -> int:
        return self.grid[0] * self.grid[1]

    @property
    def pixel_scale(self) -> float:
        return 1.0 if self.lenses is None else _DENSITY

    def origin(self, cell: int) -> Size:
        down, across = divmod(cell % self.each, self.grid[0])
        return across * self.size[0], down * self.size[1]


def cells_of(cameras: Cameras, size: Size, largest: int) -> Cells:
    """None is drawn with a side of more than `largest`. Raises ValueError if a lens folds back inside the picture."""
    if cameras.distortion is not None:
        return _lens_cells(cameras, cameras.distortion, size, largest)
    if max(size) <= largest:
        return Cells(cameras, (1, 1), size, size)
    grid = _divided(size, ((largest - 2 * _OVERLAP) // 2 * 2,) * 2)
    width, height = (side + side % 2 for side in _divided(size, grid))
    lenses = cameras.intrinsics(size)[:, None].repeat(grid[0] * grid[1], axis=1)
    lenses[..., :2, 2] -= _origins(grid, (width, height)) - _OVERLAP
    parts = replace(cameras[np.arange(len(cameras)).repeat(lenses.shape[1])], K=lenses.reshape(-1, 3, 3))
    return Cells(parts, grid, (width, height), (width + 2 * _OVERLAP, height + 2 * _OVERLAP), _OVERLAP)


class _Pinholes(NamedTuple):
    """Its arrays are by lens, and then by cell."""

    grid: Size
    size: Size
    drawn_size: Size
    turns: Array  # in OpenCV's axes
    intrinsics: Array
    words: Array
    stretches: Array  # the least and the most depth in a cell, for a depth of 1 in the picture


def _lens_cells(cameras: Cameras, coefficients: Array, size: Size, largest: int) -> Cells:
    lenses = np.column_stack([cameras.intrinsics(size).reshape(-1, 9), coefficients])
    distinct = lenses[:1] if (lenses == lenses[0]).all() else lenses
    found = _pinholes(distinct.tobytes(), len(distinct), cameras.fisheye, size, largest)
    turns, intrinsics, words, stretches = (
        np.broadcast_to(each, (len(cameras), *each.shape[1:])).reshape(-1, *each.shape[2:])
        for each in found[3:]
    )
    parts, turns = (
        cameras[np.arange(len(cameras)).repeat(found.turns.shape[1])],
        TO_OPENCV * turns * TO_OPENCV.T,
    )
    parts = replace(parts, rotation=turns @ parts.rotation, K=intrinsics, distortion=None, fisheye=False)
    parts = replace(parts, near=parts.near * stretches[:, 0], far=parts.far * stretches[:, 1])
    return Cells(parts, *found[:3], 0, words, None if (found.turns == np.eye(3)).all() else turns)


@lru_cache(maxsize=4)
def _pinholes(packed: bytes, number: int, fisheye: bool, size: Size, largest: int) -> _Pinholes:
    """`packed` has each lens's K and coefficients. It takes the fewest cells that will do."""
    lenses = np.frombuffer(packed).reshape(number, -1)
    intrinsics, distortion = (
        lenses[:, :9].reshape(-1, 3, 3),
        Distortion.of(lenses[:, None, None, 9:], fisheye),
    )

    def rays(pixels: Array) -> tuple[Array, Array]:
        """Of (cells, points, 2) pixels."""
        across = (pixels - intrinsics[:, None, None, :2, 2]) @ np.linalg.inv(
            intrinsics[:, None, :2, :2]
        ).swapaxes(2, 3)
        directions, is_exact = distortion.rays(across[..., 0], across[..., 1])
        return unit(directions), is_exact

    spread = np.stack(np.meshgrid(*[np.linspace(0, 1, _SAMPLES)] * 2), axis=-1).reshape(1, -1, 2)
    lost = ~rays(spread * (np.array(size) - 1))[1].all(axis=(1, 2)) & (
        distortion.folds[:, 0, 0] | (not fisheye)
    )
    if lost.any():
        which = f"camera {lost.argmax()}'s" if number > 1 else "the"
        raise ValueError(
            f"{which} distortion folds back inside a picture of {size[0]} x {size[1]}, so that pixels near its corners "
            "have no ray; check the order of the coefficients, and that K is for this size"
        )
    for cuts in count(1):
        grid = _divided((cuts * size[0], cuts * size[1]), (max(size),) * 2)
        cell = _divided(size, grid)
        origins = _origins(grid, cell)
        pixels = np.minimum(origins[:, None] + spread * (np.array(cell) - 1), np.array(size) - 1)
        directions, is_exact = rays(pixels)
        is_narrow = cuts == 1 and directions[..., 2].min() >= _LEAST_COSINE
        turns = _turns_towards(directions.mean(axis=2) * (0, 0, 1) if is_narrow else directions.mean(axis=2))
        turned = directions @ turns.swapaxes(2, 3)
        if turned[..., 2].min() < _LEAST_COSINE and cell != (1, 1):
            continue
        plane = turned[..., :2] / turned[..., 2:]
        low, high = plane.min(axis=2), plane.max(axis=2)
        focal = intrinsics[:, (0, 1), (0, 1)].max(axis=1)[:, None]
        focal = np.clip(_DENSITY * _densities(pixels, plane, is_exact), focal / 16, _MOST_DENSITY * focal)
        spans = np.maximum(1.01 * (high - low), 1 / focal[..., None])
        width, height = (
            16 * math.ceil(side / 16) for side in (spans * focal[..., None]).max(axis=(0, 1)) + 2 * _BORDER
        )
        if max(width, height) <= largest:
            break
    focal = ((np.array([width, height]) - 2 * _BORDER) / spans).min(axis=2)
    pinholes = np.zeros_like(turns)
    pinholes[..., 0, 0], pinholes[..., 1, 1], pinholes[..., 2, 2] = focal, focal, 1
    pinholes[..., :2, 2] = (np.array([width, height]) - 1) / 2 - focal[..., None] * (low + high) / 2
    words = _words(intrinsics, distortion, origins, pinholes @ turns)
    depths = turned[..., 2] / directions[..., 2]
    stretches = np.stack([depths.min(axis=2), depths.max(axis=2)], axis=-1)
    return _Pinholes(grid, cell, (width, height), turns, pinholes, words, stretches)


def _densities(pixels: Array, plane: Array, is_exact: Array) -> Array:
    """The most pixels to a unit of each cell's plane, between neighbouring samples."""
    pixels, plane = (each.reshape(*each.shape[:-2], _SAMPLES, _SAMPLES, 2) for each in (pixels, plane))
    plane = np.where(is_exact.reshape(*plane.shape[:-1], 1), plane, np.nan)
    with np.errstate(all="ignore"):
        ratios = [
            np.linalg.norm(np.diff(pixels, axis=axis), axis=-1)
            / np.linalg.norm(np.diff(plane, axis=axis), axis=-1)
            for axis in (-2, -3)
        ]
    most: Array = np.maximum(*(np.fmax.reduce(each, axis=(-1, -2), initial=0) for each in ratios))
    return most


def _turns_towards(directions: Array) -> Array:
    """The shortest, whose last rows are those directions."""
    x, y, z = np.moveaxis(unit(directions), -1, 0)
    rows = (1 - x * x / (1 + z), -x * y / (1 + z), -x), (-x * y / (1 + z), 1 - y * y / (1 + z), -y), (x, y, z)
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def _words(intrinsics: Array, distortion: Distortion, origins: Array, to_pinholes: Array) -> Array:
    words = np.zeros((*to_pinholes.shape[:2], 8, 4), np.float32)
    words[:, :, 0, :3], words[:, :, 1, :2] = (
        intrinsics[:, None, (0, 0, 1), (0, 1, 1)],
        intrinsics[:, None, :2, 2] - origins,
    )
    words[:, :, 1, 2], words[:, :, 1, 3], words[:, :, 5:, :3] = (
        distortion.limit[..., 0],
        distortion.fisheye,
        to_pinholes,
    )
    for word, terms in enumerate(distortion[:3], start=2):
        words[:, :, word, : len(terms)] = np.moveaxis(terms[..., 0], 0, -1)
    return words


def _divided(size: Size, by: Size) -> Size:
    return -(-size[0] // by[0]), -(-size[1] // by[1])


def _origins(grid: Size, cell: Size) -> Array:
    down, across = np.divmod(np.arange(grid[0] * grid[1]), grid[0])
    return np.column_stack([across * cell[0], down * cell[1]])
