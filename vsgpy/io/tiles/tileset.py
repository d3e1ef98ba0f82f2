"""Tileset files, and the tiles that they list. A tile's JSON is not looked at until its parent is refined."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.gltf.container import require_extensions
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.printable import quoted
from vsgpy.io.tiles.bounds import bounds_of
from vsgpy.io.tiles.implicit import ImplicitTile, Tiling
from vsgpy.io.tiles.tile import BrokenTile, Document, Tile
from vsgpy.scene.arrays import Array, affine_matrix
from vsgpy.scene.matrices import largest_scale

DEEPEST_TILESET = 2000  # a server can make up new names for ever

_EXTENSIONS = (
    "3DTILES_batch_table_hierarchy",
    "3DTILES_content_gltf",
    "3DTILES_draco_point_compression",
    "3DTILES_implicit_tiling",
    "3DTILES_metadata",
    "3DTILES_multiple_contents",
)
_IDENTITY = np.eye(4)


@dataclass(frozen=True, eq=False, repr=False)
class ListedTile(Tile):
    entry: Entry

    @property
    def uris(self) -> list[str]:
        return _uris(self.entry)

    @property
    def has_children(self) -> bool:
        return self.entry.flag("children")

    def children(self) -> list[Tile]:
        tiles = []
        for entry in self.entry.children("children"):
            try:
                tiles.append(_tile(entry, self.document, self))
            except LoadError as error:
                tiles.append(BrokenTile.within(self, entry.place, error))
        return tiles

    def __getstate__(self) -> dict[str, Any]:
        # As text, since pickle runs out of stack on JSON that is nested half as deep as can be parsed.
        return self.__dict__ | {"entry": json.dumps(self.entry.fields)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        entry = Entry(state["document"].source, json.loads(state["entry"]), state["place"])
        self.__dict__.update(state, entry=entry)


def root_tile(tileset: Entry, parent: Tile | None = None) -> Tile:
    """`parent` is the tile whose content `tileset` is."""
    source, asset = tileset.source, tileset.child("asset")
    if (version := version_of(tileset)).split(".")[0] not in ("0", "1"):
        raise asset.error(f"3D Tiles version {quoted(version)} is not supported", "Convert it to 1.1")
    require_extensions(tileset, _EXTENSIONS)
    above = parent.document if parent else Document(source, "Y", (), {False: set(), True: set()})
    if (up_axis := asset.text("gltfUpAxis", above.up_axis).upper()) not in ("X", "Y", "Z"):
        raise asset.error("its gltfUpAxis must be X, Y or Z")
    location = source.url or str(source.path.resolve())
    if location in above.lineage and not source.is_embedded:
        raise source.error("", "it is the content of one of its own tiles: the tilesets form a cycle")
    if len(above.lineage) >= DEEPEST_TILESET:
        raise source.error("", f"tilesets are nested more than {DEEPEST_TILESET} deep")
    document = Document(source.detached(), up_axis, (*above.lineage, location), above.warned)
    return _tile(Entry(document.source, tileset.fields["root"], "root"), document, parent)


def version_of(tileset: Entry) -> str:
    return str(tileset.child("asset").fields.get("version", "1.0"))  # some writers give a number


def _tile(entry: Entry, document: Document, parent: Tile | None) -> Tile:
    refine = entry.text("refine", "ADD" if parent and parent.adds else "REPLACE").upper()
    if refine not in ("ADD", "REPLACE"):
        raise entry.error("its refine must be ADD or REPLACE")
    if entry.flag("children") and not isinstance(entry.fields["children"], list):
        raise entry.error("its children must be a list")
    bounds = bounds_of(entry.child("boundingVolume"))
    request = bounds_of(entry.child("viewerRequestVolume")) if "viewerRequestVolume" in entry else None
    with entry.source.blaming(entry.place):
        world = _placed(entry, parent.world if parent else _IDENTITY)
        volume, request_volume = bounds.volume(world), request.volume(world) if request else None
    if "geometricError" in entry or parent is None:
        # The limit keeps an error that means "always refine" finite on its way to the screen.
        error = min(1e30, max(entry.number("geometricError", 1e30), 0) * largest_scale(world))
    else:
        error = parent.error
    common = document, world, volume, error, refine == "ADD", entry.place
    if "implicitTiling" in entry:
        implicit: Entry | None = entry.child("implicitTiling")
    else:
        implicit = entry.extension("3DTILES_implicit_tiling")
    if implicit is None:
        return ListedTile(*common, entry, request_volume=request_volume)
    tiling = Tiling.of(implicit, bounds, _uris(entry))
    return ImplicitTile(*common, tiling, 0, (0,) * tiling.dimensions, None, request_volume=request_volume)


def _placed(entry: Entry, above: Array) -> Array:
    if "transform" not in entry:
        return above
    own = np.reshape(entry.numbers("transform", (0.0,) * 16), (4, 4)).T
    world = above @ affine_matrix(own, "transform")
    world[3] = 0, 0, 0, 1
    return affine_matrix(world, "transform")


def _uris(entry: Entry) -> list[str]:
    contents = entry.children("contents") + ([entry.child("content")] if "content" in entry else [])
    if several := entry.extension("3DTILES_multiple_contents"):
        contents += several.children("contents") + several.children("content")
    uris = (content.text("uri" if "uri" in content else "url", "") for content in contents)
    return [uri for uri in uris if uri]
