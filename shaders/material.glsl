// A fragment's material and textures, as its base colour and its normal.

layout(set = 1, binding = 0) uniform sampler2D base_map;
layout(set = 1, binding = 1) uniform sampler2D metallic_roughness_map;
layout(set = 1, binding = 2) uniform sampler2D normal_map;
layout(set = 1, binding = 3) uniform sampler2D occlusion_map;
layout(set = 1, binding = 4) uniform sampler2D emissive_map;

// Rasterisers snap vertices to a fraction of a pixel, so the interpolated point lies on the surface but a little
// off this pixel's ray. Sliding it so many pixels along the surface gives the exact depth. SwiftShader is many
// pixels off on a triangle that reaches far behind the eye.
vec2 slide_onto_ray(vec4 clip) {
    vec2 pixel = view.viewport.xy + (0.5 + 0.5 * clip.xy / clip.w) * view.viewport.zw;
    return clamp(gl_FragCoord.xy - pixel, -256.0, 256.0);
}

// No farther from the samples that the triangle covers than filtering strays anyway: a pixel with mipmaps, and half
// a texel without. Any stricter, and an edge between two triangles would leave a seam.
vec4 texel_of(int slot, sampler2D map, vec2 uv) {
    if (SAMPLES == 1 || (MIPMAPPED >> slot & 1) != 0) return texture(map, uv);
    vec2 offset = vec2(0.0);
    for (int index = 0; index < SAMPLES; ++index) offset += (gl_SampleMaskIn[0] >> index & 1) * (sample_position(index) - 0.5);
    vec2 shift = (offset.x * dFdx(uv) + offset.y * dFdy(uv)) / max(bitCount(gl_SampleMaskIn[0]), 1);
    vec2 half_texel = 0.5 / vec2(textureSize(map, 0));
    return texture(map, uv + shift - clamp(shift, -half_texel, half_texel));
}

// Tangent, bitangent and normal. `normal` is a unit vector on the front side.
mat3 tangent_frame(vec3 normal, vec2 uv) {
    vec3 tangent, bitangent;
    if (HAS_TANGENTS) {
        tangent = unit_normal(v_tangent.xyz - normal * dot(normal, v_tangent.xyz));
        bitangent = cross(normal, tangent) * (v_tangent.w < 0.0 ? -1.0 : 1.0);
    } else {  // x is where u grows, and y where v shrinks, since v counts down the picture
        vec2 uv_x = dFdx(uv), uv_y = dFdy(uv);
        float side = uv_x.x * uv_y.y - uv_y.x * uv_x.y < 0.0 ? -1.0 : 1.0;
        tangent = tamed(step_x * uv_y.y - step_y * uv_x.y) * side;
        tangent = unit_normal(tangent - normal * dot(normal, tangent));
        bitangent = cross(normal, tangent);
        if (dot(bitangent, tamed(step_y * uv_x.x - step_x * uv_y.x)) * side > 0.0) bitangent = -bitangent;
    }
    return mat3(tangent, bitangent, normal);
}

// `normal` is as `surface_normal` gives it.
vec3 bumped(vec4 normal, int slot, sampler2D map, vec2 uv, float scale) {
    vec3 bump = texel_of(slot, map, uv).xyz * 2.0 - 1.0;
    return normal.w * unit_normal(tangent_frame(normal.w * normal.xyz, uv) * vec3(bump.xy * scale, bump.z));
}

// The material's colour times the vertices'.
vec4 base_factor() {
    return !HAS_COLORS || IS_POINT ? v_base_color : SAMPLES > 1 ? v_color / v_one : v_color;
}

// A texture with clear texels is filtered premultiplied, so that they lend no colour.
vec4 straight(vec4 texel) {
    if (!PREMULTIPLIED) return texel;
    vec3 color = texel.rgb / max(texel.a, 1e-6);
    return vec4(mix(color, vec3(1.0), greaterThan(color, vec3(texel.a < 1.0 ? 0.992 : 1.0))), texel.a);  // undoes rounding
}

// Linear, with straight alpha.
vec4 base_color() {
    if (!HAS(BASE)) return base_factor();
    vec4 factor = base_factor(), texel = straight(texel_of(BASE, base_map, v_base_uv));
    if (FORM == SPRITES) {  // blending in linear light would make light letters fat, and dark ones pale
        float lightness = sqrt(min(dot(factor.rgb * texel.rgb, vec3(0.2126, 0.7152, 0.0722)), 1.0));
        texel.a += texel.a * (1.0 - texel.a) * (1.0 - 1.8 * lightness);
    }
    return factor * texel;
}

// The mesh's unit normal, or else the face's, on the side that is seen. `w` is -1 if that is the normal's back.
vec4 surface_normal() {
    float side = gl_FrontFacing ? 1.0 : -1.0;
    vec3 face = vec3(0.0, 0.0, 1.0);
    if (CORNERS == 3) face = unit_normal(cross(tamed(dFdy(v_position)), tamed(dFdx(v_position))));
    else if (HAS_NORMALS && TWO_SIDED && !is_orthographic()) face = normalize(tamed(-v_position));
    if (!HAS_NORMALS) return vec4(face, side);
    vec3 normal = unit_normal(v_normal * side);
    // Normals that lie nearly in the face, as those of grass do, would be turned this way and that by rounding.
    bool faces_away = TWO_SIDED && dot(normal, face) < (CORNERS == 3 ? -0.1 : 0.0);
    return faces_away ? -vec4(normal, side) : vec4(normal, side);
}

// Which of a pixel's samples a round point covers. The smallest stay square, so that none falls between pixels.
// With several samples, some versions of lavapipe shift gl_PointCoord by half a pixel, so it gives only the size.
int samples_in_disc() {
    vec2 from_centre = slide_onto_ray(view.projection * vec4(v_position, 1.0));
    float radius = max(0.5 / abs(dFdx(gl_PointCoord.x)), 0.71);
    int covered = 0;
    for (int index = 0; index < SAMPLES; ++index) {
        vec2 place = from_centre + sample_position(index) - 0.5;
        covered |= int(dot(place, place) <= radius * radius) << index;
    }
    return covered;
}
