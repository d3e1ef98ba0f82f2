"""Materials."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.layers import layer_maps, layer_settings, without_maps
from vsgpy.io.gltf.textures import Textures
from vsgpy.io.surfaces import clamped
from vsgpy.scene import Material, Texture, UvMapping
from vsgpy.scene.color import linear_to_srgb
from vsgpy.scene.material import AlphaMode

SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"

_ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_ROUGHNESS_MAP, _SPECULAR_MAP = "metallic_roughness_texture", "specular_color_texture"


class Surface(NamedTuple):
    material: Material
    uv_names: tuple[str, ...] = ()  # the attributes to load as `uvs` and `uvs2`

    @property
    def needs_tangents(self) -> bool:
        material = self.material
        return bool(
            material.normal_texture or material.clearcoat_normal_texture or material.anisotropy_strength
        )


class Materials:
    def __init__(self, textures: Textures) -> None:
        self._textures = textures
        self._surfaces: dict[int, Surface] = {}

    @cached_property
    def _default(self) -> Surface:
        return Surface(Material(metallic=1, roughness=1, alpha_mode="opaque"))

    def decode_images(self, meshes: list[Entry]) -> None:
        """Call it first, with every mesh that will be asked about, so that their images decode together."""
        primitives = (each for mesh in meshes for each in mesh.children("primitives") if "material" in each)
        used = {entry.index: entry for entry in (each.target("material", "materials") for each in primitives)}
        self._textures.decode([reference for entry in used.values() for reference in _maps(entry).values()])

    def of(self, primitive: Entry) -> Surface:
        if "material" not in primitive:
            return self._default
        entry = primitive.target("material", "materials")
        if entry.index not in self._surfaces:
            with entry.source.blaming(entry.place):
                self._surfaces[entry.index] = self._surface(entry)
        return self._surfaces[entry.index]

    def _surface(self, entry: Entry) -> Surface:
        if (alpha_mode := entry.text("alphaMode", "OPAQUE")) not in _ALPHA_MODES:
            raise entry.error("its alphaMode must be OPAQUE, MASK or BLEND")
        maps, uv_sets = _maps(entry), list[int]()
        textures: dict[str, Any] = {}
        for slot, reference in maps.items():
            if (texture := self._textures.texture(reference)) is None:
                continue
            if len({*uv_sets, _uv_set(reference)}) > 2:
                entry.source.warn(
                    f"loaded without {reference.place}: it uses a third uv set", "Use at most two"
                )
                continue
            textures[slot], uv_sets = texture, sorted({*uv_sets, _uv_set(reference)})
        # A factor is meant to scale its map. Alone, its usual 1 would turn wood into metal, or light it up.
        lost = maps.keys() - textures.keys()
        material = Material(
            unlit=_is_unlit(entry),
            double_sided=entry.flag("doubleSided"),
            alpha_mode=_ALPHA_MODES[alpha_mode],
            alpha_cutoff=clamped(entry.number("alphaCutoff", 0.5), 0, 1e6),
            normal_scale=clamped(entry.child("normalTexture").number("scale", 1), -1e6, 1e6),
            occlusion_strength=clamped(entry.child("occlusionTexture").number("strength", 1)),
            uv_mappings={slot: _mapping(maps[slot], uv_sets) for slot in textures},
            name=entry.name,
            **textures,
            **without_maps(_layers(entry), lost),
        )
        if older := entry.extension(SPECULAR_GLOSSINESS):
            _set_diffuse_and_glossiness(material, older)
        else:
            pbr = entry.child("pbrMetallicRoughness")
            material.color = _srgba(pbr.numbers("baseColorFactor", (1, 1, 1, 1)))
            material.metallic = 0 if _ROUGHNESS_MAP in lost else clamped(pbr.number("metallicFactor", 1))
            material.roughness = clamped(pbr.number("roughnessFactor", 1))
        if not material.unlit and "emissive_texture" not in lost:
            _set_emission(material, entry)
        if material.anisotropy_strength and not uv_sets:
            uv_sets = [0]  # they give its direction where a mesh has no tangents
        return Surface(material, tuple(f"TEXCOORD_{number}" for number in uv_sets))


def _is_unlit(entry: Entry) -> bool:
    return entry.extension("KHR_materials_unlit") is not None or _shader_texture(entry) is not None


def _shader_texture(entry: Entry) -> Entry | None:
    """The texture that a material with its own shader, and nothing to fall back on, passes to it."""
    if "pbrMetallicRoughness" in entry or (technique := entry.extension("KHR_techniques_webgl")) is None:
        return None
    values = technique.child("values")
    return next((values.child(key) for key, value in values.fields.items() if isinstance(value, dict)), None)


def _maps(entry: Entry) -> dict[str, Entry]:
    """The textureInfo objects that show, by the name of their Material argument, most important first."""
    if texture := _shader_texture(entry):
        return {"texture": texture}
    older, pbr = entry.extension(SPECULAR_GLOSSINESS), entry.child("pbrMetallicRoughness")
    places = [("texture", older, "diffuseTexture") if older else ("texture", pbr, "baseColorTexture")]
    if _is_unlit(entry):
        return _present(places)
    if older:
        places += [(slot, older, "specularGlossinessTexture") for slot in (_ROUGHNESS_MAP, _SPECULAR_MAP)]
    else:
        places += [(_ROUGHNESS_MAP, pbr, "metallicRoughnessTexture")]
    places += [(f"{kind}_texture", entry, f"{kind}Texture") for kind in ("normal", "emissive", "occlusion")]
    return _present(places) | ({} if older else layer_maps(entry))


def _present(places: list[tuple[str, Entry, str]]) -> dict[str, Entry]:
    return {slot: owner.child(key) for slot, owner, key in places if key in owner}


def _layers(entry: Entry) -> dict[str, Any]:
    """The specifications allow no layers on an unlit or a specular-glossiness material."""
    if _is_unlit(entry):
        return {}
    if older := entry.extension(SPECULAR_GLOSSINESS):
        return {"ior": 0, "specular_color": linear_to_srgb(older.numbers("specularFactor", (1, 1, 1)))}
    return layer_settings(entry)


def _set_emission(material: Material, entry: Entry) -> None:
    factor, boost = (
        entry.numbers("emissiveFactor", (0, 0, 0)),
        entry.extension("KHR_materials_emissive_strength"),
    )
    peak = max(1, *factor)  # exporters that predate the extension go past 1
    material.emissive = linear_to_srgb(np.divide(factor, peak))
    material.emissive_strength = clamped(
        peak * (boost.number("emissiveStrength", 1) if boost else 1), 0, 1e12
    )


def _set_diffuse_and_glossiness(material: Material, entry: Entry) -> None:
    material.color = _srgba(entry.numbers("diffuseFactor", (1, 1, 1, 1)))
    glossiness, glossy = clamped(entry.number("glossinessFactor", 1)), material.metallic_roughness_texture
    if glossy is not None and glossy.has_transparency:
        material.metallic_roughness_texture, material.roughness = _roughness_map(glossy, glossiness), 1
    else:
        is_lost = glossy is None and "specularGlossinessTexture" in entry
        material.metallic_roughness_texture = None
        material.roughness = 1 - (glossiness / 2 if is_lost else glossiness)


def _roughness_map(glossy: Texture, glossiness: float) -> Texture:
    """Grey roughness, from the glossiness in a map's alpha."""
    table = (255.5 - glossiness * np.arange(256)).astype(np.uint8)
    return Texture(
        table[glossy.pixels[..., 3]],
        wrap=glossy.wrap,
        filter=glossy.filter,
        min_filter=glossy.min_filter,
        mipmaps=glossy.mipmaps,
        name=glossy.name,
    )


def _srgba(linear: tuple[float, ...]) -> tuple[float, ...]:
    return *linear_to_srgb(linear[:3]).tolist(), clamped(linear[3])


def _uv_set(reference: Entry) -> int:
    number, change = reference.integer("texCoord", 0), reference.extension("KHR_texture_transform")
    return change.integer("texCoord", number) if change else number


def _mapping(reference: Entry, uv_sets: list[int]) -> UvMapping:
    uv_set, change = uv_sets.index(_uv_set(reference)), reference.extension("KHR_texture_transform")
    if change is None:
        return UvMapping(uv_set)
    offset_u, offset_v = change.numbers("offset", (0, 0))
    scale_u, scale_v = change.numbers("scale", (1, 1))
    angle = change.number("rotation", 0)
    cos, sin = math.cos(angle), math.sin(angle)
    # Anticlockwise as the picture is seen, where v points down.
    rows = (cos * scale_u, sin * scale_v, offset_u), (-sin * scale_u, cos * scale_v, offset_v)
    return UvMapping(uv_set, np.array(rows, np.float32))  # so that what a GPU cannot hold is refused
