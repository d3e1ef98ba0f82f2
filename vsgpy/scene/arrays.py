"""Checks that turn whatever a user passes into arrays of a known shape."""

import math
from collections.abc import Iterable
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]

CORNER_PICKS = np.array(list(product((0, 1), repeat=3)))
_AFFINE_TOLERANCE = 1e-6  # admits the noise of an inverse taken in float32


def real_array(value: ArrayLike, name: str) -> Array:
    """`value` as an array of real numbers; not a copy if it is one already."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be a rectangular array: its rows differ in length") from None
    if array.dtype.kind not in "fiu":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def rows_of(value: ArrayLike, name: str, *widths: int) -> Array:
    """`value` as an (n, width) array."""
    array = real_array(value, name)
    if array.ndim == 2 and array.shape[1] in widths:
        return array
    if array.shape == (0,):
        return array.reshape(0, widths[0])
    wanted = " or ".join(f"(n, {width})" for width in widths)
    raise ValueError(f"{name} must have shape {wanted}, not {array.shape}")


def all_finite(array: Array) -> bool:
    # A sum of squares is finite only if every term is. On the small arrays that big scenes are made of, it
    # takes half the time of any other test; on a large one, BLAS would wake threads that then spin.
    if array.size <= 4096 and math.isfinite(np.vdot(array, array)):
        return True
    return bool(np.isfinite(array).all())


def require_finite(array: Array, name: str) -> None:
    if not all_finite(array):
        where = ", ".join(map(str, np.argwhere(~np.isfinite(array))[0]))
        raise ValueError(f"{name}[{where}] is not a finite number")


def vector3(value: ArrayLike, name: str) -> Array:
    """A float64 copy of three finite numbers."""
    vector = real_array(value, name).astype(np.float64)
    if vector.shape != (3,):
        raise ValueError(f"{name} must be 3 numbers, not an array of shape {vector.shape}")
    require_finite(vector, name)
    return vector


def nonzero_vector3(value: ArrayLike, name: str) -> Array:
    """As `vector3`, for a direction of any length."""
    if not (vector := vector3(value, name)).any():
        raise ValueError(f"{name} must not be zero")
    return vector


def affine_matrix(value: ArrayLike, name: str) -> Array:
    """`value` as a finite (4, 4) array whose last row is 0 0 0 1."""
    matrix = real_array(value, name)
    if matrix.shape != (4, 4):
        raise ValueError(f"{name} must have shape (4, 4), not {matrix.shape}")
    require_finite(matrix, name)
    if matrix[3].tolist() != [0, 0, 0, 1]:
        require_affine(matrix, name)
    return matrix


def affine_matrices(value: ArrayLike, name: str) -> Array:
    """`value` as a finite (n, 4, 4) array whose last rows are 0 0 0 1."""
    stack = real_array(value, name)
    if stack.shape == (0,):
        return stack.reshape(0, 4, 4)
    if stack.ndim != 3 or stack.shape[1:] != (4, 4):
        raise ValueError(f"{name} must have shape (n, 4, 4), not {stack.shape}")
    require_finite(stack, name)
    if stack[:, 3].tobytes() != np.array([0, 0, 0, 1], stack.dtype).tobytes() * len(stack):
        require_affine(stack, name)
    return stack


def require_affine(matrices: Array, name: str) -> None:
    if np.abs(matrices[..., 3, :] - (0, 0, 0, 1)).max() > _AFFINE_TOLERANCE:
        raise ValueError(
            f"the last row of {name} must be 0 0 0 1: the translation goes in m[:3, 3]. Is it transposed?"
        )


def read_only(array: Array) -> Array:
    """A view that raises when written to, since such a write would never reach the picture."""
    return np.asarray(array.data.toreadonly())  # unlike a cleared flag, `setflags` cannot undo this


def owned(array: Array) -> Array:
    """For unpickling: a buffer sent out of band, as Dask sends them, may be read-only or someone else's."""
    return array if array.flags.owndata else array.copy()


def box_of(points: Array) -> Array:
    """The (2, 3) float64 minimum and maximum of one or more (n, 3) points."""
    if len(points) < 256:
        return np.array([points.min(axis=0), points.max(axis=0)], np.float64)
    # numpy reduces one long column far quicker than many short rows.
    return np.array([(column.min(), column.max()) for column in points.T], np.float64).T


def corners_of(box: Array) -> Array:
    """The (8, 3) corners of a (2, 3) box."""
    corners: Array = box[CORNER_PICKS, (0, 1, 2)]
    return corners


def unit(vectors: ArrayLike) -> Array:
    """(..., k) vectors, each scaled to a length of 1. Zero stays zero, and float32 stays float32."""
    array = np.asarray(vectors)
    array = array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    if array.ndim == 1:  # as the controls ask in every frame; einsum is slow to start
        direction: Array = array / (math.sqrt((array * array).sum()) or 1)
        return direction
    lengths = np.sqrt(np.einsum("...i,...i->...", array, array))
    directions: Array = array / np.where(lengths, lengths, 1)[..., None]
    return directions


def crosses(first: Iterable[Array], second: Iterable[Array]) -> Array:
    """Of (3, ...) vectors. Each axis stays contiguous, which np.cross does not keep."""
    (a, b, c), (u, v, w) = first, second
    return np.stack([b * w - c * v, c * u - a * w, a * v - b * u])
