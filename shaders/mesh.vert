#version 450
#include "vsgpy.glsl"
#include "constants.glsl"
#define VARYING out
#include "varyings.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 color;
layout(location = 4) in vec4 model_x;
layout(location = 5) in vec4 model_y;
layout(location = 6) in vec4 model_z;
layout(location = 7) in vec4 model_low;
layout(location = 8) in vec4 base_color;
layout(location = 9) in vec4 factors;   // metallic, roughness, alpha cutoff, point size or line width
layout(location = 10) in vec4 emissive;
layout(location = 11) in vec2 uv2;
layout(location = 12) in vec4 tangent;
layout(location = 13) in uvec3 details;  // the row's id, its record of the material table, and its rank

#include "material_table.glsl"
#include "deform.glsl"
#include "field.glsl"

invariant gl_Position;  // passes that draw the same mesh must agree on its depth

#ifdef CULLING  // a build of its own, since not every device has cull distances
#include "small_primitives.glsl"
#endif
#ifdef CLIPPING  // likewise
#include "clipping.glsl"
#endif
#ifdef EXPANDING  // and so that plain meshes do not wait for its code
#include "expanding.glsl"
#endif

// A fit that is within 0.0001 of the value. `pow` is slow on software drivers.
vec3 srgb_to_linear(vec3 srgb) {
    vec3 x = srgb * (1.0 / 1.055) + 0.055 / 1.055;
    vec3 root = (0.1428861 + x * (6.506723 + x * (18.772778 + x * 2.7603236))) / (1.0 + x * (13.334935 + x * 13.847775));
    return mix(x * x * root, srgb * (1.0 / 12.92), lessThanEqual(srgb, vec3(0.04045)));
}

vec2 uv_of(int slot) {
    return mapped_uv(slot, vec4(uv, uv2), details.y);
}

float point_size() {
    if (!SIZED_IN_SCENE) return factors.w * view.eye_low.w;
    float pixels = factors.w * 0.5 * abs(view.projection[1].y) * view.viewport.w / gl_Position.w;
    return clamp(pixels, view.eye_low.w, 64.0 * view.eye_low.w);
}

void main() {
    vec3 local_position = position, local_normal = HAS_NORMALS ? normal : vec3(0.0);
    vec4 local_tangent = HAS_TANGENTS ? tangent : vec4(0.0);
    if (DEFORMS) deform(local_position, local_normal, local_tangent);
    vec3 seen = view_position(local_position, model_x, model_y, model_z, model_low);
    gl_Position = view.projection * vec4(seen, 1.0);
#ifdef CULLING
    cull_small_primitives();
#endif
#ifdef EXPANDING
    if (FORM == EDGES || FORM == WIDE_LINES) widen_line(local_position, seen);
    if (FORM == CAP) spread_skirt(seen);
    if (FORM == SPRITES) place_sprite();
#endif
#ifdef CLIPPING
    clip(local_position, details.y, FORM == CAP ? SEAM * pixel_width() : 0.0);
#endif
    if (NUDGED) gl_Position.z *= 1.0000005;
    if (CORNERS == 1) gl_PointSize = point_size();
    v_position = seen;
    v_factors = factors.xyz;
    v_base_color = base_color;
    v_one = 1.0;
    v_row = uvec3(details.xz, gl_VertexIndex);
    v_emissive = emissive.rgb;
    if (HAS_COLORS) v_color = v_base_color = base_color * vec4(srgb_to_linear(color.rgb), color.a);
    if (HAS_NORMALS) v_normal = view_normal(local_normal, model_x, model_y, model_z, model_low);
    if (HAS_TANGENTS) {
        vec3 turned = tamed(view_direction(world_direction(local_tangent.xyz, model_x, model_y, model_z)));
        v_tangent = vec4(turned, local_tangent.w * sign(model_low.w));
    }
    float occlusion_strength = IS_TABLED(OCCLUSION_STRENGTH) ? materials[details.y].occlusion_strength : 1.0;
    v_details = vec4(emissive.w, occlusion_strength, details.y, inversesqrt(abs(model_low.w)));
    v_uvs = vec4(HAS_UVS ? uv : vec2(0.0), HAS_UVS2 ? uv2 : vec2(0.0));
    if (HAS(BASE)) v_base_uv = FIELD != 0 ? place_in_color_map(position, details.y) : uv_of(BASE);
    if (UNBLENDED) v_base_color = base_color * textureLod(color_map, place_in_color_map(position, details.y), 0.0);
    if (HAS(METALLIC_ROUGHNESS)) v_metallic_roughness_uv = uv_of(METALLIC_ROUGHNESS);
    if (HAS(NORMAL)) v_normal_uv = uv_of(NORMAL);
    if (HAS(OCCLUSION)) v_occlusion_uv = uv_of(OCCLUSION);
    if (HAS(EMISSION)) v_emissive_uv = uv_of(EMISSION);
}
