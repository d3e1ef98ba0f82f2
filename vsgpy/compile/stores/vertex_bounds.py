"""Measuring many sets of vertices at once."""

from collections.abc import Sequence

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.runs import run_starts
from vsgpy.scene import Vertices
from vsgpy.scene.draw import gather
from vsgpy.scene.vertices import FEW_VERTICES, Layout, layout_of

_JOINED_VERTICES = 2**15  # at a time, so that the joined copy stays in the processor's cache


def measure_sets(sets: Sequence[Vertices], counts: Array, flags: Array) -> tuple[Array, Array]:
    """Each one's `local_box`, as (n, 2, 3) with NaN for an empty set, and its `has_transparency`.

    Small sets of one layout are joined and measured together, with no numpy call for each.
    """
    boxes, has_transparency = np.full((len(sets), 2, 3), np.nan), np.zeros(len(sets), bool)
    arrays = gather(sets, "packed")
    is_alone = np.array([packed is None for packed in arrays], bool) | (counts > FEW_VERTICES)
    is_alone |= len(sets) == 1
    for index in np.flatnonzero(is_alone & (counts > 0)).tolist():
        boxes[index], has_transparency[index] = sets[index].local_box(), sets[index].has_transparency
    if len(small := np.flatnonzero(~is_alone & (counts > 0))):
        small = small[np.argsort(flags[small], kind="stable")]
        starts = run_starts(flags[small], counts[small].cumsum() // _JOINED_VERTICES)
        for part in np.split(small, starts[1:]):
            joined = b"".join([arrays[index] for index in part.tolist()])
            boxes[part], has_transparency[part] = _measured(
                joined, counts[part], layout_of(int(flags[part[0]]))
            )
    return boxes, has_transparency


def _measured(joined: bytes, counts: Array, layout: Layout) -> tuple[Array, Array | bool]:
    vertices, starts = np.frombuffer(joined, np.float32).reshape(-1, layout.words), counts.cumsum() - counts
    columns = np.ascontiguousarray(vertices[:, :3].T)
    boxes = np.stack([extreme.reduceat(columns, starts, axis=1).T for extreme in (np.minimum, np.maximum)], 1)
    if "colors" not in layout.columns:
        return boxes, False
    alphas = vertices[:, layout.columns["colors"]].view(np.uint8)[:, 3]
    return boxes, np.minimum.reduceat(alphas, starts) < 255
