"""The table of one device's sets of vertices, which measures many at once."""

from collections.abc import Sequence

import numpy as np

from vsgpy.compile.registry import Registry
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import column
from vsgpy.runs import run_starts, starts_of
from vsgpy.scene import Vertices
from vsgpy.scene.draw import gather
from vsgpy.scene.origins import NO_ORIGIN
from vsgpy.scene.stacks import middle_and_half
from vsgpy.scene.vertices import FEW_VERTICES, HAS_TANGENTS, Layout, layout_of

_JOINED_VERTICES = 2**15  # at a time, so that the joined copy stays in the processor's cache
_STRIDES = np.array([4 * layout_of(flags).words for flags in range(2 * HAS_TANGENTS)])


class VertexSets(Registry[Vertices]):
    reservation: Array = column(np.int64, fill=-1)
    count: Array = column(np.int64)
    flags: Array = column(np.int64)
    stride: Array = column(np.int64)
    has_transparency: Array = column(bool)
    origin: Array = column(np.float64, 3)
    box: Array = column(np.float64, 2, 3, fill=np.nan)  # its middle and half its size, about the origin
    edited_at: Array = column(np.int64)  # the `clock` at its last edit,
    displaced_at: Array = column(np.int64)  # and at the last that moved its origin

    clock = 0

    def stamp(self, ids: Array, displaced: Array) -> None:
        """These have been edited, and the origins of some of them have moved."""
        self.clock += 1
        self.edited_at[ids] = self.displaced_at[displaced] = self.clock

    def edited_since(self, clock: int) -> tuple[Array, Array]:
        """The ids, and those of them whose origins have moved."""
        (ids,) = (self.edited_at[: self.size] > clock).nonzero()
        return ids, ids[self.displaced_at[ids] > clock]

    def describe(self, ids: Array, sets: list[Vertices]) -> None:
        """Take their counts and layouts."""
        self.count[ids] = [vertices.count for vertices in sets]
        self.flags[ids] = flags = np.array([vertices.layout.flags for vertices in sets], np.int64)
        self.stride[ids] = _STRIDES[flags]

    def measure(self, ids: Array, sets: list[Vertices]) -> None:
        """Take all that depends on their values. They must have been described."""
        boxes, self.has_transparency[ids] = _measure(sets, self.count[ids], self.flags[ids])
        self.box[ids], self.origin[ids] = middle_and_half(boxes), 0
        if far := [index for index, vertices in enumerate(sets) if vertices.origin is not NO_ORIGIN]:
            self.origin[ids[far]] = np.concatenate([sets[index].origin for index in far]).reshape(-1, 3)


def _measure(sets: Sequence[Vertices], counts: Array, flags: Array) -> tuple[Array, Array]:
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
            boxes[part], has_transparency[part] = _measure_joined(
                joined, counts[part], layout_of(int(flags[part[0]]))
            )
    return boxes, has_transparency


def _measure_joined(joined: bytes, counts: Array, layout: Layout) -> tuple[Array, Array | bool]:
    vertices, starts = np.frombuffer(joined, np.float32).reshape(-1, layout.words), starts_of(counts)
    columns = np.ascontiguousarray(vertices[:, :3].T)
    boxes = np.stack([extreme.reduceat(columns, starts, axis=1).T for extreme in (np.minimum, np.maximum)], 1)
    if "colors" not in layout.columns:
        return boxes, False
    alphas = vertices[:, layout.columns["colors"]].view(np.uint8)[:, 3]
    return boxes, np.minimum.reduceat(alphas, starts) < 255
