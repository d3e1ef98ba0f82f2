"""Finding the files that a URDF names: in a package, or by a path.

Robots keep their meshes beside the folder of the URDF, so a path may reach as far as that of an image may.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from vsgpy.io.printable import quoted, without_secrets
from vsgpy.io.references import DiskError, References, UnavailableError, is_url
from vsgpy.io.source import Source

_IN_PACKAGE = re.compile(r"(?:package|model):/+([^/]+)/*(.*)", re.IGNORECASE | re.DOTALL)


class Files:
    def __init__(self, source: Source) -> None:
        self._source, self._meshes = source, dict[str, Source]()
        self._folder = source.path.parent.resolve() if source.url is None else source.path.parent

    def find_meshes(self, places: dict[str, str]) -> None:
        """Call it first, with where each name is used. Those on a server are fetched together."""
        urls = {}
        for name, place in places.items():
            try:
                if url := self._url(name):
                    urls[name] = url
                else:
                    self._meshes[name] = self._source.linked_file(*self._on_disk(name))
            except UnavailableError as error:
                raise self._source.error(
                    place, f"the mesh {_shown(name)} {error.cause}", error.remedy
                ) from None
        fetched = self._source.linked_together(urls.values())
        self._meshes |= {name: fetched[url] for name, url in urls.items()}

    def mesh(self, name: str) -> Source:
        return self._meshes[name]

    def texture(self, name: str) -> Path | None:
        """None comes with a warning."""
        try:
            if (url := self._url(name)) or not _package_of(name):
                return self._source.find_asset(_spellings([url or name]), "texture")
            return self._on_disk(name)[0]
        except DiskError as error:
            raise self._source.error("", f"{_shown(name)} {error.cause}", error.remedy) from None
        except UnavailableError as error:
            self._source.warn(f"loaded without the texture {_shown(name)}: it {error.cause}", error.remedy)
            return None

    def _url(self, name: str) -> str | None:
        """None for a name to look for on disk, which one in a remote file never is."""
        own, package = self._source.url, _package_of(name)
        if own is None:
            return name if self._source.may_fetch and not package and is_url(name) else None
        if package is None:
            return name
        steps = re.split("[?#]", own)[0].split("/")[3:-1]
        for up, step in enumerate(reversed(steps)):
            if unquote(step) == package[0]:
                return "./" + "../" * up + quote(package[1], "/%")
        raise UnavailableError(_unknown(package[0]), "Serve the robot from a folder of that name")

    def _on_disk(self, name: str) -> tuple[Path, Path]:
        """The file, and the folder that it may refer to."""
        if package := _package_of(name):
            folder = tree = self._package_folder(package[0])
            names = [package[1]]
        else:
            written = Path(os.path.normpath(self._folder / name.removeprefix("file://")))
            holders = (each for each in self._source.packages.values() if written.is_relative_to(each))
            folder, tree = self._folder, next(holders, self._folder.parent)
            # Simulators also take a path from the package's folder, and not from the URDF's.
            names = [name] if re.match(r"[/\\.]|\w+:", name) else [name, f"../{name}"]
        references = References(folder, self._source.root, tree, self._source.on_search)
        try:
            return references.find_part(_spellings(names)), tree
        except UnavailableError as error:
            if package and not isinstance(error, DiskError):
                error.remedy = (
                    f"Put it under {quoted(str(folder))}, or name another with packages= or --package"
                )
            raise

    def _package_folder(self, name: str) -> Path:
        if name in self._source.packages:
            return self._source.packages[name]
        as_given = Path(os.path.normpath(self._source.path.absolute()))  # its folder may be reached by a link
        for folder in *as_given.parents, self._folder, *self._folder.parents:
            if folder.name == name:
                return folder.resolve()
        with suppress(OSError), os.scandir(self._folder) as entries:  # as in PyBullet's "package://meshes/"
            if any(entry.name == name and entry.is_dir(follow_symlinks=False) for entry in entries):
                return self._folder / name
        raise UnavailableError(_unknown(name), "Give that package's folder with packages= or --package")


def _package_of(name: str) -> tuple[str, str] | None:
    """The package's name, and the path in it."""
    match = _IN_PACKAGE.fullmatch(name.replace("\\", "/"))
    return match and (match[1], match[2])


def _unknown(package: str) -> str:
    return f"is in the package {quoted(package)}, but no folder above the robot's file has that name"


def _spellings(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(spelling for name in names for spelling in (name, unquote(name))))


def _shown(name: str) -> str:
    return quoted(without_secrets(name))
