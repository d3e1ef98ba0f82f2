// A fragment's colour in a picture, from its material and all the light.

#include "lighting.glsl"
#include "samples.glsl"
#include "material_table.glsl"
#include "material.glsl"
#include "layers.glsl"
#include "tone.glsl"

// How much of a fragment is glass.
float clearness() {
    float metallic = HAS(METALLIC_ROUGHNESS) ? texture(metallic_roughness_map, v_metallic_roughness_uv).b : 1.0;
    return transmission() * (1.0 - v_factors.x * metallic);
}

// How much of a lamp's light goes straight on through it.
float passed_on(vec3 color) {
    float scattered = HAS_VOLUME ? v_factors.y : 0.0;  // by a frosted solid
    if (HAS(METALLIC_ROUGHNESS)) scattered *= texture(metallic_roughness_map, v_metallic_roughness_uv).g;
    if (HAS_VOLUME) color *= exp(-min(RECORD.volume.rgb * RECORD.volume.a * v_details.w, 80.0));
    return clearness() * dot(color, vec3(1.0 / 3.0)) * (1.0 - scattered);
}

Surface surface_of(vec3 color, vec4 normal) {
    Surface surface = Surface(color, v_factors.x, v_factors.y, 1.0, normal.xyz, vec3(0.0, 0.0, 1.0));
    if (!is_orthographic()) surface.to_eye = normalize(tamed(-v_position));
    if (HAS(NORMAL)) surface.normal = bumped(normal, NORMAL, normal_map, v_normal_uv, v_details.x);
    if (HAS(METALLIC_ROUGHNESS)) {
        vec4 texel = texel_of(METALLIC_ROUGHNESS, metallic_roughness_map, v_metallic_roughness_uv);
        surface.roughness *= texel.g;
        surface.metallic *= texel.b;
    }
    if (HAS(OCCLUSION)) surface.occlusion = mix(1.0, texel_of(OCCLUSION, occlusion_map, v_occlusion_uv).r, v_details.y);
    if (CATCHES_SHADOWS) surface.color = vec3(1.0), surface.metallic = 0.0;
    return surface;
}

// What is near is taken to be like this surface, and so to send some of the light that it hides back to it.
vec3 openness(Surface surface) {
    if (!IS_OCCLUDED) return vec3(1.0);
    float open = ambient_occlusion();
    return CATCHES_SHADOWS ? vec3(open) : open / (1.0 - 0.65 * surface.color * (1.0 - open));
}

// Adds what shows through glass to its own exposed light. Where nothing is behind it and the background is clear,
// that is the environment; with none, the glass is as clear, and takes its tint to whatever the picture is laid on.
vec4 with_refraction(vec3 light, vec3 through, Surface surface, Layers layers, float exposure) {
    vec3 path = path_through(surface, layers);
    float spread = surface.roughness * surface.roughness * min(layers.ior - 1.0, 1.0);
    // Light leaves a slab the way that it came, and a ball bent once more. The curve here tells which this is like.
    vec3 onward = -surface.to_eye;
    float roundness = HAS_VOLUME && HAS_NORMALS ? smoothstep(0.1, 1.2, layers.thickness / radius_of_curve) : 0.0, is_sky = 0.0;
    if (HAS_VOLUME) {
        vec3 inside = refract(onward, surface.normal, 1.0 / layers.ior);
        onward = normalize(mix(onward, 2.0 * dot(onward, inside) * inside - onward, roundness));
    }
    vec4 behind = GLASS == REFRACTS ? seen_through(v_position + path, spread, is_sky) : vec4(0.0);
    if (HAS_ENVIRONMENT) behind *= 1.0 - roundness * is_sky * effects.key_color.w;  // which may lie outside the view
    light += through * behind.rgb, through *= 1.0 - behind.a;
    if (GLASS == REFRACTS && HAS_ENVIRONMENT) return vec4(light + through * exposure * radiance(onward, spread, vec3(BRIGHTEST)), 1.0);
    float clear = GLASS == FADES ? dot(through, vec3(1.0 / 3.0)) : min(min(through.r, through.g), through.b);
    return vec4(GLASS == FADES ? light : light + through - clear, 1.0 - clear);
}

// Premultiplied by the share that it hides, which is 1 but for glass and shadow catchers.
vec4 lit(vec3 color, vec4 normal) {
    if (LIGHTING == UNLIT) return vec4(IS_UNMAPPED && IS_EXPOSED ? before_tone_map(color) : color, 1.0);
    step_x = dFdx(v_position), step_y = dFdy(v_position);
    Surface surface = surface_of(color, normal);
    if (HAS_ENVIRONMENT || HAS_SHADOWS || HAS_VOLUME) {
        normal_x = dFdx(normal.xyz), normal_y = dFdy(normal.xyz);
        vec2 turns = vec2(length(normal_x), length(normal_y));
        pixel_span = length(step_x) + length(step_y), radius_of_curve = pixel_span / (turns.x + turns.y + 1e-9);
        smooth_normal = normal.xyz, face_normal = unit_normal(cross(step_y * (1.0 / pixel_span), step_x * (1.0 / pixel_span)));
        footprint = HAS(NORMAL) ? 0.5 * (length(dFdx(surface.normal)) + length(dFdy(surface.normal))) : sqrt(turns.x * turns.y);
    }
    Layers layers = layers_of(surface, normal);
    vec3 glow = GLOWS ? v_emissive : vec3(0.0), through;
    if (HAS(EMISSION)) glow *= texel_of(EMISSION, emissive_map, v_emissive_uv).rgb;
    if (HAS_CLEARCOAT) glow *= 1.0 - coat_reflection(layers, surface.to_eye);
    vec3 light = shade(surface, layers, openness(surface), through);
    if (CATCHES_SHADOWS) return vec4(0.0, 0.0, 0.0, dot(withheld, vec3(1.0)) / max(dot(withheld + light, vec3(1.0)), 1e-30));

    float exposure = IS_EXPOSED ? effects.exposure : 1.0;
    vec4 result = vec4((light + glow) * exposure, 1.0);
    if (TRANSMITS && GLASS == TINT) return vec4(through, 1.0 - dot(through, vec3(1.0 / 3.0)));
    if (TRANSMITS && GLASS == GLOSS) result.a = 0.0;
    if (TRANSMITS && GLASS <= FADES) result = with_refraction(result.rgb, through, surface, layers, exposure);
    if (IS_UNMAPPED) return vec4(min(result.rgb, LARGEST_HALF), result.a);
    result.rgb = tone_map(result.rgb);
    return TRANSMITS ? vec4(result.rgb, max(result.a, largest(result.rgb))) : result;
}
