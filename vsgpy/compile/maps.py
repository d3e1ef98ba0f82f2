"""The textures of a material, and the bindings that they take."""

import warnings
from typing import NamedTuple

from vsgpy.compile.interface import FRAME_TEXTURES, MOST_TEXTURE_BINDINGS, TEXTURE_BINDINGS
from vsgpy.scene import Material, Texture
from vsgpy.scene.material import ALL_SLOTS, LAYER_SLOTS, SLOTS, SRGB_SLOTS
from vsgpy.scene.state_group import State
from vsgpy.scene.texture import RenderedTexture

_ALPHA_SLOTS = "specular_texture", "sheen_roughness_texture"  # any way of reading the colour suits them
_MOST_VISIBLE_FIRST = (
    "transmission_texture",
    "sheen_color_texture",
    "specular_color_texture",
    "clearcoat_texture",
    "iridescence_thickness_texture",
    "iridescence_texture",
    "anisotropy_texture",
    "thickness_texture",
    "specular_texture",
    "clearcoat_roughness_texture",
    "clearcoat_normal_texture",
    "sheen_roughness_texture",
)


class Map(NamedTuple):
    """A texture as one slot reads it. Read in two ways, it is on the device twice."""

    texture: Texture
    srgb: bool
    premultiplied: bool = False  # its colour is multiplied by its alpha on the device
    prefiltered: bool = False  # it is a Panorama, and the device holds what surfaces make of its light


class MaterialMaps(NamedTuple):
    """bindings: for each slot, with -1 for none. It is empty if each of SLOTS has its own, and there are no more"""

    by_binding: tuple[Map | None, ...] = ()
    bindings: tuple[int, ...] = ()

    @property
    def by_slot(self) -> tuple[Map | None, ...]:
        if not self.bindings:
            return self.by_binding[: len(SLOTS)]
        return tuple(None if binding < 0 else self.by_binding[binding] for binding in self.bindings)

    @property
    def extended_count(self) -> int:
        return len(self.by_binding) if len(self.by_binding) > TEXTURE_BINDINGS else 0


_NO_MAPS = MaterialMaps()


def maps_of(
    material: Material,
    state: State,
    deformation: tuple[Texture, ...],
    max_textures: int,
    field: Texture | None = None,
) -> MaterialMaps:
    """`max_textures` is the device's limit.

    deformation: its table and the scene's poses, if the draw has one
    field: it takes the first binding after the usual ones
    """
    textures = material.textures
    if not deformation and not any(textures):
        return _NO_MAPS
    used = len(SLOTS) if state.shader is not None or not material.unlit else 1
    maps = [
        Map(texture, slot in SRGB_SLOTS) if texture and index < used else None
        for index, (slot, texture) in enumerate(zip(SLOTS, textures, strict=False))
    ]
    if material.texture and state.shader is None and has_clear_texels(material):
        maps[0] = Map(material.texture, srgb=True, premultiplied=True)
    maps += (Map(texture, False) for texture in deformation)
    if field is not None:
        maps += *[None] * (TEXTURE_BINDINGS - len(maps)), Map(field, False)
    if len(textures) > len(SLOTS) and state.shader is None:
        return _with_layers(maps, material, min(max_textures - FRAME_TEXTURES, MOST_TEXTURE_BINDINGS))
    return MaterialMaps(tuple(maps)) if any(maps) else _NO_MAPS


def has_clear_texels(material: Material) -> bool:
    """That the material takes notice of. What a framebuffer has drawn is not known, so it must be asked for."""
    texture, mode = material.texture, material.alpha_mode
    if texture is None or mode == "opaque" or (mode == "mask" and not material.alpha_cutoff):
        return False
    return mode != "auto" if isinstance(texture, RenderedTexture) else texture.has_transparency


def _with_layers(core: list[Map | None], material: Material, room: int) -> MaterialMaps:
    """Slots that read one texture alike share a binding, and the layers' maps take those that are left."""
    bindings = {slot: core.index(item) for slot, item in zip(SLOTS, core, strict=False) if item}
    bound = [item if core.index(item) == index else None for index, item in enumerate(core)]
    bound += [None] * (room - len(bound))
    layers, lost = material.layers, []
    for slot in _MOST_VISIBLE_FIRST:
        if (texture := getattr(material, slot)) is None or LAYER_SLOTS[slot] not in layers:
            continue
        item = Map(texture, slot in SRGB_SLOTS)
        if slot in _ALPHA_SLOTS:
            item = next((each for each in bound if each and each.texture is texture), item)
        if item not in bound and None in bound:
            bound[bound.index(None)] = item
        if item in bound:
            bindings[slot] = bound.index(item)
        else:
            lost.append(slot)
    if lost:
        label = f"the material {material.name!r}" if material.name else "a material"
        warnings.warn(
            f"{label} is drawn without its {', '.join(lost)}: this device gives a material only {room} textures. "
            "Put maps that use different channels into one picture",
            stacklevel=1,
        )
    while bound and bound[-1] is None:
        bound.pop()
    return (
        MaterialMaps(tuple(bound), tuple(bindings.get(slot, -1) for slot in ALL_SLOTS)) if bound else _NO_MAPS
    )
