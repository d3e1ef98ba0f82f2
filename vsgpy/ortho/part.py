"""A draw in its place, and what a map takes from it."""

from typing import NamedTuple

import numpy as np

from vsgpy.compile.tables.materials import DEFAULT_MATERIAL
from vsgpy.scene import LOD, ColorScale, Material, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import LINEAR, linear_to_srgb
from vsgpy.scene.colormaps import NO_VALUE_COLOR
from vsgpy.scene.fields import AXES
from vsgpy.scene.state_group import State

_STRAY_DISTANCE = 2  # from the middle of a cloud, in lengths of its longest side


class Place(NamedTuple):
    """What a node inherits. `share` is its part of the whole work, and `lod` the nearest one above it."""

    matrix: Array
    state: State = State()
    share: float = 1.0
    lod: LOD | None = None


class Part:
    """positions: (n, 3) in the present pose
    matrices: (k, 4, 4) from those to the model's space, one for each instance
    scale: the colour scale that takes the place of its own colours, if one does
    """

    def __init__(self, draw: VertexIndexDraw, place: Place) -> None:
        self.draw, self.place, state = draw, place, place.state
        self.material: Material = (
            state.override_material or draw.material or state.material or DEFAULT_MATERIAL
        )
        self.positions, self.origin = draw.vertices.local_positions(), draw.vertices.origin
        if draw.deformation is not None:
            self.positions, self.origin = draw.deformation.posed_positions(), np.zeros(3)
        self.matrices = np.array([place.matrix] if draw.instances is None else place.matrix @ draw.instances)
        self.matrices[:, :3, 3] += self.matrices[:, :3, :3] @ self.origin
        scale = state.scale
        self.scale = scale if scale and (scale.axis or scale.field in (*AXES, *draw.fields)) else None

    def without_strays(self, rows: Array) -> Array:
        """Of a cloud's points, those that are in or near what a camera frames. A tile is too little to judge by."""
        if self.draw.topology != "points" or self.place.lod or (bulk := self.draw.bulk_box()) is None:
            return rows
        distances = np.abs(self.positions[rows] + (self.origin - bulk.mean(axis=0))).max(axis=1)
        near: Array = rows[distances <= _STRAY_DISTANCE * np.ptp(bulk, axis=0).max()]
        return near

    @property
    def has_transparency(self) -> bool:
        """In the colours of its vertices or its instances."""
        tints = self.draw.instance_colors
        return self.draw.vertices.has_transparency or (tints is not None and bool((tints[:, 3] < 255).any()))

    def colors_of(self, rows: Array, instances: slice) -> Array | None:
        """sRGB bytes for n vertices of k instances, as (k, n, 4) or (1, n, 4); or None if they have no colours."""
        if self.scale is not None and self.scale.axis:
            heights = (
                placed(self.positions[rows], self.matrices[instances]) @ self.scale.axis + self.scale.datum
            )
            colors: Array | None = _scaled(heights.ravel(), self.scale).reshape(*heights.shape, 4)
        else:
            colors = None if (own := self._own_colors(rows)) is None else own[None]
        if self.draw.instance_colors is None:
            return colors
        tints = self.draw.instance_colors[instances, None]
        if colors is None:
            return tints.repeat(len(rows), axis=1)
        rgb = 255 * linear_to_srgb(LINEAR[colors[..., :3]] * LINEAR[tints[..., :3]])
        tinted: Array = np.rint(np.dstack([rgb, colors[..., 3:] * (tints[..., 3:] / 255)])).astype(np.uint8)
        return tinted

    def _own_colors(self, rows: Array) -> Array | None:
        if self.scale is None:
            return None if (own := self.draw.colors) is None else own[rows]
        if self.scale.field in self.draw.fields:
            return _scaled(self.draw.fields[self.scale.field][rows].astype(np.float64), self.scale)
        axis = AXES.index(self.scale.field)
        return _scaled(self.positions[rows, axis] + self.origin[axis], self.scale)


def placed(positions: Array, matrices: Array) -> Array:
    """(k, n, 3) from (n, 3) positions and (k, 4, 4) matrices."""
    points: Array = positions @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]
    return points


def _scaled(values: Array, scale: ColorScale) -> Array:
    (first, last), table = scale.ends, scale.colors
    steps = np.nan_to_num((values - first) / (last - first)).clip(0, 1) * (len(table) - 1)
    colors = np.full((len(values), 4), 255, np.uint8)
    colors[:, :3] = table[np.rint(steps).astype(np.intp)]
    colors[np.isnan(values), :3] = NO_VALUE_COLOR
    return colors
