"""Telling a failure of the machine from a fault of the file that was being read."""

import errno
import mmap
import re

# How Pillow and the C++ libraries report a failed allocation.
_NO_MEMORY = re.compile(r"out of memory|bad_alloc|(?:decoder|codec) error -9\b", re.IGNORECASE)


def raise_if_machine_failed(error: Exception, task: str, working_bytes: int = 0) -> None:
    """Call it with whatever a decoder of bytes in memory raised, before the file is blamed.

    task: what was being done, for the message
    working_bytes: the most that the decoder needs. Some report a failed allocation as broken data, so their
        word counts only if this much is there to be had
    """
    code = error.errno if isinstance(error, OSError) else None
    if isinstance(error, ImportError) or code not in (None, errno.ENOMEM):
        raise error  # the data is in memory, so this came from loading the decoder
    if code or is_lack_of_memory(error) or not _fits(working_bytes):
        raise MemoryError(f"memory ran out while {task}") from None


def is_lack_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)) is not None


def _fits(size: int) -> bool:
    try:
        mmap.mmap(-1, size + 1).close()  # never touched, so it costs nothing
    except OSError:
        return False
    return True
