"""The files that one load fetched, under stand-in paths, so that readers treat them as they do local ones."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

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

    def find(self, spellings: Sequence[str], base: str) -> Path:
        """Fetch a name from the file at `base`, once. Its last spelling, the one as written, is tried first."""
        if (key := (base, *spellings)) not in self._outcomes:
            names = [_AUTHORS_FOLDER.sub("", name) for name in reversed(spellings)]
            try:
                self._outcomes[key] = self._keep(*self._network.fetch_named(names, base))
            except UnavailableError as error:
                self._outcomes[key] = error
        if isinstance(outcome := self._outcomes[key], UnavailableError):
            raise outcome
        return outcome

    def _keep(self, data: bytes, url: str) -> Path:
        path = stand_in(url)
        if self.files.get(path, data) != data:  # two files that only their query strings tell apart
            path = path.parent / f"#{len(self.files)}" / path.name
        self.files[path], self.bases[path.parent] = data, url
        return path
