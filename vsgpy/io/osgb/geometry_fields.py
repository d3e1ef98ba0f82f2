"""The fields of a Geometry. Up to version 111 its arrays lie inside it; later they are objects."""

from functools import partial

import numpy as np

from vsgpy.io.osgb.objects import ClassReader, Objects, Unknown
from vsgpy.io.osgb.records import Mesh, PrimitiveSet, VertexArray
from vsgpy.io.osgb.steps import Steps
from vsgpy.io.printable import quoted
from vsgpy.scene.arrays import Array

# Component: its old type codes for widths 1 to 4, its scalar class, and its vector classes' suffix.
_COMPONENTS = {
    "i1": ((0, 8, 9, 10), b"Byte", b"b"),
    "u1": ((1, 21, 22, 11), b"UByte", b"ub"),
    "i2": ((2, 12, 13, 14), b"Short", b"s"),
    "u2": ((3, 23, 24, 25), b"UShort", b"us"),
    "i4": ((4, 26, 27, 28), b"Int", b"i"),
    "u4": ((5, 29, 30, 31), b"UInt", b"ui"),
    "f4": ((6, 15, 16, 17), b"Float", b""),
    "f8": ((7, 18, 19, 20), b"Double", b"d"),
}
_OLD_ARRAY_TYPES = {
    code: (component, width)
    for component, (codes, _, _) in _COMPONENTS.items()
    for width, code in enumerate(codes, start=1)
}
_DRAW_ARRAYS, _DRAW_ARRAY_LENGTHS = 50, 51
_INDEX_TYPES = {52: "u1", 53: "u2", 54: "u4"}
_SET_CLASSES = (
    b"DrawArrays",
    b"DrawArrayLengths",
    b"DrawElementsUByte",
    b"DrawElementsUShort",
    b"DrawElementsUInt",
)


def read_mesh(objects: Objects) -> Steps[Mesh | None]:
    """None if it has no vertices."""
    arrays: list[VertexArray | None] = []
    if objects.version <= 111:
        sets = [_old_set(objects) for _ in range(objects.u32())]
        arrays += [_old_slot(objects) if objects.flag() else None for _ in range(5)]
        uvs = [_old_slot(objects) for _ in range(objects.optional_list_length())]
        for _ in range(objects.optional_list_length()):  # generic attributes
            _old_slot(objects)
        objects.flag()
    else:
        sets, uvs = [], []
        for _ in range(objects.u32()):
            if isinstance(found := (yield objects.object()), PrimitiveSet):
                sets.append(found)
            elif isinstance(found, Unknown):
                objects.source.warn(
                    f"loaded without its {quoted(found)} primitives", "Export it without them"
                )
        for _ in range(5):
            arrays.append((yield from objects.reference(VertexArray)))
        for _ in range(objects.u32()):
            uvs.append(found if isinstance(found := (yield objects.object()), VertexArray) else None)
        for _ in range(objects.u32()):  # generic attributes
            yield objects.object()
    positions, normals, colors, _, _ = arrays
    if positions is None or not len(positions.values):
        return None
    repairs = objects.repairs
    points, usable = repairs.positions(_three_wide(positions.values))
    for kind, array in ("normal", normals), ("colour", colors), *(("uv", each) for each in uvs):
        if array is not None:  # `draws_of` replaces what is counted here
            repairs.usable(kind, array.values, usable if len(array.values) == len(points) else None)
    by_unit = {unit: array.values for unit, array in enumerate(uvs) if array and array.values.shape[1] >= 2}
    return Mesh(sets, points, normals, colors, by_unit, usable)


def _three_wide(positions: Array) -> Array:
    width = positions.shape[1]
    if width == 4:
        projected: Array = positions[:, :3] / positions[:, 3:]
        return projected
    return positions if width == 3 else np.pad(positions, ((0, 0), (0, 3 - width)))


def _old_set(objects: Objects) -> PrimitiveSet:
    kind, mode = objects.unpack("<2I")
    if objects.version >= 97:
        objects.skip(4)  # instances, which only a shader could tell apart
    return _set(objects, kind, mode)


def _set(objects: Objects, kind: int, mode: int) -> PrimitiveSet:
    length = objects.list_length if objects.version <= 111 else objects.u32
    if kind == _DRAW_ARRAYS:
        first, count = objects.unpack("<2I")
        return PrimitiveSet(mode, np.array([count]), first)
    if kind == _DRAW_ARRAY_LENGTHS:
        first = objects.u32()
        return PrimitiveSet(mode, objects.array("u4", length())[:, 0].astype(np.int64), first)
    if kind not in _INDEX_TYPES:
        raise objects.error(f"the type of a primitive set is {kind}, which is not known")
    indices = objects.array(_INDEX_TYPES[kind], length())[:, 0]
    return PrimitiveSet(mode, np.array([len(indices)]), indices=indices)


def _old_slot(objects: Objects) -> VertexArray | None:
    objects.block()
    values, indices = (_old_array(objects) if objects.flag() else None for _ in range(2))
    binding, _ = objects.unpack("<2i")
    if values is None:
        return None
    if indices is not None and len(indices):
        if indices.dtype.kind == "f" or not 0 <= indices.min() <= indices.max() < len(values):
            raise objects.error(f"an array of {len(values)} values has an index outside it")
        objects.source.claim(len(indices) * values[0].nbytes, "an indexed array")
        values = values[indices[:, 0]]
    return VertexArray(values, binding)


def _old_array(objects: Objects) -> Array:
    identity = objects.u32()
    if identity not in objects.old_arrays:
        if (code := objects.u32()) not in _OLD_ARRAY_TYPES:
            raise objects.error(f"the type of an array is {code}, which is not known")
        component, width = _OLD_ARRAY_TYPES[code]
        objects.old_arrays[identity] = objects.array(component, objects.list_length(), width)
    return objects.old_arrays[identity]


def _array_object(component: str, width: int, objects: Objects, name: bytes) -> Steps[VertexArray]:
    yield from objects.skip_references(objects.version >= 147)  # its buffer
    binding, rows = objects.unpack("<i2xI")
    return VertexArray(objects.array(component, rows, width), binding)


def _set_object(kind: int, objects: Objects, name: bytes) -> Steps[PrimitiveSet]:
    yield from objects.skip_references(objects.version >= 147)  # its buffer
    _, mode = objects.unpack("<2I")
    return _set(objects, kind, mode)


def _buffer_object(objects: Objects, name: bytes) -> Steps[None]:
    objects.skip(9)
    yield from ()


def _array_class(component: str, width: int) -> bytes:
    _, scalar, suffix = _COMPONENTS[component]
    return b"osg::%bArray" % (scalar if width == 1 else b"Vec%d%b" % (width, suffix))


CLASSES: dict[bytes, ClassReader] = {
    b"osg::VertexBufferObject": _buffer_object,
    b"osg::ElementBufferObject": _buffer_object,
    **{b"osg::" + name: partial(_set_object, kind) for kind, name in enumerate(_SET_CLASSES, _DRAW_ARRAYS)},
    **{_array_class(*layout): partial(_array_object, *layout) for layout in _OLD_ARRAY_TYPES.values()},
}
