"""A colour scale, baked into what any viewer shows."""

import copy
from typing import NamedTuple

import numpy as np

from vsgpy.io.export.gltf.document import single
from vsgpy.scene import ColorScale, Material, UvMapping, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import as_rgba8
from vsgpy.scene.colormaps import NO_VALUE_COLOR, texture_of
from vsgpy.scene.fields import AXES

_FAR = 1e4  # past the edge of the colour map


class Coloring(NamedTuple):
    """plane: for a scale with an axis, the four factors that take a position of the draw to its value"""

    scale: ColorScale
    plane: tuple[float, ...] | None

    def is_texture_on(self, draw: VertexIndexDraw) -> bool:
        """Across a triangle, blended vertex colours would show colours that are not in the map."""
        return draw.corners == 3 and not self.scale.categories

    def material(self, own: Material, draw: VertexIndexDraw) -> Material:
        plain = copy.copy(own)
        plain.color, plain.uv_mappings = (1, 1, 1, own.color[3]), (UvMapping(), *own.uv_mappings[1:])
        plain.texture = texture_of(self.scale.colormap) if self.is_texture_on(draw) else None
        return plain

    def uvs(self, draw: VertexIndexDraw) -> Array:
        """Into `texture_of` its map, whose second row is for missing values."""
        steps = self._steps(draw)
        u, is_missing = ((steps + 0.5) / len(self.scale.colors)).clip(-_FAR, _FAR), np.isnan(steps)
        return single(np.where(is_missing[:, None], (0.5, _FAR), np.column_stack([u, np.full(len(u), 0.25)])))

    def colors(self, draw: VertexIndexDraw) -> Array:
        """(n, 4) sRGB bytes."""
        steps, count = self._steps(draw), len(self.scale.colors)
        table = as_rgba8(np.vstack([self.scale.colors, NO_VALUE_COLOR]).astype(np.uint8), "colors")
        colors: Array = table[np.nan_to_num(np.rint(steps).clip(0, count - 1), nan=count).astype(np.intp)]
        return colors

    def _steps(self, draw: VertexIndexDraw) -> Array:
        """Each vertex's place among the scale's colours; NaN if it has no value."""
        if self.plane is not None:
            positions = draw.positions if draw.deformation is None else draw.deformation.posed_positions()
            values = positions @ np.array(self.plane[:3]) + self.plane[3]
        elif self.scale.field in draw.fields:
            values = draw.fields[self.scale.field]
        else:
            values = draw.positions[:, AXES.index(self.scale.field)]
        low, high = self.scale.ends
        with np.errstate(over="ignore"):
            steps: Array = (values.astype(np.float64) - low) / (high - low) * (len(self.scale.colors) - 1)
        return steps


def along_axis(scale: ColorScale, world: Array) -> Coloring:
    plane = np.array(scale.axis) @ world[:3] + (0, 0, 0, scale.datum)
    return Coloring(scale, tuple(plane.tolist()))


def has_field(draw: VertexIndexDraw, scale: ColorScale) -> bool:
    return scale.field in draw.fields or scale.field in AXES
