#version 450
#include "vsgpy.glsl"
#include "batch.glsl"
#define VARYING in
#include "varyings.glsl"
#include "lighting.glsl"

#if MAPS
layout(set = 1, binding = 0) uniform sampler2D base_map;
#endif
#if MAPS == 2
layout(set = 1, binding = 1) uniform sampler2D metallic_roughness_map;
layout(set = 1, binding = 2) uniform sampler2D normal_map;
layout(set = 1, binding = 3) uniform sampler2D occlusion_map;
layout(set = 1, binding = 4) uniform sampler2D emissive_map;

// `normal` is a unit vector on the front side.
vec3 bumped(vec3 normal) {
    vec2 uv = UV(NORMAL, v_uvs);
    vec3 tangent, bitangent;
    if (HAS_TANGENTS) {
        tangent = unit_normal(v_tangent.xyz - normal * dot(normal, v_tangent.xyz));
        bitangent = cross(normal, tangent) * (v_tangent.w < 0.0 ? -1.0 : 1.0);
    } else {  // x is where u grows, and y where v shrinks, since v counts down the picture
        vec2 uv_x = dFdx(uv), uv_y = dFdy(uv);
        vec3 step_x = dFdx(v_position), step_y = dFdy(v_position);
        float side = uv_x.x * uv_y.y - uv_y.x * uv_x.y < 0.0 ? -1.0 : 1.0;
        tangent = tamed(step_x * uv_y.y - step_y * uv_x.y) * side;
        tangent = unit_normal(tangent - normal * dot(normal, tangent));
        bitangent = cross(normal, tangent);
        if (dot(bitangent, tamed(step_y * uv_x.x - step_x * uv_y.x)) * side > 0.0) bitangent = -bitangent;
    }
    vec3 bump = texture(normal_map, uv).xyz * 2.0 - 1.0;
    return unit_normal((tangent * bump.x + bitangent * bump.y) * v_emissive.w + normal * bump.z);
}
#endif

layout(location = 0) out vec4 out_color;

vec3 lit(vec3 color) {
    Surface surface = Surface(color, v_factors.x, v_factors.y, 1.0, vec3(0.0), vec3(0.0, 0.0, 1.0));
    if (!is_orthographic()) surface.to_eye = normalize(tamed(-v_position));
    float side = gl_FrontFacing ? 1.0 : -1.0;
#if NORMALS
    surface.normal = unit_normal(v_normal * side);
#else
    surface.normal = unit_normal(cross(tamed(dFdy(v_position)), tamed(dFdx(v_position))));
#endif
    vec3 glow = vec3(0.0);
#if GLOWS
    glow = v_emissive.rgb;
#endif
#if MAPS == 2
    if (HAS(NORMAL)) surface.normal = side * bumped(side * surface.normal);
    if (HAS(METALLIC_ROUGHNESS)) {
        vec4 texel = texture(metallic_roughness_map, UV(METALLIC_ROUGHNESS, v_uvs));
        surface.roughness *= texel.g;
        surface.metallic *= texel.b;
    }
    if (HAS(OCCLUSION)) {
        surface.occlusion = mix(1.0, texture(occlusion_map, UV(OCCLUSION, v_uvs)).r, batch.occlusion_strength);
    }
    if (HAS(EMISSION)) glow *= texture(emissive_map, UV(EMISSION, v_uvs)).rgb;
#endif
    return tone_map(shade(surface) + glow);
}

void main() {
    vec4 color = v_color;
#if MAPS == 1
    color *= texture(base_map, v_uv);
#elif MAPS == 2
    if (HAS(BASE)) color *= texture(base_map, UV(BASE, v_uvs));
#endif
    if (LIGHTING != UNLIT) color.rgb = lit(color.rgb);
    if (ALPHA == MASK && color.a < v_factors.z - 1e-6) discard;
    out_color = ALPHA == BLEND ? vec4(color.rgb * color.a, color.a) : vec4(color.rgb, 1.0);
}
