"""Materials."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.factors import warn_of_negative_factors
from vsgpy.io.gltf.layers import LAYER_EXTENSIONS, layer_maps, layer_settings, without_maps
from vsgpy.io.gltf.textures import Textures
from vsgpy.io.gltf.variants import materials_by_variant
from vsgpy.io.surfaces import clamped
from vsgpy.scene import Material, Texture, UvMapping
from vsgpy.scene.color import linear_to_srgb
from vsgpy.scene.material import AlphaMode
from vsgpy.scene.variants import Look, Looks

SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"

_ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_WITH_FACTORS = {*LAYER_EXTENSIONS, SPECULAR_GLOSSINESS, "KHR_materials_emissive_strength"}
_ROUGHNESS_MAP, _SPECULAR_MAP = "metallic_roughness_texture", "specular_color_texture"


class Surface(NamedTuple):
    """A primitive's materials, and what they need of its vertices between them."""

    looks: Looks
    uv_names: tuple[str, ...]  # the attributes to load as `uvs` and `uvs2`
    needs_tangents: bool


class Materials:
    def __init__(self, textures: Textures, variants: tuple[str, ...]) -> None:
        self._textures, self._variants = textures, variants
        self._maps: dict[int, dict[str, Entry]] = {}  # by the index of the material
        self._materials: dict[tuple[object, ...], Material] = {}
        self._surfaces: dict[tuple[object, ...], Surface] = {}

    @cached_property
    def _default(self) -> Material:
        return Material(metallic=1, roughness=1, alpha_mode="opaque")

    def decode_images(self, meshes: list[Entry]) -> None:
        """Call it first, with every mesh that will be asked about, so that their images decode together."""
        used = []
        for primitive in (each for mesh in meshes for each in mesh.children("primitives")):
            for entry in materials_by_variant(primitive, self._variants).values():
                if entry is not None and entry.index not in self._maps:
                    self._maps[entry.index] = _maps(entry)
                    used.append(entry)
        warn_of_negative_factors(used, _WITH_FACTORS)
        self._textures.decode([reference for maps in self._maps.values() for reference in maps.values()])

    def of(self, primitive: Entry) -> Surface:
        entries = materials_by_variant(primitive, self._variants)
        key = *entries, *(entry and entry.index for entry in entries.values())
        if key not in self._surfaces:
            self._surfaces[key] = self._surface(entries)
            if any(entry is None for entry in entries.values()):
                primitive.source.placeholders.add(self._default)
        return self._surfaces[key]

    def _surface(self, entries: dict[str | None, Entry | None]) -> Surface:
        textures = {entry.index: self._textures_of(entry) for entry in entries.values() if entry}
        wanted = (_uv_set(self._maps[index][slot]) for index, found in textures.items() for slot in found)
        uv_sets = sorted(list(dict.fromkeys(wanted))[:2])
        looks = {
            name: Look(self._shared(entry, textures[entry.index], uv_sets) if entry else self._default)
            for name, entry in entries.items()
        }
        is_anisotropic = any(material.anisotropy_strength for material, _ in looks.values())
        has_bumps = any(each.normal_texture or each.clearcoat_normal_texture for each, _ in looks.values())
        if is_anisotropic and not uv_sets:
            uv_sets = [0]  # they give its direction where a mesh has no tangents
        return Surface(looks, tuple(f"TEXCOORD_{number}" for number in uv_sets), is_anisotropic or has_bumps)

    def _textures_of(self, entry: Entry) -> dict[str, Texture]:
        with entry.source.blaming(entry.place):
            found = {slot: self._textures.texture(each) for slot, each in self._maps[entry.index].items()}
        return {slot: texture for slot, texture in found.items() if texture is not None}

    def _shared(self, entry: Entry, textures: dict[str, Texture], uv_sets: list[int]) -> Material:
        """One for all primitives whose vertices hold its uv sets in the same places."""
        maps, mappings = self._maps[entry.index], dict[str, UvMapping]()
        with entry.source.blaming(entry.place):
            for slot in textures:
                if _uv_set(maps[slot]) in uv_sets:
                    mappings[slot] = _mapping(maps[slot], uv_sets)
                else:
                    cause = f"loaded without {maps[slot].place}: it uses a third uv set"
                    entry.source.warn(cause, "Use at most two")
            if (key := (entry.index, *mappings.items())) not in self._materials:
                kept = {slot: textures[slot] for slot in mappings}
                self._materials[key] = _material(entry, kept, mappings, maps.keys() - kept.keys())
        return self._materials[key]


def _material(
    entry: Entry, textures: dict[str, Any], mappings: dict[str, UvMapping], lost: set[str]
) -> Material:
    """`lost` are the slots of maps that the file has, but that cannot be used."""
    if (alpha_mode := entry.text("alphaMode", "OPAQUE")) not in _ALPHA_MODES:
        raise entry.error("its alphaMode must be OPAQUE, MASK or BLEND")
    material = Material(
        unlit=_is_unlit(entry),
        double_sided=entry.flag("doubleSided"),
        alpha_mode=_ALPHA_MODES[alpha_mode],
        alpha_cutoff=clamped(entry.number("alphaCutoff", 0.5), 0, 1e6),
        normal_scale=clamped(entry.child("normalTexture").number("scale", 1), -1e6, 1e6),
        occlusion_strength=clamped(entry.child("occlusionTexture").number("strength", 1)),
        uv_mappings=mappings,
        name=entry.name,
        **textures,
        **without_maps(_layers(entry), lost),
    )
    # A factor is meant to scale its map. Alone, its usual 1 would turn wood into metal, or light it up.
    if older := entry.extension(SPECULAR_GLOSSINESS):
        _set_diffuse_and_glossiness(material, older)
    else:
        pbr = entry.child("pbrMetallicRoughness")
        material.color = _srgba(pbr.numbers("baseColorFactor", (1, 1, 1, 1)))
        material.metallic = 0 if _ROUGHNESS_MAP in lost else clamped(pbr.number("metallicFactor", 1))
        material.roughness = clamped(pbr.number("roughnessFactor", 1))
    if not material.unlit and "emissive_texture" not in lost:
        _set_emission(material, entry)
    return material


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
    return _present(places) | (layer_maps(entry) if "extensions" in entry and not older else {})


def _present(places: list[tuple[str, Entry, str]]) -> dict[str, Entry]:
    return {slot: owner.child(key) for slot, owner, key in places if key in owner}


def _layers(entry: Entry) -> dict[str, Any]:
    """The specifications allow no layers on an unlit or a specular-glossiness material."""
    if "extensions" not in entry or _is_unlit(entry):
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
