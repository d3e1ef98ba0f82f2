"""A glTF file in the making: its JSON, and the arrays that become its buffer.

The arrays stay where the scene has them until the file is written, and are then converted a piece at a time.
The names of companion files go into URIs with no escapes: glTF allows that for any letter, and assimp needs it.
"""

import json
import struct
from collections.abc import Callable
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from vsgpy.io.export.companions import GENERATOR
from vsgpy.io.export.output import Output
from vsgpy.scene.arrays import Array, box_of

Json: TypeAlias = dict[str, Any]
Conversion = Callable[[Array], Array]

VERTICES, INDICES = 34962, 34963
LARGEST_GLB = 2**32 - 1

_COMPONENT_TYPES = {np.dtype("u1"): 5121, np.dtype("u2"): 5123, np.dtype("u4"): 5125, np.dtype("f4"): 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".ktx2": "image/ktx2"}
_ROWS_AT_ONCE = 2**16


class Document:
    def __init__(self, output: Output) -> None:
        self.root: Json = {"asset": {"version": "2.0", "generator": GENERATOR}}
        self.left_out = output.left_out
        self._output, self._is_glb = output, output.path.suffix.lower() == ".glb"
        self._pieces: list[tuple[Array, Conversion]] = []
        self._bounded: list[tuple[Json, Array]] = []
        self._length = 0

    def add(self, collection: str, entry: Json) -> int:
        """Its index in that top-level list."""
        entries = self.root.setdefault(collection, [])
        entries.append(entry)
        return len(entries) - 1

    def extension(self, owner: Json, name: str, required: bool = False) -> Json:
        """The owner's object for that extension, which is made if it has none."""
        for listing in ("extensionsUsed", "extensionsRequired")[: 1 + required]:
            if name not in self.root.setdefault(listing, []):
                self.root[listing].append(name)
        found: Json = owner.setdefault("extensions", {}).setdefault(name, {})
        return found

    def accessor(
        self,
        values: Array,
        target: int | None = None,
        convert: Conversion = np.asarray,
        *,
        normalized: bool = False,
        bounded: bool = False,
    ) -> int:
        """For (count,) or (count, width) values. `convert` turns any run of their rows into what is stored."""
        row = convert(values[:1])
        entry = {
            "bufferView": self._view(values, convert, row.nbytes, target),
            "componentType": _COMPONENT_TYPES[row.dtype],
            "count": len(values),
            "type": _TYPES[row.size],
        }
        if normalized:
            entry["normalized"] = True
        if bounded:
            self._bounded.append((entry, values.reshape(len(values), -1)))
        return self.add("accessors", entry)

    def image(self, data: bytes, name: str, suffix: str) -> int:
        entry = named(name) | {"mimeType": _MEDIA_TYPES[suffix]}
        if self._is_glb:
            entry["bufferView"] = self._view(np.frombuffer(data, np.uint8), np.asarray, 1, None)
        else:
            file_name, file = self._output.beside(name or "texture", suffix)
            with file:
                file.write(data)
            entry["uri"] = file_name
        return self.add("images", entry)

    def write(self) -> None:
        for entry, values in self._bounded:  # last, so that a GLB that is too large is refused first
            entry["min"], entry["max"] = box_of(values).tolist()
        if self._length:
            self.add("buffers", buffer := {"byteLength": self._length})
        if self._length and not self._is_glb:
            file_name, file = self._output.beside("", ".bin")
            self.root["buffers"] = [buffer | {"uri": file_name}]
            with file:
                self._write_buffer(file)
        text = json.dumps(self.root, separators=(",", ":"), allow_nan=False).encode()
        with self._output.main() as file:
            if self._is_glb:
                self._write_glb(file, text + b" " * (-len(text) % 4))
            else:
                file.write(text)

    def _view(self, values: Array, convert: Conversion, row_bytes: int, target: int | None) -> int:
        size = len(values) * row_bytes
        entry = {"buffer": 0, "byteOffset": self._length, "byteLength": size}
        self._pieces.append((values, convert))
        self._length += size + -size % 4
        if self._is_glb:
            self._require_room(self._length)
        return self.add("bufferViews", entry if target is None else entry | {"target": target})

    def _require_room(self, length: int) -> None:
        if length > LARGEST_GLB:
            raise ValueError(
                "the scene needs more than the 4 GiB that a GLB file can hold; save it as .gltf, or save a part of it"
            )

    def _write_glb(self, file: BinaryIO, text: bytes) -> None:
        length = 20 + len(text) + (self._length and 8 + self._length)
        self._require_room(length)
        file.write(struct.pack("<4sIII4s", b"glTF", 2, length, len(text), b"JSON") + text)
        if self._length:
            file.write(struct.pack("<I4s", self._length, b"BIN\0"))
            self._write_buffer(file)

    def _write_buffer(self, file: BinaryIO) -> None:
        for values, convert in self._pieces:
            size = 0
            for start in range(0, len(values), _ROWS_AT_ONCE):
                size += file.write(np.ascontiguousarray(convert(values[start : start + _ROWS_AT_ONCE])).data)
            file.write(bytes(-size % 4))


def named(name: str) -> Json:
    return {"name": str(name)} if name else {}


def single(values: Array) -> Array:
    """As float32. What is too large for that becomes the largest that it holds."""
    most = np.finfo(np.float32).max
    held: Array = np.clip(values.astype(np.float64, copy=False), -most, most).astype(np.float32)
    return held
