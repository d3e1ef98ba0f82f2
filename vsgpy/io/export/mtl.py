"""The material library of an OBJ file, with the PBR statements that Blender and others read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.io.export import looks
from vsgpy.io.export.companions import GENERATOR
from vsgpy.io.export.output import Output
from vsgpy.io.export.parts import Part
from vsgpy.io.export.text import Names, one_line, one_word
from vsgpy.io.surfaces import average_color
from vsgpy.scene import Material, Texture, UvMapping
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import Color, linear_to_srgb, srgb_to_linear
from vsgpy.scene.material import SLOTS

NO_MATERIAL = "None"

_MOST_SHINE = 1000.0
_NEAR_AVERAGE = 0.05  # in any channel


class Look(NamedTuple):
    """A material as some parts use it.

    color: what is left for it to say, where the vertices have the rest
    textures: those that show, for each of SLOTS
    """

    material: Material
    color: Color
    textures: tuple[Texture | None, ...]

    @classmethod
    def of(cls, part: Part, color: Color, output: Output) -> "Look":
        if not any(part.material.textures):
            return cls(part.material, color, (None,) * len(SLOTS))
        return cls(part.material, color, tuple(looks.texture_of(part, output, slot) for slot in SLOTS))

    @property
    def mapping(self) -> UvMapping:
        """The one that is applied to the file's uvs: that of its first texture."""
        slot = next((slot for slot, texture in zip(SLOTS, self.textures, strict=True) if texture), None)
        return self.material.uv_mapping(slot) if slot else _PLAIN


_PLAIN = UvMapping()


class Library:
    """names: of each look in the file"""

    def __init__(self, used: Iterable[Look], output: Output) -> None:
        self._output, self._files = output, dict[tuple[object, ...], str]()
        entries = {
            look: (look.material.name, "".join(f"{line}\n" for line in self._statements(look)))
            for look in dict.fromkeys(used)
        }
        distinct = list(dict.fromkeys(entries.values()))
        names = dict(zip(distinct, _material_names([name for name, _ in distinct]), strict=True))
        self.names = {look: names[entry] for look, entry in entries.items()}
        self._text = "".join(f"\nnewmtl {name}\n{body}" for (_, body), name in names.items())

    def write(self) -> str:
        """Gives the file's name."""
        name, file = self._output.beside("", ".mtl")
        with file:
            file.write(f"# Written by {GENERATOR}\n{self._text}".encode())
        return name

    def _statements(self, look: Look) -> Iterator[str]:
        material, color = look.material, look.color
        base, finish, normal, occlusion, glow = (self._placement(look, slot) for slot in SLOTS)
        tint = looks.WHITE
        if base and _looks_like_a_stand_in(color, base[0]):
            tint, color = (*color[:3], 1.0), (1.0, 1.0, 1.0, color[3])
        yield f"Kd {_numbers(color[:3])}"
        yield f"d {color[3]:.6g}"
        yield "Ks 0.5 0.5 0.5"
        yield f"Ns {min(2 / max(material.roughness, 0.1) ** 4 - 2, _MOST_SHINE):.6g}"
        yield f"Pr {material.roughness:.6g}"
        yield f"Pm {material.metallic:.6g}"
        yield "illum 2"
        if base:
            texture = base[0]
            alpha = (
                (material.alpha_cutoff, material.color[3])
                if material.alpha_mode == "mask"
                else looks.shows_alpha(material)
            )
            yield (
                line := self._map(
                    "map_Kd", base, lambda: looks.base_picture(texture, material, tint), tint, alpha
                )
            )
            if texture.has_transparency and material.alpha_mode != "opaque":
                yield line.replace("map_Kd", "map_d", 1)
        if (
            any(material.emissive[:3])
            and material.emissive_strength
            and (glow or not material.emissive_texture)
        ):
            light = srgb_to_linear(material.emissive[:3]) * material.emissive_strength
            yield f"Ke {_numbers(linear_to_srgb(light / (peak := max(light.max(), 1.0))) * peak)}"
            if glow:
                yield self._map("map_Ke", glow, lambda: glow[0].pixels[..., :3])
        if finish:  # such a map takes the place of its constant
            yield self._map(
                "map_Pr", finish, lambda: _levels(finish[0], 1, 0, material.roughness), material.roughness
            )
            yield self._map(
                "map_Pm", finish, lambda: _levels(finish[0], 2, 0, material.metallic), material.metallic
            )
        if normal:
            scale = "" if material.normal_scale == 1 else f"-bm {material.normal_scale:.6g} "
            yield self._map("norm", (normal[0], scale + normal[1]), lambda: normal[0].pixels[..., :3])
        if occlusion:
            darkest = 1 - material.occlusion_strength
            yield self._map("map_ao", occlusion, lambda: _levels(occlusion[0], 0, darkest, 1), darkest)
        for layer in material.layers:
            self._output.left_out(f"the {str(layer.name).lower()} layer of materials")

    def _placement(self, look: Look, slot: str) -> tuple[Texture, str] | None:
        """The texture in a slot, with the options that place it on the file's uvs."""
        if (texture := look.textures[SLOTS.index(slot)]) is None:
            return None
        options = "-clamp on " if texture.wrap == ("clamp", "clamp") else ""
        if (own := look.material.uv_mapping(slot)) != look.mapping:
            applied, wanted = (np.array([*each.matrix, (0, 0, 1)]) for each in (look.mapping, own))
            (across, shear, right), (tilt, down, below), _ = relative = wanted @ np.linalg.pinv(applied)
            if (
                own.uv_set != look.mapping.uv_set
                or max(abs(shear), abs(tilt)) > 1e-6
                or not np.allclose(relative @ applied, wanted)
            ):
                self._output.left_out("maps that need uvs of their own")
                return None
            options += f"-s {_numbers([across, down, 1])} -o {_numbers([right, 1 - down - below, 0])} "
        looks.report_sampling(texture, True, self._output)
        return texture, options

    def _map(
        self, keyword: str, placed: tuple[Texture, str], pixels: Callable[[], Array], *settings: object
    ) -> str:
        """settings: all that the pixels depend on, besides the keyword and the texture"""
        texture, options = placed
        if (key := (keyword, texture, *settings)) not in self._files:
            self._files[key] = looks.written(pixels(), texture, self._output)
        # A reader that takes the options for part of the name still finds the file by what follows the slash.
        return f"{keyword} {options}{'./' if options else ''}{self._files[key]}"


def _material_names(wanted: list[str]) -> list[str]:
    """Some readers take only a name's first word, so a name keeps its spaces only if that word tells it apart."""
    lines, names = list(map(one_line, wanted)), Names("material", [NO_MATERIAL])
    firsts = [(line or "material").split()[0].casefold() for line in lines]
    uses = Counter([*firsts, NO_MATERIAL.casefold()])
    return [
        names.new(line if uses[first] == 1 else one_word(line))
        for line, first in zip(lines, firsts, strict=True)
    ]


def _looks_like_a_stand_in(color: Color, texture: Texture) -> bool:
    """Exporters put a grey or the picture's average beside a map, so readers do not multiply by those."""
    is_grey = max(color[:3]) - min(color[:3]) < 1e-5
    return is_grey or bool(np.abs(average_color(texture.pixels) - color[:3]).max() < _NEAR_AVERAGE)


def _levels(texture: Texture, channel: int, low: float, high: float) -> Array:
    """One channel as grey, stretched to lie between those shares of white."""
    table: Array = np.rint(np.linspace(255 * low, 255 * high, 256)).astype(np.uint8)[
        texture.pixels[..., channel]
    ]
    return table


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.6g}" for value in values)
