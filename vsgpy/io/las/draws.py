"""From point records to draws."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from vsgpy.io.attributes import GREY, WHITE
from vsgpy.io.las.attributes import Attributes, color_bytes
from vsgpy.io.las.header import integer_columns
from vsgpy.io.las.space import Space
from vsgpy.io.ranges import Poll
from vsgpy.runs import slices
from vsgpy.scene import Material, Node, PointCloud, VertexIndexDraw, Vertices
from vsgpy.scene.arrays import Array, box_of
from vsgpy.scene.point_cloud import vertices_about
from vsgpy.scene.strays import without_strays

_WIDEST = 2.0**14  # a float32 within half of this from its origin is within a quarter of a thousandth
_MOST_PARTS = 256


@dataclass
class Style:
    """What is decided once for all the pages of a file.

    brightest: of its colour channels; 0 if it has no colour
    blank: the optional fields that are known to be zero throughout
    """

    space: Space
    attributes: Attributes
    brightest: int
    blank: Collection[str] = ()

    def __post_init__(self) -> None:
        self.material = Material(WHITE if self.brightest else GREY, roughness=1)

    def page(self, records: Array) -> list[Node]:
        parts = self._points(records).vertices(self)
        return [VertexIndexDraw(each, material=self.material, topology="points") for each in parts]

    def held(self, records: Array, framed: Array) -> list[Node]:
        """The coarse points that stay in the scene. `framed` is the (2, 3) box of the whole file."""
        return self._points(records).clouds(self, framed)

    def _points(self, records: Array) -> "Points":
        return Points(self.space, self.attributes, len(records), [self.attributes.shown(records)])


class Points:
    """The columns of up to `capacity` records. They are given up to make one set of draws.

    Memory that is never written is never taken, so fields that are all zero cost nothing.
    """

    def __init__(self, space: Space, attributes: Attributes, capacity: int, pieces: Iterable[Array]) -> None:
        # The file's integers are exact, and half the size of their float64.
        is_own, count = space.plane is None, 0
        self._scale: Array = space.scale if is_own else np.ones(3)
        self._offset: Array = space.offset if is_own else np.zeros(3)
        stored = np.zeros((3, capacity), np.int32 if is_own else np.float64)
        channels = np.zeros((3, capacity), np.uint16)
        fields = {name: np.zeros(capacity, field.dtype) for name, field in attributes.fields.items()}
        for records in pieces:
            columns = [
                *zip(stored, integer_columns(records) if is_own else space.columns(records), strict=True),
                *zip(channels, attributes.channels(records), strict=False),
                *((fields[name], field.of(records)) for name, field in attributes.fields.items()),
            ]
            for column, values in columns:
                if values.any():
                    column[count : count + len(records)] = values
            count += len(records)
        self.count, self._stored, self._channels = count, stored[:, :count], channels[:, :count]
        self._fields = {name: values[:count] for name, values in fields.items()}

    def clouds(self, style: Style, framed: Array | None = None, poll: Poll = lambda: None) -> list[Node]:
        if framed is None and self.count and np.ptp(self._box(self._stored.T), axis=0).max() > _WIDEST:
            framed = self._box(without_strays(self._stored.T))  # strays may get draws of their own
        clouds = list[Node]()
        for vertices in self.vertices(style, poll):
            clouds.append(cloud := PointCloud(vertices, material=style.material, topology="points"))
            cloud.framed = framed
            cloud.bulk_box()  # now, since a window loads in the background, but measures in a frame
            vertices.local_box()
        return clouds

    def vertices(self, style: Style, poll: Poll = lambda: None) -> Iterator[Vertices]:
        """One, unless the points are too far apart for float32."""
        if not self.count:
            return
        colors = np.empty((self.count, 3), np.uint8) if style.brightest else None
        if colors is not None:
            for run, channel in product(slices(self.count), range(3)):
                colors[run, channel] = color_bytes(self._channels[channel, run], style.brightest)
        del self._channels
        fields = {name: values for name, values in self._fields.items() if name not in style.blank}
        parts = self._parts()
        for rows in parts:
            stored = self._stored[:, rows]
            origin, offsets = self._box(stored.T).mean(axis=0), np.empty((stored.shape[1], 3), np.float32)
            for run in slices(len(offsets)):
                poll()
                for axis in range(3):
                    offsets[run, axis] = stored[axis, run] * self._scale[axis] + (self._offset - origin)[axis]
            if len(parts) == 1:
                del stored, self._stored
            own = {name: values[rows] for name, values in fields.items()}
            yield vertices_about(origin, offsets, None if colors is None else colors[rows], own)

    def _box(self, stored: Array) -> Array:
        return np.sort(box_of(stored) * self._scale + self._offset, axis=0)

    def _parts(self) -> list[Array | slice]:
        """The rows in each square of a grid, in the file's order."""
        low, high = self._box(self._stored.T)
        if (longest := (high - low).max()) <= _WIDEST:
            return [slice(None)]
        side = max(_WIDEST, longest / 2**20)
        while True:
            cells = np.zeros(self.count, np.int64)
            for run in slices(self.count):
                for axis in range(3):
                    along = self._stored[axis, run] * self._scale[axis] + (self._offset - low)[axis]
                    cells[run] = cells[run] << 21 | (along / side).astype(np.int64)
            used = np.unique(np.concatenate([np.unique(cells[run]) for run in slices(self.count)]))
            if len(used) <= _MOST_PARTS:
                break
            side *= max(2, np.cbrt(len(used) / _MOST_PARTS))
        numbers = np.concatenate(
            [np.searchsorted(used, cells[run]).astype(np.uint8) for run in slices(self.count)]
        )
        del cells
        order = np.argsort(numbers, kind="stable")
        return list(np.split(order, np.searchsorted(numbers[order], np.arange(1, len(used), dtype=np.uint8))))
