#version 450
// What GGX reflects of even light, by the root of the view's cosine (across) and by roughness (down).
// r and g: the shares that go with the reflection head on and at grazing; b: how far the lobe leans from the
// mirror's direction to the normal.
#include "environment_atlas.glsl"

layout(push_constant) uniform Work { vec4 area; } work;
layout(location = 0) out vec4 out_color;

const int COUNT = 1024;

void main() {
    vec2 place = (gl_FragCoord.xy - work.area.xy - 0.5) / (TABLE_SIDE - 1.0);
    float n_v = clamp(place.x * place.x, 1e-3, 0.999), alpha = max(place.y * place.y, 1e-4);
    vec3 to_eye = vec3(sqrt(1.0 - n_v * n_v), 0.0, n_v), stretched = normalize(to_eye * vec3(alpha, alpha, 1.0));
    float masking = sqrt(alpha * alpha + (1.0 - alpha * alpha) * n_v * n_v);
    vec2 shares = vec2(0.0), mean = vec2(0.0);
    for (int index = 0; index < COUNT; ++index) {
        // The normals that the eye sees are halfway between it and the points of a cap of the stretched sphere.
        float height = mix(1.0, -stretched.z, (index + 0.5) / COUNT), turn = 2.0 * PI * fract(index * 0.61803399);
        vec3 on_cap = vec3(sqrt(max(1.0 - height * height, 0.0)) * vec2(cos(turn), sin(turn)), height);
        vec3 normal = normalize((on_cap + stretched) * vec3(alpha, alpha, 1.0)), to_light = reflect(-to_eye, normal);
        float n_l = max(to_light.z, 0.0), shadowing = sqrt(alpha * alpha + (1.0 - alpha * alpha) * n_l * n_l);
        float weight = n_l * (n_v + masking) / (n_l * masking + n_v * shadowing);
        float grazing = pow(clamp(1.0 - dot(to_eye, normal), 1e-6, 1.0), 5.0);
        shares += weight * vec2(1.0 - grazing, grazing);
        mean += weight * to_light.xz;
    }
    float to_mirror = max(mean.x * n_v + mean.y * to_eye.x, 0.0), to_normal = max(-mean.x, 0.0);
    out_color = vec4(shares / COUNT, to_mirror / (to_mirror + to_normal + 1e-9), 1.0);
}
