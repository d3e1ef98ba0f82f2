"""Opening a glTF or GLB file: its JSON, its binary chunk, and what it requires of a reader."""

import json
import struct

from vsgpy.io.gltf.entry import Entry
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import CUT_SHORT, Source

SUPPORTED_EXTENSIONS = {
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_transform",
}

_HEADER, _CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")
_CONVERT = "Convert it to glTF 2.0"


def open_document(source: Source, data: memoryview) -> tuple[Entry, memoryview | None]:
    """The top-level JSON object, and a GLB's binary chunk."""
    text, binary = _chunks(source, data) if bytes(data[:4]) == b"glTF" else (data, None)
    try:
        fields = json.loads(str(text, "utf-8-sig", "replace").rstrip("\0"), strict=False)
    except json.JSONDecodeError as error:
        raise source.error(
            f"JSON line {error.lineno}, column {error.colno}",
            error.msg.removesuffix(" at").lower(),
            "Check that it is a whole glTF file, saved as UTF-8",
        ) from None
    except (RecursionError, ValueError):
        raise source.error("JSON", "it is nested too deeply, or holds a number that is too long") from None
    document = Entry(source, fields)
    asset = document.child("asset")
    version = asset.text("version")
    if version.split(".")[0] != "2" or asset.text("minVersion", "2.0") != "2.0":
        raise asset.error(f"glTF version {quoted(version)} is not supported", _CONVERT)
    if missing := sorted(set(document.texts("extensionsRequired")) - SUPPORTED_EXTENSIONS):
        cause = f"the file needs {', '.join(map(quoted, missing))}, which vsgpy does not support"
        raise source.error("extensionsRequired", cause, "Export it again without that")
    return document, binary


def ignored_extensions(document: Entry) -> list[str]:
    return sorted(map(plain, set(document.texts("extensionsUsed")) - SUPPORTED_EXTENSIONS))


def _chunks(source: Source, data: memoryview) -> tuple[memoryview, memoryview | None]:
    if len(data) < _HEADER.size:
        raise source.error("GLB header", f"it has {len(data)} of {_HEADER.size} bytes", CUT_SHORT)
    _, version, length = _HEADER.unpack_from(data)
    if version != 2:
        raise source.error("GLB header", f"version {version} is not supported", _CONVERT)
    if length > len(data):
        raise source.error("GLB header", f"it promises {length} bytes, but there are {len(data)}", CUT_SHORT)
    chunks: list[tuple[bytes, memoryview]] = []
    offset = _HEADER.size
    while len(chunks) < 2 and offset + _CHUNK_HEADER.size <= length:  # later chunks belong to extensions
        size, kind = _CHUNK_HEADER.unpack_from(data, offset)
        offset += _CHUNK_HEADER.size + size
        if offset > len(data):
            raise source.error(f"GLB chunk {len(chunks)}", "it reaches past the end of the file", CUT_SHORT)
        chunks.append((kind, data[offset - size : offset]))
    if not chunks or chunks[0][0] != b"JSON":
        raise source.error("GLB chunk 0", "it must hold the JSON")
    return chunks[0][1], dict(chunks).get(b"BIN\0")
