"""Materials. glTF's colours are linear, and its angles are in radians."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vsgpy.io.export.gltf.document import Document, Json, named
from vsgpy.io.export.gltf.textures import Textures
from vsgpy.io.export.gltf.uv_sets import Lookup, UvSets
from vsgpy.io.gltf.layers import LAYER_MAPS
from vsgpy.scene import Material, Texture
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.material import ALL_SLOTS, SRGB_SLOTS
from vsgpy.scene.texture import RenderedTexture

WHITE = 255, 255, 255, 255

_PBR = "pbrMetallicRoughness"
_PLAIN = Material()


def _linear(color: Sequence[float]) -> list[float]:
    channels: list[float] = srgb_to_linear(color[:3]).tolist()
    return channels


# By Material's name for it: the object that holds a map, and its key there.
_MAPS: dict[str, tuple[str | None, str]] = {
    "texture": (_PBR, "baseColorTexture"),
    "metallic_roughness_texture": (_PBR, "metallicRoughnessTexture"),
    **{f"{kind}_texture": (None, f"{kind}Texture") for kind in ("normal", "occlusion", "emissive")},
    **{slot: (extension, key) for extension, keys in LAYER_MAPS.items() for slot, key in keys.items()},
}
_MAP_FACTORS = {
    "normal_texture": ("scale", "normal_scale"),
    "occlusion_texture": ("strength", "occlusion_strength"),
    "clearcoat_normal_texture": ("scale", "clearcoat_normal_scale"),
}
# Each of these has the same default in both.
_LAYER_FACTORS: dict[str, tuple[str, str, Callable[[Any], Any]]] = {
    "ior": ("ior", "ior", float),
    "specular": ("specular", "specularFactor", float),
    "specular_color": ("specular", "specularColorFactor", _linear),
    "clearcoat": ("clearcoat", "clearcoatFactor", float),
    "clearcoat_roughness": ("clearcoat", "clearcoatRoughnessFactor", float),
    "sheen_color": ("sheen", "sheenColorFactor", _linear),
    "sheen_roughness": ("sheen", "sheenRoughnessFactor", float),
    "transmission": ("transmission", "transmissionFactor", float),
    "thickness": ("volume", "thicknessFactor", float),
    "attenuation_distance": ("volume", "attenuationDistance", float),
    "attenuation_color": ("volume", "attenuationColor", _linear),
    "iridescence": ("iridescence", "iridescenceFactor", float),
    "iridescence_ior": ("iridescence", "iridescenceIor", float),
    "iridescence_thickness_minimum": ("iridescence", "iridescenceThicknessMinimum", float),
    "iridescence_thickness_maximum": ("iridescence", "iridescenceThicknessMaximum", float),
    "anisotropy_strength": ("anisotropy", "anisotropyStrength", float),
    "anisotropy_rotation": ("anisotropy", "anisotropyRotation", math.radians),
}
_ANISOTROPY, _CLEARCOAT = "KHR_materials_anisotropy", "KHR_materials_clearcoat"


class Usage(NamedTuple):
    """What a draw and the nodes above it add to a material. glTF has all of it in the material.

    tint: sRGB bytes
    is_clear: its vertices or instances have some transparency
    is_lit: it is not points or lines without normals
    """

    cull: str | None
    tint: tuple[int, ...]
    is_clear: bool
    is_lit: bool
    has_tangents: bool


class Materials:
    def __init__(self, document: Document, textures: Textures, metres: float) -> None:
        """metres: the length of the scene's unit"""
        self._document, self._textures, self._metres = document, textures, metres
        self._flat = Texture(np.array([[[128, 128, 255]]], np.uint8), name="flat")
        self._by_use: dict[tuple[object, ...], int] = {}
        self._by_text: dict[tuple[Material, str], int] = {}

    def index(self, material: Material, usage: Usage, uv_sets: UvSets) -> int:
        lookups = {}
        for slot, texture in zip(ALL_SLOTS, material.textures[: 1 if material.unlit else None], strict=False):
            if isinstance(texture, RenderedTexture):
                self._document.left_out("the textures that framebuffers draw")
            elif texture and (lookup := uv_sets.lookup(slot, material.uv_mapping(slot))):
                lookups[slot] = lookup
        frame = (
            lookups.get("anisotropy_texture")
            or uv_sets.lookup("", _PLAIN.uv_mapping("texture"))
            or lookups.get("clearcoat_normal_texture")
        )
        if (use := (material, usage, frame, *lookups.items())) not in self._by_use:
            entry = self._entry(material, usage, lookups, frame)
            text = material, repr(entry)  # most differences in use change nothing
            if text not in self._by_text:
                self._by_text[text] = self._document.add("materials", entry)
            self._by_use[use] = self._by_text[text]
        return self._by_use[use]

    def _entry(
        self, material: Material, usage: Usage, lookups: dict[str, Lookup], frame: Lookup | None
    ) -> Json:
        """frame: the uvs from which tangents can be worked out"""
        color = [*_linear(material.color), material.color[3]]
        if usage.tint != WHITE:
            tint = np.divide(usage.tint, 255)
            color = np.multiply(color, [*_linear(tint.tolist()), tint[3]]).tolist()
        pbr: Json = {
            "baseColorFactor": color,
            "metallicFactor": material.metallic,
            "roughnessFactor": material.roughness,
        }
        entry: Json = named(material.name) | {_PBR: pbr}
        if material.alpha_mode == "mask":
            entry |= {"alphaMode": "MASK", "alphaCutoff": material.alpha_cutoff}
        elif material.blends or (usage.is_clear and material.alpha_mode == "auto"):
            entry["alphaMode"] = "BLEND"
        if usage.cull == "front":
            self._document.left_out("the culling of front faces")
        if material.double_sided if usage.cull is None else usage.cull != "back":
            entry["doubleSided"] = True
        for slot, lookup in lookups.items():
            holder, key = _MAPS[slot]
            owner = (
                entry
                if holder is None
                else pbr
                if holder == _PBR
                else self._document.extension(entry, holder)
            )
            owner[key] = self._texture_info(getattr(material, slot), lookup, slot in SRGB_SLOTS)
            if slot in _MAP_FACTORS:
                owner[key][_MAP_FACTORS[slot][0]] = getattr(material, _MAP_FACTORS[slot][1])
        if material.unlit:
            self._document.extension(entry, "KHR_materials_unlit")
            return entry
        if usage.is_lit:  # glTF would add the glow to a point that has no normal, and vsgpy does not
            self._add_emission(entry, material)
        self._add_layers(entry, material)
        if not usage.has_tangents and "normalTexture" not in entry:
            self._give_tangent_space(entry, frame)
        return entry

    def _add_emission(self, entry: Json, material: Material) -> None:
        if any(material.emissive[:3]):
            entry["emissiveFactor"] = _linear(material.emissive)
        if material.emissive_strength != 1:
            boost = self._document.extension(entry, "KHR_materials_emissive_strength")
            boost["emissiveStrength"] = material.emissive_strength

    def _add_layers(self, entry: Json, material: Material) -> None:
        for setting, (layer, key, convert) in _LAYER_FACTORS.items():
            if (value := getattr(material, setting)) != getattr(_PLAIN, setting):
                # Unlike a thickness, this is measured in the world.
                value = value * self._metres if setting == "attenuation_distance" else value
                self._document.extension(entry, f"KHR_materials_{layer}")[key] = convert(value)

    def _give_tangent_space(self, entry: Json, frame: Lookup | None) -> None:
        """These layers need tangents or a normal map, so they get a map that changes nothing."""
        layers = entry.get("extensions", {})
        if _ANISOTROPY not in layers and "clearcoatNormalTexture" not in layers.get(_CLEARCOAT, ()):
            return
        if frame is not None:
            entry["normalTexture"] = self._texture_info(self._flat, frame) | {"scale": 0}
            return
        self._document.left_out("the anisotropy of draws that have neither uvs nor tangents")
        del layers[_ANISOTROPY]
        if not layers:
            del entry["extensions"]

    def _texture_info(self, texture: Texture, lookup: Lookup, is_color: bool = False) -> Json:
        info: Json = {"index": self._textures.index(texture, is_color)}
        if lookup.number:
            info["texCoord"] = lookup.number
        if lookup != Lookup(lookup.number):
            transform = self._document.extension(info, "KHR_texture_transform")
            transform |= {"offset": lookup.offset, "rotation": lookup.rotation, "scale": lookup.scale}
        return info
