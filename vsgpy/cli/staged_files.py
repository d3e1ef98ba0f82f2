"""A command's output files: all appear whole or none changes, and a failure is a message that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from vsgpy.atomic import Staging
from vsgpy.io.printable import plain


class StagedFiles(Staging):
    def check(self, path: Path) -> None:
        with explained(path):
            super().check(path)

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Gives the name to write under for now."""
        with explained(path):
            yield self.stand_in(path)

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        with explained("the outputs"):
            super().__exit__(kind, *exception)


@contextmanager
def explained(subject: Path | str) -> Iterator[None]:
    """Turns a failure to write into a message that names the file."""
    try:
        yield
    except (OSError, ValueError) as error:
        subject = getattr(error, "filename2", None) or subject  # the target of a rename
        cause = getattr(error, "strerror", None) or error
        raise click.ClickException(f"cannot write {plain(str(subject))}: {cause}") from None
