"""Materials."""

import math
from typing import NamedTuple

from vsgpy.io.attributes import GREY, WHITE
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.textures import Textures
from vsgpy.scene import Material
from vsgpy.scene.color import linear_to_srgb
from vsgpy.scene.material import AlphaMode

_ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}


class UvChoice(NamedTuple):
    """Which coordinates a texture uses. `transform` is the rows of a 2x3 matrix, or None for no change."""

    attribute: str = "TEXCOORD_0"
    transform: tuple[tuple[float, ...], ...] | None = None


class Materials:
    def __init__(self, textures: Textures) -> None:
        self._textures = textures
        self._materials: dict[int, tuple[Material, UvChoice]] = {}
        self._plain, self._under_colors = Material(GREY), Material(WHITE)

    def of(self, primitive: Entry) -> tuple[Material, UvChoice]:
        if "material" not in primitive:
            return self._under_colors if "COLOR_0" in primitive.child(
                "attributes"
            ) else self._plain, UvChoice()
        material = primitive.target("material", "materials")
        if material.index not in self._materials:
            self._materials[material.index] = self._material(material)
        return self._materials[material.index]

    def _material(self, entry: Entry) -> tuple[Material, UvChoice]:
        pbr, unlit = entry.child("pbrMetallicRoughness"), entry.extension("KHR_materials_unlit") is not None
        *linear, alpha = pbr.numbers("baseColorFactor", (1.0, 1.0, 1.0, 1.0))
        metallic, roughness = pbr.number("metallicFactor", 1), pbr.number("roughnessFactor", 1)
        if "metallicRoughnessTexture" in pbr and not unlit and (metallic or roughness):
            # The factors only scale this map. Without it, their default of 1 would turn wood into metal.
            _, green, blue = self._textures.mean(pbr.child("metallicRoughnessTexture")) or (0, 1, 0)
            metallic, roughness = metallic * blue, roughness * green
        if (alpha_mode := entry.text("alphaMode", "OPAQUE")) not in _ALPHA_MODES:
            raise entry.error("its alphaMode must be OPAQUE, MASK or BLEND")
        reference = pbr.child("baseColorTexture")
        material = Material(
            (*linear_to_srgb(linear).tolist(), _clamped(alpha)),
            self._textures.texture(reference) if "baseColorTexture" in pbr else None,
            _clamped(metallic),
            _clamped(roughness),
            unlit,
            entry.flag("doubleSided"),
            alpha_mode=_ALPHA_MODES[alpha_mode],
            alpha_cutoff=_clamped(entry.number("alphaCutoff", 0.5)),
            name=entry.name,
        )
        return material, _uv_choice(reference)


def _clamped(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _uv_choice(reference: Entry) -> UvChoice:
    number, change = reference.integer("texCoord", 0), reference.extension("KHR_texture_transform")
    if change is None:
        return UvChoice(f"TEXCOORD_{number}")
    (offset_u, offset_v), (scale_u, scale_v) = (
        change.numbers("offset", (0, 0)),
        change.numbers("scale", (1, 1)),
    )
    angle = change.number("rotation", 0)
    cos, sin = math.cos(angle), math.sin(angle)
    # Anticlockwise as the picture is seen, where v points down.
    rows = (cos * scale_u, sin * scale_v, offset_u), (-sin * scale_u, cos * scale_v, offset_v)
    return UvChoice(f"TEXCOORD_{change.integer('texCoord', number)}", rows)
