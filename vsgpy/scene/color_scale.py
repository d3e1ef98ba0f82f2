"""From the values of a field to colours."""

import dataclasses
import math
from typing import Any

import numpy as np

from vsgpy.scene.arrays import Array, nonzero_vector3, real_array, unit
from vsgpy.scene.colormaps import Categories, checked_colormap, colors_of, las_classes
from vsgpy.scene.setting import number_in

HEIGHT = "height"
_LARGEST = 1e300  # so that differences are finite


@dataclasses.dataclass(frozen=True)
class ColorScale:
    """Maps the values of a field, such as height or intensity, to colours.

    Assign it to a node's `color_scale` to colour the draws below that have the field.

    field: the name of one of a draw's `fields`; "x", "y" or "z" for the draw's own coordinates; or "height"
    range: the values at the two ends of the colour map. None fits the range to the node that it is assigned to
    colormap: a name such as "viridis", "turbo" or "coolwarm_r"; (n, 3) sRGB colours, evenly spaced; or, for
        categories of whole numbers, {value: colour} or {value: (label, colour)}. By default "viridis", or the usual
        colours of LAS classes for a field named "classification" with no range
    axis, datum: with an axis, a vertex's value is its distance along that direction in the world, plus the datum, and
        `field` is only a name. For "height", the node fills in both from its `up` and its georeference
    """

    field: str
    range: Any = None
    colormap: Any = dataclasses.field(default=None, hash=False)  # a scale is hashed for each draw
    _: dataclasses.KW_ONLY
    axis: Any = None
    datum: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.field, str):
            raise TypeError(f"field must be a name, not {type(self.field).__name__}")
        colormap = self.colormap
        if colormap is None:
            is_classes = self.field.lower() == "classification" and self.range is None
            colormap = las_classes() if is_classes else "viridis"
        checked = {
            "colormap": checked_colormap(colormap),
            "range": None if self.range is None else _checked_range(self.range),
            "axis": None if self.axis is None else _checked_axis(self.axis),
            "datum": number_in(-_LARGEST, _LARGEST)(self.datum, "datum"),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.categories and self.range:
            raise ValueError("a colormap of categories takes no range")

    @property
    def categories(self) -> Categories | None:
        """{value: (label, sRGB bytes)} for a scale of categories; None for a continuous scale."""
        return self.colormap if isinstance(self.colormap, Categories) else None

    @property
    def colors(self) -> Array:
        """The colour map as (n, 3) uint8 sRGB, at even steps from `ends[0]` to `ends[1]`."""
        return colors_of(self.colormap)

    @property
    def ends(self) -> tuple[float, float]:
        """The values that the first and the last of `colors` stand for.

        For categories, those two colours are for values that have no category. Raises ValueError if a continuous
        scale has no range yet.
        """
        if self.categories:
            return self.categories.ends
        if self.range is None:
            raise ValueError("this scale has no range yet: use the one that a node's color_scale gives back")
        return self.range[0], self.range[1]

    def fitted_to(self, values: Array) -> "ColorScale":
        """Return a copy whose range fits these values, ignoring a few far outliers.

        A scale that already has a range, or has categories, is returned as it is.
        """
        if self.range or self.categories:
            return self
        values = values[np.isfinite(values)].astype(np.float64).clip(-_LARGEST / 2, _LARGEST / 2)
        if not len(values):
            return dataclasses.replace(self, range=(0, 1))
        low, inner_low, inner_high, high = np.percentile(values, (0, 1, 99, 100)).tolist()
        if span := inner_high - inner_low:
            # The range ends at the last value that is within one span of the bulk.
            kept = values[(values >= inner_low - span) & (values <= inner_high + span)]
            low, high = float(kept.min()), float(kept.max())
        return dataclasses.replace(self, range=(low, high if high > low else low + max(abs(low), 1)))


def _checked_range(given: Any) -> tuple[float, ...]:
    ends = real_array(given, "range").astype(np.float64)
    if ends.shape != (2,) or not (np.abs(ends) <= _LARGEST).all() or ends[0] == ends[1]:
        raise ValueError(f"range must be two different finite numbers, not {given!r}")
    return tuple(ends.tolist())


def _checked_axis(given: Any) -> tuple[float, ...]:
    direction = nonzero_vector3(given, "axis")
    # One that is a unit vector already stays as it is, so that a copy of the scale is equal to it.
    return tuple((direction if math.isclose(math.hypot(*direction), 1) else unit(direction)).tolist())
