// What a surface does with light from one direction, by the formulas of glTF and its KHR_materials extensions.
// The plain part has no pow or exp, which are slow on software drivers.

struct Surface {
    vec3 color;
    float metallic;
    float roughness;
    float occlusion;
    vec3 normal;
    vec3 to_eye;
};

// Only the members of the layers that the material has are used.
struct Layers {
    vec3 head_on;   // what the dielectric reflects, seen so
    float grazing;  // and seen at a grazing angle
    float ior;
    float coat;
    float coat_roughness;
    vec3 coat_normal;
    vec3 sheen;
    float sheen_roughness;
    float transmission;
    float thickness;
    vec3 transmitted;  // the colour that the surface and its volume give to light
    float iridescence;
    vec3 film_on_dielectric;
    vec3 film_on_metal;
    float stretched_alpha;
    vec3 stretch;  // the direction in which it is that rough
};

float largest(vec3 color) {
    return max(max(color.r, color.g), color.b);
}

float fifth_power(float x) {
    return (x * x) * (x * x) * x;
}

// GGX's distribution times an approximate Smith visibility, times pi and the cosine.
float highlight(vec3 normal, vec3 to_eye, vec3 to_light, float n_l, float n_v, float alpha) {
    float n_h = clamp(dot(normal, normalize(to_light + to_eye)), 0.0, 1.0);
    float peak = alpha / (n_h * n_h * (alpha * alpha - 1.0) + 1.0);
    return n_l * peak * peak * 0.5 / max(mix(2.0 * n_l * n_v, n_l + n_v, alpha), 1e-3);
}

float anisotropic_highlight(Surface surface, Layers layers, vec3 to_light, float n_l, float n_v, float alpha) {
    mat3 frame = mat3(layers.stretch, cross(surface.normal, layers.stretch), surface.normal);
    vec3 alphas = vec3(max(layers.stretched_alpha, alpha), alpha, 1.0);
    vec3 halfway = normalize(to_light + surface.to_eye) * frame / alphas;
    float spread = dot(halfway, halfway);
    float masking = n_l * length(surface.to_eye * frame * alphas) + n_v * length(to_light * frame * alphas);
    return n_l * 0.5 / (alphas.x * alphas.y * spread * spread * max(masking, 1e-3));
}

// Conty and Kulla's fit of how fibres hide each other.
float sheen_masking(float cosine, float alpha) {
    float smoothness = (1.0 - alpha) * (1.0 - alpha), last = mix(-4.32054, -4.85967, smoothness);
    vec4 fit = mix(vec4(21.5473, 3.82987, 0.19823, -1.9776), vec4(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    vec2 x = vec2(clamp(min(cosine, 1.0 - cosine), 1e-6, 0.5), 0.5);
    vec2 curve = fit.x / (1.0 + fit.y * pow(x, fit.zz)) + fit.w * x + last;
    return exp(cosine < 0.5 ? curve.x : 2.0 * curve.y - curve.x);
}

// The Charlie distribution times its visibility, times pi and the cosine.
float sheen_highlight(float n_h, float n_l, float n_v, float roughness) {
    float alpha = roughness * roughness;
    float distribution = (1.0 + 0.5 / alpha) * pow(max(1.0 - n_h * n_h, 1e-9), 0.5 / alpha);
    return n_l > 0.0 ? distribution / (4.0 * max(n_v, 0.02) * (1.0 + sheen_masking(n_v, alpha) + sheen_masking(n_l, alpha))) : 0.0;
}

// What that lobe reflects of even light: a least-squares fit to its integral, with a standard error of 0.009.
float sheen_albedo(float cosine, float roughness) {
    vec3 powers = vec3(1.0, roughness, roughness * roughness);
    float smoothness = 1.0 / roughness;
    vec4 terms = vec4(
        dot(powers, vec3(2.128, -6.507, 4.813)),
        dot(powers, vec3(-11.949, 28.934, -19.906)),
        dot(powers, vec3(-1.309, -9.901, 10.474)) + 1.447 * smoothness,
        -1.847 + smoothness * (1.911 - 0.882 * smoothness)
    );
    cosine = max(cosine, 0.04);
    return min(exp2(dot(terms, vec4(1.0, sqrt(cosine), cosine, cosine * cosine))), 1.0);
}

// The eye's answer to light that interferes over a path of so many nanometres: Belcour and Barla's Gaussian fit of
// the colour matching functions, in Fourier space. X has a second peak.
vec3 interference(float path, vec3 shift) {
    const vec4 WEIGHT = vec4(0.84659, 1.00022, 1.00113, 0.15387);
    const vec4 FREQUENCY = vec4(1.6810e-3, 1.7953e-3, 2.2084e-3, 2.2399e-3), VARIANCE = vec4(4.3278e-9, 9.3046e-9, 6.6121e-9, 4.5282e-9);
    float phase = 2.0 * PI * path;
    vec4 peaks = WEIGHT * cos(FREQUENCY * phase + shift.xyzx) * exp(-VARIANCE * phase * phase);
    vec3 xyz = vec3(peaks.x + peaks.w, peaks.yz);
    return vec3(
        dot(xyz, vec3(3.2404542, -1.5371385, -0.4985314)),
        dot(xyz, vec3(-0.969266, 1.8760108, 0.041556)),
        dot(xyz, vec3(0.0556434, -0.2040259, 1.0572252))
    );
}

// What a thin film reflects, on a base that reflects `head_on` without it: Airy's sum, to the second order.
vec3 film_reflection(vec3 head_on, float ior, float thickness, float n_v) {
    ior = mix(1.0, ior, smoothstep(0.0, 0.03, thickness));  // no film reflects nothing
    float inside = sqrt(max(1.0 - (1.0 - n_v * n_v) / (ior * ior), 0.0));
    vec3 root = sqrt(min(head_on, 0.9999)), base_ior = (1.0 + root) / (1.0 - root);
    vec4 amplitudes = (vec4(base_ior, 1.0) - ior) / (vec4(base_ior, 1.0) + ior), squares = amplitudes * amplitudes;
    float top = thickness > 0.0 ? mix(squares.w, 1.0, fifth_power(1.0 - n_v)) : 0.0, passed = 1.0 - top;
    vec3 bottom = mix(squares.xyz, vec3(1.0), fifth_power(1.0 - inside)), round_trip = min(top * bottom, 0.9999);
    vec3 returned = passed * passed * bottom / (1.0 - round_trip), shift = PI * step(0.0, amplitudes.xyz);
    float path = 2.0 * ior * thickness * inside;
    vec3 orders = sqrt(round_trip) * interference(path, shift) + round_trip * interference(2.0 * path, 2.0 * shift);
    return max(top + returned + 2.0 * (returned - passed) * orders, 0.0);
}

// The share of light that gets past a dielectric's reflection. It is 1 for a plain material, whose diffuse colour is
// what it shows under a lamp.
float passed_by(vec3 reflected) {
    return clamp((1.0 - largest(reflected)) / 0.96, 0.0, 1.0);
}

float coat_reflection(Layers layers, vec3 to_eye) {
    return layers.coat * mix(0.04, 1.0, fifth_power(1.0 - clamp(dot(layers.coat_normal, to_eye), 0.0, 1.0)));
}

// The BSDF times pi and the cosine. A light is taken to be as wide as `least_alpha`.
vec3 layered_response(Surface surface, Layers layers, vec3 to_light, float n_v, float least_alpha) {
    vec3 normal = surface.normal, to_eye = surface.to_eye;
    float alpha = max(surface.roughness * surface.roughness, least_alpha), cosine = dot(normal, to_light), n_l = abs(cosine);
    vec3 mirrored = to_light + (n_l - cosine) * normal;  // a light behind glass shines through as this would reflect
    float grazing = fifth_power(1.0 - sqrt(clamp(0.5 + 0.5 * dot(mirrored, to_eye), 0.0, 1.0)));
    vec3 dielectric = mix(layers.head_on, vec3(layers.grazing), grazing), metal = mix(surface.color, vec3(1.0), grazing);
    if (IS_IRIDESCENT) {
        dielectric = mix(dielectric, layers.film_on_dielectric, layers.iridescence);
        metal = mix(metal, layers.film_on_metal, layers.iridescence);
    }
    float gloss = IS_ANISOTROPIC
        ? anisotropic_highlight(surface, layers, mirrored, n_l, n_v, alpha)
        : highlight(normal, to_eye, mirrored, n_l, n_v, alpha);
    float inward = passed_by(dielectric) * (1.0 - surface.metallic);
    vec3 result = surface.color * (inward * n_l * (1.0 - layers.transmission)) + mix(dielectric, metal, surface.metallic) * gloss;
    if (cosine <= 0.0) result = vec3(0.0);
    if (TRANSMITS && cosine < 0.0) {
        float spread = max(alpha * min(2.0 * layers.ior - 2.0, 1.0), least_alpha);
        result = layers.transmitted * (inward * layers.transmission * highlight(normal, to_eye, mirrored, n_l, n_v, spread));
    }
    if (HAS_SHEEN) {
        result *= 1.0 - largest(layers.sheen) * sheen_albedo(min(n_v, n_l), layers.sheen_roughness);
        result += layers.sheen * sheen_highlight(dot(normal, normalize(mirrored + to_eye)), max(cosine, 0.0), n_v, layers.sheen_roughness);
    }
    if (HAS_CLEARCOAT) {
        vec2 cosines = clamp(layers.coat_normal * mat2x3(to_light, to_eye), 0.0, 1.0);
        float coat_alpha = max(layers.coat_roughness * layers.coat_roughness, least_alpha);
        float coat = cosines.x > 0.0 ? highlight(layers.coat_normal, to_eye, to_light, cosines.x, cosines.y, coat_alpha) : 0.0;
        result = mix(result, vec3(coat), coat_reflection(layers, to_eye));
    }
    return result;
}
