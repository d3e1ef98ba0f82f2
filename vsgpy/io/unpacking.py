"""Undoing gzip, under a limit."""

import gzip
import io
import zlib

from vsgpy.io.references import UnavailableError

LARGEST_UNPACKED = 512 * 2**20

_CHUNK = 2**20


def is_gzip(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b")


def unpacked(data: bytes) -> bytes:
    result = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while result.write(stream.read(_CHUNK)):
                if result.tell() > LARGEST_UNPACKED:
                    cause = f"is gzipped, and unpacks to more than {LARGEST_UNPACKED / 2**20:g} MiB"
                    raise UnavailableError(cause, "Split it into smaller files")
    except (OSError, EOFError, zlib.error):
        raise UnavailableError("is gzipped, and is damaged or cut short", "Copy it again") from None
    return result.getvalue()
