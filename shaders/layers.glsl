// A fragment's layers, from the material table and their maps. record/variant.py gives each map its real binding.

layout(set = 1, binding = 7) uniform sampler2D specular_map;
layout(set = 1, binding = 8) uniform sampler2D specular_color_map;
layout(set = 1, binding = 9) uniform sampler2D clearcoat_map;
layout(set = 1, binding = 10) uniform sampler2D clearcoat_roughness_map;
layout(set = 1, binding = 11) uniform sampler2D clearcoat_normal_map;
layout(set = 1, binding = 12) uniform sampler2D sheen_color_map;
layout(set = 1, binding = 13) uniform sampler2D sheen_roughness_map;
layout(set = 1, binding = 14) uniform sampler2D transmission_map;
layout(set = 1, binding = 15) uniform sampler2D thickness_map;
layout(set = 1, binding = 16) uniform sampler2D iridescence_map;
layout(set = 1, binding = 17) uniform sampler2D iridescence_thickness_map;
layout(set = 1, binding = 18) uniform sampler2D anisotropy_map;

#define RECORD materials[uint(v_details.z)]

vec2 layer_uv(int slot) {
    return mapped_uv(slot, v_uvs, uint(v_details.z));
}

vec4 layer_texel(int slot, sampler2D map) {
    return HAS(slot) ? texture(map, layer_uv(slot)) : vec4(1.0);
}

float transmission() {
    return RECORD.anisotropy.w * layer_texel(TRANSMISSION, transmission_map).r;
}

// The way that light goes through a volume, as long as it is thick.
vec3 path_through(Surface surface, Layers layers) {
    return HAS_VOLUME ? refract(-surface.to_eye, surface.normal, 1.0 / layers.ior) * layers.thickness : vec3(0.0);
}

void stretch(Surface surface, vec4 normal, inout Layers layers) {
    vec3 given = RECORD.anisotropy.xyz, texel = HAS(ANISOTROPY) ? layer_texel(ANISOTROPY, anisotropy_map).rgb : vec3(1.0, 0.5, 1.0);
    vec2 turned = mat2(given.xy, -given.y, given.x) * (2.0 * texel.rg - 1.0);
    vec2 uv = HAS(NORMAL) ? v_normal_uv : HAS(ANISOTROPY) ? layer_uv(ANISOTROPY) : v_uvs.xy;
    bool has_frame = (int(HAS_TANGENTS) | int(HAS_UVS) | SLOTS & (1 << NORMAL | 1 << ANISOTROPY)) != 0;
    vec3 along = has_frame ? tangent_frame(normal.w * normal.xyz, uv) * vec3(turned, 0.0) : view_direction(vec3(turned, 0.0));
    along -= surface.normal * dot(along, surface.normal);
    layers.stretch = dot(along, along) > 1e-8 ? normalize(along) : across(surface.normal)[0];
    layers.stretched_alpha = mix(surface.roughness * surface.roughness, 1.0, given.z * texel.b * given.z * texel.b);
}

// `normal` is as `surface_normal` gives it.
Layers layers_of(Surface surface, vec4 normal) {
    Layers layers;
    layers.head_on = vec3(CATCHES_SHADOWS ? 0.0 : 0.04), layers.grazing = CATCHES_SHADOWS ? 0.0 : 1.0;
    layers.ior = HAS_SPECULAR ? RECORD.clearcoat.w : 1.5, layers.transmission = 0.0;
    if (HAS_SPECULAR) {
        vec4 specular = RECORD.specular;
        layers.grazing = specular.a * layer_texel(SPECULAR, specular_map).a;
        layers.head_on = min(specular.rgb * layer_texel(SPECULAR_COLOR, specular_color_map).rgb, 1.0) * layers.grazing;
        if (layers.ior == 1.0) layers.grazing = 0.0;  // there is no boundary to reflect anything
    }
    if (HAS_CLEARCOAT) {
        vec4 coat = RECORD.clearcoat;
        layers.coat = coat.x * layer_texel(CLEARCOAT, clearcoat_map).r;
        layers.coat_roughness = coat.y * layer_texel(CLEARCOAT_ROUGHNESS, clearcoat_roughness_map).g;
        layers.coat_normal = normal.xyz;
        if (HAS(CLEARCOAT_NORMAL)) layers.coat_normal = bumped(normal, CLEARCOAT_NORMAL, clearcoat_normal_map, layer_uv(CLEARCOAT_NORMAL), coat.z);
    }
    if (HAS_SHEEN) {
        vec4 sheen = RECORD.sheen;
        layers.sheen = sheen.rgb * layer_texel(SHEEN_COLOR, sheen_color_map).rgb;
        layers.sheen_roughness = max(sheen.a * layer_texel(SHEEN_ROUGHNESS, sheen_roughness_map).a, 0.07);
    }
    if (TRANSMITS) layers.transmission = transmission(), layers.transmitted = surface.color;
    if (HAS_VOLUME) {
        vec4 volume = RECORD.volume;
        layers.thickness = volume.a * layer_texel(THICKNESS, thickness_map).g * v_details.w;
        layers.transmitted *= exp(-min(volume.rgb * layers.thickness, 80.0));
    }
    if (IS_IRIDESCENT) {
        vec4 film = RECORD.iridescence;
        float thickness = mix(film.z, film.w, layer_texel(IRIDESCENCE_THICKNESS, iridescence_thickness_map).g);
        float n_v = clamp(dot(surface.normal, surface.to_eye), 0.0, 1.0);
        layers.iridescence = film.x * layer_texel(IRIDESCENCE, iridescence_map).r;
        layers.film_on_dielectric = film_reflection(layers.head_on, film.y, thickness, n_v);
        layers.film_on_metal = film_reflection(surface.color, film.y, thickness, n_v);
    }
    if (IS_ANISOTROPIC) stretch(surface, normal, layers);
    return layers;
}
