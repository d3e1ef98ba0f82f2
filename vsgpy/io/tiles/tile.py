"""Tiles as descriptions: small, picklable, and already placed in the space of the whole tileset."""

from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from vsgpy.errors import LoadError
from vsgpy.io.source import Source
from vsgpy.scene import Volume
from vsgpy.scene.arrays import Array


class Document(NamedTuple):
    """One tileset file.

    up_axis: "X", "Y" or "Z", of its glTF contents
    lineage: where it and the tilesets above it are, to detect a cycle
    warned: the warnings issued so far, by whether they are transient; all the files of one model share it
    """

    source: Source
    up_axis: str
    lineage: tuple[str, ...]
    warned: dict[bool, set[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Tile:
    """Ask `resolved()` for the contents and children.

    world: the (4, 4) product of its transform and all those above it
    adds: whether its children are drawn with it, and not in its place
    place: which tile of its document this is, for messages
    request_volume: where the eye must be for it, and all that is under it, to load and show
    """

    document: Document
    world: Array
    volume: Volume
    error: float
    adds: bool
    place: str
    request_volume: Volume | None = field(default=None, kw_only=True)

    def resolved(self) -> "Tile":
        """This tile, once any file that says what it holds has been read."""
        return self

    @property
    def uris(self) -> list[str]:
        return []

    @property
    def has_children(self) -> bool:
        return False

    def children(self) -> list["Tile"]:
        return []

    def __str__(self) -> str:
        return f"{self.document.source.label}: {self.place}"


@dataclass(frozen=True, eq=False, repr=False)
class BrokenTile(Tile):
    """Stands for a tile that cannot be read, so that it fails alone and is reported when a view reaches it."""

    message: str

    @classmethod
    def within(cls, tile: Tile, place: str, error: LoadError) -> "BrokenTile":
        return cls(tile.document, tile.world, tile.volume, tile.error, tile.adds, place, str(error))

    def resolved(self) -> NoReturn:
        raise LoadError(self.message)
