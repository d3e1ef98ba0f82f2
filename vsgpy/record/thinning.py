"""Drawing large meshes and clouds with only so many primitives.

A budget is spent evenly over the picture. One density, in primitives to a unit of the picture's area, is found that
fits it. A cloud's chunk then gives as many of its first points as that asks for, and a mesh's chunk gives way to the
coarsest simplified group that is still as dense.

What has no chunks yet is taken in equal blocks, and the first few of each are drawn. So few triangles would not be seen
at all, so until a mesh has been simplified, some of its vertices are drawn as points.
"""

import math

import numpy as np

from vsgpy.compile.chunks import CHUNK_SIZE, FAN, MOST_LEVELS, SAMPLE_SIZE
from vsgpy.gpu.types import Array
from vsgpy.record.parts import Manner, Parts, Spans, in_order
from vsgpy.record.sight import Sight
from vsgpy.runs import run_lengths, run_starts

_MOST_BLOCKS, _LEAST_BLOCK = 2**13, 1024  # in a view; and primitives in one
_SEARCH_STEPS, _SEARCH_RANGE = 14, (2.0**-8, 2.0**40)  # about the density that an even spread would have


def thinned(sight: Sight, budget: float) -> Parts:
    table, chunks = sight.table, sight.chunks
    areas = _on_picture(sight, sight.owners, table.boxes[chunks, :3], table.areas[chunks])
    has_levels = table.ranges[chunks, 1, 1] >= 0
    samples, levels = _Samples(sight, ~has_levels, areas), _Levels(sight, has_levels, areas)
    low, high = (end * budget / (samples.areas.sum() + areas[has_levels].sum()) for end in _SEARCH_RANGE)
    for _ in range(_SEARCH_STEPS):
        density = math.sqrt(low) * math.sqrt(high)
        fits = samples.counts(density).sum() + levels.triangles(density) <= budget
        low, high = (density, high) if fits else (low, density)
    spans = in_order([samples.chosen(low), levels.chosen(low)], len(sight.seen))
    return Parts(np.bincount(spans.owners), spans, low**-0.5)


def _on_picture(sight: Sight, owners: Array, middles: Array, areas: Array) -> Array:
    """Areas in the meshes' own units, as shares of the picture, but for one factor."""
    linear = sight.linear[owners]
    areas = areas * np.einsum("nij,nij->n", linear, linear) / 3
    if not sight.is_orthographic:
        places = np.einsum("nij,nj->ni", linear, middles) + sight.shift[owners]
        areas = areas / np.maximum(np.einsum("ni,ni->n", places, places) + areas, 1e-300)
    return np.asarray(np.maximum(areas, 1e-200))


class _Samples:
    """What has no simplified levels: some of the chunks in view, and blocks of the entries that have no chunks."""

    def __init__(self, sight: Sight, mask: Array, areas: Array) -> None:
        whole = np.flatnonzero(sight.chunk_counts == 0)
        seen, self._sight = sight.seen[whole], sight
        blocks = sight.blocks(
            whole, np.minimum(seen // _LEAST_BLOCK, _MOST_BLOCKS * seen // sight.primitives)
        )
        boxes = sight.boxes[blocks.owners]
        x, y, z = 2 * boxes[:, 3:].T
        of_blocks = _on_picture(sight, blocks.owners, boxes[:, :3], x * y + y * z + z * x)
        self.areas = np.concatenate([of_blocks * blocks.lengths / sight.elements[blocks.owners], areas[mask]])
        chunks = sight.owners[mask], *sight.table.ranges[sight.chunks[mask], 0].T
        self._owners, self._firsts, self._lengths = map(np.concatenate, zip(blocks[:3], chunks, strict=True))
        self._corners = sight.corners[self._owners]
        self._sizes = self._lengths // self._corners

    def counts(self, density: float) -> Array:
        counts: Array = np.minimum(np.ceil(density * self.areas), self._sizes)
        return counts

    def chosen(self, density: float) -> Spans:
        """A mesh that is to have over half of its primitives has them all."""
        sight, owners, counts = self._sight, self._owners, self.counts(density).astype(np.int64)
        as_points = (2 * np.bincount(owners, counts, len(sight.seen)) < sight.seen)[owners] & (
            self._corners > 1
        )
        lengths = np.where(as_points | (self._corners == 1), counts, self._lengths)
        in_sample = as_points & (sight.chunk_counts[owners] > 0)
        samples = sight.elements[owners] + self._firsts // (CHUNK_SIZE * self._corners) * SAMPLE_SIZE
        firsts = np.where(in_sample, samples, self._firsts)
        return Spans(
            owners,
            firsts,
            np.where(in_sample, lengths.clip(0, SAMPLE_SIZE), lengths),
            Manner.AS_POINTS * as_points,
        )


class _Levels:
    """The chunks in view of meshes that have simplified levels. A group is drawn by the first of its chunks."""

    def __init__(self, sight: Sight, mask: Array, areas: Array) -> None:
        owners, numbers, areas = sight.owners[mask], sight.numbers[mask], areas[mask]
        self._owners, self._ranges, self._each = (
            owners,
            sight.table.ranges[sight.chunks[mask]],
            np.arange(len(owners)),
        )
        self._densities = np.full(
            (len(owners), MOST_LEVELS), np.inf
        )  # the highest at which each level will do
        self._costs = np.zeros((len(owners), MOST_LEVELS), np.int64)
        self._costs[:, 0] = self._ranges[:, 0, 1] // 3
        for level in range(1, MOST_LEVELS) if len(owners) else ():
            starts, size = run_starts(owners, groups := numbers // FAN**level), FAN**level
            seen, triangles = run_lengths(starts, len(owners)), self._ranges[starts, level, 1] // 3
            members = np.minimum(size, sight.chunk_counts[owners[starts]] - size * groups[starts])
            area = np.add.reduceat(areas, starts) / seen * members
            self._densities[:, level], self._costs[starts, level] = (
                np.repeat(triangles / area, seen),
                triangles,
            )

    def triangles(self, density: float) -> int:
        return int(self._costs[self._each, self._levels(density)].sum())

    def chosen(self, density: float) -> Spans:
        levels = self._levels(density)
        drawn = self._costs[self._each, levels] > 0
        firsts, lengths = self._ranges[self._each, levels][drawn].T
        return Spans(self._owners[drawn], firsts, lengths, 0 * firsts)

    def _levels(self, density: float) -> Array:
        levels: Array = MOST_LEVELS - 1 - (self._densities >= density)[:, ::-1].argmax(axis=1)
        return levels
