"""Writing .osgb files: through OpenSceneGraph's own osgconv, or byte by byte."""

import io
import itertools
import struct

import numpy as np
from PIL import Image

from benchmarks.survey_generator import osgconv

SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
SQUARE_UVS = [(0, 0), (1, 0), (1, 1), (0, 1)]
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)

_ids = itertools.count(1)


def quadrants(side=16):
    """Red and green above, blue and white below."""
    colors = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)
    return colors.repeat(side // 2, axis=0).repeat(side // 2, axis=1)


def encoded(pixels, kind="JPEG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def convert(path, text, version=91, options="WriteImageHint=IncludeFile"):
    """Write a scene that is given in OSG's text format."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(osgconv(text, path.parent, f"TargetFileVersion={version} {options}"))
    return path


def words(values):
    return " ".join(map(str, np.ravel(values)))


def item(kind, fields=""):
    return f"osg::{kind} {{ UniqueID {next(_ids)} {fields} }}"


def again(text):
    """A second reference to the object that `text` defines."""
    return " ".join(text.split()[:4]) + " }"


def listed(field, items):
    return f"{field} {len(items)} {{ {' '.join(items)} }}" if items else ""


def slot(kind, values, binding="BIND_PER_VERTEX"):
    array = f"Array TRUE ArrayID {next(_ids)} {kind}Array {len(values)} {{ {words(values)} }}"
    return f"{{ {array} Indices FALSE Binding {binding} Normalize 0 }}"


def elements(mode, indices, kind="UInt"):
    return f"DrawElements{kind} GL_{mode} {len(indices)} {{ {words(indices)} }}"


def state(fields):
    return f"StateSet TRUE {{ {item('StateSet', fields)} }}"


def texture_state(file_name, fields="", wrap="CLAMP"):
    image = f'Image TRUE {{ UniqueID {next(_ids)} FileName "{file_name}" WriteHint 0 2 }}'
    texture = item("Texture2D", f"WRAP_S {wrap} WRAP_T CLAMP {image}")
    return state(
        f"{fields} TextureModeList 1 {{ Data 1 {{ GL_TEXTURE_2D ON }} }}"
        f" TextureAttributeList 1 {{ Data 1 {{ {texture} Value OFF }} }}"
    )


def material(diffuse, value="OFF", *others):
    paint = item("Material", f"Diffuse TRUE Front {words(diffuse)} Back {words(diffuse)}")
    return listed("AttributeList", [f"{each} Value {value}" for each in (paint, *others)])


def geode(positions=SQUARE, sets=None, look="", uvs=None, arrays="", kind="Vec3f"):
    sets = listed("PrimitiveSetList", sets or [elements("TRIANGLES", [0, 1, 2, 0, 2, 3])])
    coordinates = "" if uvs is None else f"TexCoordData 1 {{ Data {slot('Vec2f', uvs)} }}"
    geometry = item("Geometry", f"{look} {sets} VertexData {slot(kind, positions)} {arrays} {coordinates}")
    return item("Geode", listed("Drawables", [geometry]))


def group(children, fields="", kind="Group", after=""):
    return item(kind, f"{fields} {listed('Children', children)} {after}")


def paged_lod(slots, children=(), sphere=(0.5, 0.5, 0, 0.75), mode="PIXEL_SIZE_ON_SCREEN", database=""):
    """slots: (file name, low, high) of each"""
    fields = [
        f"CenterMode USER_DEFINED_CENTER UserCenter {words(sphere)}" if sphere else "",
        f"RangeMode {mode}",
        listed("RangeList", [f"{low} {high}" for _, low, high in slots]),
        f'DatabasePath TRUE "{database}"' if database else "",
        listed("RangeDataList", [f'"{name}"' for name, _, _ in slots]),
        listed("PriorityList", ["0 1"] * len(slots)),
        listed("Children", children),
    ]
    return item("PagedLOD", " ".join(fields))


class OldFile:
    """The bytes of version 80 or 91, as the exporters of real surveys write them: without block sizes."""

    def __init__(self):
        self._ids = itertools.count(1)

    def file(self, root, version=91, compressor="0"):
        return bytes.fromhex("a10e916c4545fb1a") + numbers(1, version, 0) + string(compressor) + root

    def object(self, kind, fields, identity=None):
        return string(f"osg::{kind}") + numbers(identity or next(self._ids)) + bytes(9) + fields

    def node(self, kind, fields=b"", identity=None):
        return self.object(kind, bytes(5) + b"\1" + numbers(2**32 - 1) + b"\0" + fields, identity)

    def group(self, children, kind="Group", identity=None):
        return self.node(kind, b"\1" + numbers(len(children)) + b"".join(children), identity)

    def tile(
        self, image=None, finer=None, switch=100, positions=SQUARE, indices=(0, 1, 2, 0, 2, 3), top=1e30
    ):
        """A square. With `finer`, it pages that file from a size of `switch` pixels."""
        geode = self.group([self.geometry(image, positions, indices)], "Geode")
        if finer is None:
            return geode
        sphere = struct.pack("<I?4d", 1, True, *np.mean(positions, axis=0), 0.75)
        ranges = struct.pack("<I?I4f", 1, True, 2, 0, switch, switch, top)
        files = b"\1" + numbers(2) + string("") + string(finer) + struct.pack("<I4f", 2, 0, 1, 0, 1)
        return self.node(
            "PagedLOD", sphere + ranges + b"\1\0" + bytes(5) + files + b"\1" + numbers(1) + geode
        )

    def geometry(self, image, positions, indices, position_indices=None):
        look = b"\0" if image is None else b"\1" + self._texture_state(image)
        sets = numbers(1, 54, 4, len(indices), *indices)
        vertices = b"\1" + self._slot(16, positions, position_indices) + bytes(4)
        uvs = b"\0" if image is None else b"\1" + numbers(1) + self._slot(15, SQUARE_UVS)
        return self.object("Geometry", look + bytes(10) + sets + vertices + uvs + b"\0\1")

    def embedded(self, data):
        return numbers(next(self._ids)) + string("picture") + numbers(2, 1, len(data)) + data + bytes(9)

    def external(self, name):
        return numbers(next(self._ids)) + string(name) + numbers(2, 2) + bytes(9)

    def pixels(self, data, width, height, pixel_format, alignment=1):
        layout = numbers(0, width, height, 1, 3, pixel_format, 0x1401, alignment, 1)
        body = layout + numbers(len(data)) + data + numbers(0)
        return numbers(next(self._ids)) + string("") + numbers(1, 0) + body + bytes(9)

    def _texture_state(self, image):
        texture = self.object("Texture2D", bytes(2 + 5 + 48 + 3 + 13) + b"\1" + image + bytes(8))
        return self.object("StateSet", bytes(3) + b"\1" + numbers(1, 1) + texture + bytes(4 + 1 + 12 + 4 + 3))

    def _slot(self, code, values, indices=None):
        array = b"\1" + numbers(next(self._ids), code, len(values)) + np.array(values, "<f4").tobytes()
        picks = b"\0" if indices is None else b"\1" + numbers(next(self._ids), 5, len(indices), *indices)
        return array + picks + numbers(4, 0)


def numbers(*values):
    return struct.pack(f"<{len(values)}I", *values)


def string(text):
    return numbers(len(text.encode())) + text.encode()


def write_tile(path, color=None, **options):
    """`OldFile.tile`, with a texture of one colour if that is given."""
    writer = OldFile()
    image = color and writer.embedded(encoded(np.full((8, 8, 3), color, np.uint8), "PNG"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(writer.file(writer.tile(image, **options)))
    return path


def write_metadata(folder, system, origin="0,0,0"):
    text = f"<ModelMetadata><SRS>{system}</SRS><SRSOrigin>{origin}</SRSOrigin></ModelMetadata>"
    (folder / "metadata.xml").write_text(text)
