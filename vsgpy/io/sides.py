"""Finding faces that lie back to back, as SketchUp and ShapeNet write a surface with a look for each side.

Formats that know no culling are drawn from both sides, where such faces would fight. Each edge gets a hash
of its ends' positions that changes sign with its direction. In a sum over some triangles the inner edges
cancel, which leaves a hash of their outline, however they were cut.
"""

import copy

import numpy as np

from vsgpy.scene import Material
from vsgpy.scene.arrays import Array

HAND_MADE = 2**16  # triangles; a larger mesh is probably a scan, so a sample decides what is worth a search

_MIX = np.int64(-0x61C8864680B583EB)
_CANCELLED = 1e-3  # of the angles round a vertex
_PLANE_STEPS = 997  # across a normal's range and the mesh's size; prime, so round numbers lie within a step


def back_to_back(positions: Array, triangles: Array, faces: Array | None = None) -> Array | None:
    """(m,) flags for the (m, 3) triangles that have another face right behind them; None if none has.

    faces: (m,) numbers, equal for the neighbouring triangles that were cut from one polygon
    """
    if len(triangles) < 2:
        return None
    first = _position_hashes(positions)
    second = _mixed(first)
    (p, q, r), (u, v, w) = first.take(triangles.T), second.take(triangles.T)
    outlines = p * (v - w) + q * (w - u) + r * (u - v)
    if faces is not None and len(starts := np.flatnonzero(np.diff(faces, prepend=-1))) < len(faces):
        backed = np.repeat(
            _has_opposite(np.add.reduceat(outlines, starts)), np.diff(starts, append=len(faces))
        )
    else:
        backed = _has_opposite(outlines)
    rest = np.flatnonzero(~backed & (outlines != 0))
    if len(rest) > 2 and may_be_backed(positions, triangles[rest] if backed.any() else triangles):
        backed[rest] = _plane_cancels(positions[triangles[rest]].astype(np.float64), outlines[rest])
    return backed if backed.any() else None


def may_be_backed(positions: Array, triangles: Array, own_vertices: bool = False) -> bool:
    """Whether to call `back_to_back`. A large mesh is tested at one place in 256, chosen by its position.

    own_vertices: the look is in the vertices, so sides that differ have a vertex each at the same place
    """
    if len(triangles) <= HAND_MADE:
        return True
    x, y, z = positions.T
    keys = x * np.e + y * np.pi + z * np.euler_gamma
    is_chosen = keys.view(np.uint8)[:: keys.itemsize] == 0
    chosen = np.flatnonzero(is_chosen)
    places, place_of = np.unique(_position_hashes(positions[chosen]), return_inverse=True)
    if own_vertices and len(places) == len(chosen):
        return False
    rows, corners = np.divmod(np.flatnonzero(is_chosen.take(triangles)), 3)
    vertices = triangles[rows[:, None], (corners[:, None] + np.arange(3)) % 3]
    tip, left, right = positions[vertices.T].astype(np.float64)
    normals = np.cross(left - tip, right - tip)
    areas = np.linalg.norm(normals, axis=1)
    angles = np.arctan2(areas, ((left - tip) * (right - tip)).sum(axis=1)) * (areas > 0)
    # Weighted by their angles, the normals of the two sides cancel at a place, however the faces were cut.
    owners = place_of[np.searchsorted(chosen, vertices[:, 0])]
    sums = [np.bincount(owners, axis) for axis in normals.T * angles / np.where(areas, areas, 1)]
    return bool((np.linalg.norm(sums, axis=0) < _CANCELLED * np.bincount(owners, angles)).any())


class FrontSides:
    """A copy of each material that shows only the front of a face."""

    def __init__(self) -> None:
        self._copies: dict[Material, Material] = {}

    def of(self, material: Material) -> Material:
        if material not in self._copies:
            self._copies[material] = copy.copy(material)
            self._copies[material].double_sided = False
        return self._copies[material]


def _has_opposite(outlines: Array) -> Array:
    sizes, found = np.abs(outlines), np.zeros(len(outlines), bool)
    ordered = np.sort(sizes)
    if len(repeated := ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)]):
        alike = repeated.take(np.searchsorted(repeated, sizes), mode="clip") == sizes
        found[alike] = np.isin(-outlines[alike], outlines[alike])
    return found


def _plane_cancels(corners: Array, outlines: Array) -> Array:
    """For sides that the exporter cut differently: all that lies in their plane has no outline."""
    corners = np.nan_to_num(corners - corners[0, 0], posinf=0, neginf=0)
    corners /= np.abs(corners).max() or 1
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lengths = np.linalg.norm(normals, axis=1) * np.where(normals @ (1, np.e, np.pi) < 0, -1, 1)
    normals /= np.where(lengths, lengths, 1)[:, None]
    planes = np.column_stack([normals, (normals * corners[:, 0]).sum(axis=1)])
    keys = _hashes(np.floor(planes * _PLANE_STEPS + 0.3).astype(np.int64))
    distinct, plane_of = np.unique(keys, return_inverse=True)
    sums = np.zeros(len(distinct), np.int64)
    np.add.at(sums, plane_of, outlines)
    cancels: Array = sums[plane_of] == 0
    return cancels


def _position_hashes(positions: Array) -> Array:
    return _hashes((positions.astype(np.float64) + 0.0).view(np.int64))  # adding zero makes -0 into 0


def _hashes(rows: Array) -> Array:
    hashes = np.ones(len(rows), np.int64)
    for column in rows.T:
        hashes = _mixed(hashes + column)
    return hashes


def _mixed(values: Array) -> Array:
    values = (values ^ values >> 32) * _MIX
    values = (values ^ values >> 29) * _MIX
    mixed: Array = values ^ (values >> 32 & 0xFFFFFFFF)
    return mixed
