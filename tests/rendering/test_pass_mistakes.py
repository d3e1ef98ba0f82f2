"""What a user can get wrong in a pass is an error that names it, on any device."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.rendering.glsl import spirv
from tests.shapes import FRONT, GREEN, RED, as_bytes, quad, rgb
from vsgpy.record import TransientBuffer

HALF, DEPTH = vsg.TransientImage(vsg.Format.RGBA16_FLOAT), vsg.TransientImage(vsg.Format.DEPTH16_UNORM)


class Mine(vsg.Pass):
    """It draws green, with a shader that has the `declarations` too."""

    name, colors = "mine", ("color",)
    declarations, output, fragment, pushed, blend = "", "vec4", None, b"", False

    def __init__(self, **attributes):
        vars(self).update(attributes)

    def record(self, recording):
        source = f"""{self.declarations}
            layout(location = 0) out {self.output} color; void main() {{ color = {self.output}(0, 1, 0, 1); }}"""
        fragment = self.fragment() if self.fragment else spirv("frag", source)
        recording.draw_screen(fragment, self.pushed, blend=self.blend)


def sampling(name, kind, place="binding = 0"):
    return Mine(reads=(name,), declarations=f"layout({place}) uniform {kind} image;")


def pushing(size, members=""):
    return Mine(
        pushed=bytes(size), declarations=members and f"layout(push_constant) uniform P {{ {members} }};"
    )


IN_DECLARATIONS = [
    (Mine(reads="id"), TypeError, r"write \('id',\)"),
    (Mine(reads={"id"}), TypeError, "reads must be a tuple of names"),
    (Mine(reads=(None,)), TypeError, "reads must be a tuple of names"),
    (Mine(depth=("z",)), TypeError, "depth must be one name"),
    (Mine(creates=("t",)), TypeError, "creates must be a dict"),
    (Mine(creates={"t": vsg.Format.R32_FLOAT}), TypeError, "must be a TransientImage"),
    (Mine(creates={"t": vsg.TransientImage("rgba16f")}), TypeError, "must be a vsg.Format"),
    (Mine(creates={"id": HALF}), ValueError, "'id', but that name is taken"),
    (Mine(creates={"t": vsg.TransientImage(vsg.Format.RGB32_FLOAT)}), ValueError, "cannot be drawn to"),
    (Mine(creates={"t": HALF._replace(samples=3)}), ValueError, "3 samples"),
    (Mine(creates={"t": HALF._replace(samples=4, resolves_to="id")}), ValueError, "no image of its format"),
    (Mine(creates={"b": TransientBuffer(0)}), ValueError, "a size of 0"),
    (Mine(depth="depth"), ValueError, "R32_FLOAT is no depth format"),
    (Mine(colors=("z",), creates={"z": DEPTH}), ValueError, "give it as depth"),
    (Mine(depth="depth buffer"), ValueError, "different sample counts"),
    (Mine(colors=("samples", "id")), ValueError, "different sample counts"),
    (Mine(colors=(None, "samples")), ValueError, "cannot resolve"),
    (Mine(colors=("color", "color")), ValueError, "twice"),
    (Mine(colors=("b",), creates={"b": TransientBuffer(4)}), ValueError, "it is a buffer"),
    (Mine(colors=(), writes=("color",)), ValueError, "put it in colors"),
    (Mine(colors=(), reads=("id",)), ValueError, "would never run"),
    (Mine(reads=("samples",)), ValueError, "several samples"),
    (Mine(depth="z", reads=("z",), creates={"z": DEPTH}), ValueError, "both reads and draws to 'z'"),
    (Mine(depth="z", writes_depth=False, creates={"z": DEPTH}), ValueError, "'z', which no pass writes"),
    (Mine(copies=("id",)), ValueError, "a pass that has no colors"),
    (
        Mine(colors=(), copies=("depth buffer",), writes=("b",), creates={"b": TransientBuffer(4)}),
        ValueError,
        "only colour images",
    ),
]
IN_DRAWING = [
    (Mine(declarations="layout(binding = 0) uniform sampler2D image;"), ValueError, "set 0, binding 0"),
    (sampling("depth", "sampler2D", "binding = 1"), ValueError, "set 0, binding 1"),
    (sampling("depth", "sampler2D", "set = 1, binding = 0"), ValueError, "set 1, binding 0"),
    (sampling("id", "sampler2D"), ValueError, "'id', which takes a usampler2D"),
    (sampling("id", "isampler2D"), ValueError, "is: isampler2D"),
    (sampling("depth", "usampler2D"), ValueError, "takes a sampler2D"),
    (sampling("depth", "sampler2DArray"), ValueError, "is: sampler2DArray"),
    (sampling("depth", "sampler2DShadow"), ValueError, "is: sampler2DShadow"),
    (sampling("depth", "texture2D"), ValueError, "is: image with no sampler"),
    (sampling("depth", "sampler2D[2]"), ValueError, "is: array"),
    (sampling("depth", "Block { vec4 value; }"), ValueError, "is: uniform block"),
    (sampling("depth buffer", "sampler2D"), ValueError, "takes a sampler2DMS"),
    (pushing(192), ValueError, "192 bytes"),
    (pushing(3), ValueError, "3 bytes.*multiple of 4"),
    (pushing(0, "vec4 tint;"), ValueError, "declares 16"),
    (pushing(4, "float level; mat3 turn;"), ValueError, "declares 60"),
    (pushing(4, "vec2 taps[5];"), ValueError, "declares 40"),
    (Mine(pushed=np.zeros(4)), TypeError, "push_constants must be bytes"),
    (Mine(fragment=lambda: "void main() {}"), TypeError, "compile GLSL"),
    (Mine(fragment=lambda: b"#version 450\nvoid main() {} "), ValueError, "compile GLSL"),
    (Mine(fragment=lambda: spirv("vert", "void main() {}")), ValueError, "not a fragment shader"),
    (Mine(declarations="layout(location = 0) in vec2 uv;"), ValueError, "only gl_FragCoord"),
    (Mine(output="uvec4"), ValueError, "no float output at location 0"),
    (Mine(colors=("color", "id")), ValueError, "no uint output at location 1"),
    (Mine(colors=("id",), output="uvec4", blend=True), ValueError, "holds integers"),
]


@pytest.mark.parametrize("device", ["mock", "vulkan"])
def test_each_mistake_is_named_in_every_frame_and_can_be_mended(request, device):
    scene = quad(RED)
    with vsg.Renderer(8, 8, 4, device=request.getfixturevalue(device)) as renderer:
        for mistake, error, message in (*IN_DECLARATIONS, *IN_DRAWING):
            renderer.passes = [mistake]
            for _ in range(2):
                with pytest.raises(error, match=f"the pass 'mine'.*{message}"):
                    renderer.render(scene, FRONT, ("color", "id"))
        renderer.passes = [Mine()]
        assert renderer.render(scene, FRONT).stats.triangles == 2


def test_two_passes_may_not_create_one_name_differently(mock):
    passes = [Mine(name="first", creates={"t": HALF}), Mine(creates={"t": DEPTH})]
    with (
        vsg.Renderer(8, 8, device=mock, passes=passes) as renderer,
        pytest.raises(ValueError, match="'mine' creates 't'"),
    ):
        renderer.render(quad())


def test_what_is_only_unusual_is_drawn(vulkan):
    scene = quad(RED)
    with vsg.Renderer(8, 8, 4, device=vulkan) as renderer:
        for each in (
            Mine(colors=["color"], reads=["id", "normal"]),
            Mine(colors=("color", "t"), creates={"t": HALF}, declarations="layout(location = 1) out vec4 t;"),
            sampling("depth buffer", "sampler2DMS"),
            pushing(128, "vec4 tint;"),
            pushing(60, "float level; mat3 turn;"),
        ):
            renderer.passes = [each]
            assert rgb(renderer.render(scene, FRONT), 0, 0) == as_bytes(GREEN)
