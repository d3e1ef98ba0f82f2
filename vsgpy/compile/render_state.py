"""All about a material, its inherited state and its draw that splits a batch."""

from enum import IntEnum
from typing import NamedTuple

from vsgpy.compile.coloring import FROM_TEXTURE, Coloring
from vsgpy.compile.maps import MaterialMaps, has_clear_texels, maps_of
from vsgpy.scene import Material, Shader, Texture
from vsgpy.scene.material import ALL_SLOTS, PLAIN_MAPPINGS, SLOTS, Layer
from vsgpy.scene.state_group import Form, State
from vsgpy.scene.strips import arc_steps
from vsgpy.scene.texture import RenderedTexture
from vsgpy.scene.vertices import HAS_UVS, HAS_UVS2

OCCLUSION_STRENGTH = 1 << len(ALL_SLOTS)  # a bit of `tabled`, after those of the slots
TRANSMITS, CATCHES_SHADOWS = int(Layer.TRANSMISSION), int(Layer.SHADOW_CATCHER)

ROUND, SIZED_IN_SCENE = 1, 2  # the bits of `points`, as shaders/constants.glsl has them


class Phase(IntEnum):
    """In the order drawn."""

    OPAQUE = 0
    SHADOW_CATCHER = 1  # it darkens what has been drawn, and hides nothing
    TRANSMISSIVE = 2  # it shows a picture of what is behind it, and so hides that as an opaque surface does
    TRANSLUCENT = 3  # blended pixel by pixel, in whatever order it is drawn
    SORTED = 4  # sprites, and what a user's shader blends: drawn back to front
    OVERLAY = 5  # drawn over everything, back to front


class Alpha(IntEnum):
    """As shaders/constants.glsl has them."""

    OPAQUE = 0
    MASK = 1
    BLEND = 2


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
    layers: int
    bindings: tuple[int, ...]  # see MaterialMaps
    binding_count: int  # 0 if it has no more than every material does
    receives_shadows: bool
    field: int  # see coloring.py
    points: int
    form: Form
    clip_planes: int
    annotation: bool
    culls_small: bool = False  # a view sets it, where it knows the triangles to be tiny

    @property
    def counts_vertices(self) -> bool:
        """Whether its shader looks something up by the vertex's number."""
        return self.deforms or bool(self.field & FROM_TEXTURE)


class RenderState(NamedTuple):
    shader: Shader | None
    maps: MaterialMaps
    second_uvs: int
    tabled: int
    cull: str
    depth_test: bool
    wireframe: bool
    unlit: bool
    alpha: Alpha
    follows_vertex_alpha: bool  # though opaque, it is blended on vertices that have any transparency
    partly_solid: bool
    layers: int
    deforms: bool
    casts_shadows: bool
    receives_shadows: bool
    field: int
    points: int
    form: Form
    clip_planes: int
    annotation: bool
    has_edges: bool
    arc_steps: int  # of the ends of its lines, if they are wide; else 0

    @property
    def phase(self) -> Phase:
        if self.layers & CATCHES_SHADOWS:
            return Phase.SHADOW_CATCHER
        if not self.depth_test:
            return Phase.OVERLAY
        if self.alpha == Alpha.BLEND:
            # The layers of a sprite are all at one depth, so only the order of its triangles tells which is in front.
            return Phase.SORTED if self.shader or self.form == Form.SPRITES else Phase.TRANSLUCENT
        return Phase.TRANSMISSIVE if self.layers & TRANSMITS else Phase.OPAQUE

    @property
    def is_plain(self) -> bool:
        """Whether neither the order of its draws, nor their culling, nor the order of tasks needs care."""
        rendered = any(item and isinstance(item.texture, RenderedTexture) for item in self.maps.by_binding)
        is_special = self.shader or self.wireframe or rendered or self.form or self.clip_planes
        return self.phase == Phase.OPAQUE and not is_special

    def pipeline_key(self, arrays: int, corners: int, mirrored: bool, clear_vertices: bool) -> PipelineKey:
        """Raises ValueError if a user's shader samples what is not there."""
        maps = self.maps.by_slot
        slots = sum(1 << slot for slot, item in enumerate(maps) if item)
        for slot in self.shader.texture_slots if self.shader else ():
            if not slots >> slot & 1:
                raise ValueError(
                    f"a StateGroup's shader samples {SLOTS[slot]}, but a material below it has none"
                )
        second = self.second_uvs if arrays & HAS_UVS2 else 0
        slots &= -1 if arrays & HAS_UVS else second | bool(self.field)
        triangles = corners == 3 and self.form < Form.EDGES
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
            deforms=self.deforms,
            mipmapped=slots & sum(item.texture.mipmaps << slot for slot, item in enumerate(maps) if item),
            premultiplied=bool(slots & 1 and maps[0] and maps[0].premultiplied),
            partly_solid=self.partly_solid,
            layers=self.layers,
            bindings=self.maps.bindings,
            binding_count=self.maps.extended_count,
            receives_shadows=self.receives_shadows,
            field=self.field,
            points=self.points * (corners == 1),
            form=self.form,
            clip_planes=self.clip_planes,
            annotation=self.annotation,
        )


def render_state_of(
    material: Material,
    state: State,
    deformation: tuple[Texture, ...],
    max_textures: int,
    coloring: Coloring | None,
) -> RenderState:
    layers = 0 if state.shader else int(material.layers)
    field, values = (coloring.field, coloring.values) if coloring else (0, None)
    maps, second_uvs, tabled = maps_of(material, state, deformation, max_textures, values), 0, 0
    if maps.by_binding and material.uv_mappings is not PLAIN_MAPPINGS:
        for slot, (item, mapping) in enumerate(zip(maps.by_slot, material.uv_mappings, strict=False)):
            if item and (slot or not field):
                second_uvs |= mapping.uv_set << slot
                tabled |= (mapping.matrix != PLAIN_MAPPINGS[0].matrix) << slot
    if material.occlusion_texture and material.occlusion_strength != 1:
        tabled |= OCCLUSION_STRENGTH
    alpha = Alpha.BLEND if layers & CATCHES_SHADOWS else _alpha_of(material, state)
    return RenderState(
        shader=state.shader,
        maps=maps,
        second_uvs=second_uvs,
        tabled=tabled,
        cull=state.cull or ("none" if material.double_sided else "back"),
        depth_test=state.depth_test,
        wireframe=state.wireframe,
        unlit=material.unlit and not layers,
        alpha=alpha,
        follows_vertex_alpha=alpha == Alpha.OPAQUE
        and material.alpha_mode in ("auto", "blend")
        and not (state.shader or field),
        partly_solid=alpha != Alpha.MASK and material.color[3] == 1 and not layers & TRANSMITS,
        layers=layers,
        deforms=bool(deformation),
        casts_shadows=state.cast_shadows
        and state.depth_test
        and not (layers & CATCHES_SHADOWS or state.annotation),
        receives_shadows=state.receive_shadows,
        field=field,
        points=ROUND * material.round_points | SIZED_IN_SCENE * (material.point_diameter is not None),
        form=state.form,
        clip_planes=0 if state.shader else len(state.clip_planes),
        annotation=state.annotation,
        has_edges=bool(state.edges) and not (state.shader or state.wireframe or layers & CATCHES_SHADOWS),
        arc_steps=arc_steps(material.line_width) if material.line_width and not state.shader else 0,
    )


def _alpha_of(material: Material, state: State) -> Alpha:
    if material.alpha_mode == "mask":
        return Alpha.MASK if material.alpha_cutoff else Alpha.OPAQUE
    if material.alpha_mode == "blend" and state.shader is None:  # what is in fact opaque need not pay for it
        return Alpha.BLEND if material.color[3] < 1 or has_clear_texels(material) else Alpha.OPAQUE
    return Alpha.BLEND if material.blends else Alpha.OPAQUE
