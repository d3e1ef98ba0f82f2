"""The caps that close solids where a plane cuts them.

The closed shells of a part are found once, and kept as half-edges. A cut joins the places where they cross the
plane into loops, by their edges' names and not by position, so that the loops always close, and then fills them.
Only across the gaps of cracks.py does it go by position.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.runs import runs, starts_of
from vsgpy.scene.arrays import Array
from vsgpy.scene.cracks import cracked_solids, join_across_cracks
from vsgpy.scene.filling import filled
from vsgpy.scene.sheets import without_sheets
from vsgpy.scene.shells import closed_shells
from vsgpy.scene.surface import Mesh, Surface, dots, lengths_of
from vsgpy.scene.topology import by_key, by_links, cheapest, greatest, hashed, numbered

_LARGE = 20_000  # half-edges; a larger part is cut by itself, since copying it would cost more
_TRIANGLES_AT_ONCE = 2**16  # keeps the temporary arrays in cache


class Cap(NamedTuple):
    positions: Array  # (k, 3) float64, on the plane
    triangles: Array  # (t, 3), anticlockwise from the side that is cut away
    sources: Array  # (k,) a vertex of the mesh near each position
    descents: Array  # (k, 3) from each position along the solid's surface, into the part that is kept


class _Closed(NamedTuple):
    """The closed shells of a part. The half-edges of a face are together, and run anticlockwise from outside."""

    places: Array  # (3, p) float64
    ends: Array  # (2, h) the places at each half-edge's tail and head
    labels: Array  # (h, 5) the vertices at its tail and head, their meshes, and its body


class Solids:
    """The closed solids among the meshes of one part, which are all in one space.

    Making one costs nothing: the meshes are examined on first use. `cut_all` and `prepare` examine all that they
    are given together, so call `prepare` before asking many small ones for `any`.
    """

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self._count = len(meshes)
        self._waiting = list(meshes)
        self._closed: _Closed | None = None
        self._is_whole = False

    @property
    def any(self) -> bool:
        """Whether there is any closed solid."""
        if self._waiting:
            prepare([self])
        return self._closed is not None

    @property
    def is_whole(self) -> bool:
        """Whether each of the meshes is closed by itself."""
        return self.any and self._is_whole


Job: TypeAlias = tuple[Solids, ArrayLike, ArrayLike]


def prepare(parts: Iterable[Solids]) -> None:
    """Find the closed solids of those parts that have not been examined yet."""
    batch, size = [], 0
    for part in dict.fromkeys(part for part in parts if part._waiting):
        given, part._waiting = part._waiting, without_sheets(part._waiting)
        triangles = sum(len(rows) for _, rows in part._waiting)
        part._is_whole = triangles == sum(len(rows) for _, rows in given)
        if not triangles:
            part._waiting = []
            continue
        batch.append(part)
        size += triangles
        if size > _TRIANGLES_AT_ONCE:
            _examine(batch)
            batch, size = [], 0
    if batch:
        _examine(batch)


def cut_all(jobs: Sequence[Job]) -> list[list[Cap | None]]:
    """For each part, with a point on a plane and its normal: the cap of each of the part's meshes, if it has one.

    The side that the normal points to is cut away, and what lies in the plane is kept. A solid that spans several
    meshes gives its cap to the one that has most of its outline.
    """
    prepare(part for part, _, _ in jobs)
    caps: list[list[Cap | None]] = [[None] * part._count for part, _, _ in jobs]
    numbers = [number for number, job in enumerate(jobs) if job[0]._closed]
    if not numbers:
        return caps
    parts = [closed for part, _, _ in jobs if (closed := part._closed)]
    points, normals = (np.array([jobs[number][column] for number in numbers], float).T for column in (1, 2))
    normals /= np.maximum(np.abs(normals).max(axis=0), 1e-300)
    sizes = np.array([part.ends.shape[1] for part in parts])
    batches = [np.flatnonzero(sizes <= _LARGE), *np.flatnonzero(sizes > _LARGE)[:, None]]
    found = [_crossings(parts, points, normals, batch) for batch in batches if len(batch)]
    crossings = _Crossings(*(np.concatenate(columns, axis=-1) for columns in zip(*found, strict=True)))
    if len(crossings.jobs):
        for job, mesh, cap in _caps(crossings, normals):
            caps[numbers[job]][mesh] = cap
    return caps


def _examine(parts: list[Solids]) -> None:
    """Each mesh is tried by itself, and then those that are not all closed are tried with their siblings."""
    meshes = [mesh for part in parts for mesh in part._waiting]
    counts = np.array([part._count for part in parts])
    part_of = np.arange(len(parts)).repeat(counts)
    numbers = np.arange(len(meshes)) - starts_of(counts)[part_of]
    alone, is_open = _closed(meshes, np.arange(len(meshes)), numbers)
    pooled = np.flatnonzero(is_open & (np.bincount(part_of, is_open) > 1)[part_of])
    found: list[list[_Closed]] = [[] for _ in parts]
    if len(pooled):
        together, _ = _closed([meshes[number] for number in pooled], part_of[pooled], numbers[pooled])
        for number, closed in together.items():
            closed.labels[:, 4] += 2**30  # apart from the bodies of the first try
            found[number].append(closed)
    for number in sorted(alone.keys() - set(pooled.tolist())):
        found[part_of[number]].append(alone[number])
    for number in part_of[is_open].tolist():
        parts[number]._is_whole = False
    for part, pieces in zip(parts, found, strict=True):
        part._closed, part._waiting = _joined(pieces) if pieces else None, []


def _closed(meshes: list[Mesh], groups: Array, numbers: Array) -> tuple[dict[int, _Closed], Array]:
    """The shells of each group that has any, and flags for the meshes with faces in none.

    groups, numbers: for each mesh, its group, ascending, and its number in its part
    """
    surface = Surface(meshes, groups, keep_slivers=True)
    weights, bodies = closed_shells(surface)
    if (is_left := weights == 0).any():
        face_groups, senses = surface.groups[surface.corners[0]], cracked_solids(surface)
        senses = (senses * (np.bincount(face_groups, is_left, len(senses)) > 0))[face_groups]
        weights, is_left = np.where(senses, senses * surface.copies, weights), is_left & (senses == 0)
        bodies = np.where(senses, bodies.max() + 1 + face_groups, bodies)
    mesh_of = np.arange(len(meshes), dtype=np.int32).repeat(np.diff(surface.starts))
    is_open = np.bincount(mesh_of[surface.corners[0]], is_left, len(meshes)) > 0
    if not weights.any():
        return {}, is_open
    faces, vertices = surface.faces, np.stack([surface.tails, surface.heads])
    if (weights != 1).any():
        rows = np.arange(len(faces)).repeat(np.abs(weights)[faces])
        faces, vertices = faces[rows], vertices.take(rows, axis=1)
        vertices = np.where(weights[faces] < 0, vertices[::-1], vertices)
    points, ends = numbered(surface.points.take(vertices))
    labels, owners = np.empty((len(faces), 5), np.int32), mesh_of.take(vertices)
    labels[:, :2], labels[:, 2:4] = (vertices - surface.starts.take(owners)).T, numbers.take(owners).T
    labels[:, 4] = bodies[faces]
    edge_starts, edge_counts, _ = runs(groups.take(owners[0]))
    point_starts, point_counts, _ = runs(surface.groups[points])
    ends -= point_starts.repeat(edge_counts)
    places = surface.positions.take(points, axis=1)
    spans = np.stack(
        [point_starts, point_starts + point_counts, edge_starts, edge_starts + edge_counts], axis=1
    )
    closed = (_Closed(places[:, a:b], ends[:, c:d], labels[c:d]) for a, b, c, d in spans.tolist())
    return dict(zip(surface.groups[points[point_starts]].tolist(), closed, strict=True)), is_open


def _joined(parts: list[_Closed]) -> _Closed:
    if len(parts) == 1:
        return parts[0]
    places, ends, labels = zip(*parts, strict=True)
    counts = np.array([[piece.shape[1] for piece in column] for column in (places, ends)])
    shifted = np.concatenate(ends, axis=1) + starts_of(counts[0]).repeat(counts[1])
    return _Closed(np.concatenate(places, axis=1), shifted, np.concatenate(labels))


class _Crossings(NamedTuple):
    """The sides of the outlines: one for each face that is cut."""

    jobs: Array
    places: Array  # (3, n) where each starts
    ends: Array  # and ends, which is where the next starts unless there is a crack
    names: Array  # (2, n) for the edges on which it starts and ends
    vertices: Array  # the vertex nearest to its start
    meshes: Array  # that vertex's mesh
    bodies: Array
    descents: Array  # (3, n) along the edge on which it starts, from above the plane to below


def _crossings(parts: list[_Closed], points: Array, normals: Array, jobs: Array) -> _Crossings:
    chosen = [parts[job] for job in jobs.tolist()]
    places, ends, labels = _joined(chosen)
    counts = np.array([part.places.shape[1] for part in chosen])
    planes = np.concatenate([points[:, jobs], normals[:, jobs]])
    planes = planes.repeat(counts, axis=1) if len(jobs) > 1 else planes
    # The point is taken away first, so that what lies in the plane has a height of exactly 0.
    heights = (places[0] - planes[0]) * planes[3]
    for axis in (1, 2):
        heights += (places[axis] - planes[axis]) * planes[3 + axis]
    is_cut_away = (heights > 0).take(ends)
    crossing = np.flatnonzero(is_cut_away[0] != is_cut_away[1])
    # Seen from the side that is cut away, the inside is on the left of a side that runs from where a face's edges
    # go under the plane to where they come out.
    falls = is_cut_away[0, crossing]
    down, up = crossing[falls], crossing[~falls]
    (above, below), labels = ends[:, down], labels[down].T

    def cut_at(lower: Array, upper: Array) -> tuple[Array, Array]:
        shares = heights[lower] / (heights[lower] - heights[upper])
        return shares, places[:, lower] + shares * (places[:, upper] - places[:, lower])

    (shares, starts), (_, stops) = cut_at(below, above), cut_at(*ends[:, up])
    owners = jobs[counts.cumsum().searchsorted(below, "right")]
    vertices, meshes = np.where(shares > 0.5, labels[[0, 2]], labels[[1, 3]])
    names = np.stack([below << 32 | above, ends[0, up] << 32 | ends[1, up]])
    descents = places[:, below] - places[:, above]
    return _Crossings(owners, starts, stops, names, vertices, meshes, owners << 32 | labels[4], descents)


def _caps(crossings: _Crossings, normals: Array) -> Iterator[tuple[int, int, Cap]]:
    """Each with its job and mesh."""
    bodies = by_key(crossings.bodies.astype(np.uint64))
    names = [hashed(bodies, ends) for ends in crossings.names]
    if names[0].sum() != names[1].sum():  # they are hashes, so the sums tell
        join_across_cracks(names, crossings.places, crossings.ends, bodies)
    order, loops = _loops(*names)
    knots = by_key(names[0][order]) != np.arange(len(order))
    jobs, places, _, _, vertices, meshes, _, descents = (column.take(order, axis=-1) for column in crossings)
    bodies, count = bodies[order], len(order)

    # A body goes to the mesh that has most of its outline, and the bodies of a mesh are one layer.
    starts, lengths, _ = runs(loops)
    following = np.arange(1, count + 1)
    following[starts + lengths - 1] = starts
    owners = meshes
    if (meshes != meshes[cheapest(bodies, np.zeros(count))]).any():
        shares = by_key(hashed(bodies, meshes))
        totals = np.bincount(shares, np.hypot.reduce(places[:, following] - places))
        owners = meshes[cheapest(bodies, -totals[shares])]
        vertices = vertices[_nearest_own(meshes == owners, following, bodies)]
    keys, firsts, layers = np.unique(jobs << 32 | owners, return_index=True, return_inverse=True)

    origins, normals = places[:, firsts], normals[:, keys >> 32]
    offsets = places - origins[:, layers]
    scales = np.maximum(greatest(layers, np.abs(offsets).max(axis=0), len(keys)), 1e-300)
    offsets /= scales[layers]
    across, upward = _plane_axes(normals / lengths_of(normals))
    flat = dots(offsets, across[:, layers]) + 1j * dots(offsets, upward[:, layers])
    flat, sources, triangles = filled(flat, loops, layers, bodies, knots)

    used, triangles = numbered(triangles)
    order = np.argsort(layers[sources[used]], kind="stable")
    flat, sources, ranks = flat[used[order]], sources[used[order]], np.empty_like(order)
    layers, ranks[order] = layers[sources], np.arange(len(order))
    flat *= scales[layers]
    positions = (origins[:, layers] + across[:, layers] * flat.real + upward[:, layers] * flat.imag).T.copy()
    triangles = ranks[triangles]
    triangles = triangles[np.argsort(layers[triangles[:, 0]], kind="stable")]
    triangle_layers, bounds = layers[triangles[:, 0]], np.arange(len(keys) + 1)
    point_bounds, triangle_bounds = layers.searchsorted(bounds), triangle_layers.searchsorted(bounds)
    triangles, vertices = triangles - point_bounds[triangle_layers, None], vertices[sources]
    descents = descents.T[sources]
    spans = zip(
        keys.tolist(), pairwise(point_bounds.tolist()), pairwise(triangle_bounds.tolist()), strict=True
    )
    for key, (a, b), (c, d) in spans:
        if a < b:
            yield (
                key >> 32,
                key & 0xFFFFFFFF,
                Cap(positions[a:b], triangles[c:d], vertices[a:b], descents[a:b]),
            )


def _loops(starts: Array, ends: Array) -> tuple[Array, Array]:
    """The sides in order round one loop after another, and a number for the loop of each. Both are edge names."""
    sides, previous = np.arange(len(starts)), np.empty(len(starts), np.intp)
    previous[np.argsort(starts)] = np.argsort(ends)
    loops = by_links(sides, previous, len(sides))
    # Each side finds how far it is from its loop's first, in strides that double.
    distances, previous = (loops != sides).astype(np.intp), np.where(loops == sides, sides, previous)
    while (previous != loops).any():
        distances += distances[previous]
        previous = previous[previous]
    order = np.argsort(loops << 32 | distances)
    return order, loops[order]


def _nearest_own(is_own: Array, following: Array, bodies: Array) -> Array:
    """For each side, the next one round its loop that is flagged, or else any of its body that is."""
    ahead = np.where(is_own, np.arange(len(is_own)), following)
    for _ in range(len(ahead).bit_length()):
        ahead = ahead[ahead]
    return np.where(is_own[ahead], ahead, cheapest(bodies, 1.0 - is_own))


def _plane_axes(normals: Array) -> tuple[Array, Array]:
    """Two (3, n) unit vectors that make a right-handed frame with each unit normal."""
    x, y, z = normals
    sign = np.copysign(1, z)
    a = -1 / (sign + z)
    b = x * y * a
    return np.stack([1 + sign * x * x * a, sign * b, -sign * x]), np.stack([b, sign + y * y * a, -y])
