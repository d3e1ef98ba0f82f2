"""The hidden folder in which files are written, before they are renamed into place."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vsgpy.errors import Error
from vsgpy.io.printable import plain

_STAGING = ".vsgpy-partial"


@contextmanager
def staging_in(output: Path) -> Iterator[Path]:
    """Take the output folder for one batch, and clear away what a killed one left."""
    output.mkdir(parents=True, exist_ok=True)
    staging = output / _STAGING
    with ExitStack() as owner:
        _lock(output, owner)
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(exist_ok=True)
        owner.callback(shutil.rmtree, staging, ignore_errors=True)
        yield staging


def _lock(folder: Path, owner: ExitStack) -> None:
    if sys.platform == "win32":
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    owner.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Error(plain(f"{folder}: another batch is writing here. Wait for it to end.")) from None
    except OSError:
        pass  # some network file systems cannot lock a folder
