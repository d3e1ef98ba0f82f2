"""The check that keeps bad indices from the GPU."""

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, real_array

NO_INDICES = np.empty(0, np.uint32)

_UINT32 = np.dtype(np.uint32)
_FEW = 4096  # up to so many, argmax is quicker than max


def checked_indices(value: ArrayLike | None, corners: int, vertex_count: int) -> tuple[Array | None, int]:
    """A flat uint32 copy, and how many vertices it needs.

    The copy is what gets checked, so another thread's write cannot slip in afterwards.
    """
    if value is None:
        if vertex_count % corners:
            raise ValueError(
                f"without indices, positions needs a multiple of {corners} rows, not {vertex_count}; "
                'for a point cloud pass topology="points"'
            )
        return None, 0
    given = value if type(value) is np.ndarray and value.dtype is _UINT32 else real_array(value, "indices")
    flat, shape = given.flatten(), given.shape
    if not (shape[1] == corners if len(shape) == 2 else len(shape) == 1 and shape[0] % corners == 0):
        raise ValueError(
            f"indices must have shape (n, {corners}), or be flat with a multiple of {corners} entries, not {shape}"
        )
    if not shape[0]:
        return NO_INDICES, 0
    if needs_cast := flat.dtype is not _UINT32:
        _require_whole_from_zero(flat)
    largest = flat.item(flat.argmax()) if len(flat) < _FEW else flat.max().item()
    if largest >= vertex_count:
        raise ValueError(
            f"indices holds {largest}, past the last of {vertex_count} vertices; they count from 0"
        )
    return (flat.astype(_UINT32, copy=False), int(largest) + 1) if needs_cast else (flat, largest + 1)


def _require_whole_from_zero(flat: Array) -> None:
    kind = flat.dtype.kind
    if kind == "f" and not (flat == np.floor(flat)).all():
        raise ValueError("indices must be whole numbers")
    if kind != "u" and flat.item(flat.argmin()) < 0:
        raise ValueError(f"indices holds {flat.min()}, but vertices count from 0")
