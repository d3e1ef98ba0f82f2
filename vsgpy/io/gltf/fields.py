"""The fields of a primitive that vsgpy saved.

Each is a custom attribute of float32, which any program can read. Where that would change a value, a second attribute
has the exact bits, as 16-bit words.
"""

from typing import NamedTuple

import numpy as np

from vsgpy.io.gltf.accessors import Accessors
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.extras import FIELDS, extras_with
from vsgpy.io.printable import plain
from vsgpy.scene.arrays import Array

NO_VALUE = float(np.finfo(np.float32).min)  # stands for NaN, which glTF forbids

_TYPES = {np.dtype(code).name for code in "bBhHiIqQefd"}


class Field(NamedTuple):
    name: str
    type: str
    attribute: str
    is_bits: bool


def fields_of(primitive: Entry) -> tuple[Field, ...]:
    """Those whose attributes are still there: another program may have dropped them."""
    if (extras := extras_with(primitive, FIELDS)) is None:
        return ()
    attributes, fields = primitive.child("attributes"), []
    for entry in extras.children(FIELDS):
        if (kind := entry.text("type")) not in _TYPES:
            raise entry.error("its type must be that of a whole or a floating-point number")
        is_bits = entry.text("bits", "") in attributes
        if (attribute := entry.text("bits" if is_bits else "attribute")) in attributes:
            fields.append(Field(plain(entry.text("name")), kind, attribute, is_bits))
    return tuple(fields)


def values_of(field: Field, attributes: Entry, accessors: Accessors) -> Array:
    accessor, kind = attributes.target(field.attribute, "accessors"), np.dtype(field.type)
    if field.is_bits:
        words = accessors.integers(accessor, "VEC4" if kind.itemsize == 8 else "VEC2")
        values = np.ascontiguousarray(words, np.uint16).view(kind if kind.itemsize > 2 else np.float32)[:, 0]
    else:
        values = accessors.floats(accessor, "SCALAR")[:, 0]
        values = np.where(values == NO_VALUE, np.nan, values)
    return values.astype(kind, copy=False)
