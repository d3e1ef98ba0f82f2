"""Finding a point that someone typed in a model's own coordinates."""

from contextlib import suppress

import numpy as np

from vsgpy.io.geo.georeference import MapReference
from vsgpy.io.geo.map_frame import EARTH, MapFrame
from vsgpy.io.geo.site import NEARBY
from vsgpy.io.geo.warping import sphere_round
from vsgpy.scene import Model, summarize
from vsgpy.scene.arrays import Array


def locate(model: Model, numbers: Array, system: str | None, is_geographic: bool) -> Array:
    """Raises ValueError if the point cannot be related to the model.

    system: None if they may be the model's own coordinates; "" for its map coordinates; else a system's name
    is_geographic: the numbers are a latitude, a longitude and a height
    """
    reference = model.georeference if isinstance(model.georeference, MapReference) else None
    if is_geographic:
        if reference is None or reference.space.why_local:
            raise ValueError("it does not say where on the Earth it is, so give x, y and z, not a latitude")
        return MapReference(reference.space, None).from_map(numbers)
    if reference is None:
        return numbers
    if system is None:
        return _likelier(numbers, reference, model)
    named = MapFrame.named(system)
    native = (reference.native or EARTH) if named.why_local else named
    return MapReference(reference.space, native).from_map(numbers)


def _likelier(numbers: Array, reference: MapReference, model: Model) -> Array:
    """Bare numbers are the model's own, unless they are far from it, and near it as map coordinates."""
    if (extent := summarize(model).extent) is None:
        return numbers
    centre, radius = sphere_round(extent)
    if np.linalg.norm(numbers - centre) > radius + NEARBY:
        with suppress(ValueError):
            if np.linalg.norm((point := reference.from_map(numbers)) - centre) < radius + NEARBY:
                return point
    return numbers
