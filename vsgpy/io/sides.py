"""Finding faces that lie back to back, as SketchUp and ShapeNet write a surface with a look for each side.

Formats that know no culling are drawn from both sides, where such faces would fight. Each edge gets a hash
of its ends' positions that changes sign with its direction. In a sum over some triangles the inner edges
cancel, which leaves a hash of their outline, however they were cut.
"""

import copy

import numpy as np

from vsgpy.scene import Material
from vsgpy.scene.arrays import Array

# Triangles. A larger mesh is probably a scan: readers search it only if its faces have materials or colours
# of their own, and then only for faces that were cut alike.
HAND_MADE = 2**16

_MIX = np.int64(-0x61C8864680B583EB)
_PLANE_STEPS = 997  # across a normal's range and the mesh's size; prime, so round numbers lie within a step


def back_to_back(positions: Array, triangles: Array, faces: Array | None = None) -> Array | None:
    """(m,) flags for the (m, 3) triangles that have another face right behind them; None if none has.

    faces: (m,) numbers, equal for the neighbouring triangles that were cut from one polygon
    """
    if len(triangles) < 2:
        return None
    first = _hashes((positions.astype(np.float64) + 0.0).view(np.int64))  # adding zero makes -0 into 0
    second = _mixed(first)
    (p, q, r), (u, v, w) = first.take(triangles.T), second.take(triangles.T)
    outlines = p * (v - w) + q * (w - u) + r * (u - v)
    if faces is not None and len(starts := np.flatnonzero(np.diff(faces, prepend=-1))) < len(faces):
        backed = np.repeat(
            _has_opposite(np.add.reduceat(outlines, starts)), np.diff(starts, append=len(faces))
        )
    else:
        backed = _has_opposite(outlines)
    if len(triangles) <= HAND_MADE and len(rest := np.flatnonzero(~backed & (outlines != 0))) > 2:
        backed[rest] = _plane_cancels(positions[triangles[rest]].astype(np.float64), outlines[rest])
    return backed if backed.any() else None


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
