"""From MTL definitions to materials, as their authors saw them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vsgpy.io.attributes import GREY, WHITE, finite
from vsgpy.io.images import read_image
from vsgpy.io.obj.mtl import Definition, Map, material_name, parse_library, spellings_of
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import Source
from vsgpy.io.surfaces import alpha_mode_for, average_color, clamped, never_invisible, roughness_for
from vsgpy.scene import Material, Texture, UvMapping
from vsgpy.scene.arrays import Array
from vsgpy.scene.texture import Wrap

_NO_MATERIAL = {b"", b"none", b"(null)", b"default", b"off"}
_SAME_COLOR = 0.04  # in any channel


class Surface(NamedTuple):
    material: Material
    mapping: Map | None  # how the uvs are moved and scaled


class Materials:
    def __init__(self, source: Source, library_statements: list[bytes]) -> None:
        self._source = source
        self._definitions: dict[bytes, Definition] = {}
        self._surfaces: dict[tuple[bytes, bool, bool], Surface] = {}
        self._textures: dict[tuple[Path | None, Path | None, Wrap], Texture | None] = {}
        self._images: dict[Path | None, Array | None] = {None: None}
        self._undefined: dict[bytes, None] = {}
        source.expect(spellings_of(text) for text in library_statements if text)
        paths = [path for text in dict.fromkeys(library_statements) if text for path in self._find(text)]
        self._expects_all = bool(paths) and None not in paths
        if not library_statements:
            paths = [source.find_asset([source.path.with_suffix(".mtl").name], None)]
        for path in reversed(dict.fromkeys(filter(None, paths))):  # the first library that has a name wins
            data = source.read_asset(path, "material library")
            self._expects_all &= data is not None
            self._definitions |= parse_library(source, data or b"", path)
        self._in_lower_case = {name.lower(): value for name, value in self._definitions.items()}

    def expect(self, written_names: Iterable[bytes]) -> None:
        """Have the pictures of the materials that will be asked for fetched together."""
        for name in dict.fromkeys(written_names):
            for found in self._definition(material_name(name)).maps.values():
                self._source.expect([found.spellings], found.folder)

    def surface(self, written_name: bytes, has_uvs: bool, has_colors: bool) -> Surface:
        key = material_name(written_name), has_uvs, has_colors
        if key not in self._surfaces:
            self._surfaces[key] = self._surface(*key)
        return self._surfaces[key]

    def finish(self) -> None:
        """Call once every surface has been asked for."""
        materials = [surface.material for surface in self._surfaces.values()]
        if not any(material.color[3] for material in materials):
            for material in materials:  # the exporter took "d" for transparency
                material.color = material.color[:3]
        if self._undefined and self._expects_all:
            names = ", ".join(map(quoted, list(self._undefined)[:5]))
            self._source.warn(f"no material library defines {names}", "Add a newmtl, in UTF-8, for each")

    def _find(self, statement: bytes) -> list[Path | None]:
        """One statement may name several libraries, and a name may hold spaces."""
        if whole := self._source.find_asset(spellings_of(statement), None):
            return [whole]
        names = re.split(rb'(?i)(?:(?<=\.mtl)|(?<=\.mtl"))\s+', re.split(rb"\s#", statement)[0].strip())
        self._source.expect(map(spellings_of, names))
        return [self._source.find_asset(spellings_of(name), "material library") for name in names]

    def _definition(self, name: bytes) -> Definition:
        for spelling in (name, name.split(b" #")[0]):
            if found := self._definitions.get(spelling) or self._in_lower_case.get(spelling.lower()):
                return found
        if name.lower() not in _NO_MATERIAL:
            self._undefined[name] = None
        return Definition()

    def _surface(self, name: bytes, has_uvs: bool, has_colors: bool) -> Surface:
        definition = self._definition(name)
        numbers, maps = definition.numbers, definition.maps
        color_map, alpha_map = maps.get(b"map_kd") or maps.get(b"map_ka"), maps.get(b"map_d")
        texture = self._texture(color_map, alpha_map) if has_uvs else None
        color = _diffuse(numbers.get(b"kd"))
        # A grey Kd is the exporter's default, which the map replaced on the author's screen. Maya's is black.
        if min(color) == max(color) and (has_colors or (texture and color_map)):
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
            double_sided=True,
            alpha_mode=alpha_mode_for(texture, opacity),
            name=plain(name),
        )
        mapping = (color_map or alpha_map) if texture else None
        self._add_glow(material, definition, has_uvs)
        if has_uvs:
            self._add_normal_map(material, definition)
        material.uv_mappings = {
            slot: _relative(own, mapping)
            for slot, own in (("emissive_texture", maps.get(b"map_ke")), ("normal_texture", _bumps(maps)))
            if own and getattr(material, slot)
        }
        return Surface(material, mapping)

    def _add_glow(self, material: Material, definition: Definition, has_uvs: bool) -> None:
        glow = np.maximum(_channels(definition.numbers.get(b"ke", [0.0])), 0)
        if glow_map := definition.maps.get(b"map_ke"):
            material.emissive_texture = self._texture(glow_map, None) if has_uvs else None
            if material.emissive_texture is None:
                return  # Ke alone would light up the whole surface
            glow = glow if glow.any() else np.ones(3)
        strength = max(float(glow.max()), 1.0)
        material.emissive, material.emissive_strength = glow / strength, min(strength, 1e12)

    def _add_normal_map(self, material: Material, definition: Definition) -> None:
        """Blender and others name normal maps as bump maps, so the picture decides."""
        if (bumps := _bumps(definition.maps)) and (texture := self._texture(bumps, None)):
            red, green, blue = average_color(texture.pixels)
            if abs(red - 0.5) < 0.15 and abs(green - 0.5) < 0.15 and blue > 0.75:
                material.normal_texture = texture
                material.normal_scale = clamped(bumps.strength, -1e6, 1e6)

    def _texture(self, color_map: Map | None, alpha_map: Map | None) -> Texture | None:
        color_path, alpha_path = (
            self._source.find_asset(found.spellings, "texture", found.folder) if found else None
            for found in (color_map, alpha_map)
        )
        wrap: Wrap = "clamp" if color_map and color_map.clamp else "repeat"
        key = color_path, alpha_path, wrap
        if key not in self._textures:
            pixels, mask = self._image(color_path), self._image(alpha_path)
            if mask is not None and alpha_path != color_path:
                pixels = _with_alpha(pixels, mask)
            self._textures[key] = None
            if pixels is not None and (path := color_path or alpha_path):
                self._textures[key] = Texture(pixels, wrap=wrap, name=plain(path.name))
        return self._textures[key]

    def _image(self, path: Path | None) -> Array | None:
        if path is not None and path not in self._images:
            pixels = read_image(self._source, path)
            self._images[path] = None if pixels is None else never_invisible(pixels)
            self._source.progress(0.9)
        return self._images[path]


def _bumps(maps: dict[bytes, Map]) -> Map | None:
    return maps.get(b"norm") or maps.get(b"map_bump") or maps.get(b"bump")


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
    if dissolve is None:
        return clamped(1 - (transparency or 0)) or 1.0
    return 1.0 if dissolve == transparency == 0 else clamped(dissolve)


def _roughness(numbers: dict[bytes, list[float]]) -> float:
    if b"pr" in numbers:
        return clamped(numbers[b"pr"][0])
    if not any(numbers.get(b"ks", [1.0])):
        return 1.0
    return roughness_for(numbers[b"ns"][0]) if b"ns" in numbers else 0.5


def _with_alpha(pixels: Array | None, mask: Array) -> Array:
    """`pixels`, or white, with the alpha of `mask`; with its grey level if it is opaque."""
    alpha = mask[..., 3] if mask[..., 3].min() < 255 else mask[..., 1]
    result = np.full_like(mask, 255) if pixels is None else pixels.copy()
    rows, columns = (np.arange(result.shape[n]) * mask.shape[n] // result.shape[n] for n in (0, 1))
    result[..., 3] = alpha[rows][:, columns]
    return result
