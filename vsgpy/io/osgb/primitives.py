"""OpenGL's primitive modes as indexed triangles, lines and points."""

from collections.abc import Iterable

import numpy as np

from vsgpy.io.osgb.records import PrimitiveSet
from vsgpy.io.polygons import fan_triangles, segments, strip_triangles, triangulate
from vsgpy.io.source import Source
from vsgpy.runs import spans, starts_of
from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import Topology

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, STRIP, FAN, QUADS, QUAD_STRIP, POLYGON = range(10)

_SEPARATE_SIZES = {POINTS: 1, LINES: 2, TRIANGLES: 3}
_BYTES_PER_CORNER = 32  # a corner of a strip becomes three indices, by way of wider ones


def assemble(source: Source, sets: Iterable[PrimitiveSet], positions: Array) -> dict[Topology, Array]:
    """(m, corners) indices for each topology that has any. Sets of one mode are converted together."""
    by_mode: dict[int, list[PrimitiveSet]] = {}
    for each in sets:
        by_mode.setdefault(each.mode, []).append(each)
    pieces: dict[Topology, list[Array]] = {}
    for mode, alike in by_mode.items():
        if mode > POLYGON:
            raise source.error("", f"the primitive mode {mode} is not drawn", "Export it as triangles")
        corners = _joined([_corners(source, each, len(positions)) for each in alike])
        if len(corners) and (largest := corners.max()) >= len(positions):
            raise source.error("", f"an index is {largest}, but its geometry has {len(positions)} vertices")
        indices = _converted(mode, corners, _joined([each.lengths for each in alike]), positions)
        if len(indices):
            topology: Topology = "points" if mode == POINTS else "lines" if mode < TRIANGLES else "triangles"
            pieces.setdefault(topology, []).append(indices)
    return {topology: _joined(parts) for topology, parts in pieces.items()}


def _joined(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _corners(source: Source, each: PrimitiveSet, vertex_count: int) -> Array:
    count = int(each.lengths.sum())
    if each.indices is None and count and each.first + count > vertex_count:
        cause = f"a primitive set draws {count} vertices from {each.first}, but there are {vertex_count}"
        raise source.error("", cause)
    source.claim(count * _BYTES_PER_CORNER, "a primitive set")
    return np.arange(each.first, each.first + count) if each.indices is None else each.indices


def _converted(mode: int, corners: Array, counts: Array, positions: Array) -> Array:
    """From runs of `counts` corners that lie end to end. As in OpenGL, corners left over are dropped."""
    if size := _SEPARATE_SIZES.get(mode):
        return _whole_multiples(corners, counts, size).reshape(-1, size)
    if mode == QUADS:
        corners = _whole_multiples(corners, counts, 4)
        counts = np.full(len(corners) // 4, 4)
    elif mode == QUAD_STRIP:
        corners, counts = _whole_multiples(corners, counts, 2), counts - counts % 2
    picked: Array = corners[_places(mode, corners, counts, positions)]
    return picked


def _places(mode: int, corners: Array, counts: Array, positions: Array) -> Array:
    if mode == LINE_STRIP:
        return segments(counts)
    if mode == LINE_LOOP:
        ends = np.stack([np.cumsum(counts) - 1, starts_of(counts)], axis=1)
        return np.concatenate([segments(counts), ends[counts > 1]])
    if mode in (STRIP, QUAD_STRIP):
        return strip_triangles(counts)
    if mode == FAN:
        return fan_triangles(counts)
    return triangulate(positions, corners, counts)


def _whole_multiples(corners: Array, counts: Array, size: int) -> Array:
    spare = counts % size
    return corners[spans(starts_of(counts), counts - spare)] if spare.any() else corners
