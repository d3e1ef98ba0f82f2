"""The pictures of many views, stacked."""

import operator
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from vsgpy.app.frame import Frame
from vsgpy.app.labels import Seen, checked_nodes
from vsgpy.app.stats import FrameStats
from vsgpy.compile.moment import Moment
from vsgpy.gpu.types import Array
from vsgpy.record.outputs import OUTPUTS
from vsgpy.scene import Cameras, Node


class Part(NamedTuple):
    """The views that one submission finished, and the scene as they show it."""

    views: slice
    worlds: Array  # of each, among the moment's
    moment: Moment


@dataclass(frozen=True, eq=False)
class Frames:
    """The pictures of n views, stacked, as `Renderer.render_views` returns them.

    Each output is a Frame's with a first axis added, so `color` is (n, h, w, 4). `frames[i]` is a Frame whose arrays
    share their memory with these. The methods need the "id" output.

    size: (width, height) of each picture, in pixels
    stats: for all the views together
    """

    size: tuple[int, int]
    cameras: Cameras
    stats: FrameStats
    color: Any = field(default=None, repr=False)
    depth: Any = field(default=None, repr=False)
    normal: Any = field(default=None, repr=False)
    id: Any = field(default=None, repr=False)
    linear: Any = field(default=None, repr=False)
    _parts: Sequence[Part] = field(default=(), repr=False)

    def __len__(self) -> int:
        return len(self.cameras)

    def __getitem__(self, index: int) -> Frame:
        if isinstance(index, slice):
            raise TypeError(
                "Frames give one Frame at a time; slice an output instead, as in frames.color[:4]"
            )
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there are {len(self):,} views, so there is none at {index}")
        index, moment = index % len(self), None
        if self._parts:
            part = self._parts[bisect_right(self._parts, index, key=lambda part: part.views.start) - 1]
            moment = part.moment.in_world(part.worlds[index - part.views.start])
        arrays = {name: stack[index] for name in OUTPUTS if (stack := getattr(self, name)) is not None}
        return Frame(self.size, self.cameras[index], self.stats, **arrays, _moment=moment)

    def __iter__(self) -> Iterator[Frame]:
        return (self[index] for index in range(len(self)))

    @property
    def intrinsics(self) -> Array:
        """OpenCV's camera matrix K for each view, as (n, 3, 3)."""
        return self.cameras.intrinsics(self.size)

    def mask(self, node: Node) -> Array:
        """Return (n, h, w) bool: `Frame.mask` for each view."""
        return self.labels({node: 1}).astype(bool)

    def masks(self, nodes: Iterable[Node]) -> Array:
        """Return (n, len(nodes), h, w) bool: `Frame.masks` for each view."""
        listed = checked_nodes(nodes)
        return self._stacked(lambda seen: seen.masks(listed))

    def boxes(self, nodes: Iterable[Node]) -> Array:
        """Return (n, len(nodes), 4) int: `Frame.boxes` for each view."""
        listed = checked_nodes(nodes)
        return self._stacked(lambda seen: seen.boxes(listed))

    def labels(self, classes: Mapping[Node, int], background: int = 0) -> Array:
        """Return (n, h, w) int32: `Frame.labels` for each view."""
        return self._stacked(lambda seen: seen.labels(classes, background))

    def instances(self) -> Array:
        """Return (n, h, w) int32: `Frame.instances` for each view."""
        return self._stacked(Seen.instances)

    def pose(self, node: Node | tuple[Node, ...]) -> Array:
        """Return (n, 4, 4): `Frame.pose` for each view."""
        return np.concatenate([part.moment.pose(node)[part.worlds] for part in self._known_parts()])

    def __getstate__(self) -> dict[str, Any]:
        """The arrays travel, but not the scene that `mask` needs."""
        return self.__dict__ | {"_parts": ()}

    def _stacked(self, ask: Callable[[Seen], Array]) -> Array:
        return np.concatenate([ask(Seen(self.id[part.views], part.moment)) for part in self._known_parts()])

    def _known_parts(self) -> Sequence[Part]:
        if self.id is None:
            raise ValueError('these frames have no id: put "id" in the outputs of render_views()')
        if not self._parts:
            raise ValueError("these frames know no nodes: there are none of them, or they were pickled")
        return self._parts
