"""Writing several files so that all appear whole, or none changes."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import click

from vsgpy.io.printable import plain


class StagedFiles:
    """Each is written in a hidden folder beside its place, and all are moved there if the block succeeds."""

    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._folders: dict[Path, Path] = {}
        self._moves: dict[Path, Path] = {}

    def check(self, path: Path) -> None:
        """Fail now if that file could not be written later."""
        with _explained(path):
            self._stand_in(path)

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Gives the name to write under for now."""
        with _explained(path):
            self._moves[path] = self._stand_in(path)
            yield self._moves[path]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        with self._cleanup:
            for path, stand_in in self._moves.items() if kind is None else ():
                with _explained(path):
                    stand_in.replace(os.path.realpath(path))

    def _stand_in(self, path: Path) -> Path:
        place = Path(os.path.realpath(path))  # so that a link is written through, not replaced
        if place.is_dir():
            raise IsADirectoryError(errno.EISDIR, "it is a folder")
        if place.parent not in self._folders:
            folder = tempfile.TemporaryDirectory(prefix=".vsgpy-", dir=place.parent)
            self._folders[place.parent] = Path(self._cleanup.enter_context(folder))
        return self._folders[place.parent] / f"{len(self._moves)}{path.suffix}"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise click.ClickException(f"cannot write {plain(str(path))}: {cause}") from None
