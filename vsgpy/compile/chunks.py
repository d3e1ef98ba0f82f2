"""Cutting a large mesh or cloud into chunks of neighbouring primitives. It needs no device.

Primitives are put in the order of a Hilbert curve, and each CHUNK_SIZE of them is a chunk. The vertices stay where
they are, so the order is a list of indices. A cloud's chunk is then shuffled so that any first part of it is an even
subset. The chunk of a mesh has such a subset of its vertices too, to show until it has been simplified.

Most of this runs on a background thread. It works in slabs, and calls `check` between them, which raises if the
result is no longer wanted.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.compile.hilbert import hilbert_coder
from vsgpy.gpu.types import Array
from vsgpy.runs import slices, starts_of

CHUNK_SIZE = 4096  # primitives
FAN = 8  # a simplified level has one group for so many of the level below, with as many triangles as one of them
MOST_LEVELS = 5
SAMPLE_SIZE = 256  # vertices, of a mesh's chunk
_SLAB = 64 * CHUNK_SIZE
_CACHED = 2**14  # rows, whose temporaries stay in the processor's cache
_REACH_STEPS = 32000
_PAGE_POINTS, _SCATTERED = 256, 1 / 8  # in a page of memory; and pages for each point of a chunk
_PROBES = 64  # in each chunk, for its area

Check = Callable[[], None]


class Chunks(NamedTuple):
    """The four arrays after `indices` have a row for each chunk."""

    indices: (
        Array  # flat uint32: every primitive, a mesh's samples, and the triangles of the simplified levels
    )
    boxes: Array  # (n, 6): the middle, and half the size
    areas: Array  # roughly, of the surface that it samples
    reaches: Array  # (n, 3): how far along each axis any one of its triangles reaches
    ranges: Array  # (n, levels, 2): the first index and the count, of it and then of each of its groups
    first_looseness: float = 0.0
    vertices: Array | None = None  # a scattered cloud's, in the order of `indices`


def split(positions: Array, indices: Array | None, corners: int, check: Check) -> Chunks:
    """`positions` is (n, 3), and `indices` flat."""
    count = (len(positions) if indices is None else len(indices)) // corners
    keys, codes = np.empty(count, np.uint64), hilbert_coder(positions)
    for slab in _slabs(count, check):
        leaders = slice(slab.start * corners, slab.stop * corners, corners)
        places = positions[leaders] if indices is None else _gathered(positions, indices[leaders])
        keys[slab] = codes(places).astype(np.uint64) << 32 | np.arange(slab.start, slab.stop, dtype=np.uint64)
    keys.sort()
    if corners == 1:  # neighbouring chunks fall on the same pixels, which a device cannot draw side by side
        whole = keys[: count - count % CHUNK_SIZE].reshape(-1, CHUNK_SIZE)
        whole[:] = whole[_spread_out(len(whole))]
    starts = np.arange(0, count, CHUNK_SIZE)
    all_indices = np.empty(count * corners + len(starts) * SAMPLE_SIZE * (corners > 1), np.uint32)
    ordered = all_indices[: count * corners].reshape(count, corners)
    for slab in _slabs(count, check):
        order = (keys[slab] & 2**32 - 1).astype(np.intp)
        if corners == 1:
            order = _evenly_shuffled(order)
        if indices is None:
            ordered[slab] = order[:, None] * corners + np.arange(corners)
        else:
            indices.reshape(-1, corners).take(order, axis=0, out=ordered[slab], mode="clip")
    del keys
    if corners > 1:
        sampled = starts[:, None] + _reversed_bits(SAMPLE_SIZE) * (CHUNK_SIZE // SAMPLE_SIZE)
        all_indices[count * corners :] = ordered[np.minimum(sampled, count - 1).reshape(-1), 0]
    ranges = corners * np.stack([starts, np.minimum(count - starts, CHUNK_SIZE)], axis=1)[:, None]
    chunks = measured(
        Chunks(all_indices, np.empty(0), np.empty(0), np.empty(0), ranges), positions, corners, check
    )
    return chunks._replace(first_looseness=looseness(chunks))


def with_sorted_vertices(chunks: Chunks, packed: Array, check: Check) -> Chunks:
    """For a cloud with no indices of its own, if a chunk's points lie all over its vertices, as a shuffled scan's do.

    Each point then costs the device a wait for memory, which is a sixth of a software driver's time or more.
    """
    spans = chunks.ranges[:: len(chunks.ranges) // 32 | 1, 0].tolist()
    pages = [np.unique(chunks.indices[first : first + count] // _PAGE_POINTS).size for first, count in spans]
    if np.mean(pages) < _SCATTERED * CHUNK_SIZE:
        return chunks
    vertices = np.empty_like(packed)
    for slab in _slabs(len(packed), check):
        packed.take(chunks.indices[slab], axis=0, out=vertices[slab], mode="clip")
    return chunks._replace(vertices=vertices)


def looseness(chunks: Chunks) -> float:
    """How large a usual chunk is beside the whole."""
    middles, halves = chunks.boxes[:, :3], chunks.boxes[:, 3:]
    whole = ((middles + halves).max(axis=0) - (middles - halves).min(axis=0)).max()
    return float(np.median(halves.max(axis=1)) / whole) if whole else 0.0


def measured(chunks: Chunks, positions: Array, corners: int, check: Check) -> Chunks:
    """With the boxes, areas and reaches that these positions give."""
    primitives = chunks.indices[: chunks.ranges[-1, 0].sum()].reshape(-1, corners)
    boxes, areas = np.empty((len(chunks.ranges), 6)), np.empty(len(chunks.ranges))
    reaches = np.zeros((len(chunks.ranges), 3))
    probes = (
        _reversed_bits(_PROBES) if corners == 1 else np.arange(_PROBES) * (CHUNK_SIZE // _PROBES) * corners
    )
    for slab in _slabs(len(primitives), check):
        own = primitives[slab]
        own = np.pad(
            own, ((0, -len(own) % CHUNK_SIZE), (0, 0)), "wrap" if len(own) < CHUNK_SIZE else "reflect"
        )
        places = np.ascontiguousarray(_gathered(positions, own.reshape(-1)).T).reshape(
            3, -1, CHUNK_SIZE * corners
        )
        low, high = places.min(axis=2).T.astype(np.float64), places.max(axis=2).T
        numbers = slice(slab.start // CHUNK_SIZE, slab.start // CHUNK_SIZE + len(low))
        boxes[numbers] = np.hstack([low + high, high - low]) / 2
        if corners == 3:
            a, b, c = (places[..., corner::3] for corner in range(3))
            reaches[numbers] = (
                (np.maximum(np.maximum(a, b), c) - np.minimum(np.minimum(a, b), c)).max(axis=2).T
            )
        # A box says little, since a chunk may jump from one part of the model to another.
        steps = np.diff(places[..., probes].astype(np.float64), axis=2)
        areas[numbers] = _PROBES * np.median((steps * steps).sum(axis=0), axis=1)
    return chunks._replace(boxes=boxes, areas=areas, reaches=reaches)


def reach_of(positions: Array, indices: Array | None, box: Array, exactly: bool) -> Array:
    """How far along each axis any one triangle of a mesh reaches, rounded up; or any one of a sample.

    A first picture waits for this, so each vertex is rounded to one word, which is quick to gather.
    """
    triangles = None if indices is None else indices.reshape(-1, 3)
    if not exactly:
        count = len(positions) // 3 if triangles is None else len(triangles)
        sample = np.arange(0, count, count // 1024 | 1)
        corners = positions[3 * sample[:, None] + np.arange(3) if triangles is None else triangles[sample]]
        return np.asarray(np.ptp(corners, axis=1).max(axis=0), np.float64)
    steps = np.maximum(box[1] - box[0], 1e-30) / _REACH_STEPS
    rounded, most = np.zeros((len(positions), 4), np.int16), np.zeros(4, np.int16)
    for start in range(0, len(positions), _CACHED):
        for axis, column in enumerate(positions[start : start + _CACHED].T):
            rounded[start : start + _CACHED, axis] = (column - np.float32(box[0, axis])) * np.float32(
                1 / steps[axis]
            )
    words = rounded.view(np.int64)[:, 0]
    soup = words[: len(words) // 3 * 3].reshape(-1, 3)
    for start in range(0, len(soup if triangles is None else triangles), _CACHED):
        span = slice(start, start + _CACHED)
        own = soup[span].T.copy() if triangles is None else words.take(triangles[span].T.astype(np.intp, "C"))
        a, b, c = own.view(np.int16)
        spans = np.maximum(np.maximum(a, b), c) - np.minimum(np.minimum(a, b), c)
        folded = spans.reshape(-1, 512 if len(spans) == 4 * _CACHED else 4).max(axis=0)
        most = np.maximum(most, folded.reshape(-1, 4).max(axis=0))
    return np.asarray((most[:3] + 1.1) * steps)


def with_levels(chunks: Chunks, positions: Array, uvs: Array | None, check: Check) -> Chunks:
    """With simplified levels of its triangles. Each group keeps its border, so any mix of them has no cracks."""
    from vsgpy.compile.simplify import simplified

    groups = [
        chunks.indices[first : first + count].reshape(-1, 3) for first, count in chunks.ranges[:, 0].tolist()
    ]
    parts, ranges, end = [chunks.indices], [chunks.ranges[:, 0]], len(chunks.indices)
    while len(ranges) < 2 or (len(groups) > 1 and len(ranges) < MOST_LEVELS):
        finer, groups = groups, []
        for start in range(0, len(finer), FAN):
            check()
            patch = np.concatenate(finer[start : start + FAN])
            groups.append(simplified(positions, patch, max(len(patch) // FAN, 1), uvs))
        counts = np.array([group.size for group in groups])
        spans = np.stack([end + starts_of(counts), counts], axis=1)
        ranges.append(spans[np.arange(len(chunks.ranges)) // FAN ** len(ranges)])
        parts += [group.reshape(-1) for group in groups]
        end += int(counts.sum())
    return chunks._replace(indices=np.concatenate(parts), ranges=np.stack(ranges, axis=1))


def _slabs(count: int, check: Check) -> Iterator[slice]:
    for slab in slices(count, _SLAB):
        check()
        yield slab


def _gathered(positions: Array, indices: Array) -> Array:
    """Taking each row as one item is several times quicker."""
    rows: Array = positions.view("V12")[:, 0][indices.astype(np.intp)]
    return rows.view(np.float32).reshape(-1, 3)


def _reversed_bits(count: int) -> Array:
    """0 to count - 1, each with its bits in reverse. `count` is a power of two."""
    order = np.zeros(1, np.intp)
    while len(order) < count:
        order = np.concatenate([2 * order, 2 * order + 1])
    return order


def _spread_out(count: int) -> Array:
    """0 to count - 1, in an order of which any first part is evenly spread."""
    order = _reversed_bits(1 << count.bit_length())
    spread: Array = order[order < count]
    return spread


def _evenly_shuffled(order: Array) -> Array:
    whole = len(order) - len(order) % CHUNK_SIZE
    shuffled = order[:whole].reshape(-1, CHUNK_SIZE).take(_reversed_bits(CHUNK_SIZE), axis=1)
    return np.concatenate([shuffled.reshape(-1), order[whole:][_spread_out(len(order) - whole)]])
