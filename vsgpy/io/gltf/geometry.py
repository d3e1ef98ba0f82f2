"""A primitive's attributes and indices, whether they are in accessors or compressed by Draco."""

from functools import cached_property

from vsgpy.io.draco import DracoGeometry, decode_draco
from vsgpy.io.gltf.accessors import Accessors, as_floats
from vsgpy.io.gltf.buffers import Buffers
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.fields import fields_of, values_of
from vsgpy.scene.arrays import Array

DRACO = "KHR_draco_mesh_compression"


class Geometry:
    def __init__(self, primitive: Entry, accessors: Accessors, buffers: Buffers) -> None:
        self.attributes, self.targets = primitive.child("attributes"), primitive.children("targets")
        self._primitive, self._accessors, self._buffers = primitive, accessors, buffers
        self._compression = primitive.extension(DRACO)
        self.fields = () if self._compression else fields_of(primitive)

    @cached_property
    def count(self) -> int:
        return self._declared_count() if self.draco is None else self.draco.point_count

    @cached_property
    def draco(self) -> DracoGeometry | None:
        if self._compression is None:
            return None
        data = self._buffers.view(self._compression.target("bufferView", "bufferViews"))
        return decode_draco(self._primitive.source, data, self._compression.place, self._declared_count())

    def identity(self, *names: str) -> tuple[object, ...]:
        """Equal for primitives whose attributes of these names, and their morph targets, are the same."""
        holders, stream = [self.attributes, *self.targets], None
        if self._compression is not None:
            holders.append(self._compression.child("attributes"))
            stream = self._compression.integer("bufferView")
        return (
            stream,
            names,
            *(holder.integer(n) if n in holder else None for holder in holders for n in names),
        )

    def floats(self, name: str, *types: str) -> Array:
        """(count, width) float32."""
        accessor, normalized = (
            self.attributes.target(name, "accessors"),
            name.startswith(("COLOR", "WEIGHTS")),
        )
        if self._compression is None or name not in (numbers := self._compression.child("attributes")):
            values = self._accessors.floats(accessor, *types, normalized=normalized)
            return self._one_a_vertex(self.attributes, name, values)
        assert self.draco is not None
        decoded = self.draco.attributes.get(numbers.integer(name))
        if decoded is None or f"VEC{decoded.shape[-1]}" not in types:
            raise numbers.error(f"the Draco data has no {' or '.join(types)} with the id given for {name}")
        return self._one_a_vertex(
            numbers, name, as_floats(decoded, normalized or accessor.flag("normalized"))
        )

    def field_values(self) -> dict[str, Array]:
        values = ((field, values_of(field, self.attributes, self._accessors)) for field in self.fields)
        return {
            field.name: self._one_a_vertex(self.attributes, field.attribute, each) for field, each in values
        }

    def offsets(self, target: Entry, name: str) -> Array:
        """(count, 3) float32, from one of `targets`."""
        return self._one_a_vertex(
            target, name, self._accessors.floats(target.target(name, "accessors"), "VEC3")
        )

    def order(self) -> Array | None:
        """The flat indices of a primitive that Draco did not compress."""
        if "indices" not in self._primitive:
            return None
        return self._accessors.integers(self._primitive.target("indices", "accessors"), "SCALAR")[:, 0]

    def _declared_count(self) -> int:
        return self.attributes.target("POSITION", "accessors").integer("count")

    def _one_a_vertex(self, holder: Entry, name: str, values: Array) -> Array:
        if len(values) != self.count:
            raise holder.error(f"{name} has {len(values)} elements, but there are {self.count} vertices")
        return values
