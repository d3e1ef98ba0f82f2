"""Solids that are closed but for cracks, as CAD programs export them when they mesh each face by itself.

No welding closes such cracks, since their two sides have different vertices. But little leaks through them. What does
is measured as the flux of a few smooth flows, which by Stokes's theorem is an integral round the border. The two sides
of a crack all but cancel in it, and the rim of a real opening does not. A cut then joins its outline across the cracks.
"""

import numpy as np

from vsgpy.runs import runs
from vsgpy.scene.arrays import Array
from vsgpy.scene.surface import Surface, dots, lengths_of

_MOST_LEAK = 1e-3  # of a surface's area
_THINNEST = 1e-5  # of its size; one that is thinner on average is a sheet with a back
_MOST_CRACKS = 2048  # that are compared with each other in one cut; more are taken in turn along an axis
# A few waves across a solid of size 1, in directions that no symmetry of it can share.
_WAVES = np.array([(5.3, 1.1, -2.9), (-1.7, 6.1, 3.7), (2.3, -4.3, 7.9), (1.3, 1.9, 0.7)])


def cracked_solids(surface: Surface) -> Array:
    """For each group: 1 if it is closed but for cracks, -1 if it is also inside out, and else 0."""
    count, face_groups = int(surface.groups.max()) + 1, surface.groups[surface.corners[0]]
    normals = surface.normals(surface.corners) * surface.copies / 2
    areas = np.bincount(face_groups, lengths_of(normals), count)
    volumes = np.bincount(face_groups, dots(surface.scaled[:, surface.corners[0]], normals), count) / 3
    senses = np.where(surface.rising, 1, -1)
    excess = np.bincount(surface.edges, senses * surface.copies[surface.faces])
    (border,) = excess.nonzero()
    tails, heads = (surface.scaled[:, ends[border]] for ends in (surface.tails, surface.heads))
    groups, steps = (
        surface.groups[surface.tails[border]],
        (heads - tails) * (excess * senses[: len(excess)])[border],
    )
    leaks = np.zeros(count)
    for wave in _WAVES:
        means = np.exp(0.5j * (wave @ (tails + heads))) * np.sinc(wave @ (heads - tails) / (2 * np.pi))
        for flow in (*(steps * means.real), *(steps * means.imag)):
            leaks = np.maximum(leaks, np.abs(np.bincount(groups, flow, count)) / np.linalg.norm(wave))
    is_solid = (leaks <= _MOST_LEAK * areas) & (np.abs(volumes) > _THINNEST * areas)
    signs: Array = np.sign(volumes).astype(np.intp) * is_solid
    return signs


def join_across_cracks(names: list[Array], starts: Array, ends: Array, bodies: Array) -> None:
    """Give each side of an outline that leads nowhere the name of the nearest start that nothing leads to.

    names: of the edges on which each side starts, and ends
    starts, ends: (3, n) places
    """
    free, loose = _unmatched(*names), _unmatched(*names[::-1])
    free, loose = (sides[np.argsort(bodies[sides], kind="stable")] for sides in (free, loose))
    firsts, counts, _ = runs(bodies[free])
    for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
        own = free[first : first + count], loose[first : first + count]
        along = [
            sides[np.argsort(_WAVES[0] @ places[:, sides])]
            for sides, places in zip(own, (starts, ends), strict=True)
        ]
        for start in range(0, count, _MOST_CRACKS):
            to, of = (sides[start : start + _MOST_CRACKS] for sides in along)
            names[1][of] = names[0][to[_nearest_pairs(ends[:, of], starts[:, to])]]


def _unmatched(names: Array, others: Array) -> Array:
    """The indices of those that are left when each has been paired off with an equal one of `others`."""
    order, others = np.argsort(names), np.sort(others)
    ordered = names[order]
    partners = others.searchsorted(ordered, "right") - others.searchsorted(ordered)
    return order[np.arange(len(order)) - ordered.searchsorted(ordered) >= partners]


def _nearest_pairs(places: Array, others: Array) -> Array:
    """For each of (3, n) places, one of as many others. In each round, those that are each other's nearest pair off."""
    gaps = sum(np.subtract.outer(own, other) ** 2 for own, other in zip(places, others, strict=True))
    rows = columns = np.arange(places.shape[1])
    partners = np.empty_like(rows)
    while len(rows):
        nearest = (left := np.asarray(gaps)[np.ix_(rows, columns)]).argmin(axis=1)
        is_mutual = left.argmin(axis=0)[nearest] == np.arange(len(rows))
        partners[rows[is_mutual]] = columns[nearest[is_mutual]]
        rows, columns = rows[~is_mutual], np.delete(columns, nearest[is_mutual])
    return partners
