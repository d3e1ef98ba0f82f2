"""Triangles for the inside of closed loops in a plane, where inside means that they wind round it at all.

Loops that lie apart are filled apart, each *cluster* in the quickest way that is right for it: as a fan, by
earcut if it is one outline with holes, and else by a sweep, which copes with anything. The first two are checked
by their result: triangles that all turn one way, and add up to the loops' area, cover just the inside.
Points are complex numbers.
"""

import warnings
from typing import NamedTuple

import numpy as np

from vsgpy.runs import runs, spread
from vsgpy.scene.arrays import Array
from vsgpy.scene.sweep import Filling, swept
from vsgpy.scene.topology import by_links, cheapest, greatest, numbered

_ROUNDING = 1e-6  # of a loop's area
_MOST_EARCUT_POINTS = 8000  # its time grows faster than these, and with the square of the holes
_MOST_EARCUT_HOLES = 200
_SWEEP_BUDGET = 20_000  # a cluster's pieces, beyond its points' share, before bodies are filled apart
_LAST_SWEEP_BUDGET = 10_000_000  # about 2 GB


class _Loops(NamedTuple):
    points: Array  # loop after loop
    ids: Array  # the caller's index for each point
    starts: Array
    lengths: Array
    loop_of: Array

    def of(self, loops: Array) -> "_Loops":
        owners, steps = spread(self.lengths[loops])
        rows = self.starts[loops][owners] + steps
        return _Loops(self.points[rows], self.ids[rows], *runs(owners))

    def following(self) -> Array:
        following = np.arange(1, len(self.points) + 1)
        following[self.starts + self.lengths - 1] = self.starts
        return following


def filled(points: Array, loops: Array, layers: Array, bodies: Array, knots: Array) -> Filling:
    """Fill each layer by itself. Outlines run anticlockwise and holes clockwise.

    points: complex, in order round one loop after another, with each layer about 1 across
    loops, layers, bodies: small numbers for each point. A body is in one layer. Where too many bodies cross for
        their union to be found quickly, each is filled by itself, and so their triangles overlap.
    knots: flags for points at which loops meet. Such a loop may go round twice, which only the sweep notices.
    """
    whole = _Loops(points, np.arange(len(points)), *runs(loops))
    # Turned so that its longest side is level, a layer's loops most often have boxes that lie apart.
    sides = points[whole.following()] - points
    turns = np.exp(1j * np.angle(sides[cheapest(layers, -np.abs(sides))]))
    rest, parts = whole._replace(points=points * turns.conj()), []
    for groups, budget in ((layers, _SWEEP_BUDGET), (bodies, _LAST_SWEEP_BUDGET)):
        if len(rest.points):
            done, rest = _fill(rest, groups[rest.ids[rest.starts]], knots[rest.ids], budget)
            parts += done
    if len(rest.points):
        warnings.warn(
            "a cut solid has no cap, since its outline crosses itself too often to be filled",
            RuntimeWarning,
            stacklevel=1,
        )
    firsts = np.cumsum([0] + [len(part.points) for part in parts[:-1]])
    ids = np.concatenate([part.sources for part in parts])
    triangles = np.concatenate([part.triangles + first for part, first in zip(parts, firsts, strict=True)])
    return Filling(np.concatenate([part.points for part in parts]) * turns[ids], ids, triangles)


def _fill(loops: _Loops, groups: Array, knots: Array, budget: int) -> tuple[list[Filling], _Loops]:
    """The fillings, and the loops that were over the budget."""
    points, ids, starts, _, loop_of = loops
    following, hubs = loops.following(), starts[loop_of]
    spokes = points - points[hubs]
    wedges = _cross(spokes, spokes[following])
    areas, unsigned = np.add.reduceat(wedges, starts), np.add.reduceat(np.abs(wedges), starts)
    clusters = _clusters(loops, groups)
    is_simple = np.bincount(clusters[loop_of], knots)[clusters] == 0
    is_done = is_simple & (np.bincount(clusters)[clusters] == 1) & (unsigned - areas <= _ROUNDING * unsigned)
    fans = np.flatnonzero(is_done[loop_of] & (wedges > 1e-12 * unsigned[loop_of]))
    triangles = np.stack([hubs[fans], fans, following[fans]], axis=1)
    is_done |= unsigned == 0
    if len(wanted := np.flatnonzero(is_simple & ~is_done)):
        ears, is_cut = _earcut(loops, wanted[_are_few(loops, wanted, clusters)], clusters, areas)
        triangles, is_done = np.concatenate([triangles, ears]), is_done | is_cut
    parts, left = [Filling(points, ids, triangles)], np.flatnonzero(~is_done)
    if len(left):
        rest, numbers = loops.of(left), numbered(clusters[left])[1]
        part, is_over = swept(rest.points, rest.following(), numbers[rest.loop_of], budget)
        parts.append(part._replace(sources=rest.ids[part.sources]))
        left = left[is_over[numbers]]
    if len(left) and budget == _LAST_SWEEP_BUDGET:  # earcut is slow for so much, but needs little memory
        ears, is_cut = _earcut(loops, left[is_simple[left]], clusters, areas)
        parts.append(Filling(points, ids, ears))
        left = left[~is_cut[left]]
    return parts, loops.of(left)


def _clusters(loops: _Loops, groups: Array) -> Array:
    """A number for each loop, which is the same for loops of a group whose boxes overlap, and for few others."""
    clusters = groups
    crowded = np.flatnonzero(np.bincount(groups)[groups] > 1)
    if not len(crowded):
        return clusters
    axes = np.stack([loops.points.real, loops.points.imag])
    low, high = (extreme.reduceat(axes, loops.starts, axis=1) for extreme in (np.minimum, np.maximum))
    for across in (0, 1, 0):
        # Each cluster is cut into bands, and the boxes in a band are linked if they overlap along it.
        owners, lows, highs = clusters[crowded], low[:, crowded], high[:, crowded]
        usual = np.bincount(owners, highs[across] - lows[across])[owners] / np.bincount(owners)[owners]
        first, last = np.floor(np.stack([lows[across], highs[across]]) / (usual / 3 + 1e-8)).astype(np.int64)
        boxes, steps = spread(last - first + 1)
        bands = np.tile((owners[boxes] << 32) + first[boxes] + steps, 2)
        events = np.lexsort((np.concatenate([lows[1 - across, boxes], highs[1 - across, boxes]]), bands))
        inside = np.flatnonzero(np.where(events < len(boxes), 1, -1).cumsum())
        members = crowded[boxes[events % len(boxes)]]
        clusters = by_links(members[inside], members[inside + 1], len(groups))
        crowded = np.flatnonzero(np.bincount(clusters)[clusters] > 1)
        if not len(crowded):
            break
    return clusters


def _are_few(loops: _Loops, wanted: Array, clusters: Array) -> Array:
    """Flags for the wanted loops whose clusters earcut is quick for."""
    owners = clusters[wanted]
    points, holes = np.bincount(owners, loops.lengths[wanted]), np.bincount(owners) - 1
    are_few: Array = (points <= _MOST_EARCUT_POINTS) & (holes < _MOST_EARCUT_HOLES)
    return are_few.take(owners)


def _earcut(loops: _Loops, wanted: Array, clusters: Array, areas: Array) -> tuple[Array, Array]:
    """Triangles for the clusters of the wanted loops that are one outline with holes, and flags for those loops."""
    from mapbox_earcut import triangulate_float64

    owners, count = clusters[wanted], int(clusters.max()) + 1
    wanted = wanted[np.bincount(owners, areas[wanted] > 0)[owners] == 1]
    if not len(wanted):
        return np.empty((0, 3), np.intp), np.zeros(len(clusters), bool)
    wanted = wanted[np.lexsort((-areas[wanted], clusters[wanted]))]
    rings = loops._replace(ids=np.arange(len(loops.ids))).of(wanted)
    firsts, counts, run_of = runs(clusters[wanted])
    bases, coordinates = rings.starts[firsts], rings.points.view(np.float64).reshape(-1, 2)
    ends = (rings.starts + rings.lengths - bases[run_of]).astype(np.uint32)
    spans = np.stack([bases, bases + ends[firsts + counts - 1], firsts, firsts + counts], axis=1)
    results = [triangulate_float64(coordinates[a:b], ends[c:d]) for a, b, c, d in spans.tolist()]
    run_of = np.arange(len(results)).repeat([len(result) // 3 for result in results])
    triangles = rings.ids[np.concatenate(results).reshape(-1, 3) + bases[run_of, None]]
    a, b, c = loops.points[triangles.T]
    ears, owners = _cross(b - a, c - a), clusters[wanted[firsts]][run_of]
    expected = np.bincount(clusters, areas)
    is_right = np.abs(np.bincount(owners, np.abs(ears), count) - expected) < _ROUNDING * expected
    is_right &= greatest(owners, ears, count) > 0
    return triangles[is_right[owners] & (ears > 0)], is_right[clusters]


def _cross(first: Array, second: Array) -> Array:
    crossed: Array = first.real * second.imag - first.imag * second.real
    return crossed
