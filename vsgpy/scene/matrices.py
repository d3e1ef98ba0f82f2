"""Builders of the usual 4x4 matrices. Each also takes a stack of arguments and returns a stack."""

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, nonzero_vector3, real_array, unit


def translate(offset: ArrayLike) -> Array:
    """Return the (4, 4) matrix that moves by a (3,) offset. With (n, 3) offsets, return (n, 4, 4)."""
    offsets = _triples(offset, "offset")
    matrices = _identities(offsets.shape[:-1])
    matrices[..., :3, 3] = offsets
    return matrices


def scale(factor: ArrayLike) -> Array:
    """Return the (4, 4) matrix that scales by one number or by (3,) factors. (n, 3) factors give (n, 4, 4)."""
    factors = _triples(np.repeat(factor, 3) if np.ndim(factor) == 0 else factor, "factor")
    matrices = _identities(factors.shape[:-1])
    matrices[..., range(3), range(3)] = factors
    return matrices


def rotate(degrees: ArrayLike, axis: ArrayLike) -> Array:
    """Return the (4, 4) matrix that rotates about `axis`. With (n,) angles, return (n, 4, 4).

    A positive angle turns anticlockwise, seen from the tip of the axis.
    """
    x, y, z = unit(nonzero_vector3(axis, "axis"))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    angles = np.radians(real_array(degrees, "degrees").astype(np.float64))[..., None, None]
    matrices = _identities(angles.shape[:-2])
    matrices[..., :3, :3] += np.sin(angles) * cross + (1 - np.cos(angles)) * (cross @ cross)
    return matrices


def _triples(value: ArrayLike, name: str) -> Array:
    array = real_array(value, name)
    if array.shape[-1:] != (3,):
        raise ValueError(f"{name} must have shape (3,) or (n, 3), not {array.shape}")
    return array


def _identities(shape: tuple[int, ...]) -> Array:
    return np.tile(np.eye(4), (*shape, 1, 1))


def largest_scale(matrix: Array) -> float:
    return float(np.linalg.norm(matrix[:3, :3], axis=0).max())
