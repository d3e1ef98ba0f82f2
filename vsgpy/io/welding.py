"""From corners that each choose their own attributes to vertices with one index, as a GPU needs."""

from collections.abc import Iterator

import numpy as np

from vsgpy.scene.arrays import Array


def weld(positions: Array, *others: Array) -> tuple[Array, list[Array]]:
    """Merge the corners that agree in every column. `positions` holds each corner's position number.

    Returns each corner's vertex, and the same columns with a row for each vertex.
    """
    indices, used = _compact(positions)
    if not others:
        return indices, [used]
    # Most corners agree with any other at their position, so only those on seams are sorted.
    chosen = np.empty(len(used), np.intp)
    chosen[indices] = np.arange(len(indices))
    seam = np.flatnonzero(np.any([column != column[chosen][indices] for column in others], axis=0))
    if len(seam):
        seam = seam[np.lexsort([column[seam] for column in (*others, positions)])]
        is_new = np.ones(len(seam), bool)
        is_new[1:] = np.any([np.diff(column[seam]) != 0 for column in (positions, *others)], axis=0)
        indices[seam] = len(used) - 1 + np.cumsum(is_new)
        chosen = np.concatenate([chosen, seam[is_new]])
    return indices, [column[chosen] for column in (positions, *others)]


def groups(keys: Array) -> Iterator[tuple[int, Array | slice]]:
    """Each distinct key, with the rows that have it."""
    if len(keys) and (keys == keys[0]).all():
        yield int(keys[0]), slice(None)
    elif len(keys):
        order = np.argsort(keys, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            yield int(keys[rows[0]]), rows


def _compact(numbers: Array) -> tuple[Array, Array]:
    """`numbers` renumbered from 0 without gaps, and the old number of each new one."""
    low, high = int(numbers.min()), int(numbers.max())
    if high - low > 8 * len(numbers):
        used, renumbered = np.unique(numbers, return_inverse=True)
        return renumbered.astype(np.uint32), used
    offsets = numbers - low if low else numbers
    is_used = np.zeros(high - low + 1, bool)
    is_used[offsets] = True
    used = np.flatnonzero(is_used) + low
    if len(used) == len(is_used):
        return offsets.astype(np.uint32), used
    return (np.cumsum(is_used, dtype=np.uint32) - 1)[offsets], used
