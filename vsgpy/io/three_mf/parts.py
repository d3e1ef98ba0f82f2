"""The XML parts of a 3MF archive. Vertices and triangles become arrays, and never elements."""

from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder

import numpy as np

from vsgpy.io.archive import Archive
from vsgpy.io.printable import quoted
from vsgpy.io.source import Source
from vsgpy.io.xml_tree import parse
from vsgpy.scene.arrays import Array

NONE = -1  # in place of a property that a triangle does not give

_KNOWN = (
    "/core/",
    "/material/",
    "/production/",
    "/trianglesets/",
)  # in the namespaces of the extensions that are read
_ROWS_AT_ONCE = 2**16


class Part:
    """A model part. Tags and attributes are without their prefixes.

    arrays: (n, 3) for each <vertices>; for each <triangles>, (n, 7): v1, v2, v3, pid, p1, p2, p3
    """

    def __init__(self, source: Source, archive: Archive, name: str) -> None:
        builder = _Builder(source, name)
        self.name, self.arrays = name, builder.arrays
        self.root = parse(source, "model", "3MF", archive.read(name), builder)
        self.resources = {each.get("id", "").strip(): each for each in self.root.iterfind("resources/*")}
        for prefix in self.root.get("requiredextensions", "").split():
            namespace = self.root.get(f"xmlns:{prefix}", prefix)
            if not any(known in namespace for known in _KNOWN):
                cause = f"it requires the extension {quoted(namespace)}, which is not supported"
                raise source.error("", cause, "Export it as plain meshes")


class _Builder(TreeBuilder):
    def __init__(self, source: Source, name: str) -> None:
        super().__init__()
        self.arrays: dict[Element, Array] = {}
        self._source, self._place = source, quoted(name)
        self._rows: list[tuple[Any, ...]] = []
        self._blocks: list[Array] = []
        self._are_vertices = True

    def start(self, tag: Any, attributes: Any, /) -> Any:
        tag, get = tag.rpartition(":")[2], attributes.get
        if tag == "vertex":
            self._rows.append((get("x", ""), get("y", ""), get("z", "")))
        elif tag == "triangle":
            corners = get("v1", ""), get("v2", ""), get("v3", "")
            self._rows.append((*corners, get("pid", NONE), get("p1", NONE), get("p2", NONE), get("p3", NONE)))
        else:
            if tag in ("vertices", "triangles"):
                self._rows, self._blocks, self._are_vertices = [], [], tag == "vertices"
            super().start(
                tag, {name.rpartition(":")[2]: value for name, value in attributes.items()} | attributes
            )
        if len(self._rows) == _ROWS_AT_ONCE:
            self._convert()

    def data(self, text: str, /) -> None:
        if not self._rows:  # the line breaks between rows are not worth keeping
            super().data(text)

    def end(self, tag: str, /) -> Any:
        if (tag := tag.rpartition(":")[2]) not in ("vertex", "triangle"):
            element = super().end(tag)
            if tag in ("vertices", "triangles"):
                self._convert()
                self.arrays[element] = np.concatenate(self._blocks)

    def _convert(self) -> None:
        rows, self._rows = self._rows, []
        kind, width, what = (float, 3, "vertex") if self._are_vertices else (int, 7, "triangle")
        try:
            self._blocks.append(
                np.fromiter(map(kind, chain.from_iterable(rows)), kind).reshape(len(rows), width)
            )
        except (ValueError, OverflowError) as error:
            cause = f"a {what} lacks a number, or has one that cannot be read ({error})"
            raise self._source.error(self._place, cause) from None
        self._source.progress(0.1)
