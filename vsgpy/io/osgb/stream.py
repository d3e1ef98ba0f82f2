"""The header of an .osgb file, and the plain values that its payload is made of."""

import struct
import zlib
from typing import Any

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.printable import quoted
from vsgpy.io.source import CUT_SHORT, EXPORT_AGAIN, Source
from vsgpy.scene.arrays import Array

VERSIONS = range(80, 162)
MOST_INFLATED = 512 * 2**20
CONVERT = "Convert it with osgconv 3.6"

_MAGIC, _BIG_ENDIAN_MAGIC = bytes.fromhex("a10e916c4545fb1a"), bytes.fromhex("6c910ea11afb4545")
_SCENE = 1
_HAS_DOMAINS, _HAS_SCHEMA, _HAS_BLOCK_SIZES = 1, 2, 4
_GZIP_OR_ZLIB = 47
_U32 = struct.Struct("<I")


class Stream:
    """A cursor, at first on the root object. No read passes the end, and what it returns are views."""

    offset: int

    def __init__(self, source: Source) -> None:
        self._source = source
        self._start_on(source.read())
        magic = self._data[: len(_MAGIC)]
        if magic == _BIG_ENDIAN_MAGIC:
            raise source.error("", "it is big-endian, which is not read", CONVERT)
        if not _MAGIC.startswith(magic):
            raise source.error("", "it is not an OSGB file", "Check that it is whole and not encrypted")
        self.skip(len(_MAGIC))
        kind, self.version, attributes = self.unpack("<3I")
        if kind != _SCENE:
            raise source.error("", "it holds an image or another object, not a scene", "Open a tile")
        if self.version not in VERSIONS:
            cause = f"its version is {self.version}, and only {VERSIONS[0]} to {VERSIONS[-1]} are read"
            raise source.error("", cause, CONVERT)
        self._size_width = 0 if not attributes & _HAS_BLOCK_SIZES else 8 if self.version >= 149 else 4
        for _ in range(self.u32() if attributes & _HAS_DOMAINS else 0):
            self.text()
            self.skip(4)
        self._open_payload(self.text())
        if attributes & _HAS_SCHEMA:
            self.text()

    def error(self, cause: str, remedy: str = EXPORT_AGAIN) -> LoadError:
        return self._source.error(f"byte {self.offset}", cause, remedy)

    def skip(self, size: int) -> int:
        """Returns where the skipped bytes begin."""
        start = self.offset
        if start + size > self._end:
            raise self.error(f"{size} bytes should follow, but only {self._end - start} do", CUT_SHORT)
        self.offset += size
        return start

    def flag(self) -> bool:
        value = self._data[self.skip(1)]
        if value > 1:  # nothing else shows so early that the cursor has lost its place
            raise self.error(f"a flag is {value}, not 0 or 1")
        return value == 1

    def u32(self) -> int:
        value: int = _U32.unpack_from(self._data, self.skip(4))[0]
        return value

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack_from(layout, self._data, self.skip(struct.calcsize(layout)))

    def text(self) -> bytes:
        return self._data[self.skip(self.u32()) : self.offset]

    def blob(self) -> memoryview:
        return memoryview(self._data)[self.skip(self.u32()) : self.offset]

    def array(self, component: str, rows: int, width: int = 1) -> Array:
        """(rows, width), from a numpy type code such as "f4"."""
        start = self.skip(rows * width * int(component[1]))
        return np.frombuffer(self._data, "<" + component, rows * width, start).reshape(rows, width)

    def block(self) -> int | None:
        """Enter a block. Returns where it ends, if the file says."""
        if not self._size_width:
            return None
        start = self.skip(self._size_width)
        end = start + int.from_bytes(self._data[start : self.offset], "little")
        if end > self._end:
            raise self.error("a block ends past the end of the file", CUT_SHORT)
        return end

    def leave(self, end: int | None) -> None:
        """Go to the end of a block, past any fields that a newer writer appended."""
        if end is not None:
            if end < self.offset:
                raise self.error("an object is longer than its block")
            self.offset = end

    def list_length(self) -> int:
        """Enter a list."""
        length = self.u32()
        self.block()
        return length

    def optional_list_length(self) -> int:
        """Enter a list that a flag announces."""
        return self.list_length() if self.flag() else 0

    def bare_list_length(self) -> int:
        """Enter a list that has no block when it is empty."""
        if length := self.u32():
            self.block()
        return length

    def skip_optional(self, size: int) -> None:
        if self.flag():
            self.skip(size)

    def _start_on(self, data: bytes) -> None:
        self._data, self.offset, self._end = data, 0, len(data)

    def _open_payload(self, compressor: bytes) -> None:
        if compressor == b"zlib":
            self._start_on(self._inflated(memoryview(self._data)[self.offset :]))
        elif compressor == b"null":
            self._start_on(self.text())
        elif compressor != b"0":
            raise self.error(f"the compressor {quoted(compressor)} is not known", CONVERT)

    def _inflated(self, compressed: memoryview) -> bytes:
        inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            payload = inflater.decompress(compressed, MOST_INFLATED + 1)
        except zlib.error as error:
            raise self._source.error("", f"its compressed data is damaged ({error})") from None
        if len(payload) > MOST_INFLATED:
            cause = f"it inflates to more than {MOST_INFLATED / 2**20:g} MiB"
            raise self._source.error("", cause, "Split it into smaller files")
        if not inflater.eof:
            raise self._source.error("", "its compressed data ends early", CUT_SHORT)
        return payload
