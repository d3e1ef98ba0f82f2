"""Loading one tile, and the functions that a pager calls to load the tiles that it names."""

import os
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from vsgpy.io.osgb.building import Builder, grouped
from vsgpy.io.osgb.looks import Looks
from vsgpy.io.osgb.node_fields import parse
from vsgpy.io.osgb.records import NodeRecord
from vsgpy.io.osgb.sketch import sketch_of
from vsgpy.io.printable import plain, quoted
from vsgpy.io.references import References, SearchListener, UnavailableError
from vsgpy.io.source import Source
from vsgpy.scene import Node


@dataclass(frozen=True, slots=True)
class Fence:
    """The folders that tiles may be read from: the survey's, with its links resolved, and the user's root."""

    folder: Path
    root: Path | None
    on_search: SearchListener | None = None

    def open(self, folder: str, name: str, database_path: str = "") -> Source:
        """The file that a tile in `folder` names. That is relative to this fence's own."""
        references = References(self.folder, self.root, on_search=self.on_search)
        # A database path is often the author's, so the tile's own folder has the last word.
        spellings = [f"{database_path}/{name}"] if database_path else []
        spellings = [os.path.join(folder, each.replace("\\", "/")) for each in (*spellings, name)]  # noqa: PTH118
        for spelling in spellings:
            try:
                path = references.find_part([spelling])
                return Source(path, self.root, tree=self.folder, on_search=self.on_search)
            except UnavailableError as error:
                refusal = error
        raise Source(self.folder / spellings[-1]).error("", f"it {refusal.cause}", refusal.remedy)

    def folder_of(self, path: Path) -> str:
        return str(path.parent.relative_to(self.folder) if path.is_relative_to(self.folder) else path.parent)


@dataclass(frozen=True, slots=True)
class Page:
    """Loads files that show together. It holds only names.

    ancestors: the files that led here, by which a cycle is known
    side: reduce pictures to about this squared, and leave out everything finer
    sketched: give only a rough mesh, coloured from those pictures
    """

    fence: Fence
    folder: str
    ancestors: tuple[str, ...]
    names: tuple[str, ...]
    database_path: str = ""
    side: int | None = None
    sketched: bool = False

    def __call__(self) -> Node:
        with np.errstate(all="ignore"):  # results are checked, so overflow on damaged data is only noise
            return grouped([self._load(name) for name in self.names])

    def __str__(self) -> str:
        return plain(", ".join(str(self.fence.folder / self.folder / name) for name in self.names))

    def _load(self, name: str) -> Node:
        source = self.fence.open(self.folder, name, self.database_path)
        if os.path.realpath(source.path) in self.ancestors:
            raise source.error("", "it is among the tiles that lead to it, which makes a cycle")
        looks = Looks(source, self.side)
        record = parse(source)
        if self.side is None:
            node = build_tile(source, record, looks, self.fence, self.ancestors)
        else:
            node = Builder(source, looks, None).build(record)
        if looks.damaged:  # its parent, which stays, looks better than it would
            raise source.error("", f"its texture {quoted(looks.damaged[0])} cannot be decoded")
        for warning in source.warnings.values():
            warnings.warn(warning, stacklevel=1)
        return sketch_of(node) if self.sketched else node


def build_tile(
    source: Source, record: NodeRecord, looks: Looks, fence: Fence, ancestors: tuple[str, ...] = ()
) -> Node:
    path = source.path.parent.resolve() / source.path.name
    page_for = partial(Page, fence, fence.folder_of(path), (*ancestors, os.path.realpath(path)))
    return Builder(source, looks, page_for).build(record)
