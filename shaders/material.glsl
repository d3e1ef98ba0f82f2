// A fragment's material and textures, made into a colour.

layout(set = 1, binding = 0) uniform sampler2D base_map;
layout(set = 1, binding = 1) uniform sampler2D metallic_roughness_map;
layout(set = 1, binding = 2) uniform sampler2D normal_map;
layout(set = 1, binding = 3) uniform sampler2D occlusion_map;
layout(set = 1, binding = 4) uniform sampler2D emissive_map;

// `normal` is a unit vector on the front side.
vec3 bumped(vec3 normal) {
    vec2 uv = v_normal_uv;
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
    return unit_normal((tangent * bump.x + bitangent * bump.y) * v_strengths.x + normal * bump.z);
}

// Linear, with straight alpha.
vec4 base_color() {
    vec4 color = HAS_COLORS ? v_color : v_base_color;
    if (HAS(BASE)) color *= texture(base_map, v_base_uv);
    return color;
}

// Whether a fragment with this alpha is no part of the surface. The slack keeps an alpha of exactly the cutoff,
// which interpolation may round down.
bool is_cut_out(float alpha) {
    return (ALPHA == MASK || ALPHA == HALF_SOLID) && alpha < (ALPHA == MASK ? v_factors.z : 0.5) - 1e-6;
}

// The mesh's unit normal, or else the face's, on the side that is seen. `w` is -1 if that is the back.
vec4 surface_normal() {
    float side = gl_FrontFacing ? 1.0 : -1.0;
    if (HAS_NORMALS) return vec4(unit_normal(v_normal * side), side);
    return vec4(unit_normal(CORNERS == 3 ? cross(tamed(dFdy(v_position)), tamed(dFdx(v_position))) : vec3(0.0)), side);
}

vec3 lit(vec3 color, vec4 normal) {
    if (LIGHTING == UNLIT) return color;
    Surface surface = Surface(color, v_factors.x, v_factors.y, 1.0, normal.xyz, vec3(0.0, 0.0, 1.0));
    if (!is_orthographic()) surface.to_eye = normalize(tamed(-v_position));
    vec3 glow = GLOWS ? v_emissive : vec3(0.0);
    if (HAS(NORMAL)) surface.normal = normal.w * bumped(normal.w * normal.xyz);
    if (HAS(METALLIC_ROUGHNESS)) {
        vec4 texel = texture(metallic_roughness_map, v_metallic_roughness_uv);
        surface.roughness *= texel.g;
        surface.metallic *= texel.b;
    }
    if (HAS(OCCLUSION)) surface.occlusion = mix(1.0, texture(occlusion_map, v_occlusion_uv).r, v_strengths.y);
    if (HAS(EMISSION)) glow *= texture(emissive_map, v_emissive_uv).rgb;
    return tone_map(shade(surface) + glow);
}
