"""The graph of passes, and passes from outside the package."""

import struct
from itertools import pairwise

import numpy as np
import pytest

import vsgpy as vsg
from tests.rendering.glsl import spirv
from tests.shapes import FRONT, GREEN, RED, as_bytes, moved, quad, rgb
from vsgpy.gpu.types import Format

ALL = ("color", "depth", "normal", "id")


class Screen(vsg.Pass):
    """`expression` makes each pixel from `texel`, that of the one image that it reads."""

    def __init__(self, name, reads, draws, expression="texel", creates=None, sampler="sampler2D"):
        self.name, self.reads, self.colors, self.recorded, self.level = name, (reads,), (draws,), 0, 1.0
        self.creates = {draws: vsg.TransientImage(creates)} if creates else {}
        self._source = f"""layout(binding = 0) uniform {sampler} image; layout(location = 0) out vec4 color;
            layout(push_constant) uniform Settings {{ float level; }};
            void main() {{ vec4 texel = vec4(texelFetch(image, ivec2(gl_FragCoord.xy), 0)); color = {expression}; }}"""

    def record(self, recording):
        self.recorded += 1
        recording.draw_screen(spirv("frag", self._source), struct.pack("f", self.level))

    def state(self):
        return self.level


def swap_channels():
    """In the wrong order, and with one whose picture nothing uses."""
    return [
        Screen("second", "swapped", "color"),
        Screen("idle", "normal", "unused", creates=Format.RGBA16_FLOAT),
        Screen("first", "color", "swapped", "texel.grba", creates=Format.RGBA16_FLOAT),
    ]


@pytest.mark.parametrize("samples", [1, 4])
def test_passes_are_ordered_by_what_they_read_and_unused_ones_are_left_out(vulkan, mock, samples):
    with vsg.Renderer(16, 16, samples, device=vulkan, passes=swap_channels()) as renderer:
        assert rgb(renderer.render(quad(RED), FRONT), 0, 0) == as_bytes(GREEN)
    with vsg.Renderer(16, 16, samples, device=mock, passes=swap_channels()) as renderer:
        renderer.render(quad(RED), FRONT)
        assert list(mock.log) == ["opaque", "first", "second"] and len(mock.drawn()) == 1


@pytest.mark.parametrize("samples", [1, 4])
def test_a_pass_reads_an_output_that_is_not_read_back(vulkan, samples):
    silhouette = Screen("silhouette", "id", "color", "vec4(0, texel.r > 0.0, 0, 1)", sampler="usampler2D")
    with vsg.Renderer(200, 200, samples, device=vulkan, passes=[silhouette], tile_size=128) as renderer:
        frame = renderer.render(quad(RED, (0, -1, 1, 1)), FRONT)
    assert frame.id is None and (frame.color[:, 100:, 1] == 255).all() and not frame.color[:, :100, :3].any()


def test_a_pass_is_recorded_again_only_when_its_state_changes(vulkan):
    shade, scene = (
        Screen("shade", "depth", "color", "vec4(level * float(texel.r > 0.0), 0, 0, 1)"),
        moved(quad()),
    )
    with vsg.Renderer(16, 16, device=vulkan, passes=[shade]) as renderer:
        for x in range(5):
            scene.matrix = vsg.translate((x / 10, 0, 0))
            assert rgb(renderer.render(scene, FRONT), 0, 0) == (255, 0, 0)
        assert shade.recorded == 1
        shade.level = 0.0
        assert rgb(renderer.render(scene, FRONT), 0, 0) == (0, 0, 0) and shade.recorded == 2
        renderer.passes = []
        assert rgb(renderer.render(scene, FRONT), 0, 0) == (255, 255, 255)


def test_images_whose_uses_do_not_meet_are_one_image(mock):
    def allocated(length):
        names = ["color", *map(str, range(length))]
        chain = [Screen(new, old, new, creates=Format.RGBA16_FLOAT) for old, new in pairwise(names)]
        with vsg.Renderer(
            256, 256, 1, device=mock, passes=[*chain, Screen("last", names[-1], "color")]
        ) as renderer:
            renderer.render(quad(), FRONT)
            return mock.allocated_bytes

    assert allocated(1) < allocated(2) == allocated(6)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (Screen("typo", "idd", "color"), "'typo' uses 'idd', which is no output"),
        (Screen("loop", "color", "color"), "'loop' both reads and draws to 'color'"),
        (Screen("early", "samples of nothing", "color"), "no pass creates"),
    ],
)
def test_a_mistake_in_a_pass_is_named_and_can_be_mended(mock, mistake, message):
    with vsg.Renderer(8, 8, device=mock, passes=[mistake]) as renderer:
        with pytest.raises(ValueError, match=message):
            renderer.render(quad())
        renderer.passes = []
        assert renderer.render(quad()).stats.triangles == 2


def test_passes_that_wait_for_one_another_are_refused(mock):
    cycle = [
        Screen("one", "b", "a", creates=Format.R32_FLOAT),
        Screen("two", "a", "b", creates=Format.R32_FLOAT),
    ]
    with (
        vsg.Renderer(8, 8, device=mock, passes=cycle) as renderer,
        pytest.raises(ValueError, match="'one' reads 'b'"),
    ):
        renderer.render(quad())


@pytest.mark.parametrize(
    ("samples", "outputs", "passes"),
    [
        (1, ALL, ["opaque", "convert normal"]),
        (1, ("depth",), ["opaque"]),
        (4, ("color", "id"), ["opaque", "measure"]),
        (4, ("id",), ["measure"]),
    ],
)
def test_the_geometry_is_drawn_once_where_once_will_do(mock, samples, outputs, passes):
    with vsg.Renderer(8, 8, samples, device=mock) as renderer:
        stats = renderer.render(quad(), FRONT, outputs).stats
    assert list(mock.log) == passes and stats.draw_calls == len(mock.passes)


@pytest.mark.parametrize("size", [(1, 1), (7, 3), (65, 33)])
def test_the_device_hands_over_arrays_as_they_are_to_be(vulkan, size):
    tilted = vsg.MatrixTransform(vsg.rotate(30, (0, 1, 0)) @ vsg.scale(9), [quad((0.2, 0.6, 1, 0.75))])
    with vsg.Renderer(*size, 1, (0, 0, 0, 0), vulkan) as renderer:
        frame = renderer.render(tilted, FRONT, ALL)
        assert np.array_equal(renderer.framebuffer.outputs, ALL)
    assert np.abs(frame.color - np.array([51, 153, 255, 191])).max() <= 1
    assert np.allclose(frame.normal, (0.5, 0, 0.75**0.5), atol=1e-4) and frame.mask(tilted).all()
    assert all(array.flags.c_contiguous and array.flags.owndata for array in map(frame.__getattribute__, ALL))


def test_a_pick_allocates_nothing_and_does_not_idle_the_device(mock, monkeypatch):
    view = vsg.View(vsg.Group([moved(quad(), x) for x in range(-20, 20)]), FRONT)
    with vsg.Framebuffer(64, 64, 4, mock) as target, vsg.Viewer(vsg.CommandGraph(target, view)) as viewer:
        viewer.frame()
        before = mock.total_allocations
        with monkeypatch.context() as patch:
            patch.delattr(type(mock), "wait_idle")
            for x in 10, 30, 50:
                viewer.pick(view, x, 20)
        assert mock.total_allocations == before and list(mock.log)[-3:] == ["measure"] * 3
