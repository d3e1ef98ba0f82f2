// The layout of a prefiltered environment. compile/stores/prefilter.py describes and fills it.

const float PI = 3.14159265;
const int TABLE_TILE = 9, DIFFUSE_TILE = 10;
const float TABLE_SIDE = 32.0;

// The sphere folded onto a square of 0..1, with +Y in the middle.
vec2 to_octahedral(vec3 direction) {
    vec3 size = abs(direction);
    vec2 flat_place = direction.xz / max(size.x + size.y + size.z, 1e-20);
    vec2 folded = (1.0 - abs(flat_place.yx)) * (2.0 * step(0.0, flat_place) - 1.0);
    return 0.5 + 0.5 * (direction.y < 0.0 ? folded : flat_place);
}

vec3 from_octahedral(vec2 place) {
    place = 2.0 * place - 1.0;
    float up = 1.0 - abs(place.x) - abs(place.y);
    place += min(up, 0.0) * (2.0 * step(0.0, place) - 1.0);
    return normalize(vec3(place.x, up, place.y));
}

// The centres of a square's outer texels lie on its edges, so filtering never leaves it and has no seams.
vec3 texel_direction(vec2 pixel, vec4 area) {
    return from_octahedral((pixel - area.xy - 0.5) / (area.zw - 1.0));
}

vec3 octahedral_texel(sampler2D map, vec3 direction) {
    vec2 size = vec2(textureSize(map, 0));
    return textureLod(map, (to_octahedral(direction) * (size - 1.0) + 0.5) / size, 0.0).rgb;
}

vec2 panorama_uv(vec3 direction) {
    return vec2(0.5 + atan(direction.z, direction.x + 1e-20) / (2.0 * PI), atan(length(direction.xz), direction.y) / PI);
}

// Left, top and side.
vec3 tile_of(int level) {
    ivec2 small = ivec2(1024, 768) + 128 * ivec2(level - 3 & 3, level - 3 >> 2);
    return vec3(level < 3 ? ivec2(min(level, 1) << 10, level >> 1 << 9) : small, max(1024 >> level, 128));
}

vec4 atlas_texel(sampler2D atlas, vec3 tile, vec2 place) {
    return textureLod(atlas, (tile.xy + 0.5 + place * (tile.z - 1.0)) / vec2(2048.0, 1024.0), 0.0);
}

// Two unit vectors at right angles to a third.
mat2x3 across(vec3 direction) {
    vec3 first = normalize(abs(direction.y) < 0.9 ? vec3(direction.z, 0.0, -direction.x) : vec3(0.0, direction.z, -direction.y));
    return mat2x3(first, cross(direction, first));
}
