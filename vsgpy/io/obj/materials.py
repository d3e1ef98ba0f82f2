"""From MTL definitions to materials, as their authors saw them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vsgpy.io.attributes import GREY, WHITE, finite
from vsgpy.io.obj.libraries import Libraries
from vsgpy.io.obj.maps import Maps
from vsgpy.io.obj.mtl import Definition, Map, material_name
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import Source
from vsgpy.io.surfaces import alpha_mode_for, average_color, clamped, roughness_for
from vsgpy.scene import Material, UvMapping

_SAME_COLOR = 0.04  # in any channel
_MAYAS_MODEL = 4  # of illumination
_PACKED = {b"map_orm": (b"map_ao", b"map_pr", b"map_pm"), b"map_rma": (b"map_pr", b"map_pm", b"map_ao")}
_SHOWN = {b"norm", b"bump", *_PACKED, *(b"map_" + end for end in b"kd ka d tr ke ns pr pm ao".split())}


class Use(NamedTuple):
    """A material's name, and what the faces that have it bring."""

    name: bytes
    has_uvs: bool
    color_channels: int  # of their vertices: 0, 3 or 4
    one_sided: bool


class Surface(NamedTuple):
    material: Material
    mapping: Map | None  # how the uvs are moved and scaled


class Materials:
    def __init__(self, source: Source, libraries: Libraries) -> None:
        self._source, self._maps, self._libraries = source, Maps(source), libraries
        self._surfaces: dict[Use, Surface] = {}
        self._named: dict[tuple[str, ...], None] = {}  # the files of the maps of the materials in use

    def expect(self, written_names: Iterable[bytes]) -> None:
        """Have the pictures of the materials that will be asked for fetched together."""
        for name in dict.fromkeys(written_names):
            for keyword, found in self._libraries.definition(material_name(name)).maps.items():
                if keyword in _SHOWN:
                    self._source.expect([found.spellings], found.folder)

    def surface(self, use: Use) -> Surface:
        use = use._replace(name=material_name(use.name))
        if use not in self._surfaces:
            self._surfaces[use] = self._surface(use)
        return self._surfaces[use]

    def finish(self) -> None:
        """Call once every surface has been asked for."""
        materials = [surface.material for surface in self._surfaces.values()]
        if not any(material.color[3] for material in materials):
            for material in materials:  # the exporter took "d" for transparency
                material.color = material.color[:3]
        self._libraries.finish()
        if unused := [spellings[0] for spellings in self._named if spellings not in self._maps.used]:
            names = ", ".join(map(quoted, unused[:5])) + (
                f" and {len(unused) - 5} more" if unused[5:] else ""
            )
            cause = f"loaded without {names}: such a map is not supported, or its faces have no uvs"
            self._source.warn(cause, "Export uvs, and maps of colour, normals, roughness and metal")

    def _surface(self, use: Use) -> Surface:
        definition = self._libraries.definition(use.name)
        self._named |= dict.fromkeys(each.spellings for each in definition.maps.values())
        numbers, maps = definition.numbers, definition.maps
        color_map, alpha_map = maps.get(b"map_kd") or maps.get(b"map_ka"), maps.get(b"map_d")
        inverted, alpha_map = alpha_map is None, alpha_map or maps.get(b"map_tr")
        texture = self._maps.colors(color_map, alpha_map, inverted) if use.has_uvs else None
        color = _diffuse(numbers.get(b"kd"))
        # A grey Kd is the exporter's default, which the map replaced on the author's screen. Maya's is black.
        if min(color) == max(color) and (use.color_channels or (texture and color_map)):
            color = WHITE
        elif texture and color_map and np.abs(average_color(texture.pixels) - color).max() < _SAME_COLOR:
            color = WHITE  # SketchUp's stand-in for the texture
        elif color_map and not any(color):
            color = GREY
        opacity = _opacity(numbers)
        material = Material(
            (*color, opacity),
            texture,
            metallic=clamped(numbers.get(b"pm", [0.0])[0]),
            roughness=_roughness(numbers),
            double_sided=not use.one_sided,
            alpha_mode="blend" if use.color_channels == 4 else alpha_mode_for(texture, opacity),
            name=plain(use.name),
        )
        if not numbers and not maps:
            self._source.placeholders.add(material)
        mapping = (color_map or alpha_map) if texture else None
        self._add_glow(material, definition, use.has_uvs)
        if use.has_uvs:
            placed = {
                "emissive_texture": maps.get(b"map_ke"),
                "normal_texture": self._add_normal_map(material, maps),
                "metallic_roughness_texture": self._add_finish(material, definition),
                "occlusion_texture": self._add_occlusion(material, maps),
            }
            material.uv_mappings = {
                slot: _relative(own, mapping)
                for slot, own in placed.items()
                if own and getattr(material, slot)
            }
        return Surface(material, mapping)

    def _add_glow(self, material: Material, definition: Definition, has_uvs: bool) -> None:
        glow = np.maximum(_channels(definition.numbers.get(b"ke", [0.0])), 0)
        if glow_map := definition.maps.get(b"map_ke"):
            material.emissive_texture = self._maps.colors(glow_map) if has_uvs else None
            if material.emissive_texture is None:
                return  # Ke alone would light up the whole surface
            glow = glow if glow.any() else np.ones(3)
        strength = max(float(glow.max()), 1.0)
        material.emissive, material.emissive_strength = glow / strength, min(strength, 1e12)

    def _add_normal_map(self, material: Material, maps: dict[bytes, Map]) -> Map | None:
        if bumps := maps.get(b"norm") or maps.get(b"bump"):
            material.normal_texture = self._maps.normals(bumps)
            material.normal_scale = clamped(bumps.strength, -1e6, 1e6)
        return bumps

    def _add_finish(self, material: Material, definition: Definition) -> Map | None:
        """A map of roughness or metal replaces its constant, which exporters leave at its default."""
        maps, exponent = definition.maps, None
        rough, metal = (_map_of(maps, keyword) for keyword in (b"map_pr", b"map_pm"))
        if rough is None and (rough := maps.get(b"map_ns")):
            exponent = definition.numbers.get(b"ns", [0.0])[0] or 1000.0
        rough, metal = (each if each and self._maps.exists(each) else None for each in (rough, metal))
        material.metallic_roughness_texture = self._maps.finish(rough, metal, exponent)
        material.roughness, material.metallic = (
            1 if rough else material.roughness,
            1 if metal else material.metallic,
        )
        return rough or metal

    def _add_occlusion(self, material: Material, maps: dict[bytes, Map]) -> Map | None:
        if shade := _map_of(maps, b"map_ao"):
            material.occlusion_texture = self._maps.levels(shade)
        return shade


def _map_of(maps: dict[bytes, Map], keyword: bytes) -> Map | None:
    """A map of its own, or else its channel of a picture that holds three."""
    packed = (
        replace(maps[holder], channel=b"rgb"[held.index(keyword) :][:1])
        for holder, held in _PACKED.items()
        if holder in maps
    )
    return maps.get(keyword) or next(packed, None)


def _relative(own: Map, applied: Map | None) -> UvMapping:
    """For a map with its own -o and -s, on uvs that have had those of another and are counted from the top."""
    scale, offset = np.array(own.scale), np.array(own.offset)
    if applied is not None:
        scale = scale / applied.scale
        offset = offset - scale * applied.offset
    rows = finite(np.array([[scale[0], 0, offset[0]], [0, scale[1], 1 - scale[1] - offset[1]]]))
    return UvMapping(0, rows)


def _channels(numbers: list[float]) -> list[float]:
    return numbers[:3] if len(numbers) >= 3 else numbers[:1] * 3


def _diffuse(numbers: list[float] | None) -> tuple[float, ...]:
    if numbers is None:
        return GREY
    channels = _channels(numbers)
    full = 255 if max(channels) > 2 else 1
    return tuple(clamped(channel / full) for channel in channels)


def _opacity(numbers: dict[bytes, list[float]]) -> float:
    """Exporters write Tr both as 1 - d and as d, so it counts only alone, and never for invisible."""
    dissolve, transparency = numbers.get(b"d", [None])[0], numbers.get(b"tr", [None])[0]
    if dissolve is transparency is None and b"tf" in numbers and numbers.get(b"illum") == [_MAYAS_MODEL]:
        return clamped(sum(_channels(numbers[b"tf"])) / 3) or 1.0  # Maya writes its opacity there
    if dissolve is None:
        return clamped(1 - (transparency or 0)) or 1.0
    return 1.0 if dissolve == transparency == 0 else clamped(dissolve)


def _roughness(numbers: dict[bytes, list[float]]) -> float:
    if b"pr" in numbers:
        return clamped(numbers[b"pr"][0])
    if not any(numbers.get(b"ks", [1.0])):
        return 1.0
    return roughness_for(numbers[b"ns"][0]) if b"ns" in numbers else 0.5
