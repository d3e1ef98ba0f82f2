#version 450
// A Gaussian blur on the sphere. The map is smooth enough already for samples one deviation apart.
#include "environment_atlas.glsl"

layout(set = 0, binding = 0) uniform sampler2D map;
layout(push_constant) uniform Work { vec4 area; float deviation; } work;
layout(location = 0) out vec4 out_color;

void main() {
    vec3 direction = texel_direction(gl_FragCoord.xy, work.area);
    mat2x3 aside = across(direction) * work.deviation;
    vec4 sum = vec4(0.0);
    for (int row = -3; row <= 3; ++row) {
        for (int reach = min(3, 4 - abs(row)), column = -reach; column <= reach; ++column) {
            float squared = float(row * row + column * column);
            // Shortening the direction makes the angle grow in step with the offset.
            vec3 there = direction * (1.0 - squared * work.deviation * work.deviation / 3.0) + aside * vec2(row, column);
            sum += exp(-0.5 * squared) * vec4(octahedral_texel(map, there), 1.0);
        }
    }
    out_color = sum / sum.a;
}
