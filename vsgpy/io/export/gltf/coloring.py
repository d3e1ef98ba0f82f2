"""A colour scale, baked into what any viewer shows."""

import copy
from typing import NamedTuple

import numpy as np

from vsgpy.io.export.gltf.document import single
from vsgpy.io.export.scales import colors_on, field_values, steps_on
from vsgpy.scene import ColorScale, Material, UvMapping, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.colormaps import texture_of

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
        steps = steps_on(self.scale, self._values(draw))
        u, is_missing = ((steps + 0.5) / len(self.scale.colors)).clip(-_FAR, _FAR), np.isnan(steps)
        return single(np.where(is_missing[:, None], (0.5, _FAR), np.column_stack([u, np.full(len(u), 0.25)])))

    def colors(self, draw: VertexIndexDraw) -> Array:
        """(n, 4) sRGB bytes."""
        return colors_on(self.scale, self._values(draw))

    def _values(self, draw: VertexIndexDraw) -> Array:
        if self.plane is None:
            return field_values(draw, self.scale)
        positions = draw.positions if draw.deformation is None else draw.deformation.posed_positions()
        heights: Array = positions @ np.array(self.plane[:3]) + self.plane[3]
        return heights


def along_axis(scale: ColorScale, world: Array) -> Coloring:
    plane = np.array(scale.axis) @ world[:3] + (0, 0, 0, scale.datum)
    return Coloring(scale, tuple(plane.tolist()))
