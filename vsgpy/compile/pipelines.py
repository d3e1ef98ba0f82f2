"""From what a batch draws to the pipeline that draws it."""

from functools import cache
from pathlib import Path
from typing import get_args

from vsgpy.compile.interface import ROW_BYTES, VERTEX_ATTRIBUTES, attributes_of
from vsgpy.compile.styles import Program
from vsgpy.gpu.protocol import Device, Resource
from vsgpy.gpu.types import PassSpec, PipelineSpec
from vsgpy.scene import Shader
from vsgpy.scene.draw import Topology
from vsgpy.scene.vertices import HAS_COLORS, HAS_NORMALS, HAS_UVS, layout_of


def pipeline_spec(
    render_pass: PassSpec, program: Program, flags: int, corners: int, mirrored: bool
) -> PipelineSpec:
    """`flags` is the mesh's vertex layout. Raises ValueError if a user's shader reads what is not there."""
    triangles = corners == 3
    lit = not program.unlit and (triangles or bool(flags & HAS_NORMALS))
    shader = program.shader or _surface_shader(
        lit and bool(flags & HAS_NORMALS),
        program.texture is not None and bool(flags & HAS_UVS),
        bool(flags & HAS_COLORS),
    )
    attributes = tuple(item for item in attributes_of(flags) if item.location in shader.input_locations)
    for array, (_, location, _) in VERTEX_ATTRIBUTES.items():
        if location in shader.input_locations and array not in layout_of(flags).columns:
            raise ValueError(f"a StateGroup's shader reads {array}, but a draw below it has none")
    if shader.samples_texture and program.texture is None:
        raise ValueError(
            "a StateGroup's shader samples a texture, but the material of a draw below it has none"
        )
    return PipelineSpec(
        render_pass=render_pass,
        vertex_shader=shader.vertex,
        fragment_shader=shader.fragment,
        constants=() if program.shader else (corners == 1, lit, program.mask, program.blend),
        attributes=attributes,
        strides=(4 * layout_of(flags).words, ROW_BYTES),
        topology=get_args(Topology)[corners - 1],
        cull=program.cull if triangles else "none",
        clockwise=mirrored and triangles,
        wireframe=program.wireframe and triangles,
        depth_test=program.depth_test,
        blend=program.blend,
        textured=shader.samples_texture,
    )


@cache
def _surface_shader(normals: bool, textured: bool, colors: bool) -> Shader:
    stem = Path(__file__).parent / "spirv" / f"surface{normals:d}{textured:d}{colors:d}"
    return Shader.from_files(f"{stem}.vert.spv", f"{stem}.frag.spv")


class PipelineCache:
    """One device's pipelines. They are few, so each is kept until the last viewer on the device closes."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._pipelines: dict[PipelineSpec, Resource] = {}

    def get(self, spec: PipelineSpec) -> Resource:
        if spec not in self._pipelines:
            self._pipelines[spec] = self._device.create_pipeline(spec)
        return self._pipelines[spec]

    def destroy(self) -> None:
        while self._pipelines:
            self._pipelines.popitem()[1].destroy()
