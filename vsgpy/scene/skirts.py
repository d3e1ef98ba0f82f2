"""Skirts, which close the seams between caps and the sides that the device cuts.

A cap and a cut side share no vertices, so a rasteriser may leave pixels between them. A skirt is a strip that
shares the cap's outline. It has no width until shaders/expanding.glsl draws its hem out by a part of a pixel, behind
the side. A vertex of the hem has that side's normal as its tangent; the cap's own vertices have zero.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.runs import starts_of
from vsgpy.scene.arrays import Array
from vsgpy.scene.solids import Cap


class Skirted(NamedTuple):
    """A cap, followed by its skirt."""

    positions: Array
    triangles: Array
    tangents: Array


def skirted(caps: Sequence[Cap]) -> Iterator[Skirted]:
    if not caps:
        return
    positions, triangles, _, descents = map(np.concatenate, zip(*caps, strict=True))
    point_counts, triangle_counts = np.array([(len(cap.positions), len(cap.triangles)) for cap in caps]).T
    point_starts = starts_of(point_counts)
    tails, heads = _outline(triangles + point_starts.repeat(triangle_counts)[:, None], len(positions))
    normals = np.cross(descents[tails], positions[heads] - positions[tails])
    normals /= np.maximum(np.abs(normals).max(axis=1, keepdims=True), 1e-300)

    # Each edge has a quad with two vertices of its own, and a triangle for the corner between that and the next.
    owners = point_starts.searchsorted(tails, "right") - 1
    edge_counts = np.bincount(owners, minlength=len(caps))
    edge_starts = starts_of(edge_counts)
    hems = point_counts[owners] + 2 * (np.arange(len(tails)) - edge_starts[owners])
    following = hems[tails.searchsorted(heads)]
    tail, head = tails - point_starts[owners], heads - point_starts[owners]
    strips = np.column_stack([head, tail, hems, head, hems, hems + 1, head, hems + 1, following])
    hem_positions = positions[np.column_stack([tails, heads])]
    hem_tangents = np.pad(normals.astype(np.float32), [(0, 0), (0, 1)]).repeat(2, axis=0)
    for cap, start, stop in zip(caps, edge_starts.tolist(), edge_counts.cumsum().tolist(), strict=True):
        yield Skirted(
            np.concatenate([cap.positions, hem_positions[start:stop].reshape(-1, 3)]),
            np.concatenate([cap.triangles, strips[start:stop].reshape(-1, 3)]),
            np.concatenate(
                [np.zeros((len(cap.positions), 4), np.float32), hem_tangents[2 * start : 2 * stop]]
            ),
        )


def _outline(triangles: Array, point_count: int) -> tuple[Array, Array]:
    """The tails, ascending, and the heads of the edges that no other triangle runs back along."""
    tails, heads = triangles.astype(np.int64).ravel(), np.roll(triangles, -1, axis=1).ravel()
    pairs, which = np.unique(
        np.minimum(tails, heads) * point_count + np.maximum(tails, heads), return_inverse=True
    )
    ways = np.bincount(which, np.sign(heads - tails))
    ends = np.stack(np.divmod(pairs, point_count))
    tails, heads = np.where(ways > 0, ends, ends[::-1])[:, ways != 0]
    order = np.argsort(tails, kind="stable")
    return tails[order], heads[order]
