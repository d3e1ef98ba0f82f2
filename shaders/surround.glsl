// The light that comes from all round: the studio's, ambient light, and an environment's. It is all in view space.
// The studio is fixed to the camera, so every side of a model is well lit.

const vec3 KEY = normalize(vec3(-0.5, 0.62, 0.6));
const vec3 KEY_COLOR = vec3(0.78, 0.76, 0.72);
const vec3 FILL = normalize(vec3(0.8, 0.05, 0.45));
const vec3 FILL_COLOR = vec3(0.19, 0.21, 0.24);
// Ambient light has no direction. It is as bright as the studio's surround is on average.
const float MEAN_SURROUND = 0.25, MEAN_REFLECTION = 0.4;

// Behind a lens, a part of the picture may be drawn by a camera that is turned. The studio stays where it was.
vec3 in_studio(vec3 direction) {
    return IS_TURNED ? in_environment(direction) : direction;
}

vec3 studio_key() {
    return IS_TURNED ? mat3(effects.to_environment[0].xyz, effects.to_environment[1].xyz, effects.to_environment[2].xyz) * KEY : KEY;
}

vec3 surround(float height) {
    return mix(vec3(0.11, 0.105, 0.10), vec3(0.39, 0.40, 0.42), 0.5 + 0.5 * height);
}

// A round softbox, which spreads and dims with roughness.
float softbox(float alignment, float size, float blur) {
    return clamp((alignment - 1.0 + size + blur) / (2.0 * blur + 0.01), 0.0, 1.0) * size / (size + 0.5 * blur);
}

// What a mirror sees: a bright ceiling over a dark floor, with a softbox on either side.
vec3 reflection(vec3 direction, float roughness) {
    direction = in_studio(direction);
    float blur = roughness * roughness;
    float ceiling = clamp(0.5 + direction.y / (0.1 + 3.0 * blur), 0.0, 1.0);
    float boxes = 1.5 * softbox(dot(direction, KEY), 0.09, blur) + 0.8 * softbox(dot(direction, FILL), 0.12, blur);
    return mix(vec3(0.24, 0.23, 0.21), vec3(0.48, 0.50, 0.55), ceiling) * (1.0 + 0.4 * direction.y) + boxes;
}

// The plain surround's share of a surface's reflection.
vec3 rough_fresnel(vec3 head_on, float grazing, float roughness, float n_v) {
    return head_on + max(grazing * (1.0 - roughness) - head_on, 0.0) * fifth_power(1.0 - n_v);
}

float key_withheld = 0.0;  // the share of the environment's strongest source that is in shadow
vec3 key_left = vec3(0.0);  // what it still adds to the irradiance
float footprint;           // the angle over which a pixel's normals vary

// Over pi.
vec3 irradiance(vec3 normal) {
    if (LIGHTING == STUDIO) return surround(in_studio(normal).y) + FILL_COLOR * max(dot(in_studio(normal), FILL), 0.0);
    vec3 result = view.ambient.rgb * MEAN_SURROUND;
    if (!HAS_ENVIRONMENT) return result;
    vec3 light = atlas_texel(environment, tile_of(DIFFUSE_TILE), to_octahedral(in_environment(normal))).rgb * environment_scale();
    return result + max(light - key_withheld * max(dot(normal, effects.key.xyz), 0.0) * effects.key_color.rgb, 0.0);
}

// Between the two levels that are nearest to a width. The Gaussian ones are 512 texels to the right.
vec3 between_levels(vec2 place, float width, float shift) {
    float level = width < 1.0 / 128.0 ? 16384.0 * width * width : min(log2(width) + 8.0, 7.999);
    vec3 finer = tile_of(int(level)), coarser = tile_of(int(level) + 1);
    finer.x += level < 1.0 ? 0.0 : shift, coarser.x += shift;
    return mix(atlas_texel(environment, finer, place).rgb, atlas_texel(environment, coarser, place).rgb, fract(level));
}

// The mean over a GGX lobe. `shade` is the irradiance here, which is what a shadowed source gives way to.
vec3 radiance(vec3 direction, float alpha, vec3 shade) {
    if (LIGHTING == STUDIO) return reflection(direction, sqrt(alpha));
    vec3 result = view.ambient.rgb * MEAN_REFLECTION;
    if (!HAS_ENVIRONMENT) return result;
    vec2 place = to_octahedral(in_environment(direction));
    float blur = min(0.7 * footprint, 0.124), width = max(alpha, blur);
    vec3 light = between_levels(place, width, 0.0);
    if (alpha < blur) {  // A pixel spans more than the lobe. A blur with no tails keeps it from sparkling,
        vec3 blurred = between_levels(place, blur, 512.0), sharp = atlas_texel(environment, tile_of(0), place).rgb;
        float contrast = largest(abs(sharp - blurred)) / (largest(min(sharp, blurred)) + 1e-9);
        blurred = mix(sharp, blurred, smoothstep(0.25, 1.0, contrast));  // and is needed only where that would show
        light = mix(blurred, light, alpha * alpha / (blur * blur));
    }
    light *= environment_scale();
    if (KEY_CASTS) {
        float squared = 4.0 * width * width + 2.0 * effects.key.w * effects.key.w + 1e-4;
        float apart = squared + 2.0 - 2.0 * dot(normalize(direction), effects.key.xyz);
        shade = max(shade - key_left, 0.0);  // as if wholly in shadow, or a penumbra would count as lit
        vec3 unlit = max(light - effects.key_color.rgb * (8.0 * squared / (apart * apart)), min(light, shade));
        light = mix(light, unlit, key_withheld);
    }
    return result + light;
}

// r and g: what a lobe reflects of even light, per unit of reflection head on and at grazing; b: how far it leans.
vec3 lobe_of(float roughness, float n_v) {
    if (!HAS_ENVIRONMENT) return vec3(1.0, 0.0, roughness * roughness);
    return atlas_texel(environment, vec3(tile_of(TABLE_TILE).xy, TABLE_SIDE), vec2(sqrt(n_v), roughness)).rgb;
}

// Adds the light that leaves a rough surface only after several bounces, so that none is lost.
vec3 with_bounces(vec3 once, vec3 mean_reflection, vec3 lobe) {
    return once / (1.0 - mean_reflection * max(1.0 - lobe.r - lobe.g, 0.0));
}

vec3 albedo(vec3 head_on, float grazing, vec3 lobe, float roughness, float n_v) {
    if (!HAS_ENVIRONMENT) return rough_fresnel(head_on, grazing, roughness, n_v);
    return with_bounces(head_on * lobe.r + grazing * lobe.g, mix(head_on, vec3(grazing), 1.0 / 21.0), lobe);
}

// A lobe that is seen at a slant is narrower from side to side.
vec3 mirrored_light(vec3 normal, vec3 to_eye, float alpha, float lean, vec3 shade) {
    float narrowing = HAS_ENVIRONMENT ? mix(clamp(dot(normal, to_eye), 0.1, 1.0), 1.0, sqrt(alpha)) : 1.0;
    return radiance(mix(reflect(-to_eye, normal), normal, lean), alpha * narrowing, shade);
}

// As a row of round lobes, whose normals are spread along the stretch as its slopes are.
vec3 stretched_light(Surface surface, Layers layers, float lean, vec3 shade) {
    const int TAPS = 12;
    float alpha = surface.roughness * surface.roughness;
    float extra = sqrt(max(layers.stretched_alpha * layers.stretched_alpha - alpha * alpha, 0.0));
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < TAPS; ++tap) {
        float share = (2.0 * tap + 1.0) / TAPS - 1.0;
        vec3 normal = normalize(surface.normal + layers.stretch * (0.85 * extra * share * inversesqrt(1.0 - share * share)));
        float weight = max(dot(normal, surface.to_eye), 0.0) * clamp(4.0 * dot(reflect(-surface.to_eye, normal), surface.normal), 0.0, 1.0);
        sum += (weight + 1e-4) * vec4(mirrored_light(normal, surface.to_eye, max(alpha, 0.09 * extra), lean, shade), 1.0);
    }
    return sum.rgb / sum.a;
}

// What the surface sends to the eye of the light from all round. `through` is its share of what is behind it.
vec3 layered_surround(Surface surface, Layers layers, float n_v, out vec3 through) {
    vec3 shade = irradiance(surface.normal);
    float alpha = surface.roughness * surface.roughness;
    float roughness = IS_ANISOTROPIC ? sqrt(mix(alpha, layers.stretched_alpha, 0.4)) : surface.roughness;
    vec3 lobe = lobe_of(roughness, n_v);
    vec3 dielectric = albedo(layers.head_on, layers.grazing, lobe, roughness, n_v), metal = albedo(surface.color, 1.0, lobe, roughness, n_v);
    if (IS_IRIDESCENT) {
        float once = lobe.r + lobe.g;
        dielectric = mix(dielectric, with_bounces(once * layers.film_on_dielectric, min(layers.film_on_dielectric, 1.0), lobe), layers.iridescence);
        metal = mix(metal, with_bounces(once * layers.film_on_metal, min(layers.film_on_metal, 1.0), lobe), layers.iridescence);
    }
    vec3 mirrored = IS_ANISOTROPIC
        ? stretched_light(surface, layers, lobe_of(surface.roughness, n_v).b, shade)
        : mirrored_light(surface.normal, surface.to_eye, alpha, lobe.b, shade);
    float passed = max(1.0 - largest(dielectric), 0.0), inward = 1.0 - surface.metallic;
    vec3 result = mix(dielectric, metal, surface.metallic) * mirrored;
    result += surface.color * shade * (inward * (HAS_ENVIRONMENT ? passed : passed_by(layers.head_on)) * (1.0 - layers.transmission));
    through = TRANSMITS ? layers.transmitted * (inward * passed * layers.transmission) : vec3(0.0);
    if (HAS_SHEEN) {  // fibres send light back the way that it came
        float share = sheen_albedo(n_v, layers.sheen_roughness), kept = 1.0 - largest(layers.sheen) * share;
        result = result * kept + layers.sheen * share * irradiance(normalize(surface.to_eye + 0.5 * surface.normal));
        through *= kept;
    }
    if (HAS_CLEARCOAT) {
        float cosine = clamp(dot(layers.coat_normal, surface.to_eye), 0.0, 1.0), coat_roughness = layers.coat_roughness;
        vec3 coat_lobe = lobe_of(coat_roughness, cosine);
        float share = layers.coat * albedo(vec3(0.04), 1.0, coat_lobe, coat_roughness, cosine).g;
        result = mix(result, mirrored_light(layers.coat_normal, surface.to_eye, coat_roughness * coat_roughness, coat_lobe.b, shade), share);
        through *= 1.0 - share;
    }
    return result;
}
