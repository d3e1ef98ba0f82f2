"""From what a batch draws to the pipeline that draws it."""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, get_args

from vsgpy.compile.interface import MEASUREMENTS, ROW_BYTES, VERTEX_ATTRIBUTES, attributes_of
from vsgpy.compile.programs import Program
from vsgpy.gpu.protocol import Device, Resource
from vsgpy.gpu.types import PassSpec, PipelineSpec
from vsgpy.scene import Shader
from vsgpy.scene.draw import Topology
from vsgpy.scene.material import PLAIN_MAPPINGS, SLOTS
from vsgpy.scene.shader import input_locations
from vsgpy.scene.vertices import HAS_COLORS, HAS_NORMALS, HAS_UVS, HAS_UVS2, layout_of


class Kind(NamedTuple):
    """What a batch draws."""

    program: Program
    flags: int  # the vertex layout
    corners: int
    mirrored: bool


class Stage(NamedTuple):
    """What all of a view's batches are drawn under."""

    render_pass: PassSpec
    has_lights: bool
    glow: bool


class _Code(NamedTuple):
    vertex: bytes
    fragment: bytes
    constants: tuple[int, ...]
    textured: bool


def is_measuring(render_pass: PassSpec) -> bool:
    return render_pass.color_format in MEASUREMENTS.values()


def pipeline_spec(stage: Stage, kind: Kind) -> PipelineSpec:
    """Raises ValueError if a user's shader reads what is not there."""
    program, triangles, measuring = kind.program, kind.corners == 3, is_measuring(stage.render_pass)
    if measuring:
        code = _measuring_code(stage, kind)
    else:
        code = _users_code(program.shader, kind) if program.shader else _surface_code(stage, kind)
    locations = _locations(code.vertex)
    return PipelineSpec(
        render_pass=stage.render_pass,
        vertex_shader=code.vertex,
        fragment_shader=code.fragment,
        constants=code.constants,
        attributes=tuple(item for item in attributes_of(kind.flags) if item.location in locations),
        strides=(4 * layout_of(kind.flags).words, ROW_BYTES),
        topology=get_args(Topology)[kind.corners - 1],
        cull=program.cull if triangles else "none",
        clockwise=kind.mirrored and triangles,
        wireframe=program.wireframe and triangles,
        depth_test=program.depth_test,
        blend=program.blend and not measuring,
        textured=code.textured,
    )


def _surface_code(stage: Stage, kind: Kind) -> _Code:
    program, flags = kind.program, kind.flags
    lit = not program.unlit and (kind.corners == 3 or bool(flags & HAS_NORMALS))
    slots, second = _sampled_slots(kind, among=31 if lit else 1)
    maps = 0 if not slots else 1 if slots == 1 and program.mappings is None else 2
    variant = (
        lit and bool(flags & HAS_NORMALS),
        bool(flags & HAS_COLORS),
        maps,
        maps == 2 or (lit and stage.glow),
    )
    constants = kind.corners == 1, lit and 1 + stage.has_lights, _alpha(program), flags, slots, second
    code = _spirv("surface", "vert", *variant, program.deforms), _spirv("surface", "frag", *variant)
    return _Code(*code, constants, bool(slots) or program.deforms)


def _measuring_code(stage: Stage, kind: Kind) -> _Code:
    program, formats = kind.program, (stage.render_pass.color_format, *stage.render_pass.more_formats)
    depths, normals, ids = (format in formats for format in MEASUREMENTS.values())
    slots, second = _sampled_slots(kind, among=int(program.mask or program.blend))
    solid = kind.corners == 3 and not program.wireframe
    constants = kind.corners == 1, 0, _alpha(program), kind.flags, slots, second, solid
    vertex = _spirv("measure", "vert", normals, slots, program.deforms)
    return _Code(
        vertex,
        _spirv("measure", "frag", depths, normals, ids, slots),
        constants,
        bool(slots) or program.deforms,
    )


def _users_code(shader: Shader, kind: Kind) -> _Code:
    for array, (_, location, _) in VERTEX_ATTRIBUTES.items():
        if location in shader.input_locations and array not in layout_of(kind.flags).columns:
            raise ValueError(f"a StateGroup's shader reads {array}, but a draw below it has none")
    for slot in shader.texture_slots:
        if not (kind.program.maps and kind.program.maps[slot]):
            raise ValueError(f"a StateGroup's shader samples {SLOTS[slot]}, but a material below it has none")
    return _Code(shader.vertex, shader.fragment, (), bool(shader.texture_slots))


def _sampled_slots(kind: Kind, among: int) -> tuple[int, int]:
    """Bits for the slots that have a texture and uvs for it, and for those of them that use the second uvs."""
    slots = second = 0
    mappings = kind.program.mappings or PLAIN_MAPPINGS
    for slot, (item, mapping) in enumerate(zip(kind.program.maps, mappings, strict=False)):
        uses_second = mapping.uv_set == 1 and bool(kind.flags & HAS_UVS2)
        if item and among >> slot & 1 and (uses_second or kind.flags & HAS_UVS):
            slots, second = slots | 1 << slot, second | uses_second << slot
    return slots, second


def _alpha(program: Program) -> int:
    return 1 if program.mask else 2 if program.blend else 0


@cache
def _spirv(name: str, stage: str, *defines: int) -> bytes:
    variant = "".join(f"{value:d}" for value in defines)
    return (Path(__file__).parent / "spirv" / f"{name}{variant}.{stage}.spv").read_bytes()


_locations = lru_cache(maxsize=256)(input_locations)


class PipelineCache:
    """One device's pipelines. They are few, so each is kept until the last viewer on the device closes."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._pipelines: dict[tuple[object, ...], tuple[Resource, bool]] = {}
        self._by_spec: dict[PipelineSpec, Resource] = {}

    def get(self, stage: Stage, kind: Kind) -> tuple[Resource, bool]:
        """The pipeline, and whether it samples. Which textures a program has makes no difference to it."""
        program = kind.program
        uv_sets = tuple(mapping.uv_set for mapping in program.mappings or ())
        key = stage, kind[1:], program.shader, tuple(map(bool, program.maps)), uv_sets, program[4:]
        if key not in self._pipelines:
            spec = pipeline_spec(stage, kind)
            if spec not in self._by_spec:
                self._by_spec[spec] = self._device.create_pipeline(spec)
            self._pipelines[key] = self._by_spec[spec], spec.textured
        return self._pipelines[key]

    def destroy(self) -> None:
        self._pipelines = {}
        while self._by_spec:
            self._by_spec.popitem()[1].destroy()
