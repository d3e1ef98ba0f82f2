"""The graph of passes, and passes from outside the package."""

import struct
from dataclasses import dataclass
from itertools import pairwise
from types import MappingProxyType, SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

import vsgpy as vsg
from tests.rendering.glsl import spirv
from tests.shapes import FRONT, GREEN, RED, as_bytes, moved, quad, rgb, unlit
from tests.ui.desktop import Desktop
from vsgpy import Format
from vsgpy.record import TransientBuffer
from vsgpy.record.swapchain_target import SwapchainTarget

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
        with monkeypatch.context() as patched:
            patched.delattr(type(mock), "wait_idle")
            for x in 10, 30, 50:
                viewer.pick(view, x, 20)
        assert mock.total_allocations == before and list(mock.log)[-3:] == ["measure"] * 3


@pytest.mark.parametrize("empty_frames", [0, 1, 2, 3])
def test_a_pick_allocates_nothing_before_a_frame_has_drawn_anything(mock, empty_frames):
    view = vsg.View(vsg.Group(), FRONT)
    with vsg.Framebuffer(32, 32, 4, mock) as target, vsg.Viewer(vsg.CommandGraph(target, view)) as viewer:
        for _ in range(empty_frames):
            viewer.frame()
        view.scene.add(quad())
        viewer.compile()
        before = mock.total_allocations
        viewer.pick(view, 3, 3)
        assert mock.total_allocations == before and list(mock.log)[-1] == "measure"


@pytest.mark.parametrize("nearest", [0, 2000, 3999])
def test_a_pick_through_thousands_of_meshes_finds_the_nearest_and_allocates_nothing(vulkan, nearest):
    layers = [quad(z=1 if index == nearest else -index / 4000) for index in range(4000)]
    lights = [vsg.PointLight() for _ in range(1000)]
    view = vsg.View(vsg.Group([*layers, *lights]), FRONT)
    with vsg.Framebuffer(8, 8, 1, vulkan) as target, vsg.Viewer(vsg.CommandGraph(target, view)) as viewer:
        viewer.compile()
        with patch.object(vulkan, "allocate_memory", side_effect=AssertionError):
            assert viewer.pick(view, 4, 4)[2] == pytest.approx(1, abs=1e-4)


class Fill(vsg.Pass):
    """`statements` set `color`, and may use the four floats that `values` gives."""

    name, colors = "fill", ("color",)

    def __init__(self, statements="color = given;", values=(0, 0, 0, 0), blend=False, **declared):
        self.statements, self.values, self.blend, self.recorded = statements, values, blend, 0
        vars(self).update(declared)

    def given(self, recording):
        return self.values

    def record(self, recording):
        self.recorded += 1
        source = f"""layout(push_constant) uniform Given {{ vec4 given; }}; layout(location = 0) out vec4 color;
            void main() {{ {self.statements} }}"""
        recording.draw_screen(
            spirv("frag", source), struct.pack("4f", *self.given(recording)), blend=self.blend
        )

    def state(self):
        return self.values


@pytest.mark.parametrize(("blend", "expected"), [(True, (188, 188, 0, 255)), (False, (0, 255, 0, 128))])
def test_blending_lays_a_premultiplied_colour_over_the_picture(vulkan, blend, expected):
    veil = Fill(values=(0, 0.5, 0, 0.5), blend=blend)
    with vsg.Renderer(8, 8, 1, (0, 0, 0, 0), vulkan, passes=[veil]) as renderer:
        assert np.abs(renderer.render(quad(RED), FRONT).color - np.array(expected)).max() <= 1


@dataclass
class Settings:
    values: object


@pytest.mark.parametrize("make", [list, np.array, bytearray])
@pytest.mark.parametrize("wrap", [lambda values: values, lambda values: (1, {"values": values}), Settings])
def test_a_state_may_be_changed_in_place(vulkan, make, wrap):
    fill, scene = Fill(values=make([0, 1, 0, 1])), quad(RED)
    fill.state = lambda: wrap(fill.values)
    with vsg.Renderer(8, 8, 1, device=vulkan, passes=[fill]) as renderer:
        for _ in range(3):
            assert rgb(renderer.render(scene, FRONT), 0, 0) == (0, 255, 0) and fill.recorded == 1
        fill.values[2] = 1
        assert rgb(renderer.render(scene, FRONT), 0, 0) == (0, 255, 255)


def test_a_state_that_cannot_be_copied_is_never_taken_as_unchanged(mock):
    fill, scene = Fill(), quad()
    fill.state = lambda: fill
    with vsg.Renderer(8, 8, device=mock, passes=[fill]) as renderer:
        for count in range(1, 6):
            renderer.render(scene, FRONT)
            assert fill.recorded == count


def test_the_plan_follows_what_a_pass_declares(vulkan):
    show, scene = Screen("show", "normal", "color", "vec4(texel.rgb, 1)"), quad(GREEN)
    with vsg.Renderer(8, 8, 1, device=vulkan, passes=[show]) as renderer:
        assert rgb(renderer.render(scene, FRONT), 0, 0) == (0, 0, 255)
        show.reads = ["depth"]
        assert rgb(renderer.render(scene, FRONT), 0, 0) == (255, 0, 0)
        show.reads[0] = "normal"
        assert rgb(renderer.render(scene, FRONT), 0, 0) == (0, 0, 255)
        show.colors, show.creates = ("aside",), {"aside": vsg.TransientImage(Format.RGBA8_UNORM)}
        assert rgb(renderer.render(scene, FRONT), 0, 0) == as_bytes(GREEN)


def test_a_pass_that_equals_the_last_still_takes_its_place(vulkan):
    class Alike(Fill):
        def __eq__(self, other):
            return True

    scene = quad()
    with vsg.Renderer(8, 8, 1, device=vulkan) as renderer:
        for color in RED, GREEN:
            renderer.passes = [Alike(values=(*color[:3], 1))]
            assert rgb(renderer.render(scene, FRONT), 0, 0) == as_bytes(color)


def depth_of_its_own():
    """It leaves 1 on the left and 0 on the right, and a colour that nothing uses."""
    formats = {"unused": Format.RGBA8_UNORM, "z": Format.DEPTH16_UNORM}
    return Fill(
        "color = given; gl_FragDepth = float(gl_FragCoord.x < 4.0);",
        colors=("unused",),
        depth="z",
        creates={name: vsg.TransientImage(format) for name, format in formats.items()},
    )


@pytest.mark.parametrize(
    ("user", "right"),
    [
        (Screen("reader", "z", "color", "vec4(texel.r, 0, 0, 1)"), (0, 0, 0)),
        (Fill(values=(0, 1, 0, 1), depth="z", writes_depth=False), (0, 255, 0)),
    ],
    ids=["read", "tested"],
)
def test_a_pass_is_kept_for_its_depth_alone(vulkan, user, right):
    with vsg.Renderer(8, 8, 1, device=vulkan, passes=[user, depth_of_its_own()]) as renderer:
        colors = renderer.render(quad(RED), FRONT).color[..., :3]
    assert (colors[:, :4] == (255, 0, 0)).all() and (colors[:, 4:] == right).all()


@pytest.mark.parametrize("samples", [1, 4])
def test_the_scenes_depth_buffer_is_drawn_for_a_pass_that_reads_it(vulkan, samples):
    sampler = "sampler2DMS" if samples > 1 else "sampler2D"
    covered = Screen("covered", "depth buffer", "depth", "vec4(texel.r > 0.0)", sampler=sampler)
    with vsg.Renderer(8, 8, samples, device=vulkan, passes=[covered]) as renderer:
        depth = renderer.render(quad(RED, (0, -1, 1, 1)), FRONT, ("depth",)).depth
    assert (depth[:, 4:] == 1).all() and not depth[:, :4].any()


@pytest.mark.parametrize(
    ("samples", "output", "absent"),
    [(1, "color", "measure"), (4, "color", "measure"), (1, "id", "overlay"), (4, "id", "opaque")],
)
def test_sharing_a_depth_buffer_keeps_no_built_in_pass(mock, samples, output, absent):
    scene = vsg.Group([quad(), quad((1, 1, 1, 0.5), z=1), vsg.StateGroup([quad()], depth_test=False)])
    views = [vsg.View(scene, FRONT), vsg.View(scene, FRONT)]
    with (
        vsg.Framebuffer(8, 8, samples, mock) as target,
        vsg.Viewer(vsg.CommandGraph(target, views)) as viewer,
    ):
        target.outputs = (output,)
        viewer.frame()
        mock.wait_idle()
    assert mock.log and not any(absent in name for name in mock.log)


class Gradient(Fill):
    def __init__(self):
        super().__init__("color = vec4((gl_FragCoord.xy + given.xy) / given.zw, 0, 1);")

    def given(self, recording):
        return *recording.origin, *recording.picture_size


@pytest.mark.parametrize(("size", "tile_size"), [((200, 200), 128), ((201, 130), 96), ((98, 60), 97)])
def test_passes_and_points_are_the_same_in_tiles(vulkan, size, tile_size):
    across = "float(texelFetch(image, min(ivec2(gl_FragCoord.xy) + 32, textureSize(image, 0) - 1), 0).r)"
    edge = Screen("edge", "id", "color", f"vec4({across}, 0, 0, 1)", sampler="usampler2D")
    blocks = Fill("color = vec4(ivec2(gl_FragCoord.xy) % 2, 0, 1);")
    places = [(0.1, y, 1) for y in (-1.03, -0.97, 0.3, 0.97, 1.03)]
    points = vsg.VertexIndexDraw(places, topology="points", material=unlit(GREEN, point_size=15))
    scene = vsg.Group([quad(RED, (-9, -9, 9, 9)), points])
    with (
        vsg.Renderer(*size, 1, device=vulkan) as whole,
        vsg.Renderer(*size, 1, device=vulkan, tile_size=tile_size) as tiled,
    ):
        for passes in [], [edge], [blocks], [Gradient()]:
            whole.passes = tiled.passes = passes
            expected = whole.render(scene, FRONT).color
            for _ in range(2):
                assert np.array_equal(tiled.render(scene, FRONT).color, expected)
    assert expected[0, 0, :2].max() < 30 and expected[-1, -1, :2].min() > 250


class CopyOut(vsg.Pass):
    name, copies, writes = "copy out", ("color",), ("texels",)
    creates = MappingProxyType({"texels": TransientBuffer(2**16)})

    def record(self, recording):
        recording.commands.copy_image_to_buffer(recording.resources["color"], recording.resources["texels"])


@pytest.mark.parametrize("samples", [1, 4])
def test_a_swapchain_gains_a_last_pass_only_while_its_colour_is_read(mock, samples):
    surface = SimpleNamespace(pixel_size=lambda: (32, 16))
    with SwapchainTarget(surface, samples, mock) as target:
        graph = vsg.CommandGraph(target, vsg.View(quad(RED), FRONT))
        with vsg.Viewer(graph) as viewer:
            for graph.passes, expected in [
                (swap_channels(), ["opaque", "first", "second", "present"]),
                ([Screen("shade", "color", "aside", creates=Format.R32_FLOAT)], ["opaque", "present"]),
                ([CopyOut(), Fill(reads=("texels",))], ["opaque", "fill", "present"]),
                ([Fill()], ["opaque", "fill"]),
                ([], ["opaque"]),
            ]:
                for width in 32, 32, 32, 48:
                    surface.pixel_size = lambda width=width: (width, 16)
                    mock.log.clear()
                    viewer.frame()
                    mock.wait_idle()
                    assert list(mock.log) == expected


SWAPPED_IN_A_WINDOW = """
import os, sys, vsgpy as vsg
from tests.rendering.test_passes import swap_channels
from tests.shapes import FRONT, GREEN, quad

view = vsg.View(quad(GREEN, (-1, 0, 0.5, 1)), FRONT)
with vsg.Window(200, 200, title="swapped") as window:
    with vsg.Viewer(vsg.CommandGraph(window, view, passes=swap_channels())) as viewer:
        viewer.run(until=lambda: os.path.exists(sys.argv[1]))
"""


def test_a_pass_reads_the_colour_of_a_real_window(display, tmp_path):
    desktop = Desktop(display)
    with desktop.running(SWAPPED_IN_A_WINDOW, tmp_path / "seen") as process:
        desktop.window("swapped")
        desktop.expect((0, 0, 150, 100))
        (tmp_path / "seen").touch()
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
