#version 450
// Built once for each combination of NORMALS, TEXTURED and COLORS, so that a mesh pays only for what it has.
#include "vsgpy.glsl"

layout(constant_id = 0) const bool POINTS = false;

layout(location = 0) in vec3 position;
layout(location = 4) in vec4 model_x;
layout(location = 5) in vec4 model_y;
layout(location = 6) in vec4 model_z;
layout(location = 7) in vec4 model_low;
layout(location = 8) in vec4 base_color;
layout(location = 9) in vec4 factors;  // metallic, roughness, alpha cutoff, point size

layout(location = 0) out vec3 v_position;
layout(location = 1) flat out vec3 v_factors;

#if COLORS
layout(location = 3) in vec4 color;
layout(location = 2) out vec4 v_color;
#else
layout(location = 2) flat out vec4 v_color;
#endif
#if NORMALS
layout(location = 1) in vec3 normal;
layout(location = 3) out vec3 v_normal;
#endif
#if TEXTURED
layout(location = 2) in vec2 uv;
layout(location = 4) out vec2 v_uv;
#endif

vec3 srgb_to_linear(vec3 srgb) {
    return mix(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, lessThanEqual(srgb, vec3(0.04045)));
}

void main() {
    v_position = view_position(position, model_x, model_y, model_z, model_low);
    gl_Position = camera.projection * vec4(v_position, 1.0);
    if (POINTS) gl_PointSize = factors.w * camera.eye_low.w;
    v_factors = factors.xyz;
    v_color = base_color;
#if COLORS
    v_color *= vec4(srgb_to_linear(color.rgb), color.a);
#endif
#if NORMALS
    v_normal = view_normal(normal, model_x, model_y, model_z, model_low);
#endif
#if TEXTURED
    v_uv = uv;
#endif
}
