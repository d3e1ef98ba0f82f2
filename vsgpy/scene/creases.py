"""The edges that are worth drawing over a shaded mesh."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.surface import Mesh, Surface, dots, lengths_of

_SAME_SHEET = math.cos(math.radians(5))  # faces so nearly together are a front and its back
_LEEWAY = 1e-3  # degrees; an edge of exactly the crease angle is smooth, whichever way it was rounded


def creases(meshes: Sequence[Mesh], angle: float) -> list[Array]:
    """For each mesh, its borders, its non-manifold edges and the edges that bend by more than `angle` degrees.

    Each is (k, 2) uint32 vertex indices, with every edge once. An angle of 0 gives all the edges.
    Pass many meshes in one call, since they share its numpy calls.
    """
    if not meshes:
        return []
    surface = Surface(meshes, np.arange(len(meshes)), keep_slivers=False)
    is_shown = surface.edges == np.arange(len(surface.edges))
    if angle > 0:
        is_shown[_smooth_edges(surface, angle)] = False
    ends = np.stack([surface.tails[is_shown], surface.heads[is_shown]], axis=1)
    owners = surface.groups[ends[:, 0]]
    ends = (ends - surface.starts[owners, None]).astype(np.uint32)
    return [ends[a:b] for a, b in pairwise(owners.searchsorted(np.arange(len(meshes) + 1)).tolist())]


def _smooth_edges(surface: Surface, angle: float) -> Array:
    normals = surface.normals(surface.corners)
    normals /= np.maximum(lengths_of(normals), 1e-300)

    def together(ones: Array, others: Array) -> Array:
        """The cosine between the faces of two half-edges: 1 if folded shut, -1 if flat, whatever their winding."""
        products = dots(*(normals.take(surface.faces[halves], axis=1) for halves in (ones, others)))
        return np.where(surface.rising[ones] == surface.rising[others], products, -products)

    halves = np.flatnonzero(surface.edges != np.arange(len(surface.edges)))
    edges = surface.edges[halves]
    cosines = together(halves, edges)
    is_smooth = -cosines >= math.cos(math.radians(min(angle + _LEEWAY, 180)))
    # An edge of more than two faces is still smooth if they make only two sheets.
    crowded = np.flatnonzero((surface.sharers()[halves] > 2) & (cosines < _SAME_SHEET))
    second = np.empty_like(surface.edges)
    second[edges[crowded]] = halves[crowded]
    is_forked = np.zeros(len(second), bool)
    is_forked[edges[crowded[together(halves[crowded], second[edges[crowded]]) < _SAME_SHEET]]] = True
    smooth: Array = edges[is_smooth & ~is_forked[edges]]
    return smooth
