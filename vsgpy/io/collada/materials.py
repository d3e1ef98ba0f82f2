"""From COLLADA's common effects to materials."""

from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from collada.material import Effect

from vsgpy.io.attributes import GREY, WHITE
from vsgpy.io.collada.document import Document
from vsgpy.io.collada.mending import mended_effect
from vsgpy.io.printable import plain, quoted
from vsgpy.io.surfaces import alpha_mode_for, clamped, roughness_for
from vsgpy.io.textures import texture_at
from vsgpy.scene import Material, Texture
from vsgpy.scene.arrays import Array
from vsgpy.scene.texture import Wrap

_LUMINANCE = 0.212671, 0.715160, 0.072169  # the specification's
_WRAPS: dict[str, Wrap] = {"MIRROR": "mirror", "CLAMP": "clamp", "BORDER": "clamp", "NONE": "clamp"}


class Surface(NamedTuple):
    """uv_name: what its textures call their uvs"""

    material: Material
    uv_name: str | None = None


class Materials:
    def __init__(self, document: Document) -> None:
        self._document, self._source = document, document.source
        self._surfaces: dict[tuple[object, bool], Surface] = {}
        self._opacities: dict[Material, float] = {}  # of those whose effect states one

    def surface(self, url: str | None, has_uvs: bool, has_colors: bool) -> Surface:
        """For a material's URL, or None where no material is bound."""
        if url is not None and (url, has_uvs) not in self._surfaces:
            try:
                self._surfaces[url, has_uvs] = self._surface(url, has_uvs)
            except ValueError as error:
                self._source.warn(f"loaded without the material {quoted(url)}: {error}", "Export it again")
                self._surfaces[url, has_uvs] = self.surface(None, has_uvs, has_colors)
        if url is None and (None, has_colors) not in self._surfaces:
            self._surfaces[None, has_colors] = Surface(
                Material(WHITE if has_colors else GREY, double_sided=True)
            )
            self._source.placeholders.add(self._surfaces[None, has_colors].material)
        return self._surfaces[url, has_colors if url is None else has_uvs]

    def finish(self) -> None:
        """Call once every surface has been asked for. Old exporters write 0 for opaque, where it means clear."""
        stated = set(self._opacities.values())
        is_inverted = 0 in stated and 1 not in stated
        for material, opacity in self._opacities.items():
            opacity = (1 - opacity if is_inverted else opacity) or 1.0
            material.color = (*material.color[:3], opacity)
            material.alpha_mode = alpha_mode_for(material.texture, opacity)

    def _surface(self, url: str, has_uvs: bool) -> Surface:
        if (element := self._document.get("material", url)) is None:
            raise ValueError("the file does not have it")
        urls = [each.get("url") for each in element.findall("instance_effect")]
        if (written := self._document.get("effect", urls[0] if urls else None)) is None:
            raise ValueError("the file does not have its effect")
        if written.find("profile_COMMON") is None:
            raise ValueError("an effect with no <profile_COMMON> is not supported")
        mended, maps = mended_effect(written)
        effect = self._document.decode(Effect, mended)
        texture, glow_texture = (
            self._texture(written, maps[slot]) if has_uvs and slot in maps else None
            for slot in ("diffuse", "emission")
        )
        color = _color(
            effect.diffuse if mended.find(".//diffuse") is not None else None, WHITE if texture else GREY
        )
        glow = _color(effect.emission, WHITE if glow_texture else (0, 0, 0))
        material = Material(double_sided=True, name=plain(element.get("name") or element.get("id", "")))
        if effect.shadingtype == "constant":  # its emission is all that it has
            material.color, material.texture, material.unlit = glow[:3], glow_texture, True
        else:
            material.color, material.texture = (*color[:3], color[3] or 1.0), texture
            material.emissive, material.emissive_texture = glow[:3], glow_texture
            material.roughness = _roughness(effect)
        material.alpha_mode = alpha_mode_for(material.texture, material.color[3])
        if "transparent" not in maps and (opacity := _opacity(effect, mended)) is not None:
            self._opacities[material] = opacity
        shown = maps.get("diffuse" if texture else "emission")
        return Surface(
            material, shown.get("texcoord", "") if shown is not None and any(material.textures) else None
        )

    def _texture(self, effect: Element, reference: Element) -> Texture | None:
        """A texture names a sampler, which names a surface, which names an image. Any step may be left out."""
        params = {each.get("sid"): each for each in effect.iter("newparam")}
        name, wraps = reference.get("texture", ""), ["", ""]
        if name in params and (sampler := params[name].find("sampler2D")) is not None:
            wraps = [sampler.findtext(axis, "").strip() for axis in ("wrap_s", "wrap_t")]
            direct = sampler.find("instance_image")  # in COLLADA 1.5
            name = sampler.findtext("source", "").strip() if direct is None else direct.get("url", "")
        if name in params:
            name = params[name].findtext("surface/init_from", name)
        image, surfaces = self._document.get("image", name), effect.findall(".//surface/init_from")
        if image is None and len(surfaces) == 1:  # a name that was edited in one place only
            image = self._document.get("image", surfaces[0].text)
        file = (
            ""
            if image is None
            else (image.findtext("init_from/ref") or image.findtext("init_from", "")).strip()
        )
        if not file:
            cause = f"loaded without the texture {quoted(name)}: it names no file, and embedded ones are not supported"
            self._source.warn(cause, "Export it with its pictures as files")
            return None
        path = self._document.find_picture(file)
        return texture_at(
            self._source, path, (_WRAPS.get(wraps[0], "repeat"), _WRAPS.get(wraps[1], "repeat"))
        )


def _color(value: Any, default: tuple[float, ...]) -> Array:
    """(4,), in 0..1."""
    channels = value if isinstance(value, tuple | list) and len(value) >= 3 else default
    color: Array = np.nan_to_num(np.append(channels, 1.0)[:4], nan=1).clip(0, 1)
    return color


def _number(value: Any, default: float) -> float:
    """A reference to a parameter comes as a list."""
    return (
        default
        if value is None or not np.isfinite(numbers := np.ravel(value)[:1]).any()
        else float(numbers[0])
    )


def _roughness(effect: Any) -> float:
    if effect.specular is not None and not _color(effect.specular, WHITE)[:3].any():
        return 1.0
    return 0.5 if effect.shininess is None else roughness_for(_number(effect.shininess, 0))


def _opacity(effect: Any, element: Element) -> float | None:
    """As the specification has it; None if the effect states none."""
    transparent, amount = element.find(".//transparent"), element.find(".//transparency")
    if transparent is None and amount is None:
        return None
    mode, color = (
        "" if transparent is None else transparent.get("opaque", ""),
        _color(effect.transparent, WHITE),
    )
    share = float(color[:3] @ _LUMINANCE if mode.startswith("RGB") else color[3])
    share = round(clamped(share * (1 if amount is None else _number(effect.transparency, 1))), 6)
    return 1 - share if mode.endswith("ZERO") else share
