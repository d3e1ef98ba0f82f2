"""The many ways in which PLY files give colours."""

import numpy as np

from vsgpy.io.attributes import color_bytes
from vsgpy.io.ply.records import Records
from vsgpy.scene.arrays import Array

_CHANNELS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_CONSTANT_HARMONIC = 0.5 / np.sqrt(np.pi)


def colors_of(records: Records, materials: Records | None = None) -> Array | None:
    """(records, 3) or (records, 4) uint8; alpha is there only if it hides something, but not everything."""
    if names := records.names(*_CHANNELS):
        colors = _bytes(records, names)
        if alpha_names := records.names("alpha", "diffuse_alpha"):
            alpha = _bytes(records, alpha_names)
            if alpha.any() and alpha.min() < 255:
                return np.hstack([colors, alpha])
        return colors
    if (harmonics := records.vectors("f_dc_0 f_dc_1 f_dc_2")) is not None:  # Gaussian splats
        return color_bytes(np.clip(0.5 + _CONSTANT_HARMONIC * harmonics, 0, 1))
    numbers, palette = records.scalars.get("material_index"), materials and colors_of(materials)
    if numbers is not None and isinstance(palette, np.ndarray):
        return palette.take(numbers.astype(np.intp), axis=0, mode="clip")
    return None


def _bytes(records: Records, names: list[str]) -> Array:
    channels = records.vectors(" ".join(names))
    assert channels is not None
    return color_bytes(channels, records.is_whole(names[0]))
