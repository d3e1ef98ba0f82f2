"""All about a material, its inherited state and its draw that splits a batch."""

from typing import NamedTuple

from vsgpy.scene import Deformation, Material, Shader, Texture, UvMapping
from vsgpy.scene.material import PLAIN_MAPPINGS, SLOTS, SRGB_SLOTS
from vsgpy.scene.state_group import State
from vsgpy.scene.texture import RenderedTexture

OPAQUE, BLENDED, OVERLAY = range(3)  # phases, in the order drawn


class Map(NamedTuple):
    """A texture as one slot reads it. Used both as sRGB and as linear, it is on the device twice."""

    texture: Texture
    srgb: bool


class Program(NamedTuple):
    shader: Shader | None
    maps: tuple[Map | None, ...]  # by binding; empty if there are none
    mappings: tuple[UvMapping, ...] | None  # None if all are plain
    occlusion_strength: float
    cull: str
    depth_test: bool
    wireframe: bool
    unlit: bool
    mask: bool
    blend: bool

    @property
    def phase(self) -> int:
        return OVERLAY if not self.depth_test else BLENDED if self.blend else OPAQUE

    @property
    def is_plain(self) -> bool:
        """Whether neither the order of its draws, nor their culling, nor the order of tasks needs care."""
        rendered = any(item and isinstance(item.texture, RenderedTexture) for item in self.maps)
        return self.phase == OPAQUE and self.shader is None and not self.wireframe and not rendered

    @property
    def deforms(self) -> bool:
        return len(self.maps) > len(SLOTS)


def maps_of(
    material: Material, deformation: Deformation | None = None, all_slots: bool = False
) -> tuple[Map | None, ...]:
    textures = material.textures
    if deformation is None and not any(textures):
        return ()
    used = len(SLOTS) if all_slots or not material.unlit else 1
    maps = [
        Map(texture, slot in SRGB_SLOTS) if texture and index < used else None
        for index, (slot, texture) in enumerate(zip(SLOTS, textures, strict=True))
    ]
    if deformation is not None:
        maps += Map(deformation.table, False), Map(deformation.pose, False)
    return tuple(maps) if any(maps) else ()


def program_of(material: Material, state: State, deformation: Deformation | None) -> Program:
    maps = maps_of(material, deformation, all_slots=state.shader is not None)
    return Program(
        shader=state.shader,
        maps=maps,
        mappings=material.uv_mappings if maps and material.uv_mappings != PLAIN_MAPPINGS else None,
        occlusion_strength=material.occlusion_strength if material.occlusion_texture else 1.0,
        cull=state.cull or ("none" if material.double_sided else "back"),
        depth_test=state.depth_test,
        wireframe=state.wireframe,
        unlit=material.unlit,
        mask=material.alpha_mode == "mask",
        blend=material.blends,
    )
