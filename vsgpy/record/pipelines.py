"""From what a batch draws, and what a pass wants of it, to the pipeline that does that."""

from collections.abc import Collection
from typing import NamedTuple, get_args

from vsgpy.compile.interface import ROW_STRIDES, SCENE_LAYOUT, VERTEX_ATTRIBUTES, attributes_of
from vsgpy.compile.render_state import Alpha, PipelineKey
from vsgpy.gpu.descriptors import Blend, PassSpec, PipelineSpec
from vsgpy.record.lighting import Lighting
from vsgpy.record.variant import BASE, DRAWS_COLOR, DRAWS_NORMAL, NORMAL, Coverage, Variant
from vsgpy.scene import Shader
from vsgpy.scene.draw import Topology
from vsgpy.scene.vertices import HAS_COLORS, HAS_NORMALS, HAS_TANGENTS, HAS_UVS, HAS_UVS2, layout_of


class DrawMode(NamedTuple):
    """What a pass and a view want of every batch."""

    render_pass: PassSpec
    lighting: Lighting
    glows: bool
    auxiliary: bool = False  # another pass of the same picture draws these batches too


class _Code(NamedTuple):
    vertex: bytes
    fragment: bytes
    constants: tuple[int, ...]
    locations: Collection[int]
    unused_groups: tuple[int, ...]


def scene_pipeline(mode: DrawMode, key: PipelineKey) -> PipelineSpec:
    """Raises ValueError if a user's shader reads what is not there."""
    colors, triangles = mode.render_pass.colors, key.corners == 3
    draws_color = colors[0] is not None
    code = (
        _users_code(key.shader, key) if key.shader and draws_color else _built_in_code(variant_for(mode, key))
    )
    blends = draws_color and key.alpha == Alpha.BLEND
    return PipelineSpec(
        render_pass=mode.render_pass,
        vertex_shader=code.vertex,
        fragment_shader=code.fragment,
        layout=SCENE_LAYOUT,
        unused_groups=code.unused_groups,
        constants=code.constants,
        attributes=tuple(item for item in attributes_of(key.arrays) if item.location in code.locations),
        strides=(4 * layout_of(key.arrays).words, *ROW_STRIDES),
        topology=get_args(Topology)[key.corners - 1],
        cull=key.cull if triangles else "none",
        clockwise=key.mirrored,
        wireframe=key.wireframe,
        depth_test=key.depth_test,
        depth_write=key.depth_test and not blends,
        blend=Blend.OVER if blends else Blend.NONE,
        auxiliary=mode.auxiliary,
    )


def variant_for(mode: DrawMode, key: PipelineKey) -> Variant:
    """The least that does the job."""
    outputs = sum(1 << location for location, format in enumerate(mode.render_pass.colors) if format)
    shades = bool(outputs & DRAWS_COLOR)
    coverage = Coverage.HALF_SOLID if key.alpha == Alpha.BLEND and not shades else Coverage(key.alpha)
    lit = shades and not key.unlit and (key.corners == 3 or bool(key.arrays & HAS_NORMALS))
    colored = shades or coverage != Coverage.OPAQUE
    slots = key.slots if lit else key.slots & BASE if colored else 0
    used = {
        HAS_NORMALS: lit or outputs & DRAWS_NORMAL,
        HAS_COLORS: colored,
        HAS_UVS: slots & ~key.second_uvs,
        HAS_UVS2: slots & key.second_uvs,
        HAS_TANGENTS: slots & NORMAL,
    }
    return Variant(
        corners=2 if key.wireframe else key.corners,
        lighting=mode.lighting if lit else Lighting.UNLIT,
        coverage=coverage,
        arrays=key.arrays & sum(array for array, is_used in used.items() if is_used),
        slots=slots,
        second_uvs=key.second_uvs & slots,
        tabled=key.tabled if slots else 0,
        glows=lit and mode.glows,
        outputs=outputs,
        deforms=key.deforms,
    )


def _built_in_code(variant: Variant) -> _Code:
    shaders = variant.vertex_shader(), variant.fragment_shader()
    unused = () if variant.slots or variant.deforms else (1,)
    return _Code(*shaders, tuple(map(int, variant)), variant.attributes(), unused)


def _users_code(shader: Shader, key: PipelineKey) -> _Code:
    for array, (location, _) in VERTEX_ATTRIBUTES.items():
        if location in shader.input_locations and array not in layout_of(key.arrays).columns:
            raise ValueError(f"a StateGroup's shader reads {array}, but a draw below it has none")
    return _Code(
        shader.vertex, shader.fragment, (), shader.input_locations, (2,) if shader.texture_slots else (1, 2)
    )
