"""The vertices of primitives."""

from vsgpy.io.attributes import finite, usable_normals
from vsgpy.io.gltf.geometry import Geometry
from vsgpy.io.gltf.materials import Surface
from vsgpy.scene import Vertices
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb


class VertexSets:
    """Gives primitives that need the same accessors the same `Vertices`."""

    def __init__(self) -> None:
        self._sets: dict[tuple[object, ...], Vertices] = {}

    def of(self, geometry: Geometry, surface: Surface) -> Vertices:
        attributes = geometry.attributes
        # Exporters name uv sets that they do not write; another set is a better guess than none.
        spare = [name for name in (*surface.uv_names, "TEXCOORD_0") if name in attributes]
        uv_names = [name if name in attributes else spare[0] for name in surface.uv_names] if spare else []
        names = [name for name in ("NORMAL", "COLOR_0") if name in attributes]
        if surface.material.normal_texture is not None and "NORMAL" in attributes and "TANGENT" in attributes:
            names.append("TANGENT")
        key = geometry.identity("POSITION", *names, *uv_names)
        if key not in self._sets:
            self._sets[key] = _vertices(geometry, names, uv_names)
        return self._sets[key]


def _vertices(geometry: Geometry, names: list[str], uv_names: list[str]) -> Vertices:
    positions = geometry.floats("POSITION", "VEC3")
    normals = usable_normals(geometry.floats("NORMAL", "VEC3")) if "NORMAL" in names else None
    colors = _srgb(geometry.floats("COLOR_0", "VEC3", "VEC4")) if "COLOR_0" in names else None
    uvs, uvs2, *_ = *(finite(geometry.floats(name, "VEC2")) for name in uv_names), None, None
    tangents = None
    if "TANGENT" in names and normals is not None:
        given = finite(geometry.floats("TANGENT", "VEC4"))
        tangents = given if given[:, :3].any() else None
    with geometry.attributes.source.blaming(geometry.attributes.place):
        return Vertices(positions, normals, uvs, colors, uvs2=uvs2, tangents=tangents)


def _srgb(linear: Array) -> Array:
    colors = finite(linear).clip(0, 1)
    colors[:, :3] = linear_to_srgb(colors[:, :3])
    return colors
