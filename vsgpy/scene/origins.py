"""Choosing the point that a mesh's positions are kept relative to, so that float32 holds them well."""

import numpy as np

from vsgpy.scene.arrays import Array, box_of, read_only, require_finite
from vsgpy.scene.plain import FLOAT32_MAX, FLOAT64

NO_ORIGIN = read_only(np.zeros(3))

_FAR = 8  # positions more than this many of their own extents from the origin get a local origin
_COARSE = 8192  # past this, float32 steps by a thousandth, and a new origin is worth a whole upload
_SAMPLE = 512  # vertices, roughly


def local_origin(positions: Array) -> Array:
    """For (n, 3) positions. It is NO_ORIGIN unless they are wider than float32 and lie far from zero."""
    dtype = positions.dtype
    if (dtype.itemsize <= 4 and dtype.kind == "f") or not (count := len(positions)):
        return NO_ORIGIN
    sample = positions if count < _SAMPLE else positions[:: count // _SAMPLE | 1]
    sample = sample if dtype is FLOAT64 else sample.astype(FLOAT64)
    is_fine = np.vdot(sample, sample) <= _COARSE**2 * len(sample)
    # A closed shape often ends where it starts, so the second is taken from the middle.
    (x, y, z), (a, b, c) = positions[0].tolist(), positions[count // 2].tolist()
    if is_fine and max(abs(x), abs(y), abs(z)) <= _FAR * max(abs(x - a), abs(y - b), abs(z - c)):
        return NO_ORIGIN  # two vertices show that it is near, which spares measuring it
    if not (is_fine and len(sample) == count):
        require_finite(positions, "positions")
    (x, y, z), (a, b, c) = _halved_box(sample if len(sample) == count else positions)
    centre, reach = (x + a, y + b, z + c), max(a - x, b - y, c - z)
    if not is_fine and reach > _COARSE / 2 and (middle := _middle_without_strays(sample)) is not None:
        return middle
    return read_only(np.array(centre)) if max(map(abs, centre)) / _FAR > reach * 2 else NO_ORIGIN


def origin_for_room(positions: Array) -> Array | None:
    """For the first positions to arrive among vertices that are all zero. None if zero will do."""
    centre = local_origin(positions)
    return _rounded(centre) if _COARSE < np.abs(centre).max() <= FLOAT32_MAX else None


def _halved_box(positions: Array) -> list[list[float]]:
    """Half of the least and of the greatest coordinates, so that neither their sum nor their difference overflows."""
    if len(positions) > 64:
        halves: list[list[float]] = (box_of(positions) / 2).tolist()
    else:  # one call that sorts so few is quicker than two that reduce them
        columns = np.multiply(positions.T, 0.5, order="C")
        columns.sort()
        halves = [columns[:, 0].tolist(), columns[:, -1].tolist()]
    return halves


def _middle_without_strays(sample: Array) -> Array | None:
    """Strays may have stretched the box. None if the rest need no origin either."""
    placed = sample[sample.any(axis=1)].clip(-FLOAT32_MAX, FLOAT32_MAX)
    middle = np.sort(placed, axis=0)[len(placed) // 2]
    spread = np.sort(np.abs(placed - middle).max(axis=1))[len(placed) // 2]
    is_far = len(placed) > 2 and np.abs(middle).max() > max(_COARSE, 2 * _FAR * spread)
    return _rounded(middle) if is_far else None


def _rounded(origin: Array) -> Array:
    """To float32, so that positions at zero stay exactly there. Scanners write many."""
    return read_only(origin.astype(np.float32).astype(np.float64))
