"""Memory for results, which is used again once the caller has let go of it."""

import math
import weakref
from collections import defaultdict, deque

import numpy as np

from vsgpy.gpu.types import Array

_ALIGNMENT = 64  # bytes. JAX copies an array that has less
_KEPT = 2  # a loop still holds its last result while it asks for the next


class SpareArrays:
    """A large new array comes from the system, and clearing its pages would take longer than all else in a step."""

    def __init__(self) -> None:
        self._blocks = defaultdict[str, deque[tuple[Array, weakref.ref[Array]]]](lambda: deque(maxlen=_KEPT))

    def take(self, name: str, shape: tuple[int, ...], kind: np.dtype[np.generic]) -> Array:
        blocks, size = self._blocks[name], math.prod(shape) * kind.itemsize
        for place, (block, lent) in enumerate(blocks):
            if len(block) == size and lent() is None:
                del blocks[place]
                break
        else:
            block = np.empty(size + _ALIGNMENT, np.uint8)
            block = block[-block.ctypes.data % _ALIGNMENT :][:size]
        whole = np.frombuffer(
            block.data, kind
        )  # its base is no array, so every view of it keeps this one alive
        blocks.append((block, weakref.ref(whole)))
        return whole.reshape(shape)

    def clear(self) -> None:
        self._blocks.clear()
