"""Opening a glTF or GLB file: its JSON, its binary chunk, and what it requires of a reader."""

import struct
from collections.abc import Collection

from vsgpy.io.gltf.entry import Entry, parse_json
from vsgpy.io.gltf.layers import LAYER_EXTENSIONS
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import CUT_SHORT, Source

SUPPORTED_EXTENSIONS = {
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    *LAYER_EXTENSIONS,
}
# These change nothing in the picture of a model as it loads, so a file may require them.
_UNSEEN_EXTENSIONS = {
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_structural_metadata",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_xmp",
    "KHR_xmp_json_ld",
}

_HEADER, _CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")
_CONVERT = "Convert it to glTF 2.0"


def open_document(source: Source, data: memoryview) -> tuple[Entry, memoryview | None]:
    """The top-level JSON object, and a GLB's binary chunk."""
    text, binary = _chunks(source, data) if bytes(data[:4]) == b"glTF" else (data, None)
    return parse_json(source, text, "glTF file"), binary


def require_support(document: Entry, tolerated: Collection[str] = ()) -> None:
    asset = document.child("asset")
    version = asset.text("version")
    if version.split(".")[0] == "1":
        raise asset.error("glTF 1.0 is not supported", _CONVERT)
    if version.split(".")[0] != "2" or asset.text("minVersion", "2.0") != "2.0":
        raise asset.error(f"glTF version {quoted(version)} is not supported", _CONVERT)
    require_extensions(document, {*SUPPORTED_EXTENSIONS, *_UNSEEN_EXTENSIONS, *tolerated})


def require_extensions(document: Entry, supported: Collection[str]) -> None:
    if missing := sorted(set(document.texts("extensionsRequired")).difference(supported)):
        cause = f"the file needs {', '.join(map(quoted, missing))}, which vsgpy does not support"
        raise document.source.error("extensionsRequired", cause, "Export it again without that")


def ignored_extensions(document: Entry) -> list[str]:
    return sorted(map(plain, set(document.texts("extensionsUsed")) - SUPPORTED_EXTENSIONS))


def _chunks(source: Source, data: memoryview) -> tuple[memoryview, memoryview | None]:
    if len(data) < _HEADER.size:
        raise source.error("GLB header", f"it has {len(data)} of {_HEADER.size} bytes", CUT_SHORT)
    _, version, length = _HEADER.unpack_from(data)
    if version != 2:
        raise source.error("GLB header", f"glTF {version}.0 is not supported", _CONVERT)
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
