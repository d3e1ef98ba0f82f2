"""Triangles for the inside of loops that may cross, touch and nest in any way.

Level lines through every corner and crossing cut the plane into *slabs*. In a slab no two pieces of the loops cross,
so counting them from left to right finds the trapezoids that are inside. Corners are snapped to a fine grid, which
makes the count exact: every slab has as many pieces going up as down, and no rounding can make the filling leak.
Since a level cuts every side that it passes, a wide and busy cluster is first cut into upright strips.
"""

from typing import NamedTuple

import numpy as np

from vsgpy.runs import spread, starts_of
from vsgpy.scene.arrays import Array
from vsgpy.scene.topology import greatest

_GRID = 2**22  # steps across a cluster; about as fine as float32, whose noise would only add thin slabs
_BITS = 23  # for a coordinate in a key
_MASK = 2**_BITS - 1
_HAIRLINE = 2  # steps; sides that are so close touch
_PIECES_PER_SIDE = 40  # a cluster's budget grows by this
_SIDES_ACROSS_STRIP = 4
_MOST_STRIPS = 256
_MOST_ROUNDS = 24  # of looking for crossings


class Filling(NamedTuple):
    points: Array  # complex
    sources: Array  # for each, the index of a given point near it
    triangles: Array  # (t, 3), anticlockwise


class _Sides(NamedTuple):
    """Straight pieces of loops, each with its lower end first."""

    cells: Array  # the loops of each cell are closed, and are filled by themselves
    x: Array  # (2, n) float64
    y: Array  # (2, n) whole numbers
    windings: Array  # what passing one from left to right adds to the winding number
    sources: Array

    def of(self, rows: Array) -> "_Sides":
        return _Sides(*(column.take(rows, axis=-1) for column in self))

    def upright(self) -> "_Sides":
        """With the ends of those that run downwards swapped."""
        falls = self.y[0] > self.y[1]
        x, y = np.where(falls, self.x[::-1], self.x), np.where(falls, self.y[::-1], self.y)
        return self._replace(x=x, y=y, windings=np.where(falls, -self.windings, self.windings))

    def transposed(self) -> "_Sides":
        return self._replace(x=self.y.astype(float), y=self.x.round().astype(np.int64)).upright()

    def keys(self) -> Array:
        keys: Array = self.cells << _BITS | self.y
        return keys

    def cut(self, levels: Array, first: Array, counts: Array) -> "_Sides":
        """Each in `counts` pieces, from the slab above its `first` level on. The slabs are their cells."""
        owners, steps = spread(counts)
        sides, slabs = self.of(owners), first[owners] + steps
        y = np.clip(np.stack([levels[slabs], levels[slabs + 1]]) & _MASK, *sides.y)
        heights = sides.y[1] - sides.y[0]
        shares = np.where(heights, (y - sides.y[0]) / np.maximum(heights, 1), [[0], [1]])
        return sides._replace(cells=slabs, x=sides.x[0] + shares * (sides.x[1] - sides.x[0]), y=y)


def swept(points: Array, following: Array, clusters: Array, budget: int) -> tuple[Filling, Array]:
    """Fill the loops in which a side runs from each complex point to the one `following`, each cluster by itself.

    Also returns flags for the clusters that are left empty, because they would take over `budget` pieces too many.
    """
    sizes = np.bincount(clusters)
    axes = np.stack([points.real, points.imag])
    low = -np.stack([greatest(clusters, -axis, len(sizes)) for axis in axes])
    steps = np.stack([greatest(clusters, axis, len(sizes)) for axis in axes]) - low
    steps = np.maximum(steps.max(axis=0) / _GRID, 1e-300)
    x, y = ((axes - low[:, clusters]) / steps[clusters]).round()
    ends, allowed = np.stack([np.arange(len(points)), following]), budget + _PIECES_PER_SIDE * sizes
    sides = _Sides(clusters, x[ends], y[ends].astype(np.int64), np.full(len(points), -1), ends[0]).upright()
    left, right, is_over = _trapezoids(_in_strips(sides, allowed), clusters, allowed)
    x, y, sources, triangles = _triangles(left, right, clusters)
    owners = clusters[sources]
    return Filling(
        low[0, owners] + 1j * low[1, owners] + (x + 1j * y) * steps[owners], sources, triangles
    ), is_over


def _in_strips(sides: _Sides, allowed: Array) -> _Sides:
    """The sides with a cell for each strip, and with more along the cuts, so that each strip's loops are closed."""
    clusters, sizes = sides.cells, np.bincount(sides.cells)
    first, last = np.unique(sides.keys(), return_inverse=True)[1].reshape(2, -1)
    pieces = np.bincount(clusters, last - first)
    strips = np.minimum(pieces / sizes // _SIDES_ACROSS_STRIP, _MOST_STRIPS).astype(np.intp)
    strips[(strips < 4) | (pieces < 10_000)] = 1
    if strips.max() == 1:
        return sides
    turned = sides.transposed()
    keys = turned.keys()
    owners, steps = spread(strips)
    cuts = np.sort(keys[0])[starts_of(sizes)[owners] + steps * sizes[owners] // strips[owners]]
    cuts = np.unique(np.concatenate([cuts, np.arange(len(sizes)) << _BITS | _MASK]))
    first, last = cuts.searchsorted(keys, "right") - 1  # a point on a cut is in the strip to its right
    is_long = np.bincount(clusters, last - first) > allowed
    if is_long.any():  # so many sides run across these clusters that strips would not help
        is_first = np.diff(cuts >> _BITS, prepend=-1) > 0
        cuts = cuts[~is_long[cuts >> _BITS] | is_first | (cuts & _MASK == _MASK)]
        first, last = cuts.searchsorted(keys, "right") - 1
    parts = turned.cut(cuts, first, last - first + 1)
    # Going up a cut, the winding number changes at each side that crosses it.
    crossing = parts.of(np.flatnonzero(parts.cells > first.repeat(last - first + 1)))
    crossing = crossing.of(np.lexsort((crossing.x[0], crossing.cells)))
    windings = crossing.windings.cumsum()
    rows = np.flatnonzero(windings)
    heights = np.stack([crossing.x[0, rows], crossing.x[0, rows + 1]])
    seams = crossing.of(rows)._replace(x=heights, y=crossing.y[0, [rows, rows]], windings=-windings[rows])
    others = seams._replace(cells=seams.cells - 1, windings=-seams.windings)
    return _joined([parts, seams, others]).transposed()


def _trapezoids(sides: _Sides, clusters: Array, allowed: Array) -> tuple[_Sides, _Sides, Array]:
    """The left and right sides of the trapezoids that are inside, and flags for the clusters over their budget."""
    crossings, spent, lefts, rights = np.empty(0, np.int64), np.zeros(len(allowed)), [], []
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        levels, places = np.unique(np.concatenate([sides.keys().ravel(), crossings]), return_inverse=True)
        first, last = places[: 2 * len(sides.cells)].reshape(2, -1)
        owners = clusters[sides.sources]
        spent += np.bincount(owners, last - first, len(spent))
        sides = sides.cut(levels, first, (last - first) * (spent <= allowed)[owners])
        # Where one solid ends as the next begins, the beginning is counted first, and so they are one.
        middles = (sides.x[0] + sides.x[1]) / 2 - np.sign(sides.windings) * _HAIRLINE / 2
        sides = sides.of(np.argsort((sides.cells << _BITS) + middles))
        below, above = sides.x[:, :-1] - sides.x[:, 1:]
        is_swapped = (np.maximum(below, above) > 2 * _HAIRLINE) & (below * above < 0)
        rows = np.flatnonzero(is_swapped & (sides.cells[:-1] == sides.cells[1:]) & (rounds_left > 0))
        bottoms, tops = sides.y[:, rows]
        heights = (
            (bottoms + (tops - bottoms) * below[rows] / (below[rows] - above[rows])).round().astype(np.int64)
        )
        crossings = (sides.cells[rows] << _BITS | heights)[(bottoms < heights) & (heights < tops)]
        is_crossed = (np.bincount(crossings >> _BITS, minlength=len(levels)) > 0)[sides.cells]
        windings = sides.windings.cumsum()
        lefts.append(sides.of(np.flatnonzero((windings == sides.windings) & ~is_crossed)))
        rights.append(sides.of(np.flatnonzero((windings == 0) & ~is_crossed)))
        if not len(crossings):
            break
        sides = sides.of(np.flatnonzero(is_crossed))
    left, right, is_over = _joined(lefts), _joined(rights), spent > allowed
    rows = np.flatnonzero(((right.x - left.x).max(axis=0) > _HAIRLINE) & ~is_over[clusters[left.sources]])
    return left.of(rows), right.of(rows), is_over


def _triangles(left: _Sides, right: _Sides, clusters: Array) -> tuple[Array, Array, Array, Array]:
    """x, y, sources and triangles. A trapezoid also uses its neighbours' corners, or pixels would show between."""
    x = np.concatenate([left.x, np.maximum(left.x, right.x)]).round().astype(np.int64)
    keys = clusters[left.sources] << 2 * _BITS | np.concatenate([left.y, right.y]) << _BITS | x
    keys, corners = np.unique(keys, return_inverse=True)
    corners = corners.reshape(4, -1)
    low_left, high_left, low_right, high_right = corners
    x, y, sources = keys & _MASK, keys >> _BITS & _MASK, np.empty(len(keys), np.intp)
    sources[corners] = np.stack([left.sources, left.sources, right.sources, right.sources])
    by_row = np.arange(len(keys))
    by_column, ranks = np.argsort(clusters[sources] << 2 * _BITS | x << _BITS | y), np.empty_like(by_row)
    ranks[by_column] = by_row
    uprights = ((high_left, low_left), (low_right, high_right))
    is_shared = [(x[a] == x[b]) & (np.abs(ranks[a] - ranks[b]) > 1) for a, b in uprights]
    # One with corners on an upright side too is a fan round its centre.
    is_centred = is_shared[0] | is_shared[1]
    centred, centres = np.flatnonzero(is_centred), len(keys) - 1 + is_centred.cumsum()
    fans = [
        _fans(by_row, low_left, low_right, np.where(is_centred, centres, high_left)),
        _fans(by_row, high_right, high_left, np.where(is_centred, centres, low_right)),
    ]
    for (a, b), flags in zip(uprights, is_shared, strict=True):
        fans.append(_fans(by_column, ranks[a[flags]], ranks[b[flags]], centres[flags]))
        fans.append(np.stack([a, b, centres], axis=1)[is_centred & ~flags])
    x, y = (np.concatenate([axis, axis[corners[:, centred]].mean(axis=0)]) for axis in (x, y))
    return x, y, np.concatenate([sources, left.sources[centred]]), np.concatenate(fans)


def _fans(order: Array, first: Array, last: Array, hubs: Array) -> Array:
    """(t, 3) triangles from each hub to the points of `order` from `first` to `last`."""
    owners, steps = spread(np.abs(last - first))
    signs = np.sign(last - first)[owners]
    places = first[owners] + steps * signs
    return np.stack([order[places], order[places + signs], hubs[owners]], axis=1)


def _joined(parts: list[_Sides]) -> _Sides:
    return _Sides(*(np.concatenate(columns, axis=-1) for columns in zip(*parts, strict=True)))
