#version 450
// A weighted sum of octahedral maps.
#include "environment_atlas.glsl"

layout(push_constant) uniform Work { vec4 area; float weights[8]; } work;
layout(location = 0) out vec4 out_color;

#define PART(index) \
    layout(set = 0, binding = index) uniform sampler2D map##index; \
    vec3 part##index(vec3 direction) { \
        return work.weights[index] > 0.0 ? work.weights[index] * octahedral_texel(map##index, direction) : vec3(0.0); \
    }
PART(0) PART(1) PART(2) PART(3) PART(4) PART(5) PART(6) PART(7)

void main() {
    vec3 at = texel_direction(gl_FragCoord.xy, work.area);
    out_color = vec4(part0(at) + part1(at) + part2(at) + part3(at) + part4(at) + part5(at) + part6(at) + part7(at), 1.0);
}
