"""The hidden folder in which files are written, before they are renamed into place."""

import errno
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from vsgpy.errors import Error
from vsgpy.io.printable import plain

_STAGING, _LOCK = ".vsgpy-partial", ".vsgpy-lock"
_NO_LOCKS = errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL


@contextmanager
def staging_in(output: Path) -> Iterator[Path]:
    """Take the output folder for one batch, and clear away what a killed one left."""
    output.mkdir(parents=True, exist_ok=True)
    staging = output / _STAGING / uuid.uuid4().hex
    with ExitStack() as owner:
        if _lock(output, owner):  # without the lock, what is there may be another batch's work in progress
            shutil.rmtree(staging.parent, ignore_errors=True)
        owner.callback(_tidy, staging)
        staging.mkdir(parents=True)
        yield staging


def _lock(folder: Path, owner: ExitStack) -> bool:
    """False on a file system that has no locks, as some network shares have not."""
    path = folder / _LOCK
    try:
        owner.enter_context(FileLock(path, timeout=0))
    except Timeout:
        raise Error(plain(f"{folder}: another batch is writing here. Wait for it to end.")) from None
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        _remove_lock_file(path)
        return False
    owner.callback(_remove_lock_file, path)
    return True


def _remove_lock_file(path: Path) -> None:
    """While it is still held, since filelock takes no lock on a removed file. On Windows it removes its own."""
    with suppress(OSError):
        path.unlink()


def _tidy(staging: Path) -> None:
    shutil.rmtree(staging, ignore_errors=True)
    with suppress(OSError):
        staging.parent.rmdir()
