"""Finding the closed shells among the faces of a surface, and which way each faces.

A *patch* is as many faces as hang together by edges that just two have. Its faces belong to a shell all or none,
so the question is how many times each patch counts, and which way round: its *weight*. The weights are right when
they balance at every edge where patches meet or end. They start as the file has them, and are then mended. A patch
that is to blame at all of its edges (a doubled or flipped face, a partition) is corrected, and one that cannot be
balanced (a sheet, a tube) is dropped.
"""

from typing import NamedTuple

import numpy as np

from vsgpy.runs import runs, spread
from vsgpy.scene.arrays import Array
from vsgpy.scene.surface import Surface, dots, lengths_of
from vsgpy.scene.topology import by_key, by_links, by_root, cheapest, greatest, hashed, numbered

_MOST_MENDINGS = 64  # rounds; shells that still do not balance are taken as open
_THINNEST = 1e-9  # of a group's size; a shell that is thinner on average is a sheet with a back


class Shells(NamedTuple):
    """For each face of a surface."""

    weights: (
        Array  # how often it counts, negative if it is wound clockwise from outside; 0 if it is in no shell
    )
    bodies: Array  # a number that is the same for a shell and its cavities


def closed_shells(surface: Surface) -> Shells:
    patch_of, turns, rims = _patches(surface)
    count = int(patch_of.max(initial=-1)) + 1
    if (np.bincount(rims.patches[np.bincount(rims.edges)[rims.edges] == 1], minlength=count) > 0).all():
        return Shells(np.zeros_like(patch_of), patch_of)
    normals = surface.normals(surface.corners) * turns
    face_areas = lengths_of(normals)
    areas = np.bincount(patch_of, face_areas)
    # Most of a patch decides which way it faces, and faces that have a back are as good as not there.
    copies = surface.copies * turns
    senses = np.where(
        np.bincount(patch_of, face_areas * np.where(copies, np.sign(copies), turns / 1e3)) < 0, -1, 1
    )
    usual = np.bincount(patch_of, np.abs(copies)) / np.bincount(patch_of)
    weights = senses * np.maximum(usual.round(), usual > 0).astype(np.intp)
    vectors = np.stack([np.bincount(patch_of, axis) for axis in normals])
    is_spare = _merge_twins(weights, vectors, areas, rims)
    weights = _balanced(weights, senses, areas, rims.of(~is_spare), is_spare)

    shell_of = rims.of(weights != 0).components(count)
    shells = shell_of[patch_of]
    # About a point of the shell itself, every patch of a flat one has no volume.
    anchors = np.empty(count, np.intp)
    anchors[shells] = surface.corners[0]
    spokes = surface.scaled.take(surface.corners[0], axis=1) - surface.scaled.take(anchors[shells], axis=1)
    volumes = np.bincount(patch_of, dots(spokes, normals)) * weights
    is_thick = np.bincount(shell_of, np.abs(volumes) - _THINNEST * areas * np.abs(weights), count) > 0
    bodies, flips = _nested(surface, shells, np.bincount(shell_of, volumes, count), is_thick)
    return Shells((weights * (flips * is_thick)[shell_of])[patch_of] * turns, bodies[shells])


class _Rims(NamedTuple):
    """The edges at which patches end, with a row for each patch there, sorted by patch."""

    patches: Array
    edges: Array
    senses: Array  # how often the patch runs along the edge one way, less the other way; never 0

    def of(self, is_wanted: Array) -> "_Rims":
        return _Rims(*(column[is_wanted[self.patches]] for column in self))

    def components(self, count: int) -> Array:
        return by_links(self.patches, self.patches[by_key(self.edges.astype(np.uint64))], count)

    def excess(self, weights: Array) -> Array:
        """For each row, the change in its patch's weight that would have caused the imbalance at its edge."""
        excess: Array = np.bincount(self.edges, weights[self.patches] * self.senses)[self.edges] / self.senses
        return excess


def _patches(surface: Surface) -> tuple[Array, Array, _Rims]:
    """Each face's patch; -1 for a face that is wound against its patch, and else 1; and the patches' rims."""
    faces, edges, is_plain = surface.faces, surface.edges, surface.is_plain()
    is_second = edges != np.arange(len(edges))
    links = np.flatnonzero(is_plain & is_second)
    firsts, pieces = numbered(by_links(faces[links], faces[edges[links]], surface.corners.shape[1]))
    others = np.flatnonzero(~is_plain)
    links = others[(np.bincount(edges[others])[edges[others]] == 2) & is_second[others]]
    # Each piece has two sides. Where the windings clash, the front of one goes on as the back of the other.
    one, other = 2 * pieces[faces[links]], 2 * pieces[faces[edges[links]]]
    sides = by_links(np.concatenate([one, one + 1]), np.concatenate([other + 1, other]), 2 * len(firsts))[::2]
    patch_of, turns = numbered(sides >> 1)[1][pieces], (1 - 2 * (sides & 1))[pieces]

    keys, rows = np.unique(patch_of[faces[others]] << 32 | numbered(edges[others])[1], return_inverse=True)
    senses = np.bincount(rows, np.where(surface.rising[others], 1, -1) * turns[faces[others]]).astype(np.intp)
    keys = keys[senses != 0]
    return patch_of, turns, _Rims(keys >> 32, keys & 0xFFFFFFFF, senses[senses != 0])


def _merge_twins(weights: Array, vectors: Array, areas: Array, rims: _Rims) -> Array:
    """Flat patches with one rim are one face, triangulated in different ways. Returns flags for the spare ones."""
    marks = np.zeros(len(weights), np.uint64)
    np.add.at(marks, rims.patches, hashed(rims.edges))
    flat = np.flatnonzero((lengths_of(vectors) > (1 - 1e-6) * areas) & (marks != 0))
    firsts = flat[cheapest(by_key(marks[flat]), flat.astype(float))]
    spare, firsts = flat[firsts != flat], firsts[firsts != flat]
    np.add.at(
        weights, firsts, np.where(dots(vectors[:, spare], vectors[:, firsts]) < 0, -1, 1) * weights[spare]
    )
    weights[spare] = 0
    return np.bincount(spare, minlength=len(weights)) > 0


def _balanced(weights: Array, senses: Array, areas: Array, rims: _Rims, is_spare: Array) -> Array:
    count = len(weights)
    for _ in range(_MOST_MENDINGS):  # a patch with an edge of its own is open, and others may hang on it
        is_open = np.bincount(rims.patches, np.bincount(rims.edges)[rims.edges] == 1, count) > 0
        if not is_open.any():
            break
        is_spare, rims = is_spare | is_open, rims.of(~is_open)
    # A whole patch counts once. So does the front of a shell that has a back for every face.
    components, weights = rims.components(count), np.where(is_spare, 0, weights)
    has_weight = (np.bincount(components, weights != 0, count) > 0)[components]
    has_rim = np.bincount(rims.patches, minlength=count) > 0
    weights = np.where(is_spare | (has_weight & has_rim), weights, senses)

    ranks = np.empty(count)
    ranks[np.argsort(-areas)] = np.arange(count)  # the smallest patch is the first to be blamed
    for _ in range(_MOST_MENDINGS):
        excess = rims.excess(weights)
        if not excess.any():
            return weights
        starts, _, run_of = runs(rims.patches)
        patches, errors = rims.patches[starts], excess[starts]
        is_culprit = (
            np.logical_and.reduceat(excess == errors[run_of], starts) & (errors != 0) & (errors % 1 == 0)
        )
        if is_culprit.any():
            claims = np.where(is_culprit[run_of], ranks[rims.patches], -1.0)
            is_first = claims == greatest(rims.edges, claims, rims.edges.max() + 1)[rims.edges]
            is_culprit &= np.logical_and.reduceat(is_first, starts)
            weights[patches[is_culprit]] -= errors[is_culprit].astype(np.intp)
        else:
            claims = np.where((excess != 0) & (weights[rims.patches] != 0), ranks[rims.patches], -1.0)
            is_first = claims == greatest(rims.edges, claims, rims.edges.max() + 1)[rims.edges]
            is_dropped = np.bincount(rims.patches, is_first & (claims >= 0), count) > 0
            weights[is_dropped], rims = 0, rims.of(~is_dropped)
    rims = rims.of(weights != 0)
    components = rims.components(count)
    return np.where(
        np.bincount(components[rims.patches], rims.excess(weights) != 0, count)[components], 0, weights
    )


def _nested(surface: Surface, shells: Array, volumes: Array, is_closed: Array) -> tuple[Array, Array]:
    """For each shell, the outer shell of its body, and -1 if it must be turned inside out, or else 1.

    A shell is a cavity if it lies in the box of a larger one that faces the other way, and that is no cavity.
    """
    count, signs = len(volumes), np.where(volumes < 0, -1, 1)
    groups = np.zeros(count, np.intp)
    groups[shells] = surface.groups[surface.corners[0]]
    inward, outward = (np.bincount(groups, is_closed & (signs == sign))[groups] > 0 for sign in (-1, 1))
    mixed, parents = np.flatnonzero(is_closed & inward & outward), np.arange(count)
    if not len(mixed):
        return parents, signs
    places, owners = surface.scaled.take(surface.corners.ravel(), axis=1), np.tile(shells, 3)
    low = -np.stack([greatest(owners, -axis, count)[mixed] for axis in places]) + 4.0 * groups[mixed]
    high = np.stack([greatest(owners, axis, count)[mixed] for axis in places]) + 4.0 * groups[mixed]
    outer, inner = mixed[_containments(low, high, signs[mixed])]
    is_larger = np.abs(volumes[outer]) > np.abs(volumes[inner])
    outer, inner = outer[is_larger], inner[is_larger]
    parents[inner] = outer[cheapest(inner, np.abs(volumes[outer]))]
    flips = signs[by_root(parents)]
    return np.where(signs == flips, np.arange(count), parents), flips


def _containments(low: Array, high: Array, signs: Array) -> Array:
    """(2, k) outer and inner, of the boxes that hold one of the other sign. `low` and `high` are (3, n)."""
    pairs = []
    for sign in (-1, 1):
        outers, inners = np.flatnonzero(signs == sign), np.flatnonzero(signs != sign)
        sweeps = []
        for axis in range(3):
            order = inners[np.argsort(low[axis, inners])]
            first, last = low[axis, order].searchsorted([low[axis, outers], high[axis, outers]])
            sweeps.append((order, first, last - first))
        order, first, counts = min(sweeps, key=lambda sweep: sweep[2].sum())
        for batch in np.array_split(np.arange(len(outers)), counts.sum() // 2**20 + 1):
            which, steps = spread(counts[batch])
            outer, inner = outers[batch[which]], order[first[batch[which]] + steps]
            for lows, highs in zip(low, high, strict=True):
                holds = (lows[outer] <= lows[inner]) & (highs[inner] <= highs[outer])
                outer, inner = outer[holds], inner[holds]
            pairs.append(np.stack([outer, inner]))
    return np.concatenate(pairs, axis=1)
