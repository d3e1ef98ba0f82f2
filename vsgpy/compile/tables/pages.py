"""The paged levels of a viewer's scenes: what is loaded, and what its views want.

Compiling registers them, recording marks them, and the DatabasePager reads the marks and fills `content`.
"""

import numpy as np

from vsgpy.compile.registry import Registry
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import column
from vsgpy.scene import Level, Node

ABSENT, LOADED, FAILED = range(3)


class Pages(Registry[Level]):
    state: Array = column(np.int8)
    depth: Array = column(np.int64)  # greater than that of every page that it depends on
    cost: Array = column(np.int64)  # bytes; 0 until it has been read once
    device_bytes: Array = column(np.int64)
    strip_bytes: Array = column(np.int64)  # the part of those two that its edges and wide lines take

    seen: Array = column(np.int64)  # the last frame in which a view needed it
    wanted: Array = column(np.int64)  # the last frame in which it was the next to load of its LOD
    requested: Array = column(np.int64)  # the last frame in which it was wanted and there was room for it
    priority: Array = column(np.float64)  # as of `seen`: how far a view is past the point of needing it
    apparent_size: Array = column(np.float64)  # likewise; NaN for an index, which has no volume

    def __init__(self) -> None:
        super().__init__()
        self.content: dict[Node, Node] = {}  # by Level
        self.frame = 0

    def mark(self, ids: Array, next_to_load: Array, priority: Array, apparent_size: Array) -> None:
        """A view needs these pages in this frame. Between views, the highest priority holds."""
        self.priority[ids[self.seen[ids] != self.frame]] = 0
        np.maximum.at(self.priority, ids, priority)
        self.seen[ids], self.apparent_size[ids] = self.frame, apparent_size
        self.wanted[ids[next_to_load]] = self.frame

    def charge_for_strips(self, ids: Array | int, sizes: Array | int) -> None:
        """A page keeps this charge while it is away, or one whose edges do not fit would come back for ever."""
        more = sizes - self.strip_bytes[ids]
        for costs in self.cost, self.device_bytes, self.strip_bytes:
            costs[ids] += more

    def sweep(self) -> None:
        """Forget the pages that have left every scene, as those inside an evicted page do."""
        if len(dead := self.unused()):
            for level in self.keys_of(dead):
                self.content.pop(level, None)
            self.forget(dead)
