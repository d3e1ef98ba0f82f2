"""From what a batch draws, and what a pass wants of it, to the pipeline that does that."""

import struct
from collections.abc import Collection
from typing import NamedTuple, get_args

from vsgpy.compile.coloring import UNBLENDED
from vsgpy.compile.interface import ROW_STRIDES, VERTEX_ATTRIBUTES, VIEW_GROUP, attributes_of, material_group
from vsgpy.compile.render_state import TRANSMITS, Alpha, PipelineKey
from vsgpy.gpu.descriptors import BindGroupLayout, Binding, Blend, PassSpec, PipelineLayout, PipelineSpec
from vsgpy.record import effects
from vsgpy.record.lighting import Lighting
from vsgpy.record.variant import (
    BASE,
    CLEARCOAT_NORMAL,
    DRAWS_COLOR,
    DRAWS_NORMAL,
    METALLIC_ROUGHNESS,
    NORMAL,
    NUDGED,
    TRANSMISSION,
    Coverage,
    Glass,
    Variant,
)
from vsgpy.scene import Shader
from vsgpy.scene.draw import Topology
from vsgpy.scene.material import Layer
from vsgpy.scene.state_group import Form
from vsgpy.scene.vertices import HAS_COLORS, HAS_NORMALS, HAS_TANGENTS, HAS_UVS, HAS_UVS2, layout_of
from vsgpy.shaders.freezing import frozen

LISTS_GROUP = BindGroupLayout((Binding.STORAGE,) * 2)  # see shaders/fragment_lists.glsl


class DrawMode(NamedTuple):
    """What a pass and a view want of every batch."""

    render_pass: PassSpec
    lighting: Lighting
    glows: bool
    auxiliary: bool = False  # another pass of the same picture draws these batches too
    coverage: Coverage | None = None  # for a pass that takes a part of translucent surfaces
    effects: int = 0
    glass: Glass = Glass.REFRACTS
    solid_alpha: float = 0.5
    nudges_points: bool = False


class _Code(NamedTuple):
    vertex: bytes
    fragment: bytes
    constants: tuple[int, ...]
    locations: Collection[int]
    unused_groups: tuple[int, ...]


def scene_layout(binding_count: int, view_effects: int, lists: bool) -> PipelineLayout:
    return (
        VIEW_GROUP,
        material_group(binding_count),
        effects.frame_group(view_effects),
        *[LISTS_GROUP] * lists,
    )


def scene_pipeline(mode: DrawMode, key: PipelineKey) -> PipelineSpec:
    """Raises ValueError if a user's shader reads what is not there."""
    variant, triangles = variant_for(mode, key), key.corners == 3
    lists = variant.coverage >= Coverage.COUNTED
    measures_alone = not (lists or variant.outputs & DRAWS_COLOR)
    code = _users_code(key.shader, key) if key.shader and not measures_alone else _built_in_code(variant, key)
    blends = variant.coverage == Coverage.BLEND or lists or mode.glass in (Glass.TINT, Glass.GLOSS)
    depth_test = key.depth_test or measures_alone  # what is drawn over everything is measured where it is
    cull = (
        key.cull if triangles and mode.glass != Glass.SHADOW else "none"
    )  # light is stopped from either side
    if key.layers & Layer.VOLUME and mode.effects & effects.BEHIND_GLASS and triangles:
        cull = "back"  # the way out of a volume is reckoned with its way in
    return PipelineSpec(
        render_pass=mode.render_pass,
        vertex_shader=code.vertex,
        fragment_shader=code.fragment,
        layout=scene_layout(key.binding_count, mode.effects, lists),
        unused_groups=code.unused_groups,
        constants=code.constants,
        attributes=tuple(item for item in attributes_of(key.arrays) if item.location in code.locations),
        strides=(4 * layout_of(key.arrays).words, *ROW_STRIDES),
        topology=get_args(Topology)[key.corners - 1],
        cull=cull,
        clockwise=key.mirrored,
        wireframe=key.wireframe,
        depth_test=depth_test,
        depth_write=depth_test and not blends,
        blend=Blend.TINT if mode.glass == Glass.TINT else Blend.OVER if blends else Blend.NONE,
        auxiliary=mode.auxiliary,
    )


def variant_for(mode: DrawMode, key: PipelineKey) -> Variant:
    """The least that does the job."""
    outputs = sum(1 << location for location, format in enumerate(mode.render_pass.colors) if format)
    shades = bool(outputs & DRAWS_COLOR) or mode.coverage == Coverage.STORED
    coverage = Coverage.HALF_SOLID if key.alpha == Alpha.BLEND and not shades else Coverage(key.alpha)
    # What is spread out on the screen is shaded as lines are.
    form = key.form if key.form >= Form.EDGES else Form.MESH
    coverage, corners = mode.coverage or coverage, 2 if key.wireframe or form else key.corners
    is_solid = key.alpha == Alpha.OPAQUE and not key.layers & TRANSMITS and not key.wireframe
    form = key.form if is_solid else form  # a cap's skirt must not show through the side that it lies behind
    lit = shades and not key.unlit and (corners == 3 or bool(key.arrays & HAS_NORMALS))
    lets_light_by = mode.glass >= Glass.SHADOW and bool(key.layers & TRANSMITS)
    colored = shades or coverage != Coverage.OPAQUE or lets_light_by
    layers = key.layers if lit else key.layers & (TRANSMITS | Layer.VOLUME) * lets_light_by
    slots = (
        key.slots
        if lit
        else key.slots & (BASE * colored | (METALLIC_ROUGHNESS | TRANSMISSION) * bool(layers))
    )
    stretches, glass = layers & Layer.ANISOTROPY, mode.glass if layers & TRANSMITS else Glass.REFRACTS
    if layers & TRANSMITS and mode.effects & effects.BEHIND_GLASS and glass == Glass.REFRACTS:
        glass = Glass.FADES
    field = (key.field | UNBLENDED * (key.corners == 1)) if key.field and slots & BASE else 0
    by_uvs = slots & ~BASE if field else slots
    slots = by_uvs if field & UNBLENDED else slots
    used = {
        HAS_NORMALS: lit or outputs & DRAWS_NORMAL,
        HAS_COLORS: colored and not field,
        HAS_UVS: by_uvs & ~key.second_uvs or stretches,
        HAS_UVS2: slots & key.second_uvs,
        HAS_TANGENTS: (slots & (NORMAL | CLEARCOAT_NORMAL) or stretches) and not key.form,
    }
    return Variant(
        corners=corners,
        lighting=mode.lighting if lit else Lighting.UNLIT,
        coverage=coverage,
        arrays=key.arrays & sum(array for array, is_used in used.items() if is_used),
        slots=slots,
        second_uvs=key.second_uvs & slots,
        tabled=key.tabled if slots else 0,
        glows=lit and mode.glows,
        outputs=outputs,
        deforms=key.deforms,
        two_sided=key.cull != "back" and bool(key.arrays & HAS_NORMALS and used[HAS_NORMALS]),
        premultiplied=key.premultiplied and bool(slots & BASE),
        samples=mode.render_pass.samples,
        solid_is_drawn=key.partly_solid and coverage >= Coverage.COUNTED,
        mipmapped=key.mipmapped & slots,
        solid_alpha=_bits_of(mode.solid_alpha)
        if coverage == Coverage.HALF_SOLID or glass == Glass.MEASURED
        else 0,
        field=field,
        points=key.points | NUDGED * mode.nudges_points,
        layers=layers,
        effects=_effects_on(key, mode.effects, coverage, lit),
        glass=glass,
        form=form,
        clip_planes=key.clip_planes,
    )


def _bits_of(alpha: float) -> int:
    """What cannot be seen at all is never measured."""
    return int.from_bytes(struct.pack("<f", max(alpha, 1e-3)), "little")


def _effects_on(key: PipelineKey, given: int, coverage: Coverage, lit: bool) -> int:
    if not lit:
        if given & effects.BEHIND_GLASS:
            return given & (effects.BEHIND_GLASS | effects.UNMAPPED | effects.EXPOSED)
        return given & effects.UNMAPPED if coverage == Coverage.STORED else 0
    if not key.receives_shadows:
        given &= ~(effects.OF_SHADOWS | effects.NO_OTHER_LAMPS)
    if key.layers & TRANSMITS or key.annotation or coverage == Coverage.STORED:
        given &= ~effects.OCCLUSION  # it is that of what is behind them
    return given & ~effects.REFRACTION


def _built_in_code(variant: Variant, key: PipelineKey) -> _Code:
    fragment, constants = variant.fragment_shader(key.bindings), tuple(map(int, variant))
    fragment = frozen(fragment, constants) if variant.layers or variant.effects else fragment
    unused = () if variant.slots or variant.deforms or variant.field else (1,)
    return _Code(variant.vertex_shader(key.culls_small), fragment, constants, variant.attributes(), unused)


def _users_code(shader: Shader, key: PipelineKey) -> _Code:
    for array, (location, _) in VERTEX_ATTRIBUTES.items():
        if location in shader.input_locations and array not in layout_of(key.arrays).columns:
            raise ValueError(f"a StateGroup's shader reads {array}, but a draw below it has none")
    return _Code(
        shader.vertex, shader.fragment, (), shader.input_locations, (2,) if shader.texture_slots else (1, 2)
    )
