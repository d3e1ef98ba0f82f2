// From light to what a picture holds.

// Khronos PBR Neutral: colours below the shoulder keep their value, and brighter ones roll off to white.
vec3 tone_map(vec3 color) {
    const float SHOULDER = 0.76;
    float darkest = min(min(color.r, color.g), min(color.b, 0.08));
    color -= darkest - 6.25 * darkest * darkest;
    float peak = max(max(color.r, color.g), max(color.b, SHOULDER));
    float new_peak = 1.0 - (1.0 - SHOULDER) * (1.0 - SHOULDER) / (peak + 1.0 - 2.0 * SHOULDER);
    return mix(vec3(new_peak), color * (new_peak / peak), 1.0 / (0.15 * (peak - new_peak) + 1.0));
}

// What is seen through glass is tone mapped with it. This undoes the toe beforehand, for colours that are as given.
vec3 before_tone_map(vec3 color) {
    float darkest = min(min(color.r, color.g), color.b);
    return color + (darkest < 0.04 ? 0.4 * sqrt(max(darkest, 0.0)) - darkest : 0.04);
}
