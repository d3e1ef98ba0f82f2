"""Reading all that one tile names."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.io.concurrency import concurrently
from vsgpy.io.gltf.entry import parse_json
from vsgpy.io.source import Source
from vsgpy.io.tiles.content import is_json, placed_gltf, read_content
from vsgpy.io.tiles.tile import Document, Tile
from vsgpy.io.tiles.tileset import root_tile
from vsgpy.scene import Node

MOST_WARNINGS = 20  # for one model, however many of its tiles lack a texture


class Descendants(NamedTuple):
    """What refines a resolved tile: its own children, and the roots of the tilesets among its contents."""

    tile: Tile
    roots: list[Tile]

    @property
    def exist(self) -> bool:
        return bool(self.roots) or self.tile.has_children

    def tiles(self) -> list[Tile]:
        return self.roots + self.tile.children()


def open_tile(tile: Tile) -> tuple[list[Node], Descendants]:
    """A resolved tile's drawn contents, and what is under it."""
    document, nodes, roots = tile.document, list[Node](), list[Tile]()
    for source in document.source.linked_together(tile.uris).values():
        data = source.read(unpack=True)
        if not is_json(data):
            nodes += read_content(source, data, tile.world, document.up_axis)
        elif "root" in (entry := parse_json(source, data, "tileset or glTF file")):
            roots.append(root_tile(entry, tile))
        else:
            nodes.append(placed_gltf(entry, None, tile.world, document.up_axis))
        _issue_warnings(source, document)
    return nodes, Descendants(tile, roots)


def _issue_warnings(source: Source, document: Document) -> None:
    """Transient ones are counted apart, so that harmless ones never hide them."""
    for message, warning in source.warnings.items():
        cause, warned = message.removeprefix(source.label), document.warned[warning.transient]
        if cause not in warned and len(warned) < MOST_WARNINGS:
            warned.add(cause)
            warnings.warn(warning, stacklevel=1)


def open_together(tiles: list[Tile]) -> Iterator[tuple[list[Node], Descendants]]:
    """If they are remote, their requests are in flight at the same time."""
    if len(tiles) > 1 and any(tile.document.source.may_fetch for tile in tiles):
        return concurrently(lambda tile, progress: _opened(tile), tiles)
    return map(_opened, tiles)


def _opened(tile: Tile) -> tuple[list[Node], Descendants]:
    with np.errstate(all="ignore"):
        return open_tile(tile.resolved())
