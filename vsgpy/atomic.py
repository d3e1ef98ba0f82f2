"""Writing files so that what they replace is lost only once they are complete."""

import errno
import os
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Like `open(path, "wb")`, but `path` changes only if the block succeeds, and then all at once."""
    if is_stream(path):
        with Path(path).open("wb") as file:
            yield file
        return
    target = writable_target(path)
    partial = _hidden_beside(target, ".tmp")
    try:
        with partial.open("xb") as file:
            yield file
        replace_all({target: partial})
    except BaseException as error:
        with suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError) and error.filename == str(partial):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


class Staging:
    """Several files, each written in a hidden folder beside its place. All move there if the block succeeds."""

    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._folders: dict[Path, Path] = {}
        self._stand_ins: dict[Path, Path] = {}

    def check(self, path: Path) -> None:
        """Fail now if that file could not be written later."""
        if not is_stream(path):
            self._folder_beside(writable_target(path))

    def stand_in(self, path: Path) -> Path:
        """The name to write under for now. Files take their places in the reverse order of these calls."""
        if is_stream(path):
            return path
        target = writable_target(path)
        if target in self._stand_ins:
            raise ValueError("another output leads to the same file")
        self._stand_ins[target] = self._folder_beside(target) / f"{len(self._stand_ins)}{path.suffix}"
        return self._stand_ins[target]

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in _STOP_SIGNALS:
                if signal.getsignal(number) is signal.SIG_DFL:
                    signal.signal(number, self._stop)
                    self._cleanup.callback(signal.signal, number, signal.SIG_DFL)
        self._cleanup.callback(self._remove_folders)
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        with self._cleanup:
            if kind is None:
                replace_all(dict(reversed(self._stand_ins.items())))

    def _stop(self, number: int, frame: object) -> None:
        """End as the signal would have, but without leaving half of a large file behind."""
        self._remove_folders()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def _remove_folders(self) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)

    def _folder_beside(self, target: Path) -> Path:
        folder = self._folders.setdefault(target.parent, _hidden_beside(target))
        folder.mkdir(exist_ok=True)
        return folder


def is_stream(path: str | os.PathLike[str]) -> bool:
    """A pipe or a device has no content to lose, and must be written to, never replaced."""
    place = Path(path)
    return place.exists() and not (place.is_file() or place.is_dir())


def writable_target(path: str | os.PathLike[str]) -> Path:
    """The file that a write to `path` means, with links followed. A rename alone would ignore write protection."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder", os.fspath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    return target


def replace_all(sources: Mapping[Path, Path]) -> None:
    """Rename a finished file onto each target. If one cannot be, the targets before it are put back.

    sources: by target, and on its file system. Several need a scratch folder, since backups are left beside them.
    """
    backups: dict[Path, Path] = {}
    replaces_any = any(target.is_file() for target in sources)
    for target, source in sources.items():
        if replaces_any and source.exists():
            _flush(source)
        if target.is_file():
            with suppress(OSError):  # some file systems have no permissions
                shutil.copymode(target, source)
            if len(sources) > 1:
                backups[target] = _backed_up(target, source.with_name(f"{source.name}.old"))
    waiting = [target for target, source in sources.items() if source.exists()]
    try:
        for target, source in sources.items():
            source.replace(target)
    except BaseException:
        moved = [target for target in waiting if not sources[target].exists()]  # Ctrl+C can come anywhere
        for target in moved if len(moved) < len(sources) else ():
            with suppress(OSError):
                if target in backups:
                    backups[target].replace(target)
                else:
                    target.unlink()
        raise


def _hidden_beside(target: Path, suffix: str = "") -> Path:
    return target.with_name(f".vsgpy-{os.urandom(8).hex()}{suffix}")


def _flush(path: Path) -> None:
    """Or a power cut could keep the rename and lose the content. Network shares report a full disk only now."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _backed_up(path: Path, backup: Path) -> Path:
    try:
        backup.hardlink_to(path)
    except OSError:  # some file systems have no hard links
        shutil.copy(path, backup)
    return backup
