"""The attributes of EXT_mesh_gpu_instancing."""

import numpy as np

from vsgpy.io.export.gltf.attributes import linear_colors
from vsgpy.io.export.gltf.document import Document, Json, single
from vsgpy.io.export.gltf.tree import AT_REST, PARTS, parts_of
from vsgpy.scene.arrays import Array

_CELL = 8192  # within half of this, float32 is right to an eighth of a millimetre


def instance_groups(
    document: Document, matrices: Array, colors: Array | None
) -> tuple[list[tuple[Array, Json]], Array]:
    """An offset and the attributes for each group, and the indices of the instances that have shear and are in none.

    Translations are single precision, so a group's are measured from an offset that is near them all.
    """
    parts, _, has_shear = parts_of(matrices)
    plain = np.flatnonzero(~has_shear)
    if not len(plain):
        return [], np.arange(len(matrices))
    places = parts[plain, :3]
    middle = np.rint(places.min(axis=0) / 2 + places.max(axis=0) / 2) * (np.abs(places).max() > _CELL / 2)
    cells = np.rint((places - middle) / _CELL)
    groups = [(middle, plain)]
    if cells.any():
        distinct, numbers, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
        members = np.split(plain[np.argsort(numbers.ravel(), kind="stable")], counts.cumsum()[:-1])
        groups = list(zip(middle + distinct * _CELL, members, strict=True))
    written = []
    for offset, rows in groups:
        own = parts[rows]
        own[:, :3] -= offset
        attributes = {
            path.upper(): document.accessor(single(own[:, columns]))
            for path, columns in PARTS.items()
            if path == "translation" or not np.allclose(own[:, columns], AT_REST[columns], rtol=0, atol=1e-9)
        }
        if colors is not None:  # three.js takes only three channels
            channels = 4 if colors[:, 3].min() < 255 else 3
            attributes["_COLOR_0"] = document.accessor(
                single(linear_colors(colors[rows])[:, :channels] / 65535)
            )
        written.append((offset, attributes))
    return written, np.flatnonzero(has_shear)
