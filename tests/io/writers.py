"""Small files of each format, written from arrays."""

import base64
import io
import json
import struct

import DracoPy
import meshopt
import numpy as np
from PIL import Image

from tests.files import write

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], np.float32)
RED, GREEN, BLUE = [255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]

DRACO, LIGHTS = "KHR_draco_mesh_compression", "KHR_lights_punctual"

_COMPONENT_TYPES = {
    "int8": 5120,
    "uint8": 5121,
    "int16": 5122,
    "uint16": 5123,
    "uint32": 5125,
    "float32": 5126,
}
_ACCESSOR_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_STRUCT_CODES = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I"} | {
    "float": "f",
    "double": "d",
    "uint8": "B",
    "int32": "i",
    "float32": "f",
}
PLY_ENCODINGS = ("ascii", "binary_little_endian", "binary_big_endian")


def picture(rows, format="PNG", **options):
    """An encoded image, from rows of 8-bit pixels or from a Pillow image."""
    image = rows if isinstance(rows, Image.Image) else Image.fromarray(np.array(rows, np.uint8))
    image.save(encoded := io.BytesIO(), format, **options)
    return encoded.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def _words(numbers):
    return " ".join(map(repr, np.asarray(numbers).tolist()))


def obj_text(positions, faces):
    lines = [f"v {_words(row)}" for row in positions] + [f"f {_words(np.add(face, 1))}" for face in faces]
    return "\n".join(lines) + "\n"


def textured_obj(folder, encoded, statements="map_Kd picture.bin"):
    """A square, whose material has those statements. `encoded` is saved as picture.bin."""
    write(folder / "picture.bin", encoded)
    write(folder / "square.mtl", f"newmtl paint\n{statements}\n")
    corners = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
    return write(folder / "square.obj", f"mtllib square.mtl\n{corners}usemtl paint\nf 1/1 2/2 3/3 4/4\n")


def ascii_stl(facets, name="part"):
    loops = ("".join(f"   vertex {_words(corner)}\n" for corner in facet) for facet in facets)
    body = "".join(f" facet normal 0 0 0\n  outer loop\n{loop}  endloop\n endfacet\n" for loop in loops)
    return f"solid {name}\n{body}endsolid {name}\n"


def binary_stl(triangles, title=b"", attributes=0, count=None):
    facets = np.zeros(
        len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")]
    )
    facets["corners"], facets["attribute"] = triangles, attributes
    return title.ljust(80) + struct.pack("<I", len(facets) if count is None else count) + facets.tobytes()


def ply(encoding, elements, comments=(), newline="\n"):
    """elements: {name: ("float x, list uchar int vertex_indices", records)}"""
    header, body = ["ply", f"format {encoding} 1.0", *(f"comment {comment}" for comment in comments)], b""
    for name, (declarations, records) in elements.items():
        header += [f"element {name} {len(records)}", *(f"property {p}" for p in declarations.split(", "))]
        for record in records:
            codes, numbers = "", []
            for declaration, value in zip(declarations.split(", "), record, strict=True):
                types = [_STRUCT_CODES[word] for word in declaration.split()[:-1] if word != "list"]
                is_list = len(types) == 2
                codes += types[0] + types[1] * len(value) if is_list else types[0]
                numbers += [len(value), *value] if is_list else [value]
            if encoding == "ascii":
                body += (" ".join(repr(np.asarray(number).item()) for number in numbers) + newline).encode()
            else:
                body += struct.pack(("<" if "little" in encoding else ">") + codes, *numbers)
    return newline.join([*header, "end_header", ""]).encode() + body


def mesh_ply(encoding, positions, faces, **options):
    elements = {
        "vertex": ("float x, float y, float z", positions),
        "face": ("list uchar int vertex_indices", [[face] for face in faces]),
    }
    return ply(encoding, elements, **options)


class Gltf:
    """Builds a glTF file. `json` may be edited freely."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.binary = b""

    def add(self, collection, **fields):
        self.json.setdefault(collection, []).append(fields)
        return len(self.json[collection]) - 1

    def view(self, data, **fields):
        offset = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **fields)

    def accessor(self, values, dtype=np.float32, **fields):
        array = np.asarray(values, dtype).reshape(len(values), -1)
        fields |= {
            "componentType": _COMPONENT_TYPES[array.dtype.name],
            "type": _ACCESSOR_TYPES[array.shape[1]],
        }
        return self.add("accessors", bufferView=self.view(array.tobytes()), count=len(array), **fields)

    def primitive(self, positions=TRIANGLE, indices=None, **fields):
        """Fields in upper case are attributes."""
        attributes = {key: fields.pop(key) for key in list(fields) if key.isupper()}
        if "POSITION" not in attributes:
            attributes["POSITION"] = self.accessor(positions)
        if indices is not None:
            fields["indices"] = self.accessor(np.ravel(indices), np.uint32)
        return {"attributes": attributes, **fields}

    def mesh(self, *arguments, **fields):
        return self.add("meshes", primitives=[self.primitive(*arguments, **fields)])

    def show(self, *arguments, **fields):
        self.add("nodes", mesh=self.mesh(*arguments, **fields))
        return self

    def texture(self, encoded, **fields):
        return self.add("textures", source=self.add("images", bufferView=self.view(encoded)), **fields)

    def packed_view(self, values, mode, filter="NONE", extension="EXT_meshopt_compression", **fields):
        """A view that meshopt compresses, over a fallback buffer that has no bytes."""
        encoded = meshopt.encode_gltf_buffer(values, mode, version=int(extension.startswith("KHR")))
        index = self.view(encoded)
        layout = {"count": len(values), "byteStride": values[0].nbytes, "mode": mode, "filter": filter}
        compression = self.json["bufferViews"][index] | layout
        fields |= {"buffer": 1, "byteLength": values.nbytes, "extensions": {extension: compression}}
        self.json["bufferViews"][index] = fields
        self.json["extensionsRequired"] = [extension]
        return index

    def described(self, count, width, dtype=np.float32, **fields):
        """An accessor that brings no bytes of its own."""
        kinds = {"componentType": _COMPONENT_TYPES[np.dtype(dtype).name], "type": _ACCESSOR_TYPES[width]}
        return self.add("accessors", count=count, **kinds, **fields)

    def draco_primitive(self, positions, faces, options=(), **arrays):
        """`arrays` are further attributes, by name. Their ids are not their places in the stream."""
        ids = {name: 20 - n for n, name in enumerate(arrays)}
        extras = {ids[name]: values for name, values in arrays.items()}
        encoded = DracoPy.encode(positions, faces, 20, generic_attributes=extras or None, **dict(options))
        decoded = DracoPy.decode(encoded)
        (ids["POSITION"],) = (each["unique_id"] for each in decoded.attributes if each["attribute_type"] == 0)
        attributes = {
            name: self.described(len(decoded.points), values.shape[1], values.dtype)
            for name, values in (arrays | {"POSITION": positions}).items()
        }
        self.json["extensionsRequired"] = [DRACO]
        compression = {"bufferView": self.view(encoded), "attributes": ids}
        return {"attributes": attributes, "extensions": {DRACO: compression}}

    def animate(self, node, path, times, values, interpolation="LINEAR", dtype=np.float32, **fields):
        sampler = {"input": self.accessor(times), "output": self.accessor(values, dtype)}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        samplers = [sampler | {"interpolation": interpolation}]
        return self.add("animations", samplers=samplers, channels=[channel], **fields)

    def light(self, node=(), **fields):
        lights = self.json.setdefault("extensions", {LIGHTS: {"lights": []}})[LIGHTS]["lights"]
        lights.append(fields)
        return self.add("nodes", extensions={LIGHTS: {"light": len(lights) - 1}}, **dict(node))

    def text(self, uri=None):
        buffers = [{"byteLength": len(self.binary), "uri": uri or data_uri(self.binary)}]
        return json.dumps({"buffers": buffers} | self.json, indent=1, ensure_ascii=False)

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.binary)}]} | self.json).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def save(self, folder):
        return write(folder / "model.glb", self.glb())
