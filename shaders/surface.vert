#version 450
#include "vsgpy.glsl"
#include "batch.glsl"
#define VARYING out
#include "varyings.glsl"
#if DEFORMS
#include "deform.glsl"
#endif

layout(location = 0) in vec3 position;
#if NORMALS
layout(location = 1) in vec3 normal;
#endif
#if MAPS
layout(location = 2) in vec2 uv;
#endif
#if COLORS
layout(location = 3) in vec4 color;
#endif
layout(location = 4) in vec4 model_x;
layout(location = 5) in vec4 model_y;
layout(location = 6) in vec4 model_z;
layout(location = 7) in vec4 model_low;
layout(location = 8) in vec4 base_color;
layout(location = 9) in vec4 factors;  // metallic, roughness, alpha cutoff, point size
#if GLOWS
layout(location = 10) in vec4 emissive;
#endif
#if MAPS == 2
layout(location = 11) in vec2 uv2;
layout(location = 12) in vec4 tangent;
#endif

vec3 srgb_to_linear(vec3 srgb) {
    return mix(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, lessThanEqual(srgb, vec3(0.04045)));
}

void main() {
    vec3 local_position = position, local_normal = vec3(0.0), local_tangent = vec3(0.0);
#if NORMALS
    local_normal = normal;
#endif
#if MAPS == 2
    local_tangent = tangent.xyz;
#endif
#if DEFORMS
    deform(local_position, local_normal, local_tangent);
#endif
    v_position = view_position(local_position, model_x, model_y, model_z, model_low);
    gl_Position = view.projection * vec4(v_position, 1.0);
    if (POINTS) gl_PointSize = factors.w * view.eye_low.w;
    v_factors = factors.xyz;
    v_color = base_color;
#if COLORS
    if (HAS_COLORS) v_color *= vec4(srgb_to_linear(color.rgb), color.a);
#endif
#if NORMALS
    v_normal = view_normal(local_normal, model_x, model_y, model_z, model_low);
#endif
#if MAPS == 1
    v_uv = uv;
#elif MAPS == 2
    v_uvs = vec4(uv, uv2);
    vec3 turned = tamed(view_direction(world_direction(local_tangent, model_x, model_y, model_z)));
    v_tangent = HAS_TANGENTS ? vec4(turned, tangent.w * sign(model_low.w)) : vec4(0.0);
#endif
#if GLOWS
    v_emissive = emissive;
#endif
}
