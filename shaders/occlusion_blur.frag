#version 450
// The mean of four pixels' occlusion along one axis, among those of the same surface. With a `likeness`, a
// difference of more than that keeps them apart too, so that a wider blur takes off only faint streaks.
#include "vsgpy.glsl"
#include "lens.glsl"

layout(set = 0, binding = 1) uniform sampler2D occlusion;
layout(push_constant) uniform Work { vec2 way; float likeness; } work;
layout(location = 0) out vec2 out_occlusion;

vec2 texel_at(float steps) {
    vec2 pixel = clamp(gl_FragCoord.xy + steps * work.way, view.viewport.xy, view.viewport.xy + view.viewport.zw - 0.5);
    return texelFetch(occlusion, ivec2(pixel), 0).rg;
}

void main() {
    vec2 here = texel_at(0.0), before = texel_at(-1.0), after = texel_at(1.0), first = texel_at(-2.0), last = texel_at(2.0);
    vec2 slopes = vec2(here.y - before.y, after.y - here.y);
    float slope = abs(slopes.x) < abs(slopes.y) ? slopes.x : slopes.y;
    float width = length(point_at(gl_FragCoord.xy + work.way, here.y) - point_at(gl_FragCoord.xy, here.y));
    vec4 off = abs(vec4(first.y, before.y, after.y, last.y) - here.y - slope * vec4(-2.0, -1.0, 1.0, 2.0));
    vec4 weights = vec4(0.5, 1.0, 1.0, 0.5) * step(off, vec4(4.0 * width + abs(slope)));
    vec4 others = vec4(first.x, before.x, after.x, last.x), apart = abs(others - here.x);
    weights *= clamp(2.0 - max(apart, apart.wzyx) / work.likeness, 0.0, 1.0);
    out_occlusion = vec2((here.x + dot(weights, others)) / (1.0 + dot(weights, vec4(1.0))), here.y);
}
