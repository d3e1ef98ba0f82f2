"""Quick ways to tell that a large mesh is open, which spare a terrain or a survey the search for closed shells."""

from collections.abc import Iterator

import numpy as np

from vsgpy.scene.arrays import Array, crosses
from vsgpy.scene.surface import Mesh
from vsgpy.scene.topology import by_links, vertex_classes

_TRIANGLES_AT_ONCE = 2**16  # keeps the temporary arrays in cache
_HUGE = 2_000_000  # triangles; the search would take over a second and 700 MB
_LOPSIDED = 0.1  # of the area. A closed surface's normals add up to nothing, and a town's to about 0.2


def without_sheets(meshes: list[Mesh]) -> list[Mesh]:
    """The meshes less the triangles that are plainly in no solid.

    A huge sheet takes along whatever shares a vertex with it, even a solid.
    """
    count = sum(len(rows) for _, rows in meshes)
    if count > _TRIANGLES_AT_ONCE and _is_relief(meshes):
        return [(positions[:0], rows[:0]) for positions, rows in meshes]
    if count <= _HUGE or not _is_lopsided(meshes):
        return meshes
    pieces = _pieces(meshes)
    for piece in np.flatnonzero(np.bincount(np.concatenate(pieces)) > _HUGE):
        if _is_lopsided(_only(meshes, [names == piece for names in pieces])):
            meshes = _only(meshes, [names != piece for names in pieces])
            pieces = [names[names != piece] for names in pieces]
    return meshes


def _only(meshes: list[Mesh], flags: list[Array]) -> list[Mesh]:
    return [
        (positions, rows.compress(kept, axis=0))
        for (positions, rows), kept in zip(meshes, flags, strict=True)
    ]


def _is_relief(meshes: list[Mesh]) -> bool:
    """Whether no face turns its back on some axis, as on a height map. A closed shell has faces that look both ways."""
    backs = np.zeros((2, 3), bool)
    for normals in _normals(meshes):
        backs |= [(normals < 0).any(axis=1), (normals > 0).any(axis=1)]
        if backs.all():
            return False
    return True


def _is_lopsided(meshes: list[Mesh]) -> bool:
    total, area = np.zeros(3), 0.0
    for normals in _normals(meshes):
        total += normals.sum(axis=1)
        area += np.abs(normals).sum()
    return bool(np.abs(total).sum() > _LOPSIDED * area)


def _normals(meshes: list[Mesh]) -> Iterator[Array]:
    """(3, k) for some of the faces at a time, as long as twice their areas."""
    for positions, rows in meshes:
        for start in range(0, len(rows), _TRIANGLES_AT_ONCE):
            first, *others = (
                positions.take(ids, axis=0).T for ids in rows[start : start + _TRIANGLES_AT_ONCE].T
            )
            yield crosses(*(np.subtract(other, first, dtype=float, order="C") for other in others))


def _pieces(meshes: list[Mesh]) -> list[Array]:
    """For each mesh, a number for each triangle, which is the same for those that hang together by their corners."""
    roots = vertex_classes(np.concatenate([positions for positions, _ in meshes], dtype=float))
    starts = np.cumsum([0] + [len(positions) for positions, _ in meshes[:-1]]).tolist()
    shifted = [rows.astype(np.uint32) + start for (_, rows), start in zip(meshes, starts, strict=True)]
    triangles = np.concatenate(shifted) if len(shifted) > 1 else shifted[0]
    for rows in np.array_split(triangles, 8):  # all at once would take much memory
        corners = roots.take(rows.T)
        roots = by_links(corners[:2].ravel(), corners[1:].ravel(), len(roots))[roots]
    return [roots.take(rows[:, 0]) for rows in shifted]
