"""What a ColorScale makes of one draw: its colour map becomes the base texture, read at each vertex's value."""

import copy
from typing import NamedTuple

import numpy as np

from vsgpy.scene import ColorScale, Material, UvMapping, Vertices
from vsgpy.scene.colormaps import texture_of
from vsgpy.scene.fields import AXES, FieldTexture
from vsgpy.scene.state_group import State

# As shaders/field.glsl has them. From 1 to 3, the value is one of the draw's own coordinates.
FROM_TEXTURE, UNBLENDED, ALONG_AXIS = 4, 8, 16

_LARGEST = 1e30  # of what goes to a shader


class Coloring(NamedTuple):
    scale: ColorScale
    material: Material  # in place of the draw's own
    field: int
    values: FieldTexture | None
    mapping: tuple[float, float]  # the scale and the offset from a value on the device to the colour map's u


def coloring_of(material: Material, state: State, vertices: Vertices) -> Coloring | None:
    """None if the draw keeps its own colours."""
    scale = state.scale
    if scale is None or state.shader is not None or material.shadow_catcher:
        return None
    (low, high), steps = scale.ends, len(scale.colors)
    plain, values, unit = copy.copy(material), None, 1.0
    if scale.axis is not None:
        # Distances are taken from a point at the start of the range, so that they stay small on the globe too.
        # The axis and that point ride in the base map's uv matrix, for which a field has no other use.
        axis = np.array(scale.axis)
        start = (axis * _bounded(low - scale.datum)).astype(np.float32)
        plain.uv_mappings = UvMapping(0, [axis, start]), *material.uv_mappings[1:]
        field, origin = ALONG_AXIS, float(axis @ start) + scale.datum
    elif scale.field in vertices.fields:
        values = vertices.fields.texture(scale.field)
        field, origin, unit = FROM_TEXTURE, values.origin, values.unit
    elif scale.field in AXES:
        field = 1 + AXES.index(scale.field)
        origin = float(vertices.origin[field - 1])
    else:
        return None
    plain.color, plain.texture = (1, 1, 1, material.color[3]), texture_of(scale.colormap)
    slope = (steps - 1) / steps / (high - low)
    mapping = _bounded(slope * unit), _bounded(0.5 / steps + (origin - low) * slope)
    return Coloring(scale, plain, field | UNBLENDED * bool(scale.categories), values, mapping)


def _bounded(number: float) -> float:
    return min(max(number, -_LARGEST), _LARGEST)
