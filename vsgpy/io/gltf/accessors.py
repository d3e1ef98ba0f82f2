"""Accessors as arrays."""

from typing import Any

import numpy as np

from vsgpy.io.gltf.buffers import Buffers
from vsgpy.io.gltf.entry import Entry
from vsgpy.scene.arrays import Array

MOST_IMPLICIT_ZEROS = 2**24  # elements of an accessor that has no bytes to vouch for its count

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
# The padded MAT2 and MAT3 types are left out: nothing that is drawn may have them.
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers

    def stored(self, accessor: Entry, *types: str) -> Array:
        """(count, width) values in the file's own component type. The accessor must be of one of `types`."""
        if (kind := accessor.text("type")) not in types:
            raise accessor.error(f"its type must be {' or '.join(types)} for this use")
        shape, dtype = (accessor.integer("count"), _WIDTHS[kind]), _component_type(accessor)
        if "bufferView" in accessor:
            values = self._elements(accessor, shape, dtype)
        elif shape[0] <= MOST_IMPLICIT_ZEROS:
            values = np.broadcast_to(np.zeros(1, dtype), shape)
        else:
            cause = f"without a bufferView, a count of at most {MOST_IMPLICIT_ZEROS} is supported"
            raise accessor.error(cause, "Export it without sparse accessors")
        accessor.source.claim(values.size * 4, accessor.place)
        return self._with_sparse(accessor.child("sparse"), values) if "sparse" in accessor else values

    def floats(self, accessor: Entry, *types: str, normalized: bool = False) -> Array:
        """As float32. `normalized` scales integers even if the file forgets to ask for it."""
        return as_floats(self.stored(accessor, *types), normalized or accessor.flag("normalized"))

    def integers(self, accessor: Entry, *types: str) -> Array:
        """As unsigned integers, so that a negative one is out of every range."""
        return _unsigned(accessor, self.stored(accessor, *types))

    def _elements(self, entry: Entry, shape: tuple[int, int], dtype: np.dtype[Any]) -> Array:
        view = entry.target("bufferView", "bufferViews")
        data, offset, size = (
            self._buffers.view(view),
            entry.integer("byteOffset", 0),
            shape[1] * dtype.itemsize,
        )
        stride = view.integer("byteStride", 0) or size
        if stride < size:
            raise entry.error(f"its elements have {size} bytes, but {view.place} has a stride of {stride}")
        if not shape[0]:
            return np.empty(shape, dtype)
        if (end := offset + stride * (shape[0] - 1) + size) > len(data):
            raise entry.error(f"it ends at byte {end}, but {view.place} has {len(data)}")
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))

    def _with_sparse(self, sparse: Entry, base: Array) -> Array:
        count, indices = sparse.integer("count"), sparse.child("indices")
        rows = _unsigned(indices, self._elements(indices, (count, 1), _component_type(indices)))[:, 0]
        if count and rows.max() >= len(base):
            raise indices.error(f"there is no element {rows.max()}: the accessor has {len(base)}")
        values = base.copy()
        values[rows] = self._elements(sparse.child("values"), (count, base.shape[1]), base.dtype)
        return values


def as_floats(values: Array, normalized: bool) -> Array:
    if values.dtype.kind not in "iu" or not normalized:
        return values.astype(np.float32, copy=False)
    scaled: Array = np.maximum(values.astype(np.float32) / np.iinfo(values.dtype).max, -1)
    return scaled


def _component_type(entry: Entry) -> np.dtype[Any]:
    if (code := entry.integer("componentType")) not in _COMPONENTS:
        raise entry.error(f"{code} is not a componentType")
    return np.dtype(_COMPONENTS[code])


def _unsigned(entry: Entry, values: Array) -> Array:
    if values.dtype.kind == "f":
        raise entry.error("its componentType must be an integer type for this use")
    return values.astype(np.uint32) if values.dtype.kind == "i" else values
