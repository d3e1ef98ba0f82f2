#version 450
// DEPTHS, NORMALS and IDS say which outputs there are; they take the attachments in that order.
#include "vsgpy.glsl"
#include "batch.glsl"

layout(constant_id = 6) const bool TRIANGLES = true;

layout(location = 0) in vec4 v_position;
layout(location = 1) flat in uvec2 v_row;
#if MAPS
layout(location = 3) in vec2 v_uv;
layout(set = 1, binding = 0) uniform sampler2D base_map;
#endif

#if DEPTHS
layout(location = 0) out float out_depth;
#endif
#if NORMALS
layout(location = 2) in vec3 v_normal;
layout(location = DEPTHS) out vec4 out_normal;
#endif
#if IDS
layout(location = DEPTHS + NORMALS) out uint out_row;
#endif

// Rasterisers snap vertices to a 256th of a pixel, so the interpolated point lies on the surface but a
// little off this pixel's ray. Sliding it along the surface onto the ray gives the exact depth.
float exact_depth(vec3 step_x, vec3 step_y) {
    vec4 clip = view.projection * vec4(v_position.xyz, 1.0);
    vec2 pixel = view.viewport.xy + (0.5 + 0.5 * clip.xy / clip.w) * view.viewport.zw;
    vec2 slide = clamp(gl_FragCoord.xy - pixel, -0.05, 0.05);
    float depth = -v_position.z, correction = -(slide.x * step_x.z + slide.y * step_y.z);
    return depth + clamp(correction, -0.01 * abs(depth), 0.01 * abs(depth));
}

void main() {
    vec3 step_x = dFdx(v_position.xyz), step_y = dFdy(v_position.xyz);
#if DEPTHS
    out_depth = TRIANGLES ? exact_depth(step_x, step_y) : -v_position.z;
#endif
#if NORMALS
    vec3 normal = TRIANGLES ? cross(tamed(step_y), tamed(step_x)) : vec3(0.0);
    if (HAS_NORMALS) normal = gl_FrontFacing ? v_normal : -v_normal;
    normal = unit_normal(normal);
    out_normal = vec4(normal.x * view.right.xyz + normal.y * view.up.xyz + normal.z * view.backward.xyz, 0.0);
#endif
#if IDS
    out_row = v_row.x + 1u;
#endif
    float alpha = v_position.w;
#if MAPS
    alpha *= texture(base_map, v_uv).a;
#endif
    // The slack keeps an alpha of exactly the cutoff, which interpolation may round down.
    if (ALPHA != 0 && alpha < uintBitsToFloat(v_row.y) - 1e-6) discard;
}
