"""Remembering a user's value, to tell later whether it has changed."""

from collections.abc import Mapping, Set
from dataclasses import fields, is_dataclass
from enum import Enum

import numpy as np

from vsgpy.record.graph.passes import Pass

_IMMUTABLE = str, int, float, bytes, complex, Enum, type(None)


def snapshot(value: object) -> object:
    """A copy that no edit reaches and that `==` can compare. That of an unknown kind of object is never equal."""
    if isinstance(value, _IMMUTABLE):
        return type(value), value
    if isinstance(value, tuple | list | Set | bytearray):
        return type(value), *map(snapshot, value)
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, Mapping):
        return type(value), *map(snapshot, value.items())
    if is_dataclass(value) and not isinstance(value, type):
        return type(value), *(snapshot(getattr(value, each.name, None)) for each in fields(value))
    return object()


def declarations(each: Pass) -> object:
    """Equal in two frames if the same plan serves. A pass's own `==` has no say."""
    images = each.colors, each.depth, bool(each.writes_depth), each.copies
    return id(each), snapshot((each.name, images, each.reads, each.writes, each.creates))
