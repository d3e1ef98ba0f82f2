#version 450
#include "vsgpy.glsl"
#include "studio.glsl"

layout(constant_id = 1) const bool LIT = true;
layout(constant_id = 2) const bool MASK = false;
layout(constant_id = 3) const bool BLEND = false;

layout(location = 0) in vec3 v_position;
layout(location = 1) flat in vec3 v_factors;
#if COLORS
layout(location = 2) in vec4 v_color;
#else
layout(location = 2) flat in vec4 v_color;
#endif
#if NORMALS
layout(location = 3) in vec3 v_normal;
#endif
#if TEXTURED
layout(location = 4) in vec2 v_uv;
layout(set = 0, binding = 0) uniform sampler2D base_texture;
#endif

layout(location = 0) out vec4 out_color;

// Scaled first, so that neither microns nor light years leave the range of a float when squared.
vec3 direction_of(vec3 vector) {
    vec3 size = abs(vector);
    return vector / max(max(size.x, size.y), max(size.z, 1e-37));
}

void main() {
    vec4 color = v_color;
#if TEXTURED
    color *= texture(base_texture, v_uv);
#endif
    if (LIT) {
        bool orthographic = camera.projection[3][3] != 0.0;
        vec3 to_eye = orthographic ? vec3(0.0, 0.0, 1.0) : normalize(direction_of(-v_position));
#if NORMALS
        vec3 normal = gl_FrontFacing ? v_normal : -v_normal;
#else
        vec3 normal = cross(direction_of(dFdy(v_position)), direction_of(dFdx(v_position)));
#endif
        // The nudge makes a zero normal face the eye instead of turning the pixel black.
        normal = normalize(normal + vec3(0.0, 0.0, 1e-12));
        color.rgb = tone_map(shade(color.rgb, v_factors.x, v_factors.y, normal, to_eye));
    }
    if (MASK && color.a < v_factors.z) discard;
    out_color = BLEND ? vec4(color.rgb * color.a, color.a) : vec4(color.rgb, 1.0);
}
