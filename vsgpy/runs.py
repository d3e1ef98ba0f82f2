"""Runs of equal neighbours in an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def run_starts(*keys: Array) -> Array:
    """The indices at which any of these equally long arrays takes a new value."""
    starts = np.zeros(len(keys[0]), bool)
    starts[:1] = True
    later = starts[1:]
    for key in keys:
        later |= key[1:] != key[:-1]
    return starts.nonzero()[0]


def run_lengths(starts: Array, total: int) -> Array:
    """Several times quicker than np.diff on short arrays, which every small edit makes."""
    lengths = np.empty_like(starts)
    lengths[:-1], lengths[-1:] = starts[1:], total
    lengths -= starts
    return lengths


def spread(counts: Array) -> tuple[Array, Array]:
    """For items of which each owner has so many: whose each is, and its number among those."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]


def runs(keys: Array) -> tuple[Array, Array, Array]:
    """The index at which each run starts, its length, and the run of each key."""
    lengths = run_lengths(starts := run_starts(keys), len(keys))
    return starts, lengths, np.arange(len(starts)).repeat(lengths)
