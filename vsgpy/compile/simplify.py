"""Fewer triangles for a patch of a mesh, on the same vertices and with the same border.

Vertices at one place are one *point*. Every step only decides which points merge into which, and the result is
the patch's own triangles, with their corners moved, less those that are left with no area. So no step can tear
the surface, and while the border's points stay, the patch meets its neighbours at any level.

1. A fine grid merges the shortest edges. That is quick, and removes slivers, which the library cannot collapse.
2. fast-simplification collapses edges by their quadric error.
3. Each corner takes the vertex, of those at its new point, that lies on its own side of a seam or crease.

Foliage is nearly all border, so there a coarse grid does all the merging, and only long, plain borders are kept.
Inside, `points` are (3, n), and `faces` (of points) and `corners` (of vertices) are (3, m), for numpy's speed.
"""

import threading

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.runs import run_lengths, run_starts, starts_of
from vsgpy.scene.surface import dots, face_normals, finite_faces, lengths_of
from vsgpy.scene.topology import by_key, by_links, by_root, cheapest, hashed, numbered

_LIBRARY = threading.Lock()  # it keeps its mesh in global variables
_LIBRARY_RATIO = 2.5  # the reduction that the fine grid leaves to it
_AGGRESSIVENESS = 8
_LAST_ERROR = 1e-9 * (9 + 3) ** _AGGRESSIVENESS  # the most that the library's tenth pass accepts
_MOST_FACES_AT_POINT = 64  # the library's time grows with the square of this
_FACES_PER_BORDER_EDGE = 1.5  # one on it, and a share of those that lead to the larger faces inside
_SHORT_BORDER = 64  # edges; no more go round a leaf or a small hole
_FRAGMENT_EDGES = 1500  # so many in short borders may be only the crumbs at a patch's ragged edge
_GRID_OFFSET = 0.37  # of a cell, so that round coordinates do not lie between two cells

_TETRAHEDRON_POINTS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
_TETRAHEDRON_FACES = np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]])


def simplified(positions: Array, triangles: Array, target: int, uvs: Array | None = None) -> Array:
    """About `target` triangles, (k, 3) uint32, that stand for the (m, 3) `triangles` of a larger mesh.

    A long border adds to them: each of its edges keeps a triangle, and half the target is kept for the rest.

    positions: (n, 3) float32, of the whole mesh
    uvs: (n, 2) float32, if the mesh shows a texture. Every triangle then stays on one island of the atlas, which
        takes about five triangles an island, unless that would undo over two thirds of the reduction.
    """
    if len(triangles) <= target:
        return triangles.astype(np.uint32)
    ids = triangles.T.astype(np.uint32, order="C").ravel()
    firsts, corners = numbered(by_key(ids).reshape(3, -1))
    used = ids[firsts]
    places = positions[used]
    corners = finite_faces(places, corners)
    firsts, point_of = numbered(_by_value(places))
    corners = corners.compress(_is_proper(point_of[corners]), axis=1)
    if corners.shape[1] <= target:
        return used.take(corners.T)
    points, faces = places.take(firsts, axis=0).T.astype(np.float64, order="C"), point_of[corners]
    points -= np.median(points.take(_sample(faces, 100)[0], axis=1), axis=1, keepdims=True)
    normals = _normals(points, faces)
    if len(used) >= 1.9 * len(triangles):  # lone triangles or quads, whose edges would all count as seams
        if uvs is None:
            corners = _shared_between_creases(corners, faces, normals)
        else:
            corners = _by_value(np.hstack([places, uvs[used]]))[corners]
    seams = _Seams(corners, point_of, normals)
    merged = _merged(points, faces, normals, seams.sides, max(target, 1))
    if uvs is not None:
        within_islands = seams.split_by_island(merged)
        if 3 * np.sum(~_is_proper(within_islands[faces])) >= np.sum(~_is_proper(merged[faces])):
            merged = within_islands
    return used.take(seams.moved_corners(points, merged).T)


def _merged(points: Array, faces: Array, normals: Array, sides: Array, target: float) -> Array:
    """For each point, the point that it merges into. `sides` counts the vertices at each."""
    count = points.shape[1]
    # A sheet with a second face behind each of its own would seem to have no border.
    once = _firsts(hashed(np.arange(count))[faces].sum(axis=0))
    if len(once) < faces.shape[1]:
        target *= len(once) / faces.shape[1]
        faces, normals = faces.take(once, axis=1), normals.take(once, axis=1)
    border = _border(faces, count)
    parts = np.count_nonzero(sides) - (faces.shape[1] + border.shape[1]) / 2  # by Euler's formula, roughly
    many = max(target, _FRAGMENT_EDGES)
    is_foliage = 4 * parts > many or (border.shape[1] > many and np.sum(~_is_outline(border, 4)) > many)
    if is_foliage:
        border = border.compress(_is_outline(border, 2), axis=1)
    at_border = _FACES_PER_BORDER_EDGE * border.shape[1]
    inside = max(target - at_border, target / 2)
    grid = _Grid(points, border, np.minimum(sides, 3) + 10 * _sharpness(faces, normals, count))
    if is_foliage:
        return grid.merged_across_parts(faces, inside)

    size = grid.cell_size(faces, _LIBRARY_RATIO * inside)
    merged = grid.merged(faces, size)
    faces, goal = _moved(faces, merged), inside + at_border
    if (surplus := int(faces.shape[1] - goal)) > 0:
        further = _collapsed(points, faces, sides, surplus, size or _edge_length(points, faces))
        further[border] = border  # the library misses a border that the grid has folded faces onto
        merged, faces = further[merged], _moved(faces, further)
    if faces.shape[1] > 1.25 * goal:
        merged = grid.merged(faces, grid.cell_size(faces, inside))[merged]
    return merged


def _border(faces: Array, count: int) -> Array:
    """The (2, b) edges that an odd number of faces have."""
    ends = np.roll(faces, 1, axis=0)
    keys = (np.minimum(faces, ends) * count + np.maximum(faces, ends)).ravel()
    keys = np.sort(keys.astype(np.uint32) if count < 2**16 else keys)
    starts = run_starts(keys)
    odd = starts[run_lengths(starts, len(keys)) & 1 == 1]
    return np.array(np.divmod(keys[odd].astype(np.intp), count))


def _is_outline(border: Array, usual_degree: int) -> Array:
    """Flags for the edges where a surface may go on in another patch: their border is long, and no tangle.

    In a tangle, many points have more than `usual_degree` edges. A row of slivers that touch at their tips has 4.
    """
    ends, edges = numbered(border)
    loops = by_links(edges[0], edges[1], len(ends))
    lengths, knots = np.bincount(loops), np.bincount(loops, np.bincount(edges.ravel()) > usual_degree)
    is_outline: Array = ((lengths > _SHORT_BORDER) & (knots < lengths / 10))[loops[edges[0]]]
    return is_outline


def _sharpness(faces: Array, normals: Array, count: int) -> Array:
    """For each point: 0 where the surface is smooth, about 0.25 on a box's edge, and more at its corner."""
    sums = np.stack([sum(np.bincount(column, axis, count) for column in faces) for axis in normals])
    agreement = lengths_of(sums) / np.maximum(np.bincount(faces.ravel(), minlength=count), 1)
    sharpness: Array = np.maximum(0.95 - agreement, 0)
    return sharpness


class _Grid:
    """Merges the points in each cubic cell into the one of most `merit`, except for those of the border."""

    def __init__(self, points: Array, border: Array, merit: Array) -> None:
        self._points, self._merit = points, merit
        self._is_pinned = np.zeros(len(merit), bool)
        self._is_pinned[border] = True

    def cell_size(self, faces: Array, wanted: float) -> float:
        """The size that leaves about `wanted` faces away from the border; 0 if there are no more than that."""
        faces = faces.compress(~self._is_pinned[faces].any(axis=0), axis=1)
        if faces.shape[1] <= wanted:
            return 0
        share = wanted / faces.shape[1]
        faces = _sample(faces, int(400 / share))
        places = self._points.take(faces, axis=1)
        size, step = 2 * _edge_length(self._points, faces), 32.0
        for _ in range(8):
            cells = self._keys(np.floor(places / size + _GRID_OFFSET))
            size *= step if _is_proper(cells).mean() > share else 1 / step
            step **= 0.5
        return size

    def merged(self, faces: Array, size: float, loose: Array | None = None) -> Array:
        """Only points that edges join are merged, so the sides of a thin wall stay apart; and `loose` ones."""
        if not size:
            return np.arange(len(self._merit))
        places = self._points / size + _GRID_OFFSET
        floors = np.floor(places)
        cells = np.where(self._is_pinned, np.nan, self._keys(floors))
        at_corners = cells[faces]
        within = np.flatnonzero(at_corners == np.roll(at_corners, 1, axis=0))
        groups = by_links(faces.take(within), np.roll(faces, 1, axis=0).take(within), len(cells))
        if loose is not None:
            groups[loose] = loose[by_key(hashed(cells[loose].view(np.uint64)))]
        return cheapest(groups, _squares(places - floors - 0.5) - self._merit)

    def merged_across_parts(self, faces: Array, wanted: float) -> Array:
        """Most small parts vanish, and those that straddle cells grow to their size, so a tree stays as dense."""
        parts = by_links(faces[:2].ravel(), faces[1:].ravel(), len(self._merit))
        loose = numbered(faces)[0]
        loose = loose[np.bincount(parts, self._is_pinned)[parts[loose]] == 0]
        size = self.cell_size(faces, wanted)
        merged = finer = self.merged(faces, size, loose)
        for _ in range(8):  # in a dense tree many faces come to span the same three cells, and count as one
            left = len(_firsts(hashed(*np.sort(_moved(faces, finer), axis=0))))
            if left < 1.5 * wanted:
                merged = finer
            if left > 0.6 * wanted:
                break
            size *= 0.8
            finer = self.merged(faces, size, loose)
        return merged

    @staticmethod
    def _keys(cells: Array) -> Array:
        """A number for each cell. Floats, unlike packed bits, have room for points at any distance."""
        keys: Array = cells[0] + cells[1] * (1e3 * np.pi) + cells[2] * (1e7 * np.e)
        return keys


def _collapsed(points: Array, faces: Array, sides: Array, surplus: int, cell_size: float) -> Array:
    """For each point, the one that it merges into as the library removes up to `surplus` faces."""
    import fast_simplification

    merged = np.arange(points.shape[1])
    faces = faces.compress((np.bincount(faces.ravel()) <= _MOST_FACES_AT_POINT)[faces].all(axis=0), axis=1)
    live, faces = numbered(faces)
    if not len(live):
        return merged
    random = np.random.default_rng(0)
    cell = _LAST_ERROR**0.5  # its errors are absolute; scaled so, the last is one cell of the grid
    # Unshaken, a face of no area has no normal, and its points would never collapse.
    places = (points.take(live, axis=1) / cell_size + 1e-4 * random.random((3, len(live)))) * cell
    # It stops part of the way through a pass, which in Morton order would leave one half of the patch finer.
    rows = faces.T[random.permutation(faces.shape[1])]
    # Where the goal is out of reach it would make 100 passes, wreck the shape and hold the GIL for seconds. So it
    # also gets a fuse: a stack of tetrahedra, as many faces as the surplus, that collapses at the last error.
    copies = surplus // 4 + 1
    fuse_points = _TETRAHEDRON_POINTS * (_LAST_ERROR / copies) ** 0.5 / 2
    fuse_rows = np.tile(_TETRAHEDRON_FACES + len(live), (copies, 1))
    with _LIBRARY:
        best, _, collapses = fast_simplification.simplify(
            np.concatenate([places.T, fuse_points]),
            np.concatenate([rows, fuse_rows]),
            target_count=max(len(rows) - surplus, 0) + len(fuse_rows),
            agg=_AGGRESSIVENESS,
            preserve_border=True,
            return_collapses=True,
        )
    parents = np.arange(len(live) + len(fuse_points))
    parents[collapses[:, 1]] = collapses[:, 0]
    groups = by_root(parents)[: len(live)]
    # It made a new point for each group that still has a face. The nearest old one stands in, on a seam if any is.
    left, ideal = numbered(_moved(faces, groups))[0], places.copy()
    ideal[:, left] = best[: len(left)].T
    distances = np.fmin(_squares(places - ideal.take(groups, axis=1)) / (100 * cell) ** 2, 0.5)
    merged[live] = live[cheapest(groups, distances - np.minimum(sides[live], 3))]
    return merged


class _Seams:
    """The vertices at each point: one for each side of the seams and creases that pass through it."""

    def __init__(self, corners: Array, point_of: Array, normals: Array) -> None:
        self._corners, self._point_of, self._normals = corners, point_of, normals
        self._vertices = numbered(corners)[0]
        self.sides = np.bincount(point_of[self._vertices], minlength=point_of.max() + 1)
        self._islands = np.zeros(len(point_of), np.intp)

    def split_by_island(self, merged: Array) -> Array:
        """Keep more points, so that each merges into one that lies on all the islands that it lies on."""
        count, vertices = len(self._point_of), self._vertices
        self._islands = by_links(self._corners[:2].ravel(), self._corners[1:].ravel(), count)
        points, islands = self._point_of[vertices], self._islands[vertices]
        pairs, split = np.sort(points * count + islands), merged.copy()
        for _ in range(32):  # a group that needs more points than this has too many islands to keep
            wanted = split[points] * count + islands
            is_stray = np.zeros(len(merged), bool)
            is_stray[points[pairs.take(pairs.searchsorted(wanted), mode="clip") != wanted]] = True
            strays = np.flatnonzero(is_stray)
            if not len(strays):
                break
            split[strays] = strays[cheapest(merged[strays], -1.0 * self.sides[strays])]
            points, islands = points[is_stray[points]], islands[is_stray[points]]
        return split

    def moved_corners(self, points: Array, merged: Array) -> Array:
        """The (3, k) vertices of the faces that are left after a merge."""
        count, corners = len(self._point_of), self._corners
        faces = merged[self._point_of][corners]
        left = np.flatnonzero(_is_proper(faces))
        left = left[_firsts(self._winding_keys(faces.take(left, axis=1)))]
        old, new = corners.take(left, axis=1), faces.take(left, axis=1)
        staying = self._vertices[(merged == np.arange(len(merged)))[self._point_of[self._vertices]]]
        staying = staying[np.argsort(self._point_of[staying], kind="stable")]
        counts = np.bincount(self._point_of[staying], minlength=len(merged))
        starts = starts_of(counts)
        chosen: Array = staying.take(starts[new])
        if counts.max() == 1:
            return chosen

        # Best is the vertex that collapsed edges join the old one to, for no seam lies between them.
        collapsed = np.flatnonzero((faces == np.roll(faces, 1, axis=0)) & (counts > 1)[faces])
        sides = by_links(corners.take(collapsed), np.roll(corners, 1, axis=0).take(collapsed), count)
        joined = np.full(count, -1)
        joined[sides[staying]] = staying
        joined = joined[sides]
        joined[staying] = staying
        chosen = np.where(joined[old] >= 0, joined[old], chosen)
        # Failing that, one on the same island, and then the one that faces the same way.
        corner, face = np.nonzero((joined[old] < 0) & (counts[new] > 1))
        point, face_of = new[corner, face], np.empty(count, np.intp)
        face_of[corners] = np.arange(corners.shape[1])
        choices = staying[starts[point] + np.arange(6)[:, None] % counts[point]]
        normals = _normals(points, new.take(face, axis=1))
        fits = np.einsum("icj,ij->cj", self._normals.take(face_of[choices], axis=1), normals)
        fits += 3 * (self._islands[choices] == self._islands[old[corner, face]])
        chosen[corner, face] = choices[fits.argmax(axis=0), np.arange(len(face))]
        return chosen

    @staticmethod
    def _winding_keys(faces: Array) -> Array:
        """Equal for faces that have the same points and look the same way."""
        a, b, c = faces
        return hashed(faces.min(axis=0), faces.max(axis=0), a + b + c, (a < b) ^ (b < c) ^ (c < a))


def _shared_between_creases(corners: Array, faces: Array, normals: Array) -> Array:
    """New corners for a flat-shaded soup, in which the faces round a point share a vertex if they look one way."""
    shared, waiting = corners.flatten(), np.arange(corners.size)
    vertices, points, owners = corners.ravel(), faces.ravel(), np.tile(np.arange(faces.shape[1]), 3)
    leader_at = np.empty(points.max() + 1, np.intp)
    for _ in range(3):  # the sides at a box's corner
        leader_at[points] = np.arange(len(points))
        leaders = leader_at[points]
        others = owners[leaders]
        is_alike = np.einsum("ij,ij->j", normals.take(owners, axis=1), normals.take(others, axis=1)) > 0.85
        shared[waiting] = np.where(is_alike, vertices[leaders], vertices)
        rest = np.flatnonzero(~is_alike)
        waiting, vertices, points, owners = waiting[rest], vertices[rest], points[rest], owners[rest]
    return shared.reshape(3, -1)


def _by_value(rows: Array) -> Array:
    """The groups of equal float32 rows."""
    bits = rows.view(np.uint32)
    return by_key(hashed(*np.where(bits << 1 == 0, 0, bits).T))  # -0 is 0


def _firsts(keys: Array) -> Array:
    """One index for each distinct key, ascending."""
    return np.flatnonzero(by_key(keys) == np.arange(len(keys)))


def _sample(faces: Array, most: int) -> Array:
    if faces.shape[1] <= most:
        return faces
    return faces.take(np.random.default_rng(0).integers(faces.shape[1], size=most), axis=1)


def _edge_length(points: Array, faces: Array) -> float:
    """A usual one, and never 0."""
    first, second, _ = _sample(faces, 300)
    return max(float(np.median(_squares(points[:, first] - points[:, second]))) ** 0.5, 1e-45)


def _normals(points: Array, faces: Array) -> Array:
    """(3, m), of length 1, or 0 for a face of no area."""
    normals = face_normals(points, faces)
    normals /= np.maximum(lengths_of(normals), 1e-150)
    return normals


def _squares(vectors: Array) -> Array:
    return dots(vectors, vectors)


def _is_proper(faces: Array) -> Array:
    is_proper: Array = (faces[0] != faces[1]) & (faces[1] != faces[2]) & (faces[2] != faces[0])
    return is_proper


def _moved(faces: Array, merged: Array) -> Array:
    faces = merged[faces]
    return faces.compress(_is_proper(faces), axis=1)
