// Metallic-roughness shading, in view space and linear light. It has no pow or exp, which are slow on
// software drivers. The studio is fixed to the camera, so every side of a model is well lit.

struct Surface {
    vec3 color;
    float metallic;
    float roughness;
    float occlusion;
    vec3 normal;
    vec3 to_eye;
};

const vec3 KEY = normalize(vec3(-0.5, 0.62, 0.6));
const vec3 KEY_COLOR = vec3(0.78, 0.76, 0.72);
const vec3 FILL = normalize(vec3(0.8, 0.05, 0.45));
const vec3 FILL_COLOR = vec3(0.19, 0.21, 0.24);
// Ambient light has no direction. It is as bright as the studio's surround is on average.
const float MEAN_SURROUND = 0.25, MEAN_REFLECTION = 0.4;

const uint BINS = 64;
layout(set = 2, binding = 1) readonly buffer Lights { uvec4 light_table[]; };

vec3 surround(float height) {
    return mix(vec3(0.11, 0.105, 0.10), vec3(0.39, 0.40, 0.42), 0.5 + 0.5 * height);
}

// A round softbox, which spreads and dims with roughness.
float softbox(float alignment, float size, float blur) {
    return clamp((alignment - 1.0 + size + blur) / (2.0 * blur + 0.01), 0.0, 1.0) * size / (size + 0.5 * blur);
}

// What a mirror sees: a bright ceiling over a dark floor, with a softbox on either side.
vec3 reflection(vec3 direction, float roughness) {
    float blur = roughness * roughness;
    float ceiling = clamp(0.5 + direction.y / (0.1 + 3.0 * blur), 0.0, 1.0);
    float boxes = 1.5 * softbox(dot(direction, KEY), 0.09, blur) + 0.8 * softbox(dot(direction, FILL), 0.12, blur);
    return mix(vec3(0.24, 0.23, 0.21), vec3(0.48, 0.50, 0.55), ceiling) * (1.0 + 0.4 * direction.y) + boxes;
}

// GGX's distribution times an approximate Smith visibility, times pi and the cosine.
float highlight(Surface surface, vec3 to_light, float n_l, float n_v, float least_alpha) {
    float n_h = clamp(dot(surface.normal, normalize(to_light + surface.to_eye)), 0.0, 1.0);
    float alpha = max(surface.roughness * surface.roughness, least_alpha);
    float peak = alpha / (n_h * n_h * (alpha * alpha - 1.0) + 1.0);
    return n_l * peak * peak * 0.5 / max(mix(2.0 * n_l * n_v, n_l + n_v, alpha), 1e-3);
}

float fifth_power(float x) {
    return (x * x) * (x * x) * x;
}

// What one light adds.
vec3 lit_by(Light light, Surface surface, vec3 diffuse, vec3 head_on, float n_v) {
    vec3 to_light = light.place.xyz, arriving = light.color.rgb;
    if (light.place.w >= 0.0) {
        to_light -= v_position;
        float squared = max(dot(to_light, to_light), 1e-20), reach = squared * light.place.w;
        to_light *= inversesqrt(squared);
        float cone = clamp(light.axis.w - dot(light.axis.xyz, to_light) * light.color.w, 0.0, 1.0);
        arriving *= cone * cone * clamp(1.0 - reach * reach, 0.0, 1.0) / squared;
    }
    float n_l = dot(surface.normal, to_light);
    if (n_l <= 0.0) return vec3(0.0);
    float v_h = sqrt(clamp(0.5 + 0.5 * dot(to_light, surface.to_eye), 0.0, 1.0));
    vec3 reflected = mix(head_on, vec3(1.0), fifth_power(1.0 - v_h));
    return arriving * (diffuse * n_l + reflected * highlight(surface, to_light, n_l, n_v, 0.01));
}

// Only the lights whose bit is set in this point's bin along all three axes. record/lighting.py makes the table.
vec3 lit_by_many(Surface surface, vec3 diffuse, vec3 head_on, float n_v) {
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
            uint at = lights + 3 * (128 * group + 32 * word + findLSB(bits.x | bits.y | bits.z | bits.w));
            near &= near - chosen;
            Light light = Light(
                uintBitsToFloat(light_table[at]), uintBitsToFloat(light_table[at + 1]), uintBitsToFloat(light_table[at + 2])
            );
            result += lit_by(light, surface, diffuse, head_on, n_v);
        }
    }
    return result;
}

vec3 shade(Surface surface) {
    vec3 normal = surface.normal, diffuse = surface.color * (1.0 - surface.metallic);
    vec3 head_on = mix(vec3(0.04), surface.color, surface.metallic);
    float n_v = clamp(dot(normal, surface.to_eye), 0.0, 1.0);

    vec3 fresnel = head_on + max(1.0 - surface.roughness - head_on, 0.0) * fifth_power(1.0 - n_v);

    if (LIGHTING == STUDIO) {
        vec3 mirrored = mix(reflect(-surface.to_eye, normal), normal, surface.roughness * surface.roughness);
        vec3 around = diffuse * surround(normal.y) + fresnel * reflection(mirrored, surface.roughness);
        float n_l = max(dot(normal, KEY), 0.0);
        vec3 lamps = diffuse * (KEY_COLOR * n_l + FILL_COLOR * max(dot(normal, FILL), 0.0));
        lamps += head_on * KEY_COLOR * highlight(surface, KEY, n_l, n_v, 0.04);
        return (around + lamps) * surface.occlusion;  // the lamps stand for an environment, so they are occluded too
    }

    vec3 result = surface.occlusion * view.ambient.rgb * (diffuse * MEAN_SURROUND + fresnel * MEAN_REFLECTION);
    if (LIGHTING == MANY_LIGHTS) return min(result + lit_by_many(surface, diffuse, head_on, n_v), 1e9);
    for (int index = 0; index < int(view.ambient.w); ++index) {
        result += lit_by(view.lights[index], surface, diffuse, head_on, n_v);
    }
    return min(result, 1e9);
}

// Khronos PBR Neutral: colours below the shoulder keep their value, and brighter ones roll off to white.
vec3 tone_map(vec3 color) {
    const float SHOULDER = 0.76;
    float darkest = min(min(color.r, color.g), min(color.b, 0.08));
    color -= darkest - 6.25 * darkest * darkest;
    float peak = max(max(color.r, color.g), max(color.b, SHOULDER));
    float new_peak = 1.0 - (1.0 - SHOULDER) * (1.0 - SHOULDER) / (peak + 1.0 - 2.0 * SHOULDER);
    return mix(vec3(new_peak), color * (new_peak / peak), 1.0 / (0.15 * (peak - new_peak) + 1.0));
}
