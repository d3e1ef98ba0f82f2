"""What the device protocol offers beyond the built-in passes' needs, on a real device and on the mock."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
import pytest

import vsgpy as vsg
from tests.rendering.glsl import spirv
from tests.shapes import FRONT, quad
from vsgpy.gpu.descriptors import (
    Attachment,
    BindGroupLayout,
    Binding,
    BufferRange,
    ComputeSpec,
    FramebufferSpec,
    PipelineSpec,
    SampledImage,
    StorageImage,
)
from vsgpy.gpu.mock import PROFILES, MisuseError
from vsgpy.gpu.types import NEAREST, BufferUsage, Format, ImageSpec, ImageUsage, Layout, Rect
from vsgpy.memory.allocation import HostBuffer, Need, OwnedImages

SLOPING = """void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    gl_Position = vec4(4 * corner - 1, 0.25 + 0.5 * corner.x, 1);
}"""


class Bench:
    def __init__(self, device, owner):
        self.device, self._owner = device, owner
        self.commands = self.keep(device.create_command_pool(device.queue)).allocate()
        self.commands.begin()
        self.results = self.keep(HostBuffer(device, 256, BufferUsage.STORAGE, Need.READBACK))

    def keep(self, resource):
        self._owner.callback(resource.destroy)
        return resource

    def image(self, *arguments, **options):
        return self.keep(OwnedImages(self.device, [ImageSpec(*arguments, **options)])).images[0]

    def compute(self, source, bindings, entries, groups=1):
        """The results are `vec4 results[]`, at the last binding."""
        layout = BindGroupLayout((*bindings, Binding.STORAGE), compute=True)
        results = f"layout(binding = {len(bindings)}) buffer Results {{ vec4 results[]; }};"
        spec = ComputeSpec(spirv("comp", f"layout(local_size_x = 1) in; {results} {source}"), (layout,))
        self.commands.bind_pipeline(self.keep(self.device.create_pipeline(spec)))
        entries = [*entries, BufferRange(self.results.buffer, 0, 256)]
        self.commands.bind_group(0, self.keep(self.device.create_bind_group(layout, entries)))
        self.commands.dispatch(groups)

    def finish(self):
        self.commands.memory_barrier()
        self.commands.end()
        self.device.queue.submit(self.commands).wait()
        self.results.invalidate()
        return self.results.bytes.view(np.float32).reshape(-1, 4).copy()


@contextmanager
def bench_on(device):
    with ExitStack() as owner:
        yield Bench(device, owner)


@pytest.fixture(params=["vulkan", "mock"])
def bench(request):
    with bench_on(request.getfixturevalue(request.param)) as bench:
        bench.runs_shaders = request.param == "vulkan"
        yield bench


def test_a_compute_shader_fills_a_level_of_a_half_float_cube(bench):
    cube = bench.image(
        2, 2, Format.RGBA16_FLOAT, ImageUsage.STORAGE | ImageUsage.SAMPLED, levels=2, layers=6, cube=True
    )
    bench.commands.transition(cube, Layout.UNDEFINED, Layout.STORAGE)
    fill = """layout(binding = 0, rgba16f) uniform image2DArray faces;
        void main() { imageStore(faces, ivec3(0, 0, gl_WorkGroupID.x), vec4(100 * gl_WorkGroupID.x)); }"""
    bench.compute(fill, [Binding.STORAGE_IMAGE], [StorageImage(cube, level=1)], 6)
    bench.commands.transition(cube, Layout.STORAGE, Layout.SHADER_READ)
    bench.commands.memory_barrier()
    look = """layout(binding = 0) uniform samplerCube sky;
        void main() { results[0] = textureLod(sky, vec3(0, -1, 0), 1);
            results[1] = textureLod(sky, vec3(0, 0, -1), 1); }"""
    bench.compute(look, [Binding.TEXTURE], [SampledImage(cube, NEAREST)])
    assert bench.finish()[:2, 0].tolist() == ([300, 500] if bench.runs_shaders else [0, 0])


def test_layers_of_depth_are_drawn_with_a_bias_and_compared(bench):
    device, commands = bench.device, bench.commands
    maps = bench.image(
        1, 1, device.info.depth_format, ImageUsage.DEPTH_ATTACHMENT | ImageUsage.SAMPLED, layers=2
    )
    commands.transition(maps, Layout.UNDEFINED, Layout.DEPTH_ATTACHMENT)
    for layer, slope_bias in enumerate([0.0, 1.0]):  # the depth is 0.375 there, and rises by 0.25 a pixel
        target = FramebufferSpec((), Attachment(maps, layer=layer))
        shaders = spirv("vert", SLOPING), spirv("frag", "void main() {}")
        spec = PipelineSpec(
            target.pass_spec, *shaders, depth_test=True, depth_write=True, depth_bias=(0, slope_bias)
        )
        commands.begin_pass(bench.keep(device.create_framebuffer(target)))
        commands.bind_pipeline(bench.keep(device.create_pipeline(spec)))
        commands.set_viewport(Rect(0, 0, 1, 1))
        commands.draw(3)
        commands.end_pass()
    commands.transition(maps, Layout.DEPTH_ATTACHMENT, Layout.DEPTH_READ)
    compare = """layout(binding = 0) uniform sampler2DArrayShadow maps;
        float lit(float layer, float depth) {
            return textureGrad(maps, vec4(0.5, 0.5, layer, depth), vec2(0), vec2(0)); }
        void main() { results[0] = vec4(lit(0, 0.3), lit(0, 0.5), lit(1, 0.5), lit(1, 0.7)); }"""
    bench.compute(compare, [Binding.TEXTURE], [SampledImage(maps, NEAREST._replace(compares=True))])
    assert bench.finish()[0].tolist() == ([0, 1, 0, 1] if bench.runs_shaders else [0] * 4)


def test_the_mock_wants_a_barrier_between_shaders_that_write_the_same_bytes(mock):
    with bench_on(mock) as bench:
        for _ in range(2):
            bench.compute("void main() { results[0] = vec4(1); }", [], [])
        with pytest.raises(MisuseError, match="no memory_barrier between"):
            bench.finish()
        mock.lose()


def test_the_depth_format_is_the_one_that_the_device_reports():
    profile = PROFILES["minimal"]
    with (
        vsg.MockDevice(
            replace(profile, info=replace(profile.info, depth_format=Format.DEPTH24_UNORM))
        ) as device,
        vsg.Renderer(8, 8, device=device) as renderer,
    ):
        renderer.render(vsg.Group([quad(), quad((1, 1, 1, 0.5))]), FRONT, ("color", "depth"))
        assert {draw.pipeline.render_pass.depth for done in device.passes for draw in done.draws} == {
            Format.DEPTH24_UNORM
        }
        with pytest.raises(MisuseError, match="not this device's depth format"):
            device.create_image(ImageSpec(8, 8, Format.DEPTH32_FLOAT, ImageUsage.DEPTH_ATTACHMENT))
