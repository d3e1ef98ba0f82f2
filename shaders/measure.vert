#version 450
// The pass that measures depth, normal and id.
#include "vsgpy.glsl"
#include "batch.glsl"
#if DEFORMS
#include "deform.glsl"
#endif

layout(location = 0) in vec3 position;
#if NORMALS
layout(location = 1) in vec3 normal;
#endif
#if MAPS
layout(location = 2) in vec2 uv;
layout(location = 11) in vec2 uv2;
#endif
layout(location = 3) in vec4 color;
layout(location = 4) in vec4 model_x;
layout(location = 5) in vec4 model_y;
layout(location = 6) in vec4 model_z;
layout(location = 7) in vec4 model_low;
layout(location = 8) in vec4 base_color;
layout(location = 9) in vec4 factors;

layout(location = 0) out vec4 v_position;  // w: alpha
layout(location = 1) flat out uvec2 v_row;  // y: the bits of the alpha cutoff
#if NORMALS
layout(location = 2) out vec3 v_normal;
#endif
#if MAPS
layout(location = 3) out vec2 v_uv;
#endif

void main() {
    vec3 local_position = position, local_normal = vec3(0.0), no_tangent = vec3(0.0);
#if NORMALS
    local_normal = normal;
#endif
#if DEFORMS
    deform(local_position, local_normal, no_tangent);
#endif
    v_position.xyz = view_position(local_position, model_x, model_y, model_z, model_low);
    v_position.w = HAS_COLORS ? base_color.a * color.a : base_color.a;
    gl_Position = view.projection * vec4(v_position.xyz, 1.0);
    if (POINTS) gl_PointSize = factors.w * view.eye_low.w;
    v_row = uvec2(gl_InstanceIndex, floatBitsToUint(ALPHA == MASK ? factors.z : 0.5));
#if NORMALS
    v_normal = view_normal(local_normal, model_x, model_y, model_z, model_low);
#endif
#if MAPS
    v_uv = UV(BASE, vec4(uv, uv2));
#endif
}
