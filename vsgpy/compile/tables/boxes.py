"""The world-space boxes of a draw table's rows, and the box round them all."""

import numpy as np

from vsgpy.gpu.types import Array

_FEW = 64
_OUTWARD = np.array([-1.0, -1, -1, 1, 1, 1])


class RowBoxes:
    """`array` is (6, capacity): minimum x, y, z, then maximum; NaN for a row that is not shown."""

    def __init__(self) -> None:
        self.array = np.empty((6, 0))
        self._bounds: Array | None = None
        self._stale = False

    def resize(self, kept: int, capacity: int) -> None:
        self.array = np.concatenate([self.array[:, :kept], np.full((6, capacity - kept), np.nan)], axis=1)

    def write(self, rows: Array | slice, boxes: Array) -> None:
        """After a few rows change, the bounds are measured again only if one of them was holding them up."""
        if self._stale or self._bounds is None or boxes.shape[1] > _FEW:
            self._stale = True
        else:
            reach = self._bounds.reshape(6) * _OUTWARD
            old, new = (
                np.fmax.reduce(each.T * _OUTWARD, initial=-np.inf) for each in (self.array[:, rows], boxes)
            )
            self._stale = bool(((old >= reach) & (new < reach)).any())
            self._bounds = (np.maximum(reach, new) * _OUTWARD).reshape(2, 3)
        self.array[:, rows] = boxes

    def bounds(self, size: int) -> Array | None:
        if self._stale:
            self._bounds, self._stale = box_round(self.array[:, :size]), False
        return self._bounds


def box_round(boxes: Array) -> Array | None:
    """The (2, 3) box round (6, n) boxes, passing over NaN."""
    low = np.fmin.reduce(boxes[:3], axis=1, initial=np.inf)
    high = np.fmax.reduce(boxes[3:], axis=1, initial=-np.inf)
    return np.array([low, high]) if low[0] <= high[0] else None
