"""Implicit quadtrees and octrees, whose tiles are worked out from their coordinates."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from vsgpy.io.gltf.entry import Entry
from vsgpy.io.tiles.bounds import Bounds
from vsgpy.io.tiles.subtree import Subtree, read_subtree, tiles_in
from vsgpy.io.tiles.tile import Tile

MOST_LEVELS = 52  # past this, float64 cannot tell neighbours apart

_DIMENSIONS = {"QUADTREE": 2, "OCTREE": 3}


class Tiling(NamedTuple):
    dimensions: int
    levels: int
    subtree_levels: int
    bounds: Bounds
    subtree_template: str
    content_templates: list[str]

    @classmethod
    def of(cls, entry: Entry, bounds: Bounds, content_templates: list[str]) -> "Tiling":
        if (scheme := entry.text("subdivisionScheme").upper()) not in _DIMENSIONS:
            raise entry.error("its subdivisionScheme must be QUADTREE or OCTREE")
        if bounds.kind == "sphere":
            raise entry.error("a sphere cannot be subdivided: the tile needs a box or a region")
        older = "maximumLevel" in entry and "availableLevels" not in entry
        levels = entry.integer("maximumLevel") + 1 if older else entry.integer("availableLevels")
        subtree_levels = entry.integer("subtreeLevels")
        if not (1 <= levels <= MOST_LEVELS and 1 <= subtree_levels <= MOST_LEVELS):
            raise entry.error(f"availableLevels and subtreeLevels must be from 1 to {MOST_LEVELS}")
        template = entry.child("subtrees").text("uri")
        return cls(_DIMENSIONS[scheme], levels, subtree_levels, bounds, template, content_templates)

    @property
    def branching(self) -> int:
        return 1 << self.dimensions


@dataclass(frozen=True, eq=False, repr=False)
class ImplicitTile(Tile):
    """`subtree` is None for the first tile of a subtree until it is resolved."""

    tiling: Tiling
    level: int
    coordinates: tuple[int, ...]
    subtree: Subtree | None

    def resolved(self) -> Tile:
        if self.subtree is not None:
            return self
        source = self.document.source.linked(self._expanded(self.tiling.subtree_template))
        return replace(self, subtree=read_subtree(source, self.tiling.subtree_levels, self.tiling.branching))

    @property
    def uris(self) -> list[str]:
        assert self.subtree is not None
        index = tiles_in(self._depth, self.tiling.branching) + self._morton_index
        contents = zip(self.tiling.content_templates, self.subtree.contents, strict=False)
        return [self._expanded(template) for template, available in contents if available.has(index)]

    @property
    def has_children(self) -> bool:
        return bool(self._child_corners())

    def children(self) -> list[Tile]:
        level, tiles = self.level + 1, list[Tile]()
        subtree = self.subtree if level % self.tiling.subtree_levels else None
        for corner in self._child_corners():
            coordinates = tuple(2 * own + (corner >> axis & 1) for axis, own in enumerate(self.coordinates))
            volume = self.tiling.bounds.cell(level, coordinates).volume(self.world)
            place = f"tile {'/'.join(map(str, (level, *coordinates)))}"
            common = self.document, self.world, volume, self.error / 2, self.adds, place
            tiles.append(ImplicitTile(*common, self.tiling, level, coordinates, subtree))
        return tiles

    @property
    def _depth(self) -> int:
        """Its level within its subtree."""
        return self.level % self.tiling.subtree_levels

    @property
    def _morton_index(self) -> int:
        """Among the tiles of its level in its subtree."""
        return sum(
            (coordinate >> bit & 1) << (bit * self.tiling.dimensions + axis)
            for bit in range(self._depth)
            for axis, coordinate in enumerate(self.coordinates)
        )

    def _child_corners(self) -> list[int]:
        """A corner has a bit for each axis, with x as the lowest."""
        assert self.subtree is not None
        if self.level + 1 >= self.tiling.levels:
            return []
        branching = self.tiling.branching
        available, first = self.subtree.subtrees, self._morton_index * branching
        if self._depth + 1 < self.tiling.subtree_levels:
            available, first = self.subtree.tiles, first + tiles_in(self._depth + 1, branching)
        return [corner for corner in range(branching) if available.has(first + corner)]

    def _expanded(self, template: str) -> str:
        for name, value in zip(("level", "x", "y", "z"), (self.level, *self.coordinates), strict=False):
            template = template.replace(f"{{{name}}}", str(value))
        return template
