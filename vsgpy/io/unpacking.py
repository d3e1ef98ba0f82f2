"""Undoing gzip and deflate, under a limit."""

import gzip
import io
import zlib

from vsgpy.io.references import UnavailableError

LARGEST_UNPACKED = 512 * 2**20

_CHUNK = 2**20


class DamagedError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("is compressed, and is damaged or cut short", "Copy it again")


def is_gzip(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b")


def unpacked(data: bytes) -> bytes:
    result = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while result.write(stream.read(_CHUNK)):
                _require_fit(result.tell())
    except (OSError, EOFError, zlib.error):
        raise DamagedError from None
    return result.getvalue()


def inflated(data: bytes) -> bytes:
    """HTTP's "deflate", which servers send both with zlib's header and without."""
    has_header = len(data) > 1 and data[0] & 15 == zlib.DEFLATED and int.from_bytes(data[:2]) % 31 == 0
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    try:
        result = stream.decompress(data, LARGEST_UNPACKED + 1)
    except zlib.error:
        raise DamagedError from None
    _require_fit(len(result))
    if not stream.eof:
        raise DamagedError
    return result


def _require_fit(size: int) -> None:
    if size > LARGEST_UNPACKED:
        cause = f"is compressed, and unpacks to more than {LARGEST_UNPACKED / 2**20:g} MiB"
        raise UnavailableError(cause, "Split it into smaller files")
