#version 450
// Darkens each pixel whose id differs from that of a neighbour.

layout(set = 0, binding = 0) uniform usampler2D ids;
layout(push_constant) uniform Outline { vec4 color; } outline;
layout(location = 0) out vec4 out_color;

uint id_at(ivec2 offset) {
    return texelFetch(ids, clamp(ivec2(gl_FragCoord.xy) + offset, ivec2(0), textureSize(ids, 0) - 1), 0).r;
}

void main() {
    uvec4 around = uvec4(id_at(ivec2(1, 0)), id_at(ivec2(-1, 0)), id_at(ivec2(0, 1)), id_at(ivec2(0, -1)));
    out_color = around == uvec4(id_at(ivec2(0))) ? vec4(0.0) : outline.color;
}
