"""Finding the files that a model refers to, without leaving the folders that it may use.

A name is judged twice: as written, before the file system is asked about it, since a network share or a
device must not even be touched; and again once its links are resolved.
"""

import errno
import itertools
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_FILE_SCHEME = re.compile(r"^file:(//)?", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|[a-zA-Z]:")
_FOLDERS_SEARCHED = 200  # a model may lie in a home folder
_LONGEST_TAIL = 8  # folders of the author's path that are tried here
_MACHINE_ERRORS = {
    *(errno.EIO, errno.ENODEV, errno.ENXIO, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EAGAIN),
    *(errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, errno.ECONNRESET, errno.ECONNABORTED),  # of a share
    *(errno.EHOSTDOWN, errno.EHOSTUNREACH, errno.ENETDOWN, errno.ENETUNREACH),
}


class UnavailableError(Exception):
    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy


class NetworkError(UnavailableError):
    """The server, or the way to it, failed. That says nothing of the file, and may pass."""


class DiskError(UnavailableError):
    """The disk or the system failed. That says nothing of the file, and may pass."""


def unreadable(error: OSError) -> UnavailableError:
    cause = f"cannot be read ({error.strerror})"
    if error.errno in _MACHINE_ERRORS:
        return DiskError(cause, "Check the disk and the system, and try again")
    return UnavailableError(cause, "Check its permissions")


class Search(NamedTuple):
    """One search on disk for a file that a model refers to. `load` passes it to `on_search`.

    kind: "part" for geometry; "asset" for an image or a material library
    names: the spellings of the file's name that were tried
    folder: the folder of the file being loaded
    beside: a folder that was tried first
    found: the file's path; None if there is no such file that the model may read
    tree: the folder of the tileset or survey that the file being loaded is part of
    """

    kind: Literal["part", "asset"]
    names: tuple[str, ...]
    folder: Path
    beside: Path | None
    found: Path | None = None
    tree: Path | None = None


SearchListener = Callable[[Search], object]


class LocalListener:
    """Stays in this process, so that a paged model which holds it can be pickled: it unpickles as None."""

    def __init__(self, listener: SearchListener) -> None:
        self._listener = listener

    def __call__(self, search: Search) -> None:
        self._listener(search)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(None), ()


def is_url(name: str) -> bool:
    return _URL.match(name) is not None


class References:
    """`root` and `tree` are further folders that may be read: the user's choice, and that of a whole tileset."""

    def __init__(
        self,
        folder: Path,
        root: Path | None,
        tree: Path | None = None,
        on_search: SearchListener | None = None,
    ) -> None:
        self._given_folder, self._root, self._tree, self._on_search = folder, root, tree, on_search
        self._listings: dict[Path, dict[str, str]] = {}

    def find_part(self, spellings: Sequence[str]) -> Path:
        """A file of geometry: under the model's folder."""
        return self._reported(Search("part", tuple(spellings), self._folder, None))

    def find_asset(self, spellings: Sequence[str], beside: Path | None) -> Path:
        """An image or material library: under the parent of the model's folder."""
        return self._reported(Search("asset", tuple(spellings), self._folder, beside))

    def _reported(self, search: Search) -> Path:
        found = None
        try:
            found = self._find(search)
            return found
        finally:
            if self._on_search is not None:
                self._on_search(search._replace(found=found, tree=self._tree))

    def _find(self, search: Search) -> Path:
        names = _local_names(search.names)
        if search.kind == "part":
            return self._first((self._folder / name for name in names), self._folder)
        folders = [search.beside, self._folder] if search.beside else [self._folder]
        return self._first(self._asset_candidates(names, folders), self._folder.parent)

    @cached_property
    def _folder(self) -> Path:
        return self._given_folder.resolve()

    @cached_property
    def _other_fences(self) -> list[Path]:
        roots = [self._root.resolve(), self._root.absolute()] if self._root else []
        return [*roots, self._tree] if self._tree else roots

    @cached_property
    def _subfolders(self) -> list[Path]:
        walk = itertools.islice(os.walk(self._folder), _FOLDERS_SEARCHED)
        return sorted((Path(folder) for folder, _, _ in walk), key=lambda path: (len(path.parts), path))

    def _asset_candidates(self, names: list[str], folders: list[Path]) -> Iterator[Path]:
        yield from (folder / name for name in names for folder in folders)
        # The end of a path from the author's machine usually survives the move.
        tails = [
            [part for part in name.split("/") if part not in ("", ".", "..")][-_LONGEST_TAIL:]
            for name in names
        ]
        for name, parts in zip(names, tails, strict=True):
            yield from (folder.joinpath(*parts[n:]) for n in range(len(parts)) for folder in folders)
            if parts:
                yield from (folder / "textures" / parts[-1] for folder in (self._folder, self._folder.parent))
                if _ABSOLUTE.match(name):
                    yield from (folder / parts[-1] for folder in self._subfolders)
        for parts in tails:
            yield from (self._folder.parent.joinpath(*parts[n:]) for n in range(len(parts) - 1))

    def _first(self, candidates: Iterable[Path], fence: Path) -> Path:
        fences = [fence, *self._other_fences]
        escaped = False
        for candidate in candidates:
            path = Path(os.path.normpath(candidate))
            inside = next((folder for folder in fences if path.is_relative_to(folder)), None)
            if inside is None:
                escaped = True
                continue
            try:
                found = self._in_any_case(inside, path.relative_to(inside).parts)
                if not any(map(found.resolve().is_relative_to, fences)):
                    escaped = True
                elif found.is_file():
                    return found
            except (OSError, ValueError, RuntimeError) as error:  # too long, a NUL, a loop of links
                if isinstance(error, OSError) and error.errno in _MACHINE_ERRORS:
                    raise unreadable(error) from None
        if escaped:
            raise UnavailableError(
                "is outside the folders that this model may read",
                "Put it beside the model, or allow its folder with root= or --root",
            )
        raise UnavailableError("is missing, or is not a regular file", "Put it beside the model")

    def _in_any_case(self, folder: Path, parts: Sequence[str]) -> Path:
        for part in parts:
            if not (folder / part).exists():
                if folder not in self._listings:
                    self._listings[folder] = {folded(path.name): path.name for path in folder.iterdir()}
                part = self._listings[folder].get(folded(part), part)
            folder /= part
        return folder


def _local_names(spellings: Sequence[str]) -> list[str]:
    if is_url(spellings[0]):
        raise UnavailableError(
            "is a URL, and a local file does not use the network",
            "Download it and refer to the copy, or allow its origin with allow_origins= or --allow-origin",
        )
    return [_FILE_SCHEME.sub("", name).replace("\\", "/") for name in dict.fromkeys(spellings)]


def folded(name: str) -> str:
    """Equal for names that some file system takes for one. macOS also stores accents as separate characters."""
    return unicodedata.normalize("NFKC", name).casefold()
