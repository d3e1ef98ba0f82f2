"""Choosing the reader for a file, and running it."""

import importlib
import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.printable import quoted
from vsgpy.io.references import LocalListener, SearchListener, is_url
from vsgpy.io.source import ScanOptions, Source
from vsgpy.scene import Model, Node

Reader = Callable[[Source], Node]  # A function that reads one file and returns its scene.
Location = str | os.PathLike[str]

SCAN_SUFFIXES = ".copc", ".las", ".laz"
AMBIGUOUS_SUFFIXES = ".asc", ".csv", ".txt"  # read as point clouds, though most such files are something else

_SURVEY_READER, _TILES_READER, _ROBOT_READER = "vsgpy.io.osgb", "vsgpy.io.tiles", "vsgpy.io.urdf"
_SCAN_READER = "vsgpy.io.las"
_TILESET = "tileset.json"

# A string names the module whose `read` is imported on first use.
_readers: dict[str, Reader | str] = {
    ".3mf": "vsgpy.io.three_mf",
    **dict.fromkeys((".dae", ".zae"), "vsgpy.io.collada"),
    ".fbx": "vsgpy.io.fbx",
    ".glb": "vsgpy.io.gltf",
    ".gltf": "vsgpy.io.gltf",
    **dict.fromkeys(SCAN_SUFFIXES, _SCAN_READER),
    **dict.fromkeys((".ifc", ".ifczip"), "vsgpy.io.ifc"),
    ".obj": "vsgpy.io.obj",
    ".osgb": _SURVEY_READER,
    ".pcd": "vsgpy.io.clouds.pcd",
    ".ply": "vsgpy.io.ply",
    **dict.fromkeys((".step", ".stp", ".stpz"), "vsgpy.io.step"),
    ".stl": "vsgpy.io.stl",
    ".urdf": _ROBOT_READER,
    **dict.fromkeys((*AMBIGUOUS_SUFFIXES, ".pts", ".xyz"), "vsgpy.io.clouds.text"),
    **dict.fromkeys((".json", ".b3dm", ".i3dm", ".pnts", ".cmpt"), _TILES_READER),
}


def load(
    path: Location | Iterable[Location],
    *,
    root: str | os.PathLike[str] | None = None,
    progress: Callable[[float], object] | None = None,
    headers: Mapping[str, str] | None = None,
    allow_origins: Iterable[str] = (),
    earth_centred: bool = False,
    on_search: SearchListener | None = None,
    scale_lights: bool = True,
    variant: str | None = None,
    packages: Mapping[str, Location] | None = None,
    memory_budget: int | None = None,
    measure_only: bool = False,
) -> Model:
    """Read a model file and return a Model, in the file's own coordinates.

    Raises LoadError if it cannot be read. A missing texture only gives a LoadWarning.

    path: a file, the folder of a survey or a tileset, or an HTTP or HTTPS URL; or a list of those, for one
        model with a child for each, in which georeferenced files are placed in the first one's frame
    root: a folder under which the model may refer to files, besides its own
    progress: called now and then with a fraction from 0 to 1; raise from it to cancel the load
    headers: sent with every request to the origin of a URL in `path`, and to no other
    allow_origins: other servers that the model may refer to, such as "https://tiles.example.com"
    earth_centred: place an OSGB survey or a LAS file in Earth-centred coordinates, as 3D Tiles are
    on_search: called with a Search after each look on disk for a file that the model names, before it is read;
        for tiles that are paged in later, on the pager's threads
    scale_lights: fit a glTF file's lights to the default exposure; False keeps their own intensities
    variant: which of the model's `variants` to start with; an unknown name raises ValueError
    packages: {NAME: folder} for a URDF's `package://NAME/` paths; not needed if the file is inside a folder NAME
    memory_budget: the most bytes of LAS and LAZ points to hold, 4 GiB by default. Further files are paged from disk
    measure_only: keep no points of LAS and LAZ files, and only measure them for `facts`
    """
    if memory_budget is not None and not memory_budget > 0:
        raise ValueError(f"memory_budget must be a positive number of bytes, or None, not {memory_budget}")
    if isinstance(path, bytes) or (hasattr(path, "read") and not isinstance(path, os.PathLike)):
        raise TypeError("path must be a path, a URL or a list of those, not bytes or an open file")
    if isinstance(allow_origins, str):
        raise TypeError("allow_origins must be a list of origins: write [origin]")
    read = partial(
        _read,
        root=root,
        headers=headers,
        origins=list(allow_origins),
        earth_centred=earth_centred,
        scale_lights=scale_lights,
        packages=package_folders(packages),
        scans=ScanOptions(memory_budget or ScanOptions.memory_left, measure_only),
        on_search=on_search and LocalListener(on_search),
    )
    if isinstance(path, str | os.PathLike):
        model = read(path, progress)
    elif paths := list(path):
        from vsgpy.io.geo.site import File, together

        files = []
        for number, each in enumerate(paths):
            share = progress and partial(_share, progress, number, len(paths))
            files.append(File(os.fspath(each), read(each, share)))
        model = together(files)
    else:
        raise ValueError("path must not be an empty list")
    if variant is not None:
        model.variant = variant
    return model


def package_folders(packages: Mapping[str, Location] | None) -> dict[str, Path]:
    """The argument of `load`, checked and resolved."""
    if not isinstance(packages, Mapping | None):
        raise TypeError("packages must map the name of each package to its folder: write {name: folder}")
    return {name: Path(folder).resolve() for name, folder in (packages or {}).items()}


def _share(progress: Callable[[float], object], number: int, count: int, fraction: float) -> None:
    progress((number + fraction) / count)


def _read(
    path: Location,
    progress: Callable[[float], object] | None,
    *,
    root: Location | None,
    headers: Mapping[str, str] | None,
    origins: list[str],
    earth_centred: bool,
    scale_lights: bool,
    packages: dict[str, Path],
    scans: ScanOptions,
    on_search: SearchListener | None,
) -> Model:
    url, network = path if isinstance(path, str) and is_url(path) else None, None
    if origins or url:
        from vsgpy.io.web import Network

        network = Network(url, headers or {}, origins)
    location = _entry_url(url) if url else _entry_path(Path(path))
    fence = None if root is None else Path(root)
    source = Source(location, fence, progress, network=network, on_search=on_search)
    source.earth_centred, source.scale_lights, source.packages = earth_centred, scale_lights, packages
    source.scans = scans
    reader = _reader_for(source)
    source.progress(0.0)
    with np.errstate(all="ignore"):  # readers check their results, so overflow on damaged data is only noise
        node = reader(source)
    if not isinstance(node, Node):
        raise TypeError(f"a reader must return a Node, not {type(node).__name__}")
    model = node if isinstance(node, Model) else Model([node], name=node.name)
    model.name = model.name or source.name
    for warning in source.warnings.values():
        warnings.warn(warning, stacklevel=3)
    source.progress(1.0)
    return model


def register_reader(suffix: str, reader: Reader) -> None:
    """Have `load` call `reader(source)` for files whose names end in `suffix`, in any letter case."""
    if not re.fullmatch(r"(\.?[\w+-]+)(\.[\w+-]+)*", suffix):
        raise ValueError(f'suffix must be a file extension such as ".xyz", not {suffix!r}')
    if not callable(reader):
        raise TypeError(f"reader must be a function from a Source to a Node, not {type(reader).__name__}")
    _readers["." + suffix.lower().removeprefix(".")] = reader


def readable_suffixes() -> list[str]:
    """Return the file suffixes that `load` can read, sorted and in lower case."""
    return sorted(_readers)


def registered_readers() -> dict[str, Reader]:
    """Return {suffix: reader} for the readers that were given to `register_reader`."""
    return {suffix: reader for suffix, reader in _readers.items() if not isinstance(reader, str)}


def _entry_url(url: str) -> str:
    return re.sub(r"^([^?#/]*//[^?#]*/)(?=[?#]|$)", rf"\1{_TILESET}", url)


def _entry_path(path: Path) -> Path:
    with suppress(OSError):
        if (path / _TILESET).is_file():
            return path / _TILESET
    return path


def _is_survey(path: Path) -> bool:
    with suppress(OSError):
        return path.is_dir() or (path.name.lower() == "metadata.xml" and path.is_file())
    return False


def mesh_reader_for(source: Source) -> Reader:
    """For a file that a robot names."""
    others = None, _SCAN_READER, _SURVEY_READER, _TILES_READER, _ROBOT_READER
    if (reader := _by_suffix(source)) is None or reader in others:
        suffixes = ", ".join(suffix for suffix in readable_suffixes() if _readers[suffix] not in others)
        raise source.error("", "a mesh in this format is not supported", f"Convert it to one of {suffixes}")
    return _imported(reader)


def xacro_refusal(source: Source, subject: str = "it") -> LoadError:
    cause = f"{subject} is a xacro file, which must be expanded first"
    return source.error("", cause, 'Run "xacro FILE > robot.urdf", and open the result')


def _by_suffix(source: Source) -> Reader | str | None:
    matches = [suffix for suffix in _readers if source.name.lower().endswith(suffix)]
    return _readers[max(matches, key=len)] if matches else None


def _reader_for(source: Source) -> Reader:
    if (reader := _by_suffix(source)) is None and source.name.lower().endswith(".xacro"):
        raise xacro_refusal(source)
    if reader is None and source.name.lower().endswith(".e57"):
        remedy = 'Convert it to LAZ with CloudCompare, or with "pdal translate scan.e57 scan.laz"'
        raise source.error("", "E57 is not supported", remedy)
    if source.url is not None:
        if reader == _SURVEY_READER:
            raise source.error("", "OSGB is not read over HTTP", "Download the survey, and open its folder")
        return _imported(reader or _TILES_READER)  # services need no extensions, and it goes by the content
    if _is_survey(source.path):
        return _imported(_SURVEY_READER)
    source.require_file()
    if reader is None:
        suffix = source.path.suffix
        raise source.error(
            "",
            f"there is no reader for the extension {quoted(suffix)}" if suffix else "it has no extension",
            f"Convert it to one of {', '.join(readable_suffixes())}, or add one with vsgpy.io.register_reader",
        )
    return _imported(reader)


def _imported(reader: Reader | str) -> Reader:
    found: Reader = importlib.import_module(reader).read if isinstance(reader, str) else reader
    return found
