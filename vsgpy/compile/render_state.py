"""All about a material, its inherited state and its draw that splits a batch."""

from enum import IntEnum
from typing import NamedTuple

from vsgpy.scene import Deformation, Material, Shader, Texture
from vsgpy.scene.material import PLAIN_MAPPINGS, SLOTS, SRGB_SLOTS
from vsgpy.scene.state_group import State
from vsgpy.scene.texture import RenderedTexture
from vsgpy.scene.vertices import HAS_UVS, HAS_UVS2

OCCLUSION_STRENGTH = 1 << len(SLOTS)  # a bit of `tabled`, after those of the slots


class Phase(IntEnum):
    """In the order drawn."""

    OPAQUE = 0
    TRANSLUCENT = 1  # blended pixel by pixel, in whatever order it is drawn
    SORTED = 2  # blended by a user's shader, and so drawn back to front
    OVERLAY = 3  # drawn over everything, back to front


class Alpha(IntEnum):
    """As shaders/constants.glsl has them."""

    OPAQUE = 0
    MASK = 1
    BLEND = 2


class Map(NamedTuple):
    """A texture as one slot reads it. Read in two ways, it is on the device twice."""

    texture: Texture
    srgb: bool
    premultiplied: bool = False  # its colour is multiplied by its alpha on the device


class PipelineKey(NamedTuple):
    """What a batch's pipelines depend on. The four from `slots` on have a bit for each slot."""

    shader: Shader | None
    arrays: int  # the vertex layout
    corners: int
    mirrored: bool
    cull: str
    depth_test: bool
    wireframe: bool
    unlit: bool
    alpha: Alpha
    slots: int  # it has a texture, and uvs for it
    second_uvs: int
    tabled: int  # its uvs are transformed by the material table
    mipmapped: int  # its texture has mipmaps
    deforms: bool
    premultiplied: bool  # its base map is
    partly_solid: bool  # it is blended, but some of it may be opaque


class RenderState(NamedTuple):
    shader: Shader | None
    maps: tuple[Map | None, ...]  # by binding; empty if there are none
    second_uvs: int
    tabled: int
    cull: str
    depth_test: bool
    wireframe: bool
    unlit: bool
    alpha: Alpha
    follows_vertex_alpha: bool  # though opaque, it is blended on vertices that have any transparency
    partly_solid: bool

    @property
    def phase(self) -> Phase:
        if not self.depth_test:
            return Phase.OVERLAY
        return (
            Phase.OPAQUE if self.alpha != Alpha.BLEND else Phase.SORTED if self.shader else Phase.TRANSLUCENT
        )

    @property
    def is_plain(self) -> bool:
        """Whether neither the order of its draws, nor their culling, nor the order of tasks needs care."""
        rendered = any(item and isinstance(item.texture, RenderedTexture) for item in self.maps)
        return self.phase == Phase.OPAQUE and self.shader is None and not self.wireframe and not rendered

    def pipeline_key(self, arrays: int, corners: int, mirrored: bool, clear_vertices: bool) -> PipelineKey:
        """Raises ValueError if a user's shader samples what is not there."""
        slots = sum(1 << slot for slot, item in enumerate(self.maps[: len(SLOTS)]) if item)
        for slot in self.shader.texture_slots if self.shader else ():
            if not slots >> slot & 1:
                raise ValueError(
                    f"a StateGroup's shader samples {SLOTS[slot]}, but a material below it has none"
                )
        second = self.second_uvs if arrays & HAS_UVS2 else 0
        slots &= -1 if arrays & HAS_UVS else second
        triangles = corners == 3
        return PipelineKey(
            shader=self.shader,
            arrays=arrays,
            corners=corners,
            mirrored=mirrored and triangles,
            cull=self.cull,
            depth_test=self.depth_test,
            wireframe=self.wireframe and triangles,
            unlit=self.unlit,
            alpha=Alpha.BLEND if clear_vertices else self.alpha,
            slots=slots,
            second_uvs=second & slots,
            tabled=self.tabled,
            deforms=len(self.maps) > len(SLOTS),
            mipmapped=slots
            & sum(item.texture.mipmaps << slot for slot, item in enumerate(self.maps) if item),
            premultiplied=bool(slots & 1 and self.maps[0] and self.maps[0].premultiplied),
            partly_solid=self.partly_solid,
        )


def maps_of(material: Material, state: State, deformation: Deformation | None) -> tuple[Map | None, ...]:
    textures = material.textures
    if deformation is None and not any(textures):
        return ()
    used = len(SLOTS) if state.shader is not None or not material.unlit else 1
    maps = [
        Map(texture, slot in SRGB_SLOTS) if texture and index < used else None
        for index, (slot, texture) in enumerate(zip(SLOTS, textures, strict=True))
    ]
    if material.texture and state.shader is None and _has_clear_texels(material):
        maps[0] = Map(material.texture, srgb=True, premultiplied=True)
    if deformation is not None:
        maps += Map(deformation.table, False), Map(deformation.pose, False)
    return tuple(maps) if any(maps) else ()


def render_state_of(material: Material, state: State, deformation: Deformation | None) -> RenderState:
    maps, second_uvs, tabled = maps_of(material, state, deformation), 0, 0
    if maps and material.uv_mappings is not PLAIN_MAPPINGS:
        for slot, (item, mapping) in enumerate(zip(maps, material.uv_mappings, strict=False)):
            if item:
                second_uvs |= mapping.uv_set << slot
                tabled |= (mapping.matrix != PLAIN_MAPPINGS[slot].matrix) << slot
    if material.occlusion_texture and material.occlusion_strength != 1:
        tabled |= OCCLUSION_STRENGTH
    return RenderState(
        shader=state.shader,
        maps=maps,
        second_uvs=second_uvs,
        tabled=tabled,
        cull=state.cull or ("none" if material.double_sided else "back"),
        depth_test=state.depth_test,
        wireframe=state.wireframe,
        unlit=material.unlit,
        alpha=(alpha := _alpha_of(material, state)),
        follows_vertex_alpha=alpha == Alpha.OPAQUE
        and material.alpha_mode in ("auto", "blend")
        and not state.shader,
        partly_solid=alpha != Alpha.MASK and material.color[3] == 1,
    )


def _alpha_of(material: Material, state: State) -> Alpha:
    if material.alpha_mode == "mask":
        return Alpha.MASK if material.alpha_cutoff else Alpha.OPAQUE
    if material.alpha_mode == "blend" and state.shader is None:  # what is in fact opaque need not pay for it
        return Alpha.BLEND if material.color[3] < 1 or _has_clear_texels(material) else Alpha.OPAQUE
    return Alpha.BLEND if material.blends else Alpha.OPAQUE


def _has_clear_texels(material: Material) -> bool:
    """That the material takes notice of. What a framebuffer has drawn is not known, so it must be asked for."""
    texture, mode = material.texture, material.alpha_mode
    if texture is None or mode == "opaque" or (mode == "mask" and not material.alpha_cutoff):
        return False
    return mode != "auto" if isinstance(texture, RenderedTexture) else texture.has_transparency
