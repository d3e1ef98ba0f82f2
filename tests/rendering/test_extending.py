"""A user's own shaders and commands."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.rendering.glsl import VERTEX, spirv
from tests.shapes import BLUE, FRONT, GREEN, RED, as_bytes, moved, quad, rgb
from vsgpy.gpu.types import Rect

FRAGMENT = "layout(location = 0) out vec4 color; void main() { color = vec4(0, 1, 0, 1); }"


def test_a_shader_may_move_vertices_out_of_their_bounds(renderer):
    shader = vsg.Shader(spirv("vert", VERTEX % ("", "vec3(-50, 0, -30)")), spirv("frag", FRAGMENT))
    scene = vsg.StateGroup([moved(quad(RED), 50)], shader=shader)
    assert rgb(renderer.render(scene, FRONT), 0, 0) == as_bytes(GREEN)


def test_a_shader_that_reads_what_the_mesh_lacks_is_refused_and_can_be_mended(renderer):
    vertex = spirv("vert", VERTEX % ("layout(location = 1) in vec3 normal;", "normal"))
    draw = quad(RED)
    scene = vsg.StateGroup([draw], shader=vsg.Shader(vertex, spirv("frag", FRAGMENT)))
    with pytest.raises(ValueError, match="reads normals"):
        renderer.render(scene, FRONT)
    draw.normals = [[0, 0, 1]] * 4
    assert rgb(renderer.render(scene, FRONT), 0, 0) == as_bytes(GREEN)


def test_what_is_not_the_right_spirv_is_refused():
    fragment = spirv("frag", FRAGMENT)
    for vertex, message in (
        (FRAGMENT, "glslc"),
        (fragment, "not a vertex shader"),
        (fragment[:24], "cut short"),
    ):
        with pytest.raises(ValueError, match=message):
            vsg.Shader(vertex, fragment)


class PaintLeftGreen:
    """Through the raw handle, and leaving the viewport wrong."""

    def compile(self, context):
        import vulkan as vk

        self.vk = vk

    def record(self, recording):
        vk = self.vk
        green = vk.VkClearAttachment(vk.VK_IMAGE_ASPECT_COLOR_BIT, 0, vk.VkClearValue([[0, 1, 0, 1]]))
        left = vk.VkClearRect([[0, 0], [32, 64]], 0, 1)
        vk.vkCmdClearAttachments(recording.commands.handle, 1, [green], 1, [left])
        recording.commands.set_viewport(Rect(0, 0, 1, 1))


def test_commands_come_after_the_opaque_and_before_the_blended(renderer):
    glass = quad((*BLUE, 0.5), (-1, 0, 1, 1), z=1)
    frame = renderer.render(vsg.Group([glass, vsg.Commands([PaintLeftGreen()]), quad(RED)]), FRONT)
    assert (rgb(frame, -0.5, -0.5), rgb(frame, 0.5, -0.5)) == (as_bytes(GREEN), as_bytes(RED))
    assert rgb(frame, -0.5, 0.5) == pytest.approx((0, 188, 188), abs=1)


@pytest.mark.parametrize("samples", [1, 4])
def test_shaders_and_commands_have_one_colour_attachment_and_leave_the_measures_alone(vulkan, samples):
    shader = vsg.Shader(spirv("vert", VERTEX % ("", "vec3(1, 0, 3)")), spirv("frag", FRAGMENT))
    draw, seen = quad(RED, (-1, 0, 0, 1)), []

    class Witness(PaintLeftGreen):
        def record(self, recording):
            seen.append(recording.context.target.pass_spec.colors)
            super().record(recording)

    scene = vsg.Group([vsg.StateGroup([draw], shader=shader), vsg.Commands([Witness()])])
    with vsg.Renderer(64, 64, samples, device=vulkan) as renderer:
        frame, plain = (
            renderer.render(each, FRONT, ("color", "depth", "normal", "id")) for each in (scene, draw)
        )
    assert rgb(frame, 0.5, 0.5) == rgb(frame, -0.5, -0.5) == as_bytes(GREEN) and len(seen[0]) == 1
    assert np.array_equal(frame.mask(draw), plain.mask(draw)) and np.array_equal(frame.normal, plain.normal)
    assert np.allclose(frame.depth, plain.depth) and frame.mask(draw).sum() == 32 * 32


def test_a_shader_finds_the_lights_in_the_view_block_however_many_there_are(renderer):
    fragment = """#include "vsgpy.glsl"
        layout(location = 0) out vec4 color;
        void main() { color = vec4(view.ambient.w == 256.0, view.lights[255].color.g > 0.0, 0, 1); }"""
    shader = vsg.Shader(spirv("vert", VERTEX % ("", "vec3(0)")), spirv("frag", fragment))
    lamps = [vsg.PointLight(position=(x, 0, 1), range=2) for x in np.linspace(-1, 1, 300)]
    assert rgb(renderer.render(vsg.StateGroup([quad(), *lamps], shader=shader), FRONT), 0, 0) == (255, 255, 0)
