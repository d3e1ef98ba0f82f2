"""What the KHR_materials extensions add to a material."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from vsgpy.io.gltf.entry import Entry
from vsgpy.io.surfaces import clamped
from vsgpy.scene.color import linear_to_srgb, linear_to_tint, srgb_to_linear

# By extension, each map's Material argument and key. The most visible come first.
LAYER_MAPS = {
    "KHR_materials_transmission": {"transmission_texture": "transmissionTexture"},
    "KHR_materials_specular": {
        "specular_color_texture": "specularColorTexture",
        "specular_texture": "specularTexture",
    },
    "KHR_materials_sheen": {
        "sheen_color_texture": "sheenColorTexture",
        "sheen_roughness_texture": "sheenRoughnessTexture",
    },
    "KHR_materials_clearcoat": {
        "clearcoat_texture": "clearcoatTexture",
        "clearcoat_roughness_texture": "clearcoatRoughnessTexture",
        "clearcoat_normal_texture": "clearcoatNormalTexture",
    },
    "KHR_materials_anisotropy": {"anisotropy_texture": "anisotropyTexture"},
    "KHR_materials_iridescence": {
        "iridescence_texture": "iridescenceTexture",
        "iridescence_thickness_texture": "iridescenceThicknessTexture",
    },
    "KHR_materials_volume": {"thickness_texture": "thicknessTexture"},
}
LAYER_EXTENSIONS = {"KHR_materials_ior", *LAYER_MAPS}

# These maps say where a layer is. Without one, its usual factor of 1 would turn a whole lamp into glass.
_COVERAGE = {
    "transmission_texture": "transmission",
    "sheen_color_texture": "sheen_color",
    "clearcoat_texture": "clearcoat",
    "anisotropy_texture": "anisotropy_strength",
    "iridescence_texture": "iridescence",
}
_USUAL_REFLECTANCE = 0.04
_STRONGEST_TINT = 1e6


def layer_maps(material: Entry) -> dict[str, Entry]:
    """The textureInfo objects, by the name of their Material argument."""
    return {
        slot: layer.child(key)
        for name, keys in LAYER_MAPS.items()
        if (layer := material.extension(name))
        for slot, key in keys.items()
        if key in layer
    }


def layer_settings(material: Entry) -> dict[str, Any]:
    """Material's arguments, apart from the maps."""
    settings: dict[str, Any] = {}
    if layer := material.extension("KHR_materials_ior"):
        ior = layer.number("ior", 1.5)
        settings["ior"] = ior and clamped(ior, 1, 1e6)
    if layer := material.extension("KHR_materials_specular"):
        settings["specular"] = clamped(layer.number("specularFactor", 1))
        tint = np.clip(layer.numbers("specularColorFactor", (1, 1, 1)), 0, _STRONGEST_TINT)
        settings["specular_color"] = linear_to_tint(tint)
    if layer := material.extension("KHR_materials_clearcoat"):
        settings["clearcoat"] = clamped(layer.number("clearcoatFactor", 0))
        settings["clearcoat_roughness"] = clamped(layer.number("clearcoatRoughnessFactor", 0))
        scale = layer.child("clearcoatNormalTexture").number("scale", 1)
        settings["clearcoat_normal_scale"] = clamped(scale, -1e6, 1e6)
    if layer := material.extension("KHR_materials_sheen"):
        settings["sheen_color"] = linear_to_srgb(layer.numbers("sheenColorFactor", (0, 0, 0)))
        settings["sheen_roughness"] = clamped(layer.number("sheenRoughnessFactor", 0))
    if layer := material.extension("KHR_materials_transmission"):
        settings["transmission"] = clamped(layer.number("transmissionFactor", 0))
    if layer := material.extension("KHR_materials_volume"):
        settings["thickness"] = clamped(layer.number("thicknessFactor", 0), 0, 1e30)
        settings["attenuation_color"] = linear_to_srgb(layer.numbers("attenuationColor", (1, 1, 1)))
        if (distance := layer.number("attenuationDistance", 0)) > 0:  # exporters write 0 for no attenuation
            settings["attenuation_distance"] = max(distance, 1e-30) if distance < 1e30 else math.inf
    if layer := material.extension("KHR_materials_iridescence"):
        settings["iridescence"] = clamped(layer.number("iridescenceFactor", 0))
        settings["iridescence_ior"] = clamped(layer.number("iridescenceIor", 1.3), 1, 1e6)
        for end, default in ("Minimum", 100), ("Maximum", 400):
            thickness = layer.number(f"iridescenceThickness{end}", default)
            settings[f"iridescence_thickness_{end.lower()}"] = clamped(thickness, 0, 1e6)
    if layer := material.extension("KHR_materials_anisotropy"):
        settings["anisotropy_strength"] = clamped(layer.number("anisotropyStrength", 0))
        angle = math.fmod(layer.number("anisotropyRotation", 0), math.tau)
        settings["anisotropy_rotation"] = math.degrees(angle)
    return settings


def without_maps(settings: dict[str, Any], lost: Collection[str]) -> dict[str, Any]:
    """The settings that suit a material whose maps in the slots `lost` are not to be had."""
    gone = {_COVERAGE[slot] for slot in lost if slot in _COVERAGE}
    kept = {name: value for name, value in settings.items() if name not in gone}
    if "specular_color_texture" in lost:  # under a high ior, white alone is a mirror
        ior, tint = kept.get("ior", 1.5), srgb_to_linear(kept["specular_color"])
        if (reflectance := ((ior - 1) / (ior + 1)) ** 2 * tint.max()) > _USUAL_REFLECTANCE * 1.001:
            kept["specular_color"] = linear_to_tint(tint * _USUAL_REFLECTANCE / reflectance)
    return kept
