"""Stepping over the values that writers attach to objects."""

from functools import partial

from vsgpy.io.osgb.objects import ClassReader, Objects
from vsgpy.io.osgb.steps import Steps

_VALUE_SIZES = {
    **dict.fromkeys([b"Bool", b"Char", b"UChar"], 1),
    **dict.fromkeys([b"Short", b"UShort"], 2),
    **dict.fromkeys([b"Int", b"UInt", b"Float"], 4),
    **dict.fromkeys([b"Quat", b"Plane"], 32),
    **{b"Vec%df" % width: 4 * width for width in (2, 3, 4)},
    **{b"Vec%dd" % width: 8 * width for width in (2, 3, 4)},
    b"Double": 8,
}


def _container(objects: Objects, name: bytes) -> Steps[None]:
    if objects.flag():
        objects.block()
        yield objects.object()
    for _ in range(objects.optional_list_length()):
        objects.text()
    for _ in range(objects.optional_list_length()):
        yield objects.object()


def _value(kind: bytes, objects: Objects, name: bytes) -> Steps[None]:
    if kind in _VALUE_SIZES:
        objects.skip(_VALUE_SIZES[kind])
    elif kind == b"String":
        objects.text()
    else:
        objects.matrix()
    yield from ()


CLASSES: dict[bytes, ClassReader] = {
    b"osg::DefaultUserDataContainer": _container,
    **{
        b"osg::%bValueObject" % kind: partial(_value, kind)
        for kind in (*_VALUE_SIZES, b"String", b"Matrixf", b"Matrixd")
    },
}
