"""Buffers and their views, each read when it is first needed."""

from collections.abc import Iterator
from urllib.parse import unquote

from vsgpy.io.data_uri import data_uri_bytes, is_data_uri
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.meshopt import compression_of, decompressed
from vsgpy.io.source import CUT_SHORT


class Buffers:
    def __init__(self, binary_chunk: memoryview | None) -> None:
        self._binary_chunk = binary_chunk
        self._buffers: dict[int, memoryview] = {}
        self._decompressed: dict[int, memoryview] = {}

    def view(self, view: Entry) -> memoryview:
        if (compression := compression_of(view)) is None:
            return self._range(view)
        if view.index not in self._decompressed:
            self._decompressed[view.index] = decompressed(compression, self._range(compression))
        return self._decompressed[view.index]

    def _range(self, view: Entry) -> memoryview:
        buffer = view.target("buffer", "buffers")
        if buffer.index not in self._buffers:
            self._buffers[buffer.index] = self._read(buffer)
        data = self._buffers[buffer.index]
        start = view.integer("byteOffset", 0)
        end = start + view.integer("byteLength")
        if end > len(data):
            raise view.error(f"it ends at byte {end}, but {buffer.place} has {len(data)}")
        return data[start:end]

    def _read(self, buffer: Entry) -> memoryview:
        if "uri" in buffer:
            embedded = embedded_bytes(buffer)
            data = memoryview(
                buffer.source.read_part(uri_spellings(buffer), buffer.place) if embedded is None else embedded
            )
        elif buffer.index == 0 and self._binary_chunk is not None:
            data = self._binary_chunk
        else:
            raise buffer.error("it has no uri, and there is no binary chunk for it")
        if len(data) < (length := buffer.integer("byteLength")):
            raise buffer.error(f"it should have {length} bytes, but has {len(data)}", CUT_SHORT)
        return data


def buffer_files(document: Entry) -> Iterator[list[str]]:
    """The spellings of each file that a view is read from."""
    for view in document.children("bufferViews"):
        yield from files_of((compression_of(view) or view).target("buffer", "buffers"))


def files_of(entry: Entry) -> list[list[str]]:
    """The spellings of the file that a buffer or an image names, if it names one."""
    return [uri_spellings(entry)] if "uri" in entry and not is_data_uri(entry.text("uri")) else []


def embedded_bytes(entry: Entry) -> bytes | None:
    """The content of the entry's URI if that is a data URI."""
    uri = entry.text("uri")
    with entry.source.blaming(entry.place):
        return data_uri_bytes(uri) if is_data_uri(uri) else None


def uri_spellings(entry: Entry) -> list[str]:
    """Exporters differ on whether they escape file names."""
    return [unquote(entry.text("uri")), entry.text("uri")]
