"""A user's own shaders and commands."""

import subprocess

import pytest

import vsgpy as vsg
from tests.programs import ROOT
from tests.shapes import BLUE, FRONT, GREEN, RED, as_bytes, moved, quad, rgb
from vsgpy.gpu.types import Rect

VERTEX = """
#include "vsgpy.glsl"
layout(location = 0) in vec3 position;
layout(location = 4) in vec4 x; layout(location = 5) in vec4 y;
layout(location = 6) in vec4 z; layout(location = 7) in vec4 low;
%s
void main() { gl_Position = view.projection * vec4(view_position(position + %s, x, y, z, low), 1); }
"""
FRAGMENT = "layout(location = 0) out vec4 color; void main() { color = vec4(0, 1, 0, 1); }"


def spirv(stage, source):
    command = ["glslc", f"-fshader-stage={stage}", f"-I{ROOT / 'shaders'}", "-", "-o", "-"]
    return subprocess.run(
        command, input=f"#version 450\n{source}".encode(), capture_output=True, check=True
    ).stdout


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
