"""From files, folders, globs and manifests to a list of models."""

import glob
import os
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from vsgpy.errors import LoadError
from vsgpy.io import readable_suffixes, registered_readers
from vsgpy.io.loader import AMBIGUOUS_SUFFIXES
from vsgpy.io.printable import plain

_WILDCARD = re.compile(r"[*?[]")


def read_manifest(path: str | os.PathLike[str]) -> list[Path]:
    """Read a text file that lists a batch's inputs, and return their paths. Raises LoadError.

    Each line is a file, folder or glob, relative to the manifest. Blank lines and lines that start with # are
    skipped.
    """
    try:
        text = Path(path).read_text("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise LoadError(plain(f"{path}: it cannot be read ({error.strerror})")) from None
    if "\0" in text:
        raise LoadError(plain(f"{path}: a manifest must be UTF-8 text, with a path on each line"))
    lines = [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]
    if not lines:
        raise LoadError(plain(f"{path}: the manifest names no files"))
    return [Path(path).parent / line for line in lines]


class Inputs:
    """All paths are absolute.

    models: each once, in a steady order
    failures: a message for each entry that gave no model, and each folder that could not be read
    searched: the folders in which models were found by searching
    """

    def __init__(self, entries: Iterable[str | os.PathLike[str]], output: Path) -> None:
        self.failures: dict[Path, str] = {}
        self.searched: set[Path] = set()
        self._output = output
        # A folder is full of JSON that is no tileset, and of tables and notes that are no point clouds.
        passed_over = {".json"} | set(AMBIGUOUS_SUFFIXES) - registered_readers().keys()
        self._suffixes = tuple(suffix for suffix in readable_suffixes() if suffix not in passed_over)
        self.models = list(dict.fromkeys(model for entry in entries for model in self._expand(Path(entry))))

    def _expand(self, entry: Path) -> list[Path]:
        if _is_folder(entry):
            folder, models = entry, self._within(entry.resolve())
        elif os.path.lexists(entry):
            return [_absolute(entry)]
        elif _WILDCARD.search(str(entry)):
            folder, models = self._matching(entry)
        else:
            self._fail(entry, "there is no such file or folder. Check the path.")
            return []
        if models:
            self.searched.add(folder.resolve())
        else:
            self._fail(entry, f"it holds or matches no model ({', '.join(self._suffixes)}). Check the path.")
        return models

    def _matching(self, pattern: Path) -> tuple[Path, list[Path]]:
        """The folder that the pattern starts from, whose own name may hold brackets, and its models."""
        folders = reversed(pattern.parents)
        *_, folder = takewhile(lambda each: _is_folder(each) or not _WILDCARD.search(each.name), folders)
        models, asks_for_text = [], pattern.suffix.lower() in AMBIGUOUS_SUFFIXES
        for name in sorted(glob.glob(str(pattern.relative_to(folder)), root_dir=folder, recursive=True)):  # noqa: PTH207
            if _is_folder(folder / name):
                models += self._within((folder / name).resolve())
            elif asks_for_text or self._is_model(name) or Path(name).name == "tileset.json":
                models.append(_absolute(folder / name))
        return folder, models

    def _within(self, top: Path) -> list[Path]:
        models = []
        for name, subfolders, files in os.walk(top, onerror=self._unreadable):
            folder = Path(name)
            if "tileset.json" in files or ("metadata.xml" in files and _holds_osgb(folder)):
                models.append(folder)  # its tiles are one model
                subfolders.clear()
                continue
            subfolders[:] = sorted(
                sub for sub in subfolders if sub[0] != "." and folder / sub != self._output
            )
            models += [folder / file for file in sorted(files) if file[0] != "." and self._is_model(file)]
        return models

    def _is_model(self, name: str) -> bool:
        return name.lower().endswith(self._suffixes)

    def _unreadable(self, error: OSError) -> None:
        self._fail(Path(error.filename), f"it cannot be read ({error.strerror}). Check its permissions.")

    def _fail(self, entry: Path, cause: str) -> None:
        self.failures.setdefault(entry.absolute(), plain(f"{entry}: {cause}"))


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises where access is denied


def _holds_osgb(survey: Path) -> bool:
    """Its Data folder, or its roots, may be links, which `rglob` does not follow."""
    return any(survey.glob("*/*/*.osgb")) or any(survey.rglob("*.osgb"))


def _absolute(file: Path) -> Path:
    """A link to a file is kept, since the model's textures are looked for beside the link."""
    return file.parent.resolve() / file.name
