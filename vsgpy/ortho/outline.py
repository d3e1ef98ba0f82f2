"""Roughly where a scene's data lies, from its bounding volumes and as few pages as will do."""

from collections.abc import Iterable

import numpy as np

from vsgpy.ortho.finest import Page, contents_of, opened
from vsgpy.ortho.part import Part, Place, placed
from vsgpy.paging.failures import Failures
from vsgpy.scene import Node, PagedLOD, Volume
from vsgpy.scene.arrays import Array, box_of, corners_of
from vsgpy.scene.viewpoints import upright_axes

_MOST_PAGES = 64  # that are read to narrow it
_PAGES_AT_ONCE = 4
_SAMPLE_SIZE = 2**14


class Outline:
    """It takes in an index, such as most of a large survey's roots, only once `read_index` has read that."""

    def __init__(self, root: Node) -> None:
        self._axes = upright_axes(root.up)
        self._drawn: list[Volume] = []
        self._pages: dict[Volume, Page] = {}
        self._indexes: list[Page] = []
        self._pages_left = _MOST_PAGES
        self._failures = Failures()  # if anything can be mapped, they are met again and reported then
        self._add(contents_of(root, Place(np.eye(4))))

    def boxes(self, matrix: Array) -> Array:
        """(n, 2, 3), under a (4, 4) matrix from the model's space. Raises ValueError if there are none."""
        while not (self._drawn or self._pages):
            if not self.read_index():
                self._failures.report()
                raise ValueError("it has no triangles or points that can be read")
        return np.array([volume.box(matrix) for volume in (*self._drawn, *self._pages)])

    def read_index(self) -> bool:
        """False if there was none to read."""
        indexes, self._indexes = self._indexes, []
        for start in range(0, len(indexes), _PAGES_AT_ONCE):
            self._open(indexes[start : start + _PAGES_AT_ONCE])
        return bool(indexes)

    def narrow(self) -> bool:
        """Replace the largest volumes by those inside them. False if it cannot go on."""
        largest = sorted(self._pages, key=lambda volume: volume.radius + np.linalg.norm(volume.half_axes))
        largest = largest[::-1][: min(_PAGES_AT_ONCE, self._pages_left)]
        self._pages_left -= len(largest)
        self._open([self._pages.pop(volume) for volume in largest])
        return bool(largest)

    def _open(self, pages: list[Page]) -> None:
        self._add(opened(pages, self._failures))

    def _add(self, items: Iterable[Part | Page]) -> None:
        for item in items:
            if isinstance(item, Part):
                self._drawn += self._volumes_of(item)
                continue
            lod = item.place.lod
            assert isinstance(lod, PagedLOD)
            if lod.bounds is None:
                self._indexes.append(item)
            else:
                self._pages[self._widened(lod.bounds.moved(item.place.matrix), item)] = item

    def _widened(self, volume: Volume, page: Page) -> Volume:
        """To take in the coarser levels that are in memory, since a file may state a volume that is too small."""
        held = (item for level in page.coarser for item in contents_of(level, page.place))
        others = [each for item in held if isinstance(item, Part) for each in self._volumes_of(item)]
        if not others:
            return volume
        upright = np.eye(4)
        upright[:3, :3] = self._axes
        return self._round(np.vstack([each.box(upright) for each in (volume, *others)]))

    def _volumes_of(self, part: Part) -> list[Volume]:
        """One, or none if it is all strays."""
        indices, count = part.draw.indices, len(part.positions)
        rows = np.arange(0, count, count // _SAMPLE_SIZE | 1) if indices is None else indices.ravel()
        points = part.positions[part.without_strays(rows[:: len(rows) // _SAMPLE_SIZE | 1])]
        if not (len(points) and len(part.matrices)):
            return []
        if len(part.matrices) > 1:
            points = corners_of(box_of(points))
        return [self._round(placed(points, part.matrices).reshape(-1, 3) @ self._axes.T)]

    def _round(self, points: Array) -> Volume:
        """An upright box, in the model's space, round (n, 3) points that are given along the upright axes."""
        upright = Volume.of_box(box_of(points))
        return Volume(upright.center @ self._axes, half_axes=upright.half_axes @ self._axes)
