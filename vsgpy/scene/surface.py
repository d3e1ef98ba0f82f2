"""Meshes as the surfaces that they look like, however their files split them.

Vertices at one place are one *point*, which is named by one of them. Seams that differ by rounding are closed,
a face that is there twice counts once, and an edge is split where others end on it (a T-junction). Only the
vertices of a border are ever moved, so a closed mesh keeps its finest detail.

Many meshes are worked on as one array. Vectors are (3, n), for numpy's speed.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from vsgpy.runs import runs, spread, starts_of
from vsgpy.scene.arrays import Array, crosses
from vsgpy.scene.topology import (
    by_key,
    by_links,
    cheapest,
    edge_classes,
    greatest,
    hashed,
    numbered,
    vertex_classes,
)

Mesh: TypeAlias = tuple[Array, Array]  # (n, 3) positions and (m, 3) triangles

_GAP_OF_SIZE = 1e-5  # of a mesh's size; text formats keep about six digits
_GAP_OF_EDGE = 0.02  # a gap wider than this share of the edges beside it is meant
_ROUNDINGS = 4  # how many a coordinate may have been through
_MOST_EDGES_AT_POINT = 16  # so many are compared with each other in the search for T-junctions


class Surface:
    """The half-edges of the distinct faces of some meshes. Only meshes of the same group are joined.

    positions: (3, n) float64, of the meshes end to end; `starts` has each mesh's first, and then n
    scaled: (3, n) the same, with each group centred and about 1 across
    points: (n,) the point of each vertex
    groups: (n,) the group of each vertex
    corners: (3, m) the vertices of each distinct face, as its first copy has them
    copies: (m,) how many copies are wound like the first, less those that are wound the other way
    faces, tails, heads: (h,) the face of each half-edge, ascending, and the vertices at its ends
    edges: (h,) the half-edge that stands for all between the same two points
    rising: (h,) whether it runs from the lower-numbered point to the higher
    """

    def __init__(self, meshes: Sequence[Mesh], groups: Array, *, keep_slivers: bool) -> None:
        counts = np.array([len(positions) for positions, _ in meshes])
        self.starts = np.concatenate([[0], counts.cumsum()])
        self.groups = groups.repeat(counts)
        positions = np.concatenate([positions for positions, _ in meshes])
        corners = np.concatenate([rows for _, rows in meshes], dtype=np.intp, casting="unsafe").T.copy()
        corners += self.starts[:-1].repeat([len(rows) for _, rows in meshes])
        corners = finite_faces(positions, corners)
        self.positions = positions.T.astype(np.float64, order="C")
        self.points = vertex_classes(
            positions if positions.dtype.kind == "f" else self.positions.T, self.groups
        )
        self._measure(int(groups.max()) + 1)
        self._keep_distinct(corners if keep_slivers else self._without_slivers(corners), None)
        if self._close_seams():
            self._keep_distinct(self.corners, self.copies)
        self.faces = np.arange(self.corners.shape[1]).repeat(3)
        self.tails, self.heads = self.corners.T.ravel(), self.corners[[1, 2, 0]].T.ravel()
        self._find_edges()
        if self._split_at_junctions():
            self._find_edges()

    def normals(self, corners: Array) -> Array:
        """(3, m) for faces with these corners, as long as twice their areas, with each group about 1 across."""
        return face_normals(self.scaled, corners)

    def sharers(self) -> Array:
        """(h,) how many half-edges lie along each one's edge."""
        return np.bincount(self.edges).take(self.edges)

    def is_plain(self) -> Array:
        """(h,) whether just two half-edges lie along the edge, and they run opposite ways."""
        tally = np.bincount(self.edges, self.rising + 4.0)  # only one of each kind makes 9
        is_plain: Array = (tally == 9).take(self.edges)
        return is_plain

    def _measure(self, count: int) -> None:
        """Scale each group to about 1 across, so that no product overflows, and find how far rounding reaches."""
        starts, lengths, _ = runs(self.groups)
        low, high, coarse = np.zeros((3, count)), np.zeros((3, count)), np.zeros(count, bool)
        self.scaled = self.positions.copy()
        if len(starts):
            present = self.groups[starts]
            low[:, present] = np.minimum.reduceat(self.positions, starts, axis=1)
            high[:, present] = np.maximum.reduceat(self.positions, starts, axis=1)
            with np.errstate(over="ignore"):
                is_single = self.positions.astype(np.float32) == self.positions
            coarse[present] = np.logical_and.reduceat(is_single.all(axis=0), starts)
            self.scaled -= (low / 2 + high / 2)[:, present].repeat(lengths, axis=1)
        half = np.maximum((high / 2 - low / 2).max(axis=0), 1e-300)
        self.scaled *= (0.5 / half)[self.groups]
        precision = np.where(coarse, np.finfo(np.float32).eps, np.finfo(np.float64).eps)
        far = np.maximum(-low, high).max(axis=0) * precision / 2
        self._noise = _ROUNDINGS * np.minimum(far, half) / half
        self._gaps = self._noise + _GAP_OF_SIZE

    def _without_slivers(self, corners: Array) -> Array:
        """The faces that are wide enough for their normals to be more than rounding."""
        longest = self._longest_edges(corners)
        least = np.minimum(np.maximum(self._noise, 1e-12)[self.groups[corners[0]]], _GAP_OF_EDGE * longest)
        return corners.compress(lengths_of(self.normals(corners)) > least * longest, axis=1)

    def _longest_edges(self, corners: Array) -> Array:
        squares = np.zeros(corners.shape)
        for axis in self.scaled:
            at_corners = axis.take(corners)
            squares += (at_corners - at_corners[[1, 2, 0]]) ** 2
        longest: Array = np.sqrt(squares.max(axis=0))
        return longest

    def _keep_distinct(self, corners: Array, copies: Array | None) -> None:
        a, b, c = self.points.take(corners)
        proper = np.flatnonzero((a != b) & (b != c) & (c != a))
        if len(proper) < len(a):
            a, b, c, corners = a[proper], b[proper], c[proper], corners.take(proper, axis=1)
        copies = np.ones(len(a), np.intp) if copies is None else copies[proper]
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        alike, order = by_key(hashed(low << 32 | high, a + b + c)), np.arange(len(a))
        if (alike != order).any():
            firsts, winding = cheapest(alike, order.astype(float)), (a < b) ^ (b < c) ^ (c < a)
            totals = np.bincount(firsts, np.where(winding == winding[firsts], copies, -copies))
            kept = np.flatnonzero(firsts == order)
            corners, copies = corners.take(kept, axis=1), totals[kept].astype(np.intp)
        self.corners, self.copies = corners, copies

    def _close_seams(self) -> bool:
        """Merge the points of borders that only rounding keeps apart. Returns whether there were any."""
        points = self.points.take(self.corners)
        # Round a point that faces surround, each neighbour comes twice, and so its random mark cancels.
        marks, tally = hashed(np.arange(len(self.points))).take(points), np.zeros(len(self.points), np.uint64)
        for corner in range(3):
            np.add.at(tally, points[corner], marks[corner - 1] - marks[corner - 2])
        is_open = tally != 0
        border = np.flatnonzero(is_open)
        if not len(border):
            return False
        beside = points.compress(is_open.take(points).any(axis=0), axis=1)
        reach = greatest(beside.ravel(), np.tile(self._longest_edges(beside), 3), len(is_open))[border]
        groups, places = self.groups[border], self.scaled.take(border, axis=1)
        usual = np.bincount(groups, reach)[groups] / np.bincount(groups)[groups]
        gaps = np.maximum(np.minimum(self._gaps[groups], _GAP_OF_EDGE * usual), 1e-15)
        limits, cells, links = np.minimum(gaps, _GAP_OF_EDGE * reach), places / (4 * gaps), []
        for shift in (
            0.1,
            0.35,
            0.6,
            0.85,
        ):  # points within a quarter of a cell share one in one of these grids
            others = by_key(hashed(groups, *np.floor(cells + shift).astype(np.int64)))
            ones = np.flatnonzero(others != np.arange(len(others)))
            others = others[ones]
            distances = np.abs(places[:, ones] - places[:, others]).max(axis=0)
            links.append(np.stack([ones, others])[:, distances <= np.maximum(limits[ones], limits[others])])
        first, second = np.concatenate(links, axis=1)
        if not len(first):
            return False
        merged = np.arange(len(self.points))
        merged[border] = border[by_links(first, second, len(border))]
        self.points = merged[self.points]
        return True

    def _find_edges(self) -> None:
        tails, heads = self.points.take(self.tails), self.points.take(self.heads)
        self.edges, self.rising = edge_classes(tails, heads), tails < heads

    def _split_at_junctions(self) -> bool:
        """Split the half-edges at the points that lie on them. Returns whether there were any."""
        halves = np.flatnonzero(~self.is_plain())
        if not len(halves):
            return False
        edges, edge_of = numbered(self.edges[halves])
        ends = self.points[np.stack([self.tails[edges], self.heads[edges]])]
        split, stops = _points_on_edges(self.scaled, ends, self._gaps[self.groups[ends[0]]])
        if not len(split):
            return False
        counts = np.bincount(split, minlength=len(edges))
        which, steps = spread(counts[edge_of])
        edge, half = edge_of[which], halves[which]
        along = np.where(self.rising[half] == self.rising[edges[edge]], steps, counts[edge] - 1 - steps)
        stops = stops[starts_of(counts)[edge] + along]
        self.faces = np.insert(self.faces, half, self.faces[half])
        self.tails, self.heads = np.insert(self.tails, half + 1, stops), np.insert(self.heads, half, stops)
        return True


def _points_on_edges(places: Array, ends: Array, gaps: Array) -> tuple[Array, Array]:
    """Edges, ascending, and the points that lie on each, in order from its first end. `ends` are (2, e) points."""
    edges, lines = _overlapping_lines(places, ends, gaps)
    if not len(edges):
        return edges, edges
    ends, gaps = ends[:, edges], gaps[edges]
    origins = places[:, ends[0]]
    vectors = places[:, ends[1]] - origins
    lengths = lengths_of(vectors)
    longest = cheapest(lines, -lengths)
    along = np.stack([dots(places[:, end] - origins[:, longest], vectors[:, longest]) for end in ends])
    order = np.lexsort((ends.ravel(), along.ravel(), np.tile(lines, 2)))
    starts, _, ranks = runs((ends + (lines << 32)).ravel()[order])
    stops, rank_of = ends.ravel()[order[starts]], np.empty_like(ranks)
    rank_of[order] = ranks
    first, last = rank_of.reshape(2, -1)
    which, steps = spread(np.abs(last - first) - 1)
    stops = stops[first[which] + (steps + 1) * np.sign(last - first)[which]]
    # A gentle curve can pass for a line, so each point is checked against its own edge.
    offsets = lengths_of(np.cross(places[:, stops] - origins[:, which], vectors[:, which], axis=0))
    is_on = offsets <= np.minimum(gaps, _GAP_OF_EDGE * lengths)[which] * lengths[which]
    return edges[which[is_on]], stops[is_on]


def _overlapping_lines(places: Array, ends: Array, gaps: Array) -> tuple[Array, Array]:
    """The edges that are part of a straight line which doubles back somewhere, and a number for each one's line."""
    order = np.argsort(ends.ravel())
    points, edges = ends.ravel()[order], order % ends.shape[1]
    spokes = places.take(ends[::-1].ravel()[order], axis=1) - places.take(points, axis=1)
    lengths, ones, links = lengths_of(spokes), np.arange(len(points)), []
    for step in range(1, _MOST_EDGES_AT_POINT):
        ones = ones[ones + step < len(points)]
        ones = ones[points[ones] == points[ones + step]]
        others = ones + step
        products, both = dots(spokes[:, ones], spokes[:, others]), lengths[ones] * lengths[others]
        near = np.flatnonzero(np.abs(products) > (1 - _GAP_OF_EDGE**2 / 2) * both)
        one, other = ones[near], others[near]
        areas = lengths_of(np.cross(spokes[:, one], spokes[:, other], axis=0))
        in_line = areas <= gaps[edges[one]] * np.maximum(lengths[one], lengths[other])
        links.append(np.stack([edges[one], edges[other], products[near] > 0])[:, in_line])
        if not len(ones):
            break
    first, second, doubles_back = np.concatenate(links, axis=1)
    lines, overlaps = by_links(first, second, ends.shape[1]), np.zeros(ends.shape[1], bool)
    overlaps[lines[first[doubles_back > 0]]] = True
    edges = np.flatnonzero(overlaps[lines])
    return edges, lines[edges]


def dots(first: Array, second: Array) -> Array:
    """Of (3, n) vectors."""
    products: Array = np.einsum("ij,ij->j", first, second)
    return products


def lengths_of(vectors: Array) -> Array:
    """Of (3, n) vectors."""
    lengths: Array = np.sqrt(dots(vectors, vectors))
    return lengths


def face_normals(points: Array, corners: Array) -> Array:
    """(3, m), as long as twice the faces' areas, from (3, n) points and (3, m) corners."""
    return crosses(*zip(*(axis[1:] - axis[0] for axis in points.take(corners, axis=1)), strict=True))


def finite_faces(positions: Array, corners: Array) -> Array:
    """Those of (3, m) corners whose (n, 3) positions are finite. It sets the other positions to zero."""
    if np.isfinite(positions).all():
        return corners
    is_finite = np.asarray(np.isfinite(positions).all(axis=1))
    positions[~is_finite] = 0
    return corners.compress(is_finite[corners].all(axis=0), axis=1)
