"""Quick proofs that a small array is sound, for scenes that make or edit thousands of them at a time.

Each numpy call costs about as much as looking through a small array's bytes several times. So these read the bytes,
and know only the usual input. What they cannot vouch for goes to the checks in arrays.py, which word the errors.
"""

import sys
from typing import Any

import numpy as np

from vsgpy.scene.arrays import Array, affine_matrix, all_finite

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
FLOAT32_MAX = float(np.finfo(np.float32).max)

_MOST_BYTES = 2048  # past this, numpy is quicker
_LAST_ROWS = {dtype: np.array([0, 0, 0, 1], dtype).tobytes() for dtype in (FLOAT32, FLOAT64)}
# Of each number, the byte that has its sign and the top seven bits of its exponent.
_TOP_BYTES = {size: slice(size - 1 if sys.byteorder == "little" else 0, None, size) for size in (4, 8)}


def is_finite(floats: Array) -> bool:
    """`all_finite` for float32 or float64. In an infinity or a NaN, every bit of the exponent is set."""
    if floats.nbytes <= _MOST_BYTES:
        tops = floats.tobytes()[_TOP_BYTES[floats.itemsize]]
        if 0x7F not in tops and 0xFF not in tops:
            return True
    return all_finite(floats)


def surely_fits_float32(values: Array) -> bool:
    """Whether they are known to be finite as float32. False proves nothing."""
    if values.dtype is FLOAT32:
        return is_finite(values)
    return values.dtype is FLOAT64 and values.size <= 4096 and float(np.vdot(values, values)) < FLOAT32_MAX**2


def checked_matrix(value: Any) -> Array:
    """`affine_matrix`, in half the time for a sound array of floats."""
    if type(value) is np.ndarray and value.shape == (4, 4):
        last_row = _LAST_ROWS.get(value.dtype)
        if last_row and value.tobytes().endswith(last_row) and is_finite(value):
            return value
    return affine_matrix(value, "matrix")
