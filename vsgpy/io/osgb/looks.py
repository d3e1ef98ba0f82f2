"""From OpenGL's fixed-function state to materials."""

from typing import Any, NamedTuple

from vsgpy.io.attributes import GREY, WHITE
from vsgpy.io.osgb import pictures
from vsgpy.io.osgb.records import ImageRecord, MaterialRecord, Mesh, State, TextureRecord
from vsgpy.io.osgb.state_fields import TRANSPARENT_BIN
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.io.surfaces import alpha_mode_for, clamped
from vsgpy.scene import Material, Texture
from vsgpy.scene.arrays import Array
from vsgpy.scene.texture import Wrap

_ON, _OVERRIDE, _PROTECTED, _INHERIT = 1, 2, 4, 8
_LIGHTING, _ALPHA_TEST, _BLEND, _TEXTURE_2D = 0x0B50, 0x0BC0, 0x0BE2, 0x0DE1
_NEAREST = 0x2600
_WRAPS: dict[int, Wrap] = {0x2901: "repeat", 0x8370: "mirror"}  # the rest are ways to clamp


def inherited(above: State, own: State | None) -> State:
    """The state of a node that sets `own`."""
    if not own or not above:
        return own or above
    return above | {
        key: setting
        for key, setting in own.items()
        if not setting.bits & _INHERIT
        and (setting.bits & _PROTECTED or key not in above or not above[key].bits & _OVERRIDE)
    }


class Look(NamedTuple):
    """A material, and which of a mesh's arrays it uses."""

    material: Material
    uvs: Array | None
    uses_colors: bool


class Looks:
    """The materials and textures of one file, each made once.

    side: reduces each picture to about this squared
    """

    def __init__(self, source: Source, side: int | None) -> None:
        self.damaged: list[str] = []  # names of the embedded pictures that could not be decoded
        self._source, self._side = source, side
        self._pixels: dict[ImageRecord | str, Array | None] = {}
        self._jpegs: dict[ImageRecord | str, bytes | None] = {}
        self._textures: dict[tuple[Any, ...], Texture] = {}
        self._materials: dict[tuple[Any, ...], Material] = {}

    def of(self, mesh: Mesh, state: State) -> Look:
        texture, uvs = self._first_texture(mesh, state)
        paint: MaterialRecord | None = _attribute(state, MaterialRecord)
        # A survey's photographs have the light in them, although its files leave lighting on.
        lit = texture is None and mesh.normals is not None and _is_on(state, _LIGHTING, default=True)
        uses_colors = mesh.colors is not None and (
            paint is None or paint.uses_vertex_colors or not (lit or texture)
        )
        see_through = any(_is_on(state, key) for key in (_BLEND, _ALPHA_TEST, TRANSPARENT_BIN))
        diffuse = [clamped(value) for value in paint.diffuse] if paint else [*GREY, 1.0]
        opacity = diffuse[3] if see_through and not uses_colors else 1.0
        color = (*(WHITE if texture or uses_colors else diffuse[:3]), opacity)
        key = color, texture, lit, see_through, uses_colors
        if key not in self._materials:
            blended = "blend" if uses_colors and _is_on(state, _BLEND) else alpha_mode_for(texture, opacity)
            self._materials[key] = Material(
                color,
                texture,
                unlit=not lit,
                double_sided=True,
                alpha_mode=blended if see_through else "opaque",
            )
        return Look(self._materials[key], uvs, uses_colors)

    def _first_texture(self, mesh: Mesh, state: State) -> tuple[Texture | None, Array | None]:
        for unit, uvs in mesh.uvs.items():
            record = _attribute(state, TextureRecord, unit)
            wanted = record and record.image and len(uvs) and _is_on(state, _TEXTURE_2D, unit, default=True)
            if wanted and (texture := self._texture(record, record.image)):
                return texture, uvs
        return None, None

    def _texture(self, record: TextureRecord, image: ImageRecord) -> Texture | None:
        identity = image.file_name if image.data is None else image
        if identity not in self._pixels:
            self._pixels[identity], self._jpegs[identity] = pictures.decode(self._source, image, self._side)
            if self._pixels[identity] is None and image.data is not None:
                self.damaged.append(image.file_name)
        if (pixels := self._pixels[identity]) is None:
            return None
        wrap = _WRAPS.get(record.wrap_s, "clamp"), _WRAPS.get(record.wrap_t, "clamp")
        key = identity, wrap, record.mag_filter == _NEAREST, record.min_filter == _NEAREST
        if key not in self._textures:
            self._textures[key] = Texture(
                pixels,
                wrap=wrap,
                filter="nearest" if record.mag_filter == _NEAREST else "linear",
                min_filter="nearest" if record.min_filter == _NEAREST else "linear",
                name=plain(image.file_name),
                jpeg=self._jpegs[identity],
            )
        return self._textures[key]


def _attribute(state: State, kind: type, unit: int | None = None) -> Any:
    setting = state.get((kind, unit))
    return setting and setting.attribute


def _is_on(state: State, capability: int | str, unit: int | None = None, default: bool = False) -> bool:
    setting = state.get((capability, unit))
    return default if setting is None or setting.bits & _INHERIT else bool(setting.bits & _ON)
