// All the light that a surface sends to the eye, in view space.

const uint BINS = 64;
const float BRIGHTEST = 1e20;  // it stays finite under any exposure
layout(set = 2, binding = 1) readonly buffer Lights { uvec4 light_table[]; };

#include "environment_atlas.glsl"
#include "effects.glsl"
#include "shadows.glsl"
#include "brdf.glsl"
#include "surround.glsl"

// What one light adds.
vec3 lit_by(Light light, uint index, bool may_cast, Surface surface, Layers layers, vec3 diffuse, vec3 head_on, float n_v) {
    vec3 to_light = light.place.xyz, arriving = light.color.rgb;
    if (light.place.w >= 0.0) {
        to_light -= v_position;
        float squared = max(dot(to_light, to_light), 1e-20), reach = squared * light.place.w;
        to_light *= inversesqrt(squared);
        float cone = clamp(light.axis.w - dot(light.axis.xyz, to_light) * light.color.w, 0.0, 1.0);
        arriving *= cone * cone * clamp(1.0 - reach * reach, 0.0, 1.0) / squared;
    }
    if (LAYERS != 0) {
        arriving *= layered_response(surface, layers, to_light, n_v, 0.01);
    } else {
        float n_l = dot(surface.normal, to_light);
        if (n_l <= 0.0) return vec3(0.0);
        float v_h = sqrt(clamp(0.5 + 0.5 * dot(to_light, surface.to_eye), 0.0, 1.0));
        float gloss = highlight(surface.normal, surface.to_eye, to_light, n_l, n_v, max(surface.roughness * surface.roughness, 0.01));
        arriving *= diffuse * n_l + mix(head_on, vec3(1.0), fifth_power(1.0 - v_h)) * gloss;
    }
    if (may_cast) if (LAMPS_CAST) arriving = shadowed(arriving, index + 1, to_light);
    return arriving;
}

// Only the lights whose bit is set in this point's bin along all three axes. record/lighting.py makes the table.
vec3 lit_by_many(Surface surface, Layers layers, vec3 diffuse, vec3 head_on, float n_v) {
    uvec4 origin = light_table[draw.first_light], scale = light_table[draw.first_light + 1];
    uint groups = origin.w, masks = draw.first_light + 2, lights = masks + 3 * BINS * groups;
    vec3 place = (v_position - uintBitsToFloat(origin.xyz)) * uintBitsToFloat(scale.xyz);
    uvec3 rows = masks + (uvec3(clamp(place, 0.0, BINS - 1.0)) + uvec3(0, BINS, 2 * BINS)) * groups;
    vec3 result = vec3(0.0);
    for (uint group = 0; group < groups; ++group) {
        uvec4 near = light_table[rows.x + group] & light_table[rows.y + group] & light_table[rows.z + group];
        while (near != uvec4(0)) {
            uint word = near.x != 0 ? 0 : near.y != 0 ? 1 : near.z != 0 ? 2 : 3;
            uvec4 chosen = uvec4(equal(uvec4(word), uvec4(0, 1, 2, 3))), bits = near * chosen;
            uint index = 128 * group + 32 * word + findLSB(bits.x | bits.y | bits.z | bits.w), at = lights + 3 * index;
            near &= near - chosen;
            Light light = Light(
                uintBitsToFloat(light_table[at]), uintBitsToFloat(light_table[at + 1]), uintBitsToFloat(light_table[at + 2])
            );
            result += lit_by(light, index, true, surface, layers, diffuse, head_on, n_v);
        }
    }
    return result;
}

// The light from all round, with the studio's lamps, which stand for an environment.
// `key` is the part of it that comes straight from a source that casts shadows.
vec3 lit_from_all_round(Surface surface, Layers layers, vec3 diffuse, vec3 head_on, float n_v, out vec3 key, out vec3 through) {
    vec3 normal = surface.normal, to_key = studio_key(), result;
    key = through = vec3(0.0);
    if (HAS_ENVIRONMENT && KEY_CASTS) {
        vec3 arriving = effects.key_color.rgb * max(dot(normal, effects.key.xyz), 0.0);
        key_left = key = shadowed(arriving, 0, effects.key.xyz);
        key_withheld = 1.0 - largest(key) / max(largest(arriving), 1e-30);
        key *= surface.color * (1.0 - layers.transmission);
    }
    if (LAYERS != 0 || HAS_ENVIRONMENT) {
        result = layered_surround(surface, layers, n_v, through);
        key = LIGHTING == STUDIO ? KEY_COLOR * layered_response(surface, layers, to_key, n_v, 0.04) : min(key, result);
        if (LIGHTING != STUDIO) return result;
    } else {
        vec3 fresnel = rough_fresnel(head_on, 1.0, surface.roughness, n_v);
        if (LIGHTING != STUDIO) return view.ambient.rgb * (diffuse * MEAN_SURROUND + fresnel * MEAN_REFLECTION);
        float alpha = surface.roughness * surface.roughness, n_l = max(dot(normal, to_key), 0.0);
        vec3 mirrored = reflection(mix(reflect(-surface.to_eye, normal), normal, alpha), surface.roughness);
        key = KEY_COLOR * (diffuse * n_l + head_on * highlight(normal, surface.to_eye, to_key, n_l, n_v, max(alpha, 0.04)));
        result = diffuse * irradiance(normal) + fresnel * mirrored;
    }
    if (KEY_CASTS) key = shadowed(key, 0, to_key);
    return result + key;
}

// `open` is what ambient occlusion leaves, and `through` the surface's share of what is behind it.
vec3 shade(Surface surface, Layers layers, vec3 open, out vec3 through) {
    vec3 diffuse = surface.color * (1.0 - surface.metallic), head_on = mix(vec3(0.04), surface.color, surface.metallic), key;
    float n_v = clamp(dot(surface.normal, surface.to_eye), 0.0, 1.0);
    vec3 result = lit_from_all_round(surface, layers, diffuse, head_on, n_v, key, through);
    if (IS_OCCLUDED) {  // It adds nothing to a map that is darker, nor to a shadow map, which knows better.
        vec3 hidden = (KEY_CASTS ? result - key : result) * max(surface.occlusion - open, 0.0);
        result = result * surface.occlusion - hidden, withheld += hidden;
    } else {
        result *= surface.occlusion;
    }
    if (LIGHTING == STUDIO) return result;
    if (LIGHTING == MANY_LIGHTS) return min(result + lit_by_many(surface, layers, diffuse, head_on, n_v), BRIGHTEST);
    uint index = 0;  // as in shadows.glsl, the loops test at their ends
    if (LAMPS_CAST) {
        do result += lit_by(view.lights[index], index, true, surface, layers, diffuse, head_on, n_v);
        while (float(++index + 1) < effects.shadow_count);
    }
    if (!NO_OTHER_LAMPS && float(index) < view.ambient.w) {
        do result += lit_by(view.lights[index], index, false, surface, layers, diffuse, head_on, n_v);
        while (float(++index) < view.ambient.w);
    }
    return min(result, BRIGHTEST);
}
