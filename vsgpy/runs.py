"""Runs in an array: of equal neighbours, or of given lengths."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_AT_ONCE = 2**16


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


def starts_of(counts: Array) -> Array:
    """Where each of a row of runs begins."""
    starts: Array = counts.cumsum() - counts
    return starts


def spans(starts: Array, counts: Array, step: int = 1) -> Array:
    """`counts[i]` numbers from each `starts[i]`, `step` apart, end to end."""
    joined: Array = np.repeat(starts - starts_of(counts) * step, counts) + np.arange(counts.sum()) * step
    return joined


def spread(counts: Array) -> tuple[Array, Array]:
    """For items of which each owner has so many: whose each is, and its number among those."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - starts_of(counts)[owners]


def runs(keys: Array) -> tuple[Array, Array, Array]:
    """The index at which each run starts, its length, and the run of each key."""
    lengths = run_lengths(starts := run_starts(keys), len(keys))
    return starts, lengths, np.arange(len(starts)).repeat(lengths)


def slices(count: int, length: int = _AT_ONCE) -> Iterator[slice]:
    """Working through a long array in these keeps temporary arrays small, and lets other threads run."""
    return (slice(start, min(start + length, count)) for start in range(0, count, length))
