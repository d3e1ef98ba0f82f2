"""Choosing the reader for a file, and running it."""

import importlib
import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np

from vsgpy.errors import LoadWarning
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import Source
from vsgpy.scene import Model, Node

Reader = Callable[[Source], Node]

_SURVEY_READER = "vsgpy.io.osgb"

# A string names the module whose `read` is imported on first use.
_readers: dict[str, Reader | str] = {
    ".glb": "vsgpy.io.gltf",
    ".gltf": "vsgpy.io.gltf",
    ".obj": "vsgpy.io.obj",
    ".osgb": _SURVEY_READER,
    ".ply": "vsgpy.io.ply",
    ".stl": "vsgpy.io.stl",
}


def load(
    path: str | os.PathLike[str],
    *,
    root: str | os.PathLike[str] | None = None,
    progress: Callable[[float], object] | None = None,
    headers: Mapping[str, str] | None = None,
    allow_origins: Iterable[str] = (),
    earth_centred: bool = False,
) -> Model:
    """Read a model, in its own coordinates. Raises LoadError; a missing texture is a LoadWarning.

    root: a folder under which the model may refer to files, besides its own
    progress: called now and then with a fraction from 0 to 1; raise from it to cancel the load
    earth_centred: place an OSGB survey in Earth-centred coordinates, as 3D Tiles are
    """
    source = Source(Path(path), None if root is None else Path(root), progress)
    source.earth_centred = earth_centred
    if os.path.isdir(source.path) and os.path.isfile(source.path / "tileset.json"):
        source.path /= "tileset.json"
    reader = _reader_for(source)
    source.progress(0.0)
    with np.errstate(all="ignore"):  # readers check their results, so overflow on damaged data is only noise
        node = reader(source)
    if not isinstance(node, Node):
        raise TypeError(f"a reader must return a Node, not {type(node).__name__}")
    model = node if isinstance(node, Model) else Model([node], name=node.name)
    model.name = model.name or plain(source.path.name)
    for message in source.warnings:
        warnings.warn(message, LoadWarning, stacklevel=2)
    source.progress(1.0)
    return model


def register_reader(suffix: str, reader: Reader) -> None:
    """Have `load` call `reader(source)` for files whose names end in `suffix`, in any letter case."""
    if not re.fullmatch(r"(\.?[\w+-]+)(\.[\w+-]+)*", suffix):
        raise ValueError(f'suffix must be a file extension such as ".xyz", not {suffix!r}')
    if not callable(reader):
        raise TypeError(f"reader must be a function from a Source to a Node, not {type(reader).__name__}")
    _readers["." + suffix.lower().removeprefix(".")] = reader


def _reader_for(source: Source) -> Reader:
    if os.path.isdir(source.path):
        return _imported(_SURVEY_READER)
    source.require_file()
    if source.path.name.lower() == "metadata.xml":
        return _imported(_SURVEY_READER)
    matches = [suffix for suffix in _readers if source.path.name.lower().endswith(suffix)]
    if not matches:
        suffix = source.path.suffix
        raise source.error(
            "",
            f"there is no reader for the extension {quoted(suffix)}" if suffix else "it has no extension",
            f"Convert it to one of {', '.join(sorted(_readers))}, or add one with vsgpy.io.register_reader",
        )
    return _imported(_readers[max(matches, key=len)])


def _imported(reader: Reader | str) -> Reader:
    found: Reader = importlib.import_module(reader).read if isinstance(reader, str) else reader
    return found
