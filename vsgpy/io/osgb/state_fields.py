"""The fields of state sets, materials, textures and images."""

import math
import os
from functools import partial

from vsgpy.io.osgb.objects import ClassReader, Objects
from vsgpy.io.osgb.records import ImageRecord, MaterialRecord, RawPixels, Setting, State, TextureRecord
from vsgpy.io.osgb.steps import Steps

_COLOR_MODE_OFF = 0x1603
_PIXELS, _EMBEDDED_FILE, _LAST_STORAGE = 0, 1, 3
_TRANSPARENT_HINT = 2
TRANSPARENT_BIN = "transparent bin"

_UNUSED_ATTRIBUTE_SIZES = {
    b"osg::AlphaFunc": 8,
    b"osg::BlendFunc": 16,
    b"osg::CullFace": 4,
    b"osg::FrontFace": 4,
    b"osg::LineWidth": 4,
    b"osg::ShadeModel": 4,
    b"osg::TexEnv": 20,
}


def _state_set(objects: Objects, name: bytes) -> Steps[State]:
    state: State = {}
    if objects.flag():
        _modes(objects, state, None)
    if objects.flag():
        yield from _attributes(objects, state, None)
    for unit in range(objects.optional_list_length()):
        _modes(objects, state, unit)
    for unit in range(objects.optional_list_length()):
        yield from _attributes(objects, state, unit)
    for _ in range(objects.optional_list_length()):  # uniforms
        yield objects.object()
        objects.skip(4)
    if objects.unpack("<3i")[0] == _TRANSPARENT_HINT:
        state[TRANSPARENT_BIN, None] = Setting(None, 1)
    objects.text()  # the bin's name
    objects.flag()
    yield from objects.skip_references(2)
    for _ in range(objects.optional_list_length() if objects.version >= 151 else 0):  # shader defines
        objects.text()
        objects.text()
        objects.skip(4)
    return state


def _modes(objects: Objects, state: State, unit: int | None) -> None:
    for _ in range(objects.bare_list_length()):
        capability, bits = objects.unpack("<2I")
        state[capability, unit] = Setting(None, bits)


def _attributes(objects: Objects, state: State, unit: int | None) -> Steps[None]:
    for _ in range(objects.bare_list_length()):
        attribute = yield objects.object()
        state[type(attribute), unit] = Setting(attribute, objects.u32())


def _material(objects: Objects, name: bytes) -> Steps[MaterialRecord]:
    yield from objects.skip_references(2)
    color_mode = objects.u32()
    _, diffuse, _, _ = (objects.unpack("<x4f16x") if objects.flag() else None for _ in range(4))
    objects.skip_optional(9)  # shininess
    if diffuse and not all(map(math.isfinite, diffuse)):
        objects.repairs.count("colour")
        diffuse = None
    return MaterialRecord(diffuse or (0.8, 0.8, 0.8, 1.0), color_mode != _COLOR_MODE_OFF)


def _texture(objects: Objects, name: bytes) -> Steps[TextureRecord]:
    yield from objects.skip_references(2)
    wrap_s, wrap_t, _, min_filter, mag_filter = (objects.u32() if objects.flag() else 0 for _ in range(5))
    objects.skip(48)  # anisotropy, hints, border, format mode
    for _ in range(3):  # formats asked of the driver
        objects.skip_optional(4)
    objects.skip(13)  # shadow settings
    if 95 <= objects.version <= 153:
        objects.skip_optional(21)  # image binding
    if objects.version >= 98 and objects.flag():
        objects.text()  # swizzle
    if objects.version >= 155:
        objects.skip(12)  # mip range and bias
    image = (yield from _image(objects)) if objects.flag() else None
    objects.skip(8)  # a size, which may be zero
    return TextureRecord(image, wrap_s, wrap_t, min_filter, mag_filter)


def _image(objects: Objects) -> Steps[ImageRecord]:
    if objects.version >= 95:
        objects.text()  # class name
    identity = objects.u32()
    if identity in objects.images:
        return objects.images[identity]
    image = objects.images[identity] = ImageRecord(os.fsdecode(objects.text()))
    _, storage = objects.unpack("<2I")
    if storage == _PIXELS:
        image.raw = RawPixels(*objects.unpack("<4x2I8x3I4x"))
        image.data = objects.blob()
        objects.skip(4 * objects.u32())  # where the smaller mip levels begin
    elif storage == _EMBEDDED_FILE:
        image.data = objects.blob()
    elif storage > _LAST_STORAGE:
        raise objects.error(f"an image's storage is {storage}, not 0 to {_LAST_STORAGE}")
    yield from objects.common_fields()
    return image


def _unused_attribute(size: int, objects: Objects, name: bytes) -> Steps[None]:
    yield from objects.skip_references(2)
    objects.skip(size)


def _polygon_mode(objects: Objects, name: bytes) -> Steps[None]:
    yield from objects.skip_references(2)
    objects.skip_optional(9)


CLASSES: dict[bytes, ClassReader] = {
    b"osg::StateSet": _state_set,
    b"osg::Material": _material,
    b"osg::Texture2D": _texture,
    b"osg::PolygonMode": _polygon_mode,
    **{name: partial(_unused_attribute, size) for name, size in _UNUSED_ATTRIBUTE_SIZES.items()},
}
