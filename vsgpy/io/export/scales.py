"""The colours that a colour scale gives, which a file must hold ready-made."""

import numpy as np

from vsgpy.scene import ColorScale, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.colormaps import NO_VALUE_COLOR
from vsgpy.scene.fields import AXES


def field_values(draw: VertexIndexDraw, scale: ColorScale) -> Array:
    """For a scale with no axis."""
    if scale.field in draw.fields:
        return draw.fields[scale.field]
    return draw.positions[:, AXES.index(scale.field)]


def steps_on(scale: ColorScale, values: Array) -> Array:
    """Each value's place among the scale's colours. NaN stays NaN."""
    low, high = scale.ends
    with np.errstate(over="ignore"):
        steps: Array = (values.astype(np.float64) - low) / (high - low) * (len(scale.colors) - 1)
    return steps


def colors_on(scale: ColorScale, values: Array) -> Array:
    """(n, 4) sRGB bytes."""
    table = np.insert(np.vstack([scale.colors, NO_VALUE_COLOR]).astype(np.uint8), 3, 255, axis=1)
    rows = np.rint(steps_on(scale, values)).clip(0, len(scale.colors) - 1)
    colors: Array = table[np.nan_to_num(rows, nan=-1).astype(np.intp)]
    return colors
