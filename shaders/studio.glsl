// The default lighting: a key light, a fill light and a graded surround, all fixed to the camera so that
// every side of a model is well lit. It has no pow or exp, which are slow on software drivers.

const vec3 KEY = normalize(vec3(-0.5, 0.62, 0.6));
const vec3 KEY_COLOR = vec3(0.74, 0.72, 0.68);
const vec3 FILL = normalize(vec3(0.8, 0.05, 0.45));
const vec3 FILL_COLOR = vec3(0.17, 0.19, 0.22);

vec3 surround(float height) {
    return mix(vec3(0.07, 0.065, 0.06), vec3(0.30, 0.31, 0.33), 0.5 + 0.5 * height);
}

// What a mirror sees: a bright ceiling over a dark floor, whose horizon blurs with roughness.
vec3 reflection(vec3 direction, float roughness) {
    float ceiling = clamp(0.5 + direction.y / (0.12 + 2.4 * roughness), 0.0, 1.0);
    float side = max(dot(direction, FILL), 0.0);
    return mix(vec3(0.16, 0.15, 0.14), vec3(0.62, 0.65, 0.70), ceiling) + 1.5 * FILL_COLOR * side * side;
}

// GGX's distribution times an approximate Smith visibility, times pi.
float highlight(float n_h, float n_l, float n_v, float roughness) {
    float alpha = max(roughness * roughness, 0.015);
    float peak = alpha / (n_h * n_h * (alpha * alpha - 1.0) + 1.0);
    return peak * peak * 0.5 / max(mix(2.0 * n_l * n_v, n_l + n_v, alpha), 1e-3);
}

// All vectors are unit length, in view space. The result is linear.
vec3 shade(vec3 color, float metallic, float roughness, vec3 normal, vec3 to_eye) {
    float n_v = clamp(dot(normal, to_eye), 0.0, 1.0);
    float n_l = max(dot(normal, KEY), 0.0);
    float n_h = clamp(dot(normal, normalize(KEY + to_eye)), 0.0, 1.0);
    vec3 light = KEY_COLOR * n_l + FILL_COLOR * max(dot(normal, FILL), 0.0) + surround(normal.y);

    vec3 head_on = mix(vec3(0.04), color, metallic);
    float grazing = (1.0 - n_v) * (1.0 - n_v);
    vec3 fresnel = head_on + max(1.0 - roughness - head_on, 0.0) * (grazing * grazing * (1.0 - n_v));
    vec3 mirrored = mix(reflect(-to_eye, normal), normal, roughness * roughness);

    return color * (1.0 - metallic) * light
        + fresnel * reflection(mirrored, roughness)
        + head_on * KEY_COLOR * (n_l * highlight(n_h, n_l, n_v, roughness));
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
