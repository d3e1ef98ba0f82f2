"""A STEP file, and the files that hold its parts."""

from pathlib import PureWindowsPath
from typing import NamedTuple

from vsgpy.errors import LoadError
from vsgpy.io.exchange import whole_text
from vsgpy.io.native import Library
from vsgpy.io.printable import quoted
from vsgpy.io.source import PLACEMENT_BYTES, Source
from vsgpy.scene import Group, MatrixTransform, Model, Node, scale

CASCADE = Library("cascadio", "step", "vsgpy.io.step.adapter", seconds_for_a_megabyte=60)

_DEEPEST = 32  # files within files


class _File(NamedTuple):
    """size: its nodes, counted once for each path"""

    model: Model
    size: int


def read(source: Source) -> Model:
    CASCADE.require(source)
    return _read(source, {}, 0).model


def _read(source: Source, files: dict[object, _File], depth: int) -> _File:
    if depth > _DEEPEST:
        raise source.error("", f"its parts are in files more than {_DEEPEST} deep, or it is a part of itself")
    elsewhere: dict[str, list[Group]]
    model, elsewhere, size = CASCADE.convert(source, whole_text(source, source.read(unpack=True), "STEP"))
    for number, (name, places) in enumerate(elsewhere.items()):
        file = _linked(source, name)
        if (identity := file.url or file.path) == (source.url or source.path.resolve()):
            raise source.error("", "it is a part of itself")
        if identity not in files:
            shares = (0.5 + 0.5 * (number + end) / len(elsewhere) for end in (0, 1))
            with source.including(file, f"the part {quoted(name)}", *shares):
                files[identity] = _read(file, files, depth + 1)
        size += files[identity].size * len(places)
        source.claim(PLACEMENT_BYTES * files[identity].size * len(places), "parts")
        node = _scaled(files[identity].model, model)
        for place in places:
            place.add(node)
    return _File(model, size)


def _linked(source: Source, name: str) -> Source:
    """A path from the author's machine is also tried by its last part."""
    if (path := PureWindowsPath(name)).name != name and source.url is None:
        try:
            return source.linked(_uri(name))
        except LoadError as error:
            try:
                return source.linked(_uri(path.name))
            except LoadError:
                raise error from None
    return source.linked(_uri(path.name if path.drive else name))


def _uri(name: str) -> str:
    return name.translate(str.maketrans({"\\": "/", "%": "%25", "#": "%23", "?": "%3F"}))


def _scaled(part: Model, whole: Model) -> Node:
    if part.unit and whole.unit and part.unit != whole.unit:
        return MatrixTransform(scale(part.unit.metres / whole.unit.metres), part.children)
    return part.children[0] if len(part.children) == 1 else Group(part.children)
