"""The files of one save, and what its format could not hold."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from vsgpy.atomic import Staging
from vsgpy.io.export.companions import CompanionNames
from vsgpy.io.printable import plain


class SaveWarning(UserWarning):
    """A scene was saved without something that the format cannot hold."""


class Output:
    """What a writer writes to. Nothing is at its final place until the writer has returned.

    Use each file in a `with` block. A main file names its maker with `companions.GENERATOR` (glTF: at the start of
    `asset.generator`), by which the next save knows that it may replace the companions.

    path: the target
    frame: (4, 4), from the coordinates of the scene that the writer gets to those of the one that was given
    notes: lines that say where on the map it is, for a format that has comments
    reference_system: the name of the one that its coordinates are in, if any
    jpeg_quality: if set, that at which opaque colour textures are written as JPEG
    progress: takes the fraction of the pages that have been read
    """

    def __init__(self, path: Path, staging: Staging, names: CompanionNames, files: ExitStack) -> None:
        self.path, self.frame, self.notes, self.reference_system = path, np.eye(4), list[str](), ""
        self.jpeg_quality: float | None = None
        self.progress: Callable[[float], object] = lambda fraction: None
        self._staging, self._names, self._files = staging, names, files
        self._main = staging.stand_in(path)
        self._left_out: dict[str, None] = {}

    def main(self) -> BinaryIO:
        """Opens the file that becomes `path`."""
        return self._files.enter_context(self._main.open("wb"))

    def beside(self, wanted_name: str, suffix: str) -> tuple[str, BinaryIO]:
        """The name and the open file of a new buffer, library or texture, in the folder of `path`.

        wanted_name: any text; "" names the file after the target
        suffix: with its dot

        The name has only letters and digits (of any script), "-", "_" and the suffix.
        """
        name = self._names.new(wanted_name, suffix)
        return name, self._files.enter_context(self._staging.stand_in(self.path.with_name(name)).open("wb"))

    def left_out(self, what: str) -> None:
        """Adds to the one warning. `what` completes "was saved without ...", as "2 lights" does."""
        self._left_out[what] = None

    def warning(self) -> SaveWarning | None:
        if not self._left_out:
            return None
        return SaveWarning(plain(f"{self.path.name} was saved without: {'; '.join(self._left_out)}"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


@contextmanager
def staged_output(path: Path) -> Iterator[Output]:
    """If the block succeeds, its files replace `path` and the companions of an earlier save to it."""
    try:
        with Staging() as staging, ExitStack() as files:
            staging.check(path)
            names = CompanionNames(path)
            yield Output(path, staging, names, files)
    except OSError as error:
        if error.errno is None or not (error.filename is None or ".vsgpy-" in str(error.filename)):
            raise
        raise OSError(error.errno, error.strerror, error.filename2 or str(path)) from None
    for name in names.outdated():
        with suppress(OSError):  # the save itself is complete
            path.with_name(name).unlink()
