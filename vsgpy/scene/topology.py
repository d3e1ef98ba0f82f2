"""What is joined to what in a mesh. A class or a component is named by the index of one of its members."""

import numpy as np

from vsgpy.scene.arrays import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def vertex_classes(positions: Array, groups: Array | None = None) -> Array:
    """For each of (n, 3) float positions, the index of one vertex that stands for all at exactly that place.

    groups: (n,) whole numbers. Vertices of different groups are never in one class.
    """
    bits = (positions + 0.0).view(f"u{positions.itemsize}")  # the sum turns -0 into 0
    return by_key(hashed(*bits.T) if groups is None else hashed(groups, *bits.T))


def edge_classes(tails: Array, heads: Array) -> Array:
    """For each half-edge, the index of one that stands for all between the same two points, either way round."""
    return by_key(
        np.minimum(tails, heads).astype(np.uint64) << 32 | np.maximum(tails, heads).astype(np.uint64)
    )


def hashed(*columns: Array) -> Array:
    """A uint64 for each row of these columns of whole numbers."""
    hashes = np.ones(len(columns[0]), np.uint64)
    for column in columns:
        hashes += column.astype(np.uint64)
        hashes *= _GOLDEN
        hashes ^= hashes >> 32
        hashes *= _GOLDEN
    return hashes


def by_key(keys: Array) -> Array:
    """The groups of equal unsigned keys. A hash table finds them several times faster than np.unique."""
    bits = len(keys).bit_length() + 1
    table, hashes = np.empty(1 << bits, np.int32), keys * _GOLDEN
    slots = (hashes >> 64 - bits).view(np.int64)
    table[slots] = np.arange(len(keys), dtype=np.int32)
    groups = table[slots].astype(np.intp)
    collided = np.flatnonzero(keys[groups] != keys)
    if len(collided):
        groups[collided] = collided[by_key(hashes[collided])]
    return groups


def by_links(first: Array, second: Array, count: int) -> Array:
    """The connected components of `count` items, where each of `first` is linked to its `second`."""
    groups = np.arange(count)
    while len(first):
        np.minimum.at(groups, np.maximum(first, second), np.minimum(first, second))
        groups = by_root(groups)
        first, second = groups[first], groups[second]
        apart = np.flatnonzero(first != second)
        first, second = first[apart], second[apart]
    return groups


def by_root(parents: Array) -> Array:
    """The trees of a forest, in which a root is its own parent."""
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return parents


def cheapest(groups: Array, costs: Array) -> Array:
    """The same groups, each named by its member of least cost."""
    least = np.full(groups.max(initial=0) + 1, np.inf)
    np.minimum.at(least, groups, costs)
    winners, names = np.flatnonzero(costs == least[groups]), np.empty(len(least), np.intp)
    names[groups[winners]] = winners
    return names.take(groups)


def numbered(ids: Array) -> tuple[Array, Array]:
    """The distinct values of small `ids`, ascending, and each id's place among them."""
    is_used = np.zeros(ids.max(initial=0) + 1, bool)
    is_used[ids] = True
    used, places = np.flatnonzero(is_used), np.empty(len(is_used), np.intp)
    places[used] = np.arange(len(used))
    return used, places[ids]


def greatest(groups: Array, values: Array, count: int) -> Array:
    """The greatest of the float64 values in each of `count` groups; minus infinity where there is none."""
    most = np.full(count, -np.inf)
    np.maximum.at(most, groups, values)
    return most
