"""The program that decodes LAZ: it answers each pickled request on its input with a pickle on its output.

It does not import the vsgpy package, so that it starts in a few milliseconds. Its arguments are the folders that
lazrs and child_limits.py are in.
"""

import importlib
import io
import pickle
import signal
import struct
import sys
from typing import Any

UNCHUNKED, LAYERED = 1, 3  # compressors, in the first two bytes of the LASzip record

_LEAST_SECONDS, _SECONDS_FOR_A_BYTE = 2.0, 1e-6  # thirty times what decoding takes
_CLOCK_FACTOR = 10

_limits: Any = None  # child_limits, once this runs as a process of its own


def table(laszip: bytes, data: bytes) -> list[tuple[int, int]]:
    """The points and bytes of each chunk. The points are 0 if chunks are of one size."""
    import lazrs

    chunks: list[tuple[int, int]] = lazrs.read_chunk_table_only(io.BytesIO(data), lazrs.LazVlr(laszip))
    return chunks


def points(laszip: bytes, data: bytes, count: int) -> bytearray:
    """LAZ has no checksum. But a sound chunk ends just where its last point does, and a damaged one does not."""
    import lazrs

    point_bytes = lazrs.LazVlr(laszip).item_size()
    _limit_time(_LEAST_SECONDS + _SECONDS_FOR_A_BYTE * count * point_bytes)
    decoded = bytearray(count * point_bytes)
    if laszip[0] == LAYERED:
        is_sound = _needs_its_last_height(laszip, data, count, decoded)
        lazrs.decompress_points_with_chunk_table(data, laszip, decoded, [(count, len(data))])
    else:
        whole = bytes([UNCHUNKED]) + laszip[1:12] + struct.pack("<I", 2**32 - 2) + laszip[16:]
        decoder = lazrs.LasZipDecompressor(io.BytesIO(data), whole)
        decoder.decompress_many(decoded)
        is_sound = _fails(decoder.read_raw_bytes_into, bytearray(1))
    if not is_sound:
        raise ValueError("bytes are left over")
    return decoded


def _needs_its_last_height(laszip: bytes, data: bytes, count: int, scratch: bytearray) -> bool:
    """A layered chunk is a plain first point, the count, the layers' sizes, and the layers: x and y, then z.

    lazrs does not say how much of a layer it has used, so it is given one byte less. Decoding z needs x and y.
    """
    import lazrs

    items = struct.iter_unpack("<HHH", laszip[34:][: 6 * laszip[32]])
    layers = sum({10: 9, 12: 2, 14: size}.get(kind, 1) for kind, size, _ in items)
    start, layout = len(scratch) // count, struct.Struct(f"<{1 + layers}I")
    held, *sizes = layout.unpack_from(data, start)
    if held != count or start + layout.size + sum(sizes) != len(data):
        return False
    end = start + layout.size + sizes[0] + sizes[1]
    sizes[bool(sizes[1])] -= 1  # z has no bytes if it never changes
    shorter = data[:start] + layout.pack(count, *sizes) + data[start + layout.size : end - 1] + data[end:]
    only_z = lazrs.DecompressionSelection(lazrs.SELECTIVE_DECOMPRESS_Z)
    arguments = shorter, laszip, scratch, [(count, len(shorter))], only_z
    return count == 1 or _fails(lazrs.decompress_points_with_chunk_table, *arguments)


def _fails(function: Any, *arguments: Any) -> bool:
    try:
        function(*arguments)
    except RuntimeError:
        return True
    return False


def _limit_time(seconds: float) -> None:
    if _limits is not None:
        _limits.limit_time(seconds, _CLOCK_FACTOR)


def answer(name: str, calls: list[tuple[Any, ...]]) -> list[Any] | MemoryError | None:
    """The result of each call of `table` or `points`; None if the data is damaged."""
    try:
        _limit_time(_LEAST_SECONDS)
        return [(table if name == "table" else points)(*arguments) for arguments in calls]
    except MemoryError as error:
        return error
    except KeyboardInterrupt:
        raise
    except BaseException:  # a panic of Rust's is no Exception
        return None
    finally:
        _limit_time(0)


def _serve() -> None:
    global _limits
    sys.path += sys.argv[1:]
    _limits = importlib.import_module("child_limits")
    import lazrs  # noqa: F401 - so that a failure to start is not taken for damage

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _limits.forbid_core_dumps()
    reply: object = "ready"
    while True:
        pickle.dump(reply, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.buffer.flush()
        reply = answer(*pickle.load(sys.stdin.buffer))  # the end of the input ends the program


if __name__ == "__main__":
    _serve()
