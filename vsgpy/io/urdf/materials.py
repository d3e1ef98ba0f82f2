"""URDF's materials: defined in a visual, or named there and defined elsewhere."""

from xml.etree.ElementTree import Element

import numpy as np

from vsgpy.io.attributes import GREY, WHITE
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import Source
from vsgpy.io.surfaces import alpha_mode_for
from vsgpy.io.textures import texture_at
from vsgpy.io.urdf.files import Files
from vsgpy.io.urdf.values import numbers_of
from vsgpy.scene import Material


class Materials:
    """undefined: the names that visuals gave, and nothing defines"""

    def __init__(self, source: Source, files: Files, root: Element) -> None:
        self._source, self._files = source, files
        # A name means the robot's own definition, or else the first in any visual.
        elements = filter(_defines, root.findall("material") + root.findall("link/visual/material"))
        self._named = {name: each for each in reversed(list(elements)) if (name := each.get("name"))}
        self._materials: dict[tuple[object, ...], Material] = {}
        self._grey = Material(GREY, double_sided=True)
        self.undefined: dict[str, None] = {}

    def definition(self, visual: Element) -> Element | None:
        if (element := visual.find("material")) is None or _defines(element):
            return element
        if (name := element.get("name", "")) and name not in self._named:
            self.undefined[name] = None
        return self._named.get(name)

    def material(self, definition: Element | None, has_uvs: bool) -> Material:
        if definition is None:
            return self._grey
        name, picture = definition.get("name", ""), _picture_of(definition) if has_uvs else ""
        with self._source.blaming(f"material {quoted(name)}"):
            color = _color_of(definition)
        if (key := (name, color, picture)) not in self._materials:
            texture = texture_at(self._source, self._files.texture(picture)) if picture else None
            self._materials[key] = Material(
                (*WHITE, color[3]) if texture else color,  # as in RViz, a texture replaces the colour
                texture,
                double_sided=True,
                alpha_mode=alpha_mode_for(texture, color[3]),
                name=plain(name),
            )
        return self._materials[key]


def _defines(material: Element) -> bool:
    return material.find("color[@rgba]") is not None or bool(_picture_of(material))


def _picture_of(material: Element) -> str:
    texture = material.find("texture")
    return "" if texture is None else texture.get("filename", "").strip()


def _color_of(material: Element) -> tuple[float, ...]:
    if (element := material.find("color[@rgba]")) is None:
        return (*GREY, 1.0)
    color = np.append(numbers_of(element, "rgba", 3, 4), 1)[:4]
    if color[:3].max() > 2:  # written by hand, from 0 to 255
        color[:3] /= 255
    return tuple(color.clip(0, 1).tolist())
