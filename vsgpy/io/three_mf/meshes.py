"""From a 3MF mesh, and the colours and textures of its triangles, to draws. Bad data raises ValueError."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from vsgpy.io.archive import Archive
from vsgpy.io.attributes import GREY, WHITE, top_left_uvs, with_alpha
from vsgpy.io.printable import plain, quoted
from vsgpy.io.repairs import Repairs
from vsgpy.io.source import Source
from vsgpy.io.surfaces import alpha_mode_for
from vsgpy.io.textures import texture_at
from vsgpy.io.three_mf.parts import NONE, Part
from vsgpy.io.welding import groups, weld
from vsgpy.scene import Material, Texture, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb, srgb_to_linear
from vsgpy.scene.texture import Wrap

_WRAPS: dict[str, Wrap] = {"mirror": "mirror", "clamp": "clamp", "none": "clamp"}


class _Properties(NamedTuple):
    """What the indices into one group choose: (n, 4) colours, with a name each if they are materials; or (n, 2) uvs."""

    values: Array
    names: list[str] | None = None
    texture: Texture | None = None


class Meshes:
    def __init__(self, source: Source, archive: Archive, repairs: Repairs) -> None:
        self._source, self._archive, self._repairs = source, archive, repairs
        self._groups: dict[Element, _Properties | None] = {}
        self._materials: dict[tuple[object, ...], Material] = {}
        self._unpacked: set[str] = set()

    def draws(self, part: Part, holder: Element, mesh: Element, name: str) -> list[VertexIndexDraw]:
        if mesh.find("beamlattice") is not None:
            self._source.warn(
                "loaded without its beam lattices, which are not supported", "Export them as meshes"
            )
        arrays = {each.tag: part.arrays[each] for each in mesh if each in part.arrays}
        if not len(rows := arrays.get("triangles", np.empty(0))):
            return []
        positions, usable = self._repairs.positions(arrays.get("vertices", np.empty((0, 3))))
        if not 0 <= rows[:, :3].min() <= rows[:, :3].max() < len(positions):
            raise ValueError(f"a triangle has a vertex that is not among its {len(positions)}")
        if usable is not None:
            rows = rows[usable[rows[:, :3]].all(axis=1)]
        group, choices = rows[:, 3].copy(), rows[:, 4:].copy()
        is_plain = choices[:, 0] == NONE
        group[is_plain | (group == NONE)] = int(holder.get("pid") or NONE)
        choices[is_plain] = int(holder.get("pindex") or 0)
        choices = np.where(choices == NONE, choices[:, :1], choices)
        return [
            VertexIndexDraw(positions[used], indices, None, uvs, colors, material, name=name)
            for number, own in groups(group)
            for indices, used, uvs, colors, material in self._pieces(
                part, number, rows[own, :3], choices[own]
            )
        ]

    def _pieces(
        self, part: Part, number: int, triangles: Array, choices: Array
    ) -> Iterator[tuple[Array, Array, Array | None, Array | None, Material]]:
        """For the triangles of one group: indices, the vertices in use, their uvs and colours, and a material."""
        properties = None if number == NONE else self._properties(part, str(number))
        if properties is not None and not 0 <= choices.min() <= choices.max() < len(properties.values):
            cause = f"loaded without the colours of group {number}: an index is not among its {len(properties.values)}"
            self._source.warn(cause, "Export it again")
            properties = None
        if properties is None:
            indices, (used,) = weld(triangles.ravel())
            self._source.placeholders.add(material := self._material(GREY))
            yield indices, used, None, None, material
        elif properties.texture is None and (properties.names or not np.ptp(choices)):
            for choice, rows in groups(choices[:, 0]):
                indices, (used,) = weld(triangles[rows].ravel())
                color, name = (
                    tuple(properties.values[choice] / 255),
                    properties.names[choice] if properties.names else "",
                )
                yield indices, used, None, None, self._material((*color[:3], color[3] or 1.0), name)
        else:
            indices, (used, chosen) = weld(triangles.ravel(), choices.ravel())
            values, material = properties.values[chosen], self._material(WHITE, "", properties.texture)
            if properties.texture is None:
                yield indices, used, None, with_alpha(values[:, :3], values[:, 3:]), material
            else:
                yield indices, used, values, None, material

    def _material(self, color: tuple[float, ...], name: str = "", texture: Texture | None = None) -> Material:
        if (key := (color, name, texture)) not in self._materials:
            mode = alpha_mode_for(texture)
            self._materials[key] = Material(color, texture, double_sided=True, alpha_mode=mode, name=name)
        return self._materials[key]

    def _properties(self, part: Part, number: str) -> _Properties | None:
        """None has had its warning."""
        if (group := part.resources.get(number)) is None:
            self._source.warn(
                f"loaded without the colours of group {quoted(number)}, which it lacks", "Export it again"
            )
            return None
        if group not in self._groups:
            self._groups[group] = None  # in case it is made of itself
            try:
                self._groups[group] = self._read(part, group)
            except (ValueError, IndexError, OverflowError) as error:
                self._source.warn(
                    f"loaded without the colours of group {quoted(number)}: {error}", "Export it again"
                )
        return self._groups[group]

    def _read(self, part: Part, group: Element) -> _Properties | None:
        if group.tag == "basematerials":
            return _Properties(
                _colors(group, "displaycolor"), [plain(each.get("name", "")) for each in group]
            )
        if group.tag == "colorgroup":
            return _Properties(_colors(group, "color"))
        if group.tag == "texture2dgroup":
            uvs = np.array([(each.get("u", ""), each.get("v", "")) for each in group], float).reshape(-1, 2)
            texture = self._texture(part, part.resources.get(group.get("texid", ""), Element("texture2d")))
            return (
                _Properties(top_left_uvs(self._repairs.filled("uv", uvs)), None, texture) if texture else None
            )
        if group.tag == "compositematerials":
            return self._mixtures(part, group)
        if group.tag == "multiproperties":
            return self._layers(part, group)
        raise ValueError(f"<{group.tag}> is not supported")

    def _mixtures(self, part: Part, group: Element) -> _Properties | None:
        if (base := self._properties(part, group.get("matid", ""))) is None or base.texture:
            return None
        colors = base.values[[*map(int, group.get("matindices", "").split())]] / 255
        shares = _table(group, "values", len(colors)).clip(0)
        shares[~shares.any(axis=1)] = 1
        mixed = linear_to_srgb(shares / shares.sum(axis=1, keepdims=True) @ srgb_to_linear(colors))
        return _Properties((255 * mixed + 0.5).astype(np.uint8))

    def _layers(self, part: Part, group: Element) -> _Properties | None:
        """The topmost texture; or with none, the colours, each laid over those below it."""
        layers = [self._properties(part, number) for number in group.get("pids", "").split()]
        choices = _table(group, "pindices", len(layers)).astype(np.intp).T
        chosen = [
            each._replace(values=each.values[own]) for each, own in zip(layers, choices, strict=True) if each
        ]
        if textured := [each for each in chosen if each.texture]:
            return textured[-1]
        if not chosen:
            return None
        colors = chosen[0].values.astype(float)
        for layer in chosen[1:]:
            colors += (np.maximum(layer.values, (0, 0, 0, 255)) - colors) * layer.values[:, 3:] / 255
        return _Properties((colors + 0.5).astype(np.uint8))

    def _texture(self, part: Part, element: Element) -> Texture | None:
        if (member := self._archive.find(path := element.get("path", ""), part.name)) is None:
            self._source.warn(
                f"loaded without the texture {quoted(path)}: it is not in the archive", "Export it again"
            )
            return None
        if member not in self._unpacked:
            self._unpacked.add(member)
            self._source.embed(member, self._archive.read(member))
        across, down = (_WRAPS.get(element.get(name, ""), "repeat") for name in ("tilestyleu", "tilestylev"))
        return texture_at(self._source, self._source.find_asset([member], "texture"), (across, down))


def _colors(group: Element, attribute: str) -> Array:
    texts = [each.get(attribute, "").strip().removeprefix("#") for each in group]
    if wrong := [text for text in texts if len(text) not in (6, 8)]:
        raise ValueError(f"{quoted(wrong[0])} is not a colour")
    return np.frombuffer(bytes.fromhex("".join(text.ljust(8, "F") for text in texts)), np.uint8).reshape(
        -1, 4
    )


def _table(group: Element, attribute: str, width: int) -> Array:
    """A row for each child. Numbers that it leaves out are zero."""
    rows = [(each.get(attribute, "").split() + ["0"] * width)[:width] for each in group]
    return np.array(rows, float).reshape(len(rows), width)
