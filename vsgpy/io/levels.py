"""Which levels of a LOD go into a file or a map."""

import math

from vsgpy.scene import LOD, Level

_FOCAL_PIXELS = 1000.0  # of the eye that stands for a resolution, where levels go by distance
_FINEST = 1e29  # files end a range at 1e30, at the largest float, or at infinity


def levels_at(lod: LOD, pixel: float = 0.0) -> list[Level]:
    """Those that a view shows whose pixels are this wide, in the LOD's own units. 0 gives the finest.

    Where that view would show nothing, they are those of the nearest view that shows something.
    """
    if lod.volume is None:
        return list(lod.levels)
    ranges = {level: level.range for level in lod.levels if level.range[0] < level.range[1]}
    if lod.metric == "inside":
        return [level for level, (low, high) in ranges.items() if low <= 1 < high]
    if lod.metric == "distance":
        metric = pixel * _FOCAL_PIXELS
    else:
        width = 2 * (math.hypot(*lod.volume.half_axes.flat) + lod.volume.radius)
        metric = min((width if lod.metric == "pixels" else lod.error) / pixel, _FINEST) if pixel else _FINEST
    nearest = [min(max(metric, low), math.nextafter(high, -math.inf)) for low, high in ranges.values()]
    below = [value for value in nearest if value <= metric]
    metric = max(below) if below else min(nearest, default=metric)
    return [level for level, (low, high) in ranges.items() if low <= metric < high]
