"""The node that draws geometry."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, Literal, cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.errors import HostCopyError
from vsgpy.scene.arrays import Array, affine_matrices, box_of, read_only, rows_of
from vsgpy.scene.changes import announce
from vsgpy.scene.color import as_rgba8
from vsgpy.scene.deformation import Deformation
from vsgpy.scene.fields import Fields
from vsgpy.scene.indices import NO_INDICES, checked_indices
from vsgpy.scene.material import Material, checked_material
from vsgpy.scene.node import Node
from vsgpy.scene.strays import without_strays
from vsgpy.scene.vertices import ARRAY_NAMES, Vertices

Topology = Literal["points", "lines", "triangles"]
CORNERS = {topology: corners for corners, topology in enumerate(get_args(Topology), start=1)}


class VertexIndexDraw(Node):
    """A node that draws a mesh of triangles, a set of lines, or points.

    It copies its arrays, and its attributes return read-only views. Assign an array to change it.

    positions: (n, 3), or a `Vertices` to share with other draws or to give more arrays
    indices: (m, 3) for triangles, (m, 2) for lines, or a flat array; None draws the vertices in order
    normals: (n, 3); without them triangles are flat shaded, and lines and points are unlit
    uvs: (n, 2), with (0, 0) at the texture's top left
    colors: (n, 3) or (n, 4) sRGB, in 0..1 or as uint8; they multiply the material's colour
    instances: (k, 4, 4) matrices, to draw k copies
    instance_colors: (k, 3) or (k, 4), a colour for each copy, in the same form as `colors`
    fields: {name: (n,) numbers}, which a `color_scale` can show
    deformation: a skin and morph targets
    keep_host_copy: False frees the arrays in host memory once they are on a device
    """

    __slots__ = (
        "_bulk",
        "_corners",
        "_deformation",
        "_index_count",
        "_indices",
        "_instance_colors",
        "_instances",
        "_keep_host_copy",
        "_material",
        "_used_count",
        "_vertices",
    )

    _bulk: tuple[int, Array | None] | None  # the version of the vertices that was measured, and the result
    _index_count: int | None
    _indices: Array | None
    _used_count: int | None  # of distinct vertices; kept, so that moving vertices costs no pass over indices

    def __init__(
        self,
        positions: ArrayLike | Vertices,
        indices: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        material: Material | None = None,
        topology: Topology = "triangles",
        instances: ArrayLike | None = None,
        *,
        instance_colors: ArrayLike | None = None,
        fields: Mapping[str, ArrayLike] | None = None,
        deformation: Deformation | None = None,
        name: str = "",
        keep_host_copy: bool = True,
    ) -> None:
        Node.__init__(self, name)
        if topology not in CORNERS:
            raise ValueError(f'topology must be "triangles", "lines" or "points", not {topology!r}')
        self._corners = CORNERS[topology]
        if not isinstance(positions, Vertices):
            self._vertices = Vertices(positions, normals, uvs, colors, fields=fields)
        elif normals is None and uvs is None and colors is None and fields is None:
            self._vertices = positions
            positions.shared = True
        else:
            raise ValueError(
                "normals, uvs, colors and fields of shared vertices go in the Vertices, not in the draw"
            )
        self._material = None if material is None else checked_material(material)
        self._instances = None if instances is None else _own_instances(instances)
        self._instance_colors = (
            None if instance_colors is None else _own_colors(instance_colors, self._instances)
        )
        self._keep_host_copy, self._deformation = keep_host_copy, deformation
        if deformation is not None:
            deformation.bind(self._vertices)
        own_indices, reach = checked_indices(indices, self._corners, self._vertices.count)
        self._set_indices(own_indices, reach)
        if keep_host_copy:
            self._vertices.keepers += 1

    @property
    def vertices(self) -> Vertices:
        """The vertex arrays. Pass this to another draw as its `positions` to share them."""
        return self._vertices

    @property
    def fields(self) -> Fields:
        """{name: (n,) numbers}, used like a dict: assign to a name to add or replace a field."""
        return self._vertices.fields

    @property
    def deformation(self) -> Deformation | None:
        return self._deformation

    @property
    def keep_host_copy(self) -> bool:
        return self._keep_host_copy

    @keep_host_copy.setter
    def keep_host_copy(self, keep: bool) -> None:
        self._vertices.keepers += bool(keep) - bool(self._keep_host_copy)
        self._keep_host_copy = keep

    @property
    def has_host_copy(self) -> bool:
        """Whether its arrays are still in host memory. If not, reading them raises HostCopyError."""
        return self._indices is not None and self._vertices.has_host_copy

    @property
    def corners(self) -> int:
        """How many vertices a primitive has: 3 for triangles, 2 for lines and 1 for points."""
        return self._corners

    @property
    def index_count(self) -> int | None:
        """How many indices there are, or None if the vertices are drawn in order."""
        return self._index_count

    @property
    def topology(self) -> Topology:
        return cast(Topology, get_args(Topology)[self._corners - 1])

    @property
    def primitive_count(self) -> int:
        """How many triangles, lines or points one instance has."""
        return (self._vertices.count if self._index_count is None else self._index_count) // self._corners

    @property
    def positions(self) -> Array:
        return cast(Array, self._vertices.get("positions"))

    @positions.setter
    def positions(self, positions: ArrayLike) -> None:
        if not self._vertices.refill({"positions": positions}):
            self.replace(positions=positions)

    @property
    def normals(self) -> Array | None:
        return self._vertices.get("normals")

    @normals.setter
    def normals(self, normals: ArrayLike | None) -> None:
        if not self._vertices.refill({"normals": normals}):
            self.replace(normals=normals)

    @property
    def uvs(self) -> Array | None:
        return self._vertices.get("uvs")

    @uvs.setter
    def uvs(self, uvs: ArrayLike | None) -> None:
        if not self._vertices.refill({"uvs": uvs}):
            self.replace(uvs=uvs)

    @property
    def colors(self) -> Array | None:
        """(n, 4) uint8 sRGB."""
        return self._vertices.get("colors")

    @colors.setter
    def colors(self, colors: ArrayLike | None) -> None:
        if not self._vertices.refill({"colors": colors}):
            self.replace(colors=colors)

    @property
    def indices(self) -> Array | None:
        """(m, corners) uint32."""
        return (
            None if self._index_count is None else read_only(self.packed_indices.reshape(-1, self._corners))
        )

    @indices.setter
    def indices(self, indices: ArrayLike | None) -> None:
        self.replace(indices=indices)

    @property
    def primitives(self) -> Array:
        """(m, corners): the `indices`, or if there are none, the vertices' numbers in order."""
        if (indices := self.indices) is not None:
            return indices
        return np.arange(self.primitive_count * self._corners, dtype=np.uint32).reshape(-1, self._corners)

    @property
    def packed_indices(self) -> Array:
        """The flat uint32 array that is uploaded. For the pipeline: never write to it."""
        if self._indices is None:
            raise HostCopyError(
                f"{self!r} dropped its host copy after upload; leave keep_host_copy on to use it again"
            )
        return self._indices

    @property
    def material(self) -> Material | None:
        """None takes the material of the nearest StateGroup above, or the default."""
        return self._material

    @material.setter
    def material(self, material: Material | None) -> None:
        self._material = None if material is None else checked_material(material)
        announce(self, "material")

    @property
    def instances(self) -> Array | None:
        return self._instances

    @instances.setter
    def instances(self, instances: ArrayLike | None) -> None:
        own = None if instances is None else _own_instances(instances)
        if own is not None and self._instance_colors is not None and len(own) != len(self._instance_colors):
            raise ValueError(
                f"instances has {len(own)} matrices, but there are {len(self._instance_colors)} instance_colors; "
                "change both with set_instances(instances, colors)"
            )
        self._instances, self._instance_colors = own, None if own is None else self._instance_colors
        announce(self, "instances")

    @property
    def instance_colors(self) -> Array | None:
        """(k, 4) uint8 sRGB."""
        return self._instance_colors

    @instance_colors.setter
    def instance_colors(self, colors: ArrayLike | None) -> None:
        self._instance_colors = None if colors is None else _own_colors(colors, self._instances)
        announce(self, "instance colors")

    def set_instances(self, instances: ArrayLike, colors: ArrayLike | None = None) -> None:
        """Replace the (k, 4, 4) instances and their colours together. Use it to change their number."""
        own = _own_instances(instances)
        self._instances, self._instance_colors = own, None if colors is None else _own_colors(colors, own)
        announce(self, "instances")
        announce(self, "instance colors")

    def replace(self, **arrays: Any) -> None:
        """Replace several arrays together, by keyword. Use it to change the number of vertices.

        arrays: any of the arrays that `Vertices` takes, and `indices`. `fields` replaces all the fields
        """
        if self._vertices.refill(arrays):
            return
        if unknown := arrays.keys() - {*ARRAY_NAMES, "fields", "indices"}:
            raise TypeError(
                f"replace() takes {', '.join(ARRAY_NAMES)}, fields and indices, not {min(unknown)}"
            )
        vertices, count = self._vertices, self._vertices.count
        if "positions" in arrays:
            count = len(rows_of(arrays["positions"], "positions", 3))
        required, indices = vertices.required_count, None
        if new_indices := "indices" in arrays:
            indices, reach = checked_indices(arrays.pop("indices"), self._corners, count)
            required = max(reach, required if vertices.shared else 0)
        elif self._index_count is None:
            checked_indices(None, self._corners, count)
        if arrays and not (new_indices and required <= count and vertices.refill(arrays)):
            vertices.replace(arrays, required)
        if new_indices:
            vertices.required_count = required
            self._set_indices(indices, required)
            announce(self, "indices")

    def update(
        self,
        start: int,
        positions: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        *,
        fields: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Overwrite the vertices from `start` on. Only that range is uploaded again."""
        arrays = {} if positions is None else {"positions": positions}
        if normals is not None:
            arrays["normals"] = normals
        if uvs is not None:
            arrays["uvs"] = uvs
        if colors is not None:
            arrays["colors"] = colors
        self._vertices.update(start, arrays, fields)

    def drawn_positions(self) -> Array:
        """Return the (n, 3) positions of the vertices that are drawn, after any skinning and morphing.

        Use it for measuring, and not in every frame.
        """
        return self._used(
            self.positions if self._deformation is None else self._deformation.posed_positions()
        )

    def bulk_of(self, positions: Array) -> Array:
        """What to frame of `drawn_positions`. Only a cloud has strays: a triangle or a line is always meant."""
        return without_strays(positions) if self._corners == 1 else positions

    def bulk_box(self) -> Array | None:
        """The (2, 3) box to frame, without unused vertices and strays. None if that of all vertices will do."""
        box = self._bulk_at_rest()
        if box is None or self._deformation is None:
            return box
        return box_of(self.bulk_of(self.drawn_positions())) if self.has_host_copy else None

    def drop_host_copy(self) -> None:
        """Called by the pipeline once a draw with `keep_host_copy` off is on its devices."""
        self._bulk_at_rest()  # the last chance to measure it
        if not self._vertices.keepers:
            self._vertices.drop_host_copy(repr(self))
        if self._index_count:
            self._indices = None

    def _used(self, positions: Array) -> Array:
        """The rows that an index uses, perhaps with repeats: the very same array if that is all of them."""
        if self._index_count is None or self._used_count == len(positions):
            return positions
        if self._index_count < len(positions):
            return positions[self.packed_indices]
        used = np.zeros(len(positions), bool)
        used[self.packed_indices] = True
        self._used_count = int(np.count_nonzero(used))
        return positions if self._used_count == len(positions) else positions[used]

    def _bulk_at_rest(self) -> Array | None:
        vertices = self._vertices
        if self._bulk is None or self._bulk[0] != vertices.version:
            box = None
            if self.has_host_copy and self.primitive_count:
                positions = vertices.local_positions()
                bulk = self.bulk_of(self._used(positions))
                if bulk is not positions and ((inner := box_of(bulk)) != vertices.local_box()).any():
                    box = inner + vertices.origin
            self._bulk = vertices.version, box
        return self._bulk[1]

    def _set_indices(self, indices: Array | None, reach: int) -> None:
        self._bulk = None
        self._indices = NO_INDICES if indices is None else indices
        self._index_count = None if indices is None else len(indices)
        self._used_count = None
        if reach > self._vertices.required_count:
            self._vertices.required_count = reach

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_indices": self.packed_indices}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"_instance_colors": None} | state | {"_bulk": None})
        self._vertices.shared = True  # a shallow copy does share them
        self._vertices.keepers += bool(self._keep_host_copy)
        self.instances = self._instances  # unpickled arrays are writable
        self.instance_colors = self._instance_colors
        self._used_count = None


def gather(draws: Sequence[Any], name: str) -> list[Any]:
    """One property of many objects, read from its slot, since a call for each is a quarter of a large compile."""
    return list(map(attrgetter(f"_{name}"), draws))


def _own_instances(instances: ArrayLike) -> Array:
    return read_only(affine_matrices(instances, "instances").astype(np.float64))


def _own_colors(colors: ArrayLike, instances: Array | None) -> Array:
    rows, count = rows_of(colors, "instance_colors", 3, 4), 0 if instances is None else len(instances)
    if instances is None or len(rows) != count:
        raise ValueError(
            f"instance_colors has {len(rows)} rows, but there are {count} instances: give one each"
        )
    return read_only(as_rgba8(rows, "instance_colors"))
