"""A whole survey: thousands of root tiles and no index, opened without reading them all.

Roots are dealt into chunks. The first is a sample from all over the survey, and is scanned at once so that
a camera has something to frame. Every other chunk is a page whose loading is its scan, unless the cache has
it already. A root is a PagedLOD that starts from a sketch of its mesh or small copies of its textures,
because the roots alone can be many times the memory budget.
"""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.osgb import cache, sketch
from vsgpy.io.osgb.layout import RootFile
from vsgpy.io.osgb.pages import Fence, Page
from vsgpy.io.osgb.scanning import Scan, scan
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.scene import Group, Level, Node, PagedLOD, Volume

CHUNK_SIZE = 32
REDUCED_SIDES = (32, 128)

_EVENLY_SAMPLED = 6
_HEAVY_TRIANGLES = 1000
_GRID_PLACE = re.compile(r"([+-]?\d{1,9})_([+-]?\d{1,9})\.\w+$")


@dataclass(frozen=True, slots=True)
class Chunk:
    """Called as a page, it scans its roots and returns them."""

    fence: Fence
    roots: tuple[RootFile, ...]
    cache_file: Path

    def __call__(self) -> Node:
        return Group(self.nodes(self.scanned()[0]))

    def __str__(self) -> str:
        return plain(f"{self.fence.folder / self.roots[0].path} and the roots after it")

    def cached(self) -> dict[RootFile, Scan]:
        kept = cache.read_scans(self.cache_file)
        return {root: kept[root] for root in self.roots if root in kept}

    def scanned(self) -> tuple[dict[RootFile, Scan], list[LoadError]]:
        """Failures are not cached: their cause, such as a permission, can pass without a change to the file."""
        scans, failures = self.cached(), []
        known = len(scans)
        with np.errstate(all="ignore"):
            for root in self.roots:
                try:
                    if root not in scans:
                        scans[root] = scan(self.fence.open("", root.path))
                except LoadError as error:
                    failures.append(error)
        if len(scans) > known:
            cache.write_scans(self.cache_file, scans)
        return scans, failures

    def nodes(self, scans: dict[RootFile, Scan]) -> list[Node]:
        shown = [root for root in self.roots if root not in scans or not scans[root].is_empty]
        return [self._node(root, scans.get(root)) for root in shown]

    def _node(self, root: RootFile, found: Scan | None) -> Node:
        name, whole = plain(root.path), Page(self.fence, "", (), (root.path,))
        if found is None:  # loading it fails as its scan did, and the pager reports that
            return PagedLOD([Level(whole)], None, name=name)
        levels = []
        if low := _sketch_end(found):
            levels.append(Level(replace(whole, side=REDUCED_SIDES[-1], sketched=True), 0, low))
        for side in REDUCED_SIDES:
            high = min(side * found.pixels_per_texel, found.refines_at)
            if high > low:
                levels.append(Level(replace(whole, side=side), low, high))
                low = high
        volume = None if found.sphere is None else Volume(*found.sphere)
        bounds = None if found.box is None else Volume.of_box(np.reshape(found.box, (2, 3)))
        return PagedLOD([*levels, Level(whole, low)], volume, "pixels", name=name, bounds=bounds)


def _sketch_end(found: Scan) -> float:
    """The size on screen up to which a root is a sketch; 0 if that would not be worth reading it once more."""
    end = min(sketch.LARGEST_PIXELS, math.sqrt(found.triangles), found.refines_at)
    replaces_a_level = 0 < min(REDUCED_SIDES[0] * found.pixels_per_texel, found.refines_at) <= end
    return end if replaces_a_level or found.triangles >= _HEAVY_TRIANGLES else 0.0


def survey_nodes(source: Source, fence: Fence, roots: list[RootFile]) -> list[Node]:
    """Raises LoadError if no root can be read."""
    # Keyed by what holds the roots, so that every way of opening one survey shares a cache.
    folder = cache.cache_folder(fence.folder / _common_folder(roots))
    groups = _dealt(roots)
    chunks = [Chunk(fence, group, folder / f"{n}.json") for n, group in enumerate(groups)]
    nodes: list[Node] = []
    failures: list[LoadError] = []
    has_extent = False
    for number, chunk in enumerate(chunks):
        source.progress(number / len(chunks))
        if not has_extent:
            scans, failed = chunk.scanned()
            failures += failed
            has_extent = not all(found.is_empty for found in scans.values())
        elif len(scans := chunk.cached()) < len(chunk.roots):
            nodes.append(PagedLOD([Level(chunk)], None))
            continue
        nodes += chunk.nodes(scans)
    if failures and not has_extent:
        raise failures[0]
    return nodes


def _common_folder(roots: list[RootFile]) -> str:
    first, last = (root.path.split("/")[:-1] for root in (roots[0], roots[-1]))
    return "/".join(first if first == last else first[:-1])


def _dealt(roots: list[RootFile]) -> list[tuple[RootFile, ...]]:
    if len(roots) <= CHUNK_SIZE:
        return [tuple(roots)]
    sample = _spread_sample(roots)
    rest = [root for number, root in enumerate(roots) if number not in sample]
    return [
        tuple(roots[number] for number in sorted(sample)),
        *(tuple(rest[start : start + CHUNK_SIZE]) for start in range(0, len(rest), CHUNK_SIZE)),
    ]


def _spread_sample(roots: list[RootFile]) -> set[int]:
    """Some evenly through the names; and, where names end in a column and a row, the outermost."""
    sample = set(np.linspace(0, len(roots) - 1, _EVENLY_SAMPLED).astype(int).tolist())
    matches = (_GRID_PLACE.search(root.path, root.path.rfind("/") + 1) for root in roots)
    places = [(number, int(match[1]), int(match[2])) for number, match in enumerate(matches) if match]
    if places:
        numbers, columns, rows = np.array(places).T
        for reach in columns, rows, columns + rows, columns - rows:
            sample |= {int(numbers[reach.argmin()]), int(numbers[reach.argmax()])}
    return sample
