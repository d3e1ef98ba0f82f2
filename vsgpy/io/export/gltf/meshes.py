"""Draws as meshes. A draw that is used with several materials is several meshes with the same accessors."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from vsgpy.io.export.gltf.attributes import Attributes
from vsgpy.io.export.gltf.coloring import Coloring, along_axis
from vsgpy.io.export.gltf.document import Document, Json, named
from vsgpy.io.export.gltf.materials import WHITE, Materials, Usage
from vsgpy.io.export.gltf.uv_sets import UvSets
from vsgpy.io.export.shown import material_of, scale_of
from vsgpy.io.gltf.extras import FIELDS, own_extras
from vsgpy.io.gltf.variants import VARIANTS
from vsgpy.scene import Material, Model, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.state_group import State

_MODES = {"points": 0, "lines": 1}


class Tint(NamedTuple):
    """What instances add to a material: a colour in sRGB bytes, and whether any of them is see-through."""

    color: tuple[int, ...] = WHITE
    is_clear: bool = False


class _Primitive(NamedTuple):
    draw: VertexIndexDraw
    material: Material
    has_variants: bool
    cull: str | None
    coloring: Coloring | None
    tint: Tint


class Meshes:
    def __init__(self, document: Document, materials: Materials, models: Iterable[Model]) -> None:
        self._document, self._materials, self._attributes = document, materials, Attributes(document)
        variant_sets = list(dict.fromkeys(each for model in models for each in model.variant_sets))
        self._looks = {draw: looks for each in variant_sets for draw, looks in each.looks}
        self._variants = list(dict.fromkeys(name for each in variant_sets for name in each.names))
        self._indices: dict[tuple[_Primitive, ...], int] = {}
        if self._variants:
            document.extension(document.root, VARIANTS)["variants"] = [
                {"name": name} for name in self._variants
            ]

    def index(
        self, draws: Sequence[tuple[VertexIndexDraw, State]], tint: Tint, world: Callable[[], Array | None]
    ) -> int:
        """world: gives the draws' matrix, or None if they have many"""
        key = tuple(
            _Primitive(
                draw,
                material_of(draw, state),
                draw in self._looks and state.override_material is None,
                state.cull,
                self._coloring(draw, state, world),
                tint,
            )
            for draw, state in draws
        )
        if key not in self._indices:
            first = key[0].draw
            mesh = named(first.name) | {"primitives": [self._primitive(each) for each in key]}
            if first.deformation and first.deformation.morph_weights:
                mesh["weights"] = first.deformation.morph_weights.values.tolist()
            self._indices[key] = self._document.add("meshes", mesh)
        return self._indices[key]

    def _coloring(
        self, draw: VertexIndexDraw, state: State, world: Callable[[], Array | None]
    ) -> Coloring | None:
        if (scale := scale_of(draw, state)) is None:
            return None
        if scale.axis is None:
            return Coloring(scale, None)
        if (matrix := world()) is None:
            self._document.left_out("the colours of instances by their height")
            return None
        return along_axis(scale, matrix)

    def _primitive(self, primitive: _Primitive) -> Json:
        draw, coloring, written = primitive.draw, primitive.coloring, self._attributes
        vertices, deformation = draw.vertices, draw.deformation
        attributes = dict(shape := written.shape(draw))
        entry: Json = {"attributes": attributes}
        if draw.index_count is not None:
            entry["indices"] = written.indices(draw)
        if draw.topology in _MODES:
            entry["mode"] = _MODES[draw.topology]
        uv_sets = UvSets(draw, coloring)
        if coloring and not coloring.is_texture_on(draw):
            attributes["COLOR_0"] = written.once(
                (vertices, coloring), lambda: written.colors(coloring.colors(draw))
            )
        elif not coloring and (colors := draw.colors) is not None:
            attributes["COLOR_0"] = written.once((vertices, "colors"), lambda: written.colors(colors))
        self._add_materials(entry, primitive, uv_sets)
        attributes |= uv_sets.attributes(written)
        if deformation and deformation.skin:
            attributes |= written.influences(deformation)
        if deformation and deformation.morph_weights:
            entry["targets"] = written.targets(deformation, shape)
        if vertices.fields:
            fields, listing = written.fields(vertices)
            attributes |= fields
            entry["extras"] = own_extras({FIELDS: listing})
        return entry

    def _add_materials(self, entry: Json, primitive: _Primitive, uv_sets: UvSets) -> None:
        draw, coloring = primitive.draw, primitive.coloring
        usage = Usage(
            primitive.cull,
            primitive.tint.color,
            is_clear=not coloring and (primitive.tint.is_clear or draw.vertices.has_transparency),
            is_lit=draw.corners == 3 or "NORMAL" in entry["attributes"],
            has_tangents="TANGENT" in entry["attributes"],
        )

        def index_of(material: Material) -> int:
            return self._materials.index(
                coloring.material(material, draw) if coloring else material, usage, uv_sets
            )

        entry["material"] = index_of(primitive.material)
        if primitive.has_variants:
            looks, by_material = self._looks[draw], dict[int, list[int]]()
            if any(look.colors is not None for look in looks.values()):
                self._document.left_out("the variants of glowing points and lines")
                return
            for number, name in enumerate(self._variants):
                by_material.setdefault(index_of((looks.get(name) or looks[None]).material), []).append(number)
            self._document.extension(entry, VARIANTS)["mappings"] = [
                {"material": material, "variants": numbers} for material, numbers in by_material.items()
            ]
