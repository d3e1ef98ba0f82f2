"""Tiles as PagedLODs, built a step at a time by the functions that a pager calls.

Children that replace their parent's content load as one page, so that the parent goes only when they are all
there; if any of them has a request volume, that page waits for the eye to enter one. Any other tile is a page of its
own, which loads when it comes into view and the eye is in its request volume, if it has one. Each content has one
transform into the space of the whole tileset, and the PagedLODs are under none.
"""

from dataclasses import dataclass, replace

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.tiles.opening import Descendants, open_tile, open_together
from vsgpy.io.tiles.tile import Tile
from vsgpy.scene import LOD, Group, Level, Node, PagedLOD

THRESHOLD = 16.0  # pixels of error, from which a tile is refined
MOST_TILES_IN_A_PAGE = 20_000  # an implicit tiling can claim any number of empty ones


def root_node(root: Tile) -> Node:
    """With the root's own content read, through any tilesets that only name another."""
    while not root.request_volume:
        contents, below = open_tile(root.resolved())
        if contents:
            return _holding(contents, below)
        if len(below.roots) != 1 or below.tile.has_children:
            return _lod(below.tile, Level(_Additions(below)))
        root = below.roots[0]
    return _in_view(root)


@dataclass(frozen=True, repr=False)
class _OwnPage:
    """Loads a tile that replaces nothing."""

    tile: Tile
    is_retry: bool = False

    def __call__(self) -> Node:
        with np.errstate(all="ignore"):  # results are checked, so overflow on damaged data is only noise
            tile = self.tile.resolved()
            try:
                contents, below = open_tile(tile)
            except LoadError:
                if self.is_retry or not tile.has_children:
                    raise
                # Its children stand in until it loads. They wait for the threshold, in case all of them fail too.
                children = _lod(tile, Level(Group()), Level(_Additions(Descendants(tile, [])), THRESHOLD))
                return _lod(tile, Level(children, 0, 0), Level(_OwnPage(tile, is_retry=True)))
            return _holding(contents, below) if contents else _Additions(below)()

    def __str__(self) -> str:
        return str(self.tile)


@dataclass(frozen=True, repr=False)
class _Additions:
    """Lists children that replace nothing, and reads none of their contents."""

    below: Descendants

    def __call__(self) -> Node:
        with np.errstate(all="ignore"):
            return Group(map(_in_view, self.below.tiles()))

    def __str__(self) -> str:
        return f"{self.below.tile}, children"


@dataclass(frozen=True, repr=False)
class _Replacements(_Additions):
    """Loads the nearest contents under a tile, on every branch.

    entered: the number of the child whose request volume the eye is in
    """

    replaced: Node
    entered: int | None = None

    def __call__(self) -> Node:
        with np.errstate(all="ignore"):
            nodes, on_request, waiting, count = list[Node](), list[Tile](), self.below.tiles(), 0
            if self.entered is not None:
                waiting[self.entered] = replace(waiting[self.entered], request_volume=None)
            elif any(tile.request_volume for tile in waiting):
                return self._on_entering(waiting)
            while waiting:
                if (count := count + len(waiting)) > MOST_TILES_IN_A_PAGE:
                    cause = f"it takes over {MOST_TILES_IN_A_PAGE} tiles to replace"
                    raise self.below.tile.document.source.error(self.below.tile.place, cause)
                on_request += [tile for tile in waiting if tile.request_volume]
                generation, waiting = [tile for tile in waiting if not tile.request_volume], []
                for contents, below in open_together(generation):
                    if contents:
                        nodes.append(_holding(contents, below))
                    else:
                        waiting += below.tiles()
            if on_request and not nodes:  # it stays until there is something in its place
                nodes.append(_outside_all(on_request, self.replaced))
            return Group([*nodes, *map(_in_view, on_request)])

    def _on_entering(self, children: list[Tile]) -> Node:
        """The replaced content, while the eye is in no child's request volume: the others would leave a hole."""
        node = self.replaced
        for number, child in enumerate(children):
            if child.request_volume:
                levels = Level(node, 0, 1), Level(replace(self, entered=number), 1)
                node = PagedLOD(levels, child.request_volume, "inside")
        return node


def _holding(contents: list[Node], below: Descendants) -> Node:
    content = contents[0] if len(contents) == 1 else Group(contents)
    if not below.exist:
        return content
    if below.tile.adds:
        return _lod(below.tile, Level(content), Level(_Additions(below), THRESHOLD))
    return _lod(below.tile, Level(content, 0, THRESHOLD), Level(_Replacements(below, content), THRESHOLD))


def _in_view(tile: Tile) -> LOD:
    page = _lod(tile, Level(_OwnPage(tile)))
    return LOD([Level(page, 1)], tile.request_volume, "inside") if tile.request_volume else page


def _outside_all(tiles: list[Tile], node: Node) -> Node:
    for tile in tiles:
        node = LOD([Level(node, 0, 1)], tile.request_volume, "inside")
    return node


def _lod(tile: Tile, *levels: Level) -> PagedLOD:
    return PagedLOD(levels, tile.volume, "error", tile.error)
