"""From FBX materials, which ufbx gives in one form whatever their shader, to materials and their pictures' names."""

import math
from typing import Any

import numpy as np
import ufbx

from vsgpy.io.attributes import GREY, WHITE, finite
from vsgpy.io.fbx.binding import matrix_of
from vsgpy.io.fbx.reader import Picture
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.io.surfaces import clamped
from vsgpy.scene import Material, UvMapping
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb

_CLASSIC = ufbx.ShaderType.UNKNOWN, ufbx.ShaderType.FBX_LAMBERT, ufbx.ShaderType.FBX_PHONG
_FLIP = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])  # between uvs from the bottom and from the top


class Materials:
    """pictures: those of each material, by what they are for"""

    def __init__(self, source: Source, scene: Any) -> None:
        self.pictures: dict[Material, dict[str, Picture]] = {}
        self._source, self._is_linear = source, scene.metadata.exporter.name.startswith("BLENDER")
        self._surfaces: dict[tuple[object, ...], tuple[Material, str | None]] = {}
        self._contents: dict[object, bytes] = {}

    def surface(
        self, given: Any, has_uvs: bool, has_colors: bool, one_sided: bool
    ) -> tuple[Material, str | None]:
        """And the name of the uvs that its pictures use; None if it needs none."""
        if (key := (given and given.typed_id, has_uvs, has_colors, one_sided)) not in self._surfaces:
            if given is None:
                self._source.placeholders.add(material := Material(WHITE if has_colors else GREY))
                self._surfaces[key] = material, ""
            else:
                material, textures = self._material(given, has_colors), _textures(given) if has_uvs else {}
                self.pictures[material] = {use: self._picture(each) for use, each in textures.items()}
                self._surfaces[key] = material, next((each.uv_set for each in textures.values()), None)
            material.double_sided = not one_sided
        return self._surfaces[key]

    def _material(self, given: Any, has_colors: bool) -> Material:
        pbr, is_classic = given.pbr, given.shader_type in _CLASSIC
        color = self._color(pbr.base_color, GREY) * clamped(_number(pbr.base_factor, 1))
        if has_colors and np.ptp(color) == 0:  # an exporter's default
            color = np.array(WHITE)
        elif pbr.base_color.texture and not color.any():
            color = np.array(GREY)
        is_matte = is_classic and not self._color(pbr.specular_color, (0, 0, 0)).any()
        material = Material(
            (*color, _opacity(given, is_classic)),
            roughness=1 if is_matte else clamped(_number(pbr.roughness, 0.5)),
            metallic=clamped(_number(pbr.metalness, 0)),
            name=plain(given.name),
        )
        strength = clamped(_number(pbr.emission_factor, 1), 0, 1e6)
        material.emissive = self._color(pbr.emission_color, (0, 0, 0)) * min(strength, 1)
        material.emissive_strength = max(strength, 1)
        if given.features.pbr.enabled and given.features.transmission.enabled:
            material.transmission = clamped(_number(pbr.transmission_factor, 0))
        return material

    def _color(self, value: Any, default: tuple[float, ...]) -> Array:
        if not value.has_value:
            return np.array(default)
        color: Array = np.nan_to_num(value.value_vec4[:3], nan=1).clip(0, 1)
        return linear_to_srgb(color).clip(0, 1) if self._is_linear else color

    def _picture(self, texture: Any) -> Picture:
        names = dict.fromkeys(
            filter(None, (texture.relative_filename, texture.absolute_filename, texture.filename))
        )
        spellings = tuple(names) or (texture.name,)
        if texture.typed_id not in self._contents:
            content = texture.content
            self._contents[texture.typed_id] = self._contents.setdefault(
                content, content
            )  # equal ones are sent once
        if content := self._contents[texture.typed_id]:  # two pictures in a file may have one name
            spellings = (f"embedded/{hash(content):x}/" + spellings[0].replace("\\", "/").rpartition("/")[2],)
        moved = _FLIP @ matrix_of(texture.texture_to_uv)[np.ix_([0, 1, 3], [0, 1, 3])] @ _FLIP
        clamp = texture.wrap_u == texture.wrap_v == ufbx.WrapMode.CLAMP
        return Picture(spellings, content, clamp, UvMapping(0, finite(moved[:2])))


def _textures(given: Any) -> dict[str, Any]:
    """Of a layered texture, or a graph of shaders, the first picture."""
    pbr, fbx = given.pbr, given.fbx
    choices = {
        "color": [pbr.base_color, fbx.diffuse_color],
        "opacity": [pbr.opacity, fbx.transparency_color, fbx.transparency_factor],
        "normals": [pbr.normal_map, fbx.normal_map, fbx.bump],
        "glow": [pbr.emission_color],
        "rough": [] if given.shader_type in _CLASSIC else [pbr.roughness],
        "metal": [pbr.metalness],
        "occlusion": [pbr.ambient_occlusion],
    }
    found = {
        use: [
            file
            for each in maps
            if each.texture and each.texture_enabled
            for file in each.texture.file_textures
        ]
        for use, maps in choices.items()
    }
    return {use: files[0] for use, files in found.items() if files}


def _number(value: Any, default: float) -> float:
    return float(value.value_vec4.x) if value.has_value and math.isfinite(value.value_vec4.x) else default


def _opacity(given: Any, is_classic: bool) -> float:
    """Exporters disagree on the sense of the transparency, so one that would be invisible is opaque."""
    if given.pbr.opacity.has_value or not is_classic:
        return clamped(_number(given.pbr.opacity, 1)) or 1.0
    if (stated := given.props.find_prop("Opacity")) is not None and math.isfinite(stated.value_vec4.x):
        return clamped(stated.value_vec4.x) or 1.0
    color = given.fbx.transparency_color
    tint = float(np.nan_to_num(np.mean(color.value_vec4[:3]))) if color.has_value else 1.0
    return clamped(1 - tint * _number(given.fbx.transparency_factor, 0)) or 1.0
