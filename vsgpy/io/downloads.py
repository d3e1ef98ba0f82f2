"""The files that one load fetched, under stand-in paths, so that readers treat them as they do local ones."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vsgpy.io.concurrency import concurrently
from vsgpy.io.printable import without_secrets
from vsgpy.io.references import UnavailableError

if TYPE_CHECKING:
    from vsgpy.io.web import Network

_AUTHORS_FOLDER = re.compile(r"^[a-zA-Z]:[/\\](.*[/\\])?")


def stand_in(url: str) -> Path:
    """A path with the URL's file name, under a folder named "http:" or "https:", which no disk has."""
    return Path(without_secrets(url))


class Downloads:
    def __init__(self, network: "Network") -> None:
        self.files: dict[Path, bytes] = {}
        self.bases: dict[Path | None, str] = {}  # the URL of a file in each stand-in folder
        self._network = network
        self._outcomes: dict[tuple[str, ...], Path | UnavailableError] = {}
        self._expected: dict[tuple[str, ...], None] = {}

    def expect(self, spellings: Sequence[str], base: str) -> None:
        """Have a name fetched together with the next one that `find` has to fetch."""
        if (key := (base, *spellings)) not in self._outcomes:
            self._expected[key] = None

    def find(self, spellings: Sequence[str], base: str, poll: Callable[[], object]) -> Path:
        """Fetch a name from the file at `base`, once. `poll` is called while waiting, and may raise."""
        if (key := (base, *spellings)) not in self._outcomes:
            keys, self._expected = list({key: None} | self._expected), {}
            for each, found in zip(keys, concurrently(self._fetch, keys, poll), strict=True):
                self._outcomes[each] = found if isinstance(found, UnavailableError) else self._keep(*found)
        if isinstance(outcome := self._outcomes[key], UnavailableError):
            raise outcome
        return outcome

    def _fetch(
        self, key: tuple[str, ...], progress: Callable[[float], object]
    ) -> tuple[bytes, str] | UnavailableError:
        """The last spelling, the one as written, is tried first."""
        base, *spellings = key
        names = [_AUTHORS_FOLDER.sub("", name) for name in reversed(spellings)]
        try:
            return self._network.fetch_named(names, base, progress)
        except UnavailableError as error:
            return error

    def _keep(self, data: bytes, url: str) -> Path:
        path = stand_in(url)
        if self.files.get(path, data) != data:  # two files that only their query strings tell apart
            path = path.parent / f"#{len(self.files)}" / path.name
        self.files[path] = data
        self.bases.setdefault(path.parent, url)  # it must not change, being part of the keys
        return path
