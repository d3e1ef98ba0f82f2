"""Where a survey keeps its metadata and its root tiles. No file lists them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_SUFFIX = ".osgb"
_METADATA_NAMES = ("metadata.xml", "Metadata.xml", "MetaData.xml", "metadata.XML", "METADATA.XML")
_DATA_NAMES = ("Data", "data", "DATA")
_LEVEL = re.compile(r"(.*?)_L(\d{1,3})(?:_.*)?", re.IGNORECASE | re.DOTALL)


class RootFile(NamedTuple):
    """`path` is relative to the survey's folder. The rest tells whether it has changed."""

    path: str
    size: int
    modified_ns: int


def is_data_folder(folder: Path) -> bool:
    return folder.name.lower() == "data"


def find_metadata(folder: Path) -> Path | None:
    """For tiles in `folder`, which may be a survey's own, its Data folder, or a folder of one root."""
    places = [folder, folder.parent, *([folder.parent.parent] if is_data_folder(folder.parent) else [])]
    return next(filter(None, map(metadata_in, places)), None)


def metadata_in(folder: Path) -> Path | None:
    return next(filter(os.path.isfile, (folder / name for name in _METADATA_NAMES)), None)


def data_in(folder: Path) -> Path | None:
    return next(filter(os.path.isdir, (folder / name for name in _DATA_NAMES)), None)


def find_roots(folder: Path, survey: Path) -> list[RootFile]:
    """In order of name. `folder` is `survey` or lies under it. Raises OSError if it cannot be listed."""
    folder = data_in(folder) or folder
    prefix = "".join(f"{part}/" for part in folder.relative_to(survey).parts)
    with os.scandir(folder) as listing:
        entries = sorted((entry.name, entry.is_dir()) for entry in listing if not entry.name.startswith("."))
    base = str(survey)
    roots = [root for name, nested in entries if nested for root in _roots_under(base, prefix + name, name)]
    # Loose files beside tile folders are indexes that page those same tiles.
    return roots or list(_described(base, prefix, _root_names([name for name, _ in entries], folder.name)))


def _roots_under(base: str, folder: str, name: str) -> list[RootFile]:
    if named := list(_described(base, f"{folder}/", [name + _SUFFIX])):
        return named  # a tile's folder can hold thousands of files, so it is listed only if this fails
    try:
        names = os.listdir(f"{base}/{folder}")  # noqa: PTH208
    except OSError:
        return [RootFile(f"{folder}/{name}{_SUFFIX}", 0, 0)]  # to be reported as a tile that failed
    return list(_described(base, f"{folder}/", _root_names(names, name)))


def _root_names(names: list[str], folder_name: str) -> list[str]:
    """The tile named after its folder; else, of each family `Name`, `Name_L15_0`..., the coarsest."""
    tiles = sorted(name for name in names if name.lower().endswith(_SUFFIX) and not name.startswith("."))
    if named := [name for name in tiles if name.lower() == folder_name.lower() + _SUFFIX]:
        return named[:1]
    families: dict[str, dict[int, list[str]]] = {}
    for name in tiles:
        stem = name[: -len(_SUFFIX)]
        family, level = match.groups() if (match := _LEVEL.fullmatch(stem)) else (stem, "-1")
        families.setdefault(family, {}).setdefault(int(level), []).append(name)
    return [name for levels in families.values() for name in levels[min(levels)]]


def _described(base: str, prefix: str, names: list[str]) -> Iterator[RootFile]:
    for name in names:
        with suppress(OSError):
            status = os.stat(f"{base}/{prefix}{name}")  # noqa: PTH116, as pathlib would triple the time to open
            yield RootFile(prefix + name, status.st_size, status.st_mtime_ns)


def find_blocks(folder: Path) -> list[Path]:
    """The metadata.xml of each survey directly under a folder that is not one itself, in order of name."""
    if is_data_folder(folder) or metadata_in(folder) or data_in(folder):
        return []
    inner = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return [found for path in inner if data_in(path) and (found := metadata_in(path))]
