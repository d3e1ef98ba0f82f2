"""Shaders that tests compile for themselves."""

import subprocess
from functools import cache

import vsgpy as vsg

VERTEX = """
#include "vsgpy.glsl"
layout(location = 0) in vec3 position;
layout(location = 4) in vec4 x; layout(location = 5) in vec4 y;
layout(location = 6) in vec4 z; layout(location = 7) in vec4 low;
%s
void main() { gl_Position = view.projection * vec4(view_position(position + %s, x, y, z, low), 1); }
"""


@cache
def spirv(stage, source):
    command = ["glslc", f"-fshader-stage={stage}", f"-I{vsg.shader_include_dir()}", "-", "-o", "-"]
    return subprocess.run(
        command, input=f"#version 450\n{source}".encode(), capture_output=True, check=True
    ).stdout


def flat_shader():
    """It gives the material's colour, as an unlit material does."""
    declarations = "layout(location = 8) in vec4 color; layout(location = 0) flat out vec4 v_color;"
    vertex = (VERTEX % (declarations, "vec3(0)")).replace("main() {", "main() { v_color = color;")
    fragment = """layout(location = 0) flat in vec4 v_color; layout(location = 0) out vec4 color;
        void main() { color = vec4(v_color.rgb * v_color.a, v_color.a); }"""
    return vsg.Shader(spirv("vert", vertex), spirv("frag", fragment))
