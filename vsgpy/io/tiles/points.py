"""Point clouds: pnts."""

import numpy as np

from vsgpy.io.attributes import GREY, WHITE, color_bytes
from vsgpy.io.draco import decode_draco
from vsgpy.io.repairs import Repairs
from vsgpy.io.tiles.feature_table import FeatureTable
from vsgpy.scene import Material, VertexIndexDraw
from vsgpy.scene.arrays import Array

_WIDTHS = {"POSITION": 3, "NORMAL": 3, "RGBA": 4, "RGB": 3}
_SHIFTS_565, _LARGEST_565 = np.array([11, 5, 0], np.uint16), np.array([31, 63, 31], np.uint16)


def read_points(table: FeatureTable) -> tuple[VertexIndexDraw, Array]:
    """The draw, and the (3,) point that it is relative to."""
    count = table.count("POINTS_LENGTH")
    decoded = _decompressed(table, count)
    if "POSITION" in decoded:
        positions, center = decoded["POSITION"], table.constant("RTC_CENTER", (0, 0, 0))
    else:
        positions, center = table.positions(count)
    if (normals := decoded.get("NORMAL")) is None:
        normals = table.directions("NORMAL", "NORMAL_OCT16P", "u1", count)
    colors = _colors(table, decoded, count)
    repairs = Repairs()
    positions, usable = repairs.positions(positions)
    if usable is not None:
        if any(values is not None and len(values) != len(usable) for values in (normals, colors)):
            raise table.entry.error(f"it has {count} points, but its Draco data has {len(usable)}")
        positions = positions[usable]
        normals, colors = (None if values is None else values[usable] for values in (normals, colors))
    normals = None if normals is None else repairs.normals(normals)
    repairs.report(table.entry.source)
    if colors is not None:
        see_through = colors.shape[1] == 4 and colors[:, 3].min(initial=255) < 255
        material = Material(WHITE, roughness=1, alpha_mode="blend" if see_through else "opaque")
    elif "CONSTANT_RGBA" in table:
        material = Material(table.constant("CONSTANT_RGBA", (0,) * 4, "u1").clip(0, 255) / 255, roughness=1)
    else:
        material = Material(GREY, roughness=1)
    return VertexIndexDraw(positions, None, normals, None, colors, material, "points"), center


def _decompressed(table: FeatureTable, count: int) -> dict[str, Array]:
    if (compression := table.entry.extension("3DTILES_draco_point_compression")) is None:
        return {}
    data = table.body[compression.integer("byteOffset", 0) :][: compression.integer("byteLength")]
    attributes = decode_draco(compression.source, data, compression.place, count).attributes
    ids, decoded = compression.child("properties"), {}
    for name in filter(ids.__contains__, _WIDTHS):
        values = attributes.get(ids.integer(name))
        if values is None or values.shape[1:] != (_WIDTHS[name],):
            raise ids.error(f"the Draco data has no {name} with the id given for it")
        decoded[name] = values
    return decoded


def _colors(table: FeatureTable, decoded: dict[str, Array], count: int) -> Array | None:
    """(count, 3 or 4) sRGB bytes."""
    for name in "RGBA", "RGB":
        if name in decoded:
            return color_bytes(decoded[name])
        if name in table:
            return table.rows(name, "u1", count, _WIDTHS[name])
    if "RGB565" not in table:
        return None
    channels = table.rows("RGB565", "<u2", count, 1) >> _SHIFTS_565 & _LARGEST_565
    colors: Array = ((channels * 255 + _LARGEST_565 // 2) // _LARGEST_565).astype(np.uint8)
    return colors
