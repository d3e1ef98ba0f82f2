"""Writing several files so that all appear whole, or none changes."""

import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import click

from vsgpy.atomic import is_stream, replace_all, writable_target
from vsgpy.io.printable import plain

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class StagedFiles:
    """Each is written in a hidden folder beside its place, and all are moved there if the block succeeds."""

    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._folders: dict[Path, Path] = {}
        self._stand_ins: dict[Path, Path] = {}

    def check(self, path: Path) -> None:
        """Fail now if that file could not be written later."""
        with explained(path):
            if not is_stream(path):
                self._folder_beside(writable_target(path))

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Gives the name to write under for now."""
        with explained(path):
            if is_stream(path):
                yield path
                return
            target = writable_target(path)
            if target in self._stand_ins:
                raise ValueError("another output leads to the same file")
            self._stand_ins[target] = self._folder_beside(target) / f"{len(self._stand_ins)}{path.suffix}"
            yield self._stand_ins[target]

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in _STOP_SIGNALS:
                if signal.getsignal(number) is signal.SIG_DFL:
                    signal.signal(number, self._stop)
                    self._cleanup.callback(signal.signal, number, signal.SIG_DFL)
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        with self._cleanup:
            if kind is None:
                with explained("the outputs"):
                    replace_all(self._stand_ins)

    def _stop(self, number: int, frame: object) -> None:
        """End as the signal would have, but without leaving half of a long video behind."""
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def _folder_beside(self, target: Path) -> Path:
        if target.parent not in self._folders:
            folder = tempfile.TemporaryDirectory(prefix=".vsgpy-", dir=target.parent)
            self._folders[target.parent] = Path(self._cleanup.enter_context(folder))
        return self._folders[target.parent]


@contextmanager
def explained(subject: Path | str) -> Iterator[None]:
    """Turns a failure to write into a message that names the file."""
    try:
        yield
    except (OSError, ValueError) as error:
        subject = getattr(error, "filename2", None) or subject  # the target of a rename
        cause = getattr(error, "strerror", None) or error
        raise click.ClickException(f"cannot write {plain(str(subject))}: {cause}") from None
