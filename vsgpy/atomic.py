"""Writing files so that what they replace is lost only once they are complete."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Like `open(path, "wb")`, but `path` changes only if the block succeeds, and then all at once."""
    if is_stream(path):
        with Path(path).open("wb") as file:
            yield file
        return
    target = writable_target(path)
    partial = target.with_name(f".vsgpy-{os.urandom(8).hex()}.tmp")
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
    for target, source in sources.items():
        if target.is_file():
            _flush(source)
            with suppress(OSError):  # some file systems have no permissions
                shutil.copymode(target, source)
            if len(sources) > 1:
                backups[target] = _backed_up(target, source.with_name(f"{source.name}.old"))
    moved = []
    try:
        for target, source in sources.items():
            source.replace(target)
            moved.append(target)
    except BaseException:
        for target in moved if len(moved) < len(sources) else ():
            with suppress(OSError):
                if target in backups:
                    backups[target].replace(target)
                else:
                    target.unlink()
        raise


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
