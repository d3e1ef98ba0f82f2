#version 450
// One cell of a real lens's picture: each pixel takes what a pinhole camera has drawn along that pixel's own ray.
// record/views/cells.py packs the lens, and scene/distortion.py has the same model.

layout(constant_id = 0) const int OUTPUTS = 1;  // a bit for each location that has an attachment
layout(constant_id = 1) const bool IS_SMOOTH = true;
layout(constant_id = 2) const bool HAS_PICTURE = false;

layout(set = 0, binding = 0) uniform Lens {
    vec4 focal;   // fx, skew, fy
    vec4 centre;  // xy: in the cell; z: the tangent, or the angle, up to which there are rays; w: 1 for a fisheye
    vec4 above;
    vec4 below;
    vec4 tangential;
    mat3 to_pinhole;  // its columns are the rows of the matrix from a ray to the pinhole's pixel
} lens;
layout(set = 0, binding = 1) uniform sampler2D colors;
layout(set = 0, binding = 2) uniform sampler2D depths;
layout(set = 0, binding = 3) uniform sampler2D normals;
layout(set = 0, binding = 4) uniform usampler2D ids;
layout(set = 0, binding = 5) uniform sampler2D picture;  // the background, which the lens does not bend
layout(push_constant) uniform Cell {
    vec4 source;  // the left, top, right and bottom of the pinhole's picture
    vec4 background;
    vec2 picture_scale;
    vec2 picture_offset;
    vec2 origin;
} cell;

layout(location = 0) out vec4 out_color;
layout(location = 1) out float out_depth;
layout(location = 2) out vec4 out_normal;
layout(location = 3) out uint out_id;

// The ratio of the polynomials, and its derivative by the square.
vec2 gain(float squared) {
    vec4 powers = vec4(1.0, squared, squared * squared, squared * squared * squared), orders = vec4(1.0, 2.0, 3.0, 4.0);
    float bottom = 1.0 + squared * dot(lens.below, powers), ratio = (1.0 + squared * dot(lens.above, powers)) / bottom;
    return vec2(ratio, dot(orders * (lens.above - ratio * lens.below), powers) / bottom);
}

// By Newton's method, halving where it would leave the range that holds the answer.
float measure_at(float radius, out bool is_exact) {
    float low = 0.0, high = lens.centre.z, measure = min(radius, 0.9 * high), excess;
    int turn = 0;
    do {
        vec2 bend = gain(measure * measure);
        excess = measure * bend.x - radius;
        if (excess < 0.0) low = measure; else high = measure;
        float better = measure - excess / (bend.x + 2.0 * measure * measure * bend.y);
        measure = low <= better && better <= high ? better : 0.5 * (low + min(high, 4.0 * low + 1.0));
    } while (min(abs(excess), high - low) > 1e-6 * radius && ++turn < 40);
    is_exact = abs(excess) <= 1e-4 * radius && measure < 0.9999 * lens.centre.z;
    return measure;
}

// In OpenCV's axes. Only a fisheye's picture has pixels with no ray.
vec3 ray_at(vec2 pixel, out bool has_ray) {
    vec2 wanted = pixel - lens.centre.xy;
    wanted.y /= lens.focal.z, wanted.x = (wanted.x - lens.focal.y * wanted.y) / lens.focal.x;
    float radius = max(length(wanted), 1e-12), measure = measure_at(radius, has_ray);
    if (lens.centre.w != 0.0) return vec3(wanted * (sin(measure) / radius), cos(measure));
    has_ray = true;
    vec2 ray = wanted * (measure / radius), p = lens.tangential.xy;
    for (int turn = 0; turn < 6 && p != vec2(0.0); ++turn) {
        float squared = dot(ray, ray), along = dot(p.yx, ray);
        vec2 bend = gain(squared), off = ray * (bend.x + 2.0 * along) + p.yx * squared - wanted;
        vec2 straight = bend.x + 2.0 * (bend.y * ray * ray + along) + 4.0 * p.yx * ray;
        float across = 2.0 * (bend.y * ray.x * ray.y + dot(p, ray));
        ray -= (straight.yx * off - across * off.yx) / (straight.x * straight.y - across * across);
    }
    return vec3(ray, 1.0);
}

vec2 inside(vec2 place) {
    return clamp(place, cell.source.xy + 0.5, cell.source.zw - 0.5);
}

vec4 mean_color(vec2 place, vec2 step_x, vec2 step_y) {
    vec4 sum = vec4(0.0);
    vec2 offset = vec2(0.25), size = vec2(textureSize(colors, 0));
    for (int tap = 0; tap < 4; ++tap, offset = vec2(-offset.y, offset.x)) {
        sum += textureLod(colors, inside(place + offset.x * step_x + offset.y * step_y) / size, 0.0);
    }
    return 0.25 * sum;
}

float nearness(vec2 place) {
    float depth = texelFetch(depths, ivec2(inside(place)), 0).r;
    return depth > 0.0 ? 1.0 / depth : -1e30;
}

// On a plane, 1 / depth is linear in the pinhole's picture. Its slope is taken from the side that is more nearly so.
float slope_along(vec2 axis, vec2 place, float here) {
    float before = nearness(place - axis), after = nearness(place + axis);
    vec2 slopes = vec2(here - before, after - here);
    vec2 kinks = abs(slopes - vec2(before - nearness(place - 2.0 * axis), nearness(place + 2.0 * axis) - after));
    kinks += 0.01 * abs(slopes);
    float slope = kinks.x < kinks.y ? slopes.x : slopes.y;
    return min(kinks.x, kinks.y) < 0.5 * abs(slope) && abs(slope) < 1e29 ? slope : 0.0;
}

float depth_at(vec2 place) {
    float here = nearness(place);
    vec2 slopes = vec2(slope_along(vec2(1.0, 0.0), place, here), slope_along(vec2(0.0, 1.0), place, here));
    return here > 0.0 ? 1.0 / max(here + dot(slopes, fract(place) - 0.5), 0.01 * here) : 0.0;
}

void main() {
    bool has_ray;
    vec3 ray = ray_at(gl_FragCoord.xy - cell.origin - 0.5, has_ray), seen = ray * lens.to_pinhole;
    vec2 place = cell.source.xy + seen.xy / seen.z + 0.5;
    ivec2 texel = ivec2(inside(place));
    if ((OUTPUTS & 1) != 0) {
        vec4 color = IS_SMOOTH ? mean_color(place, dFdx(place), dFdy(place)) : texelFetch(colors, texel, 0);
        color = has_ray ? color : cell.background;
        if (HAS_PICTURE) color += (1.0 - color.a) * texture(picture, gl_FragCoord.xy * cell.picture_scale + cell.picture_offset);
        out_color = color;
    }
    if ((OUTPUTS & 2) != 0) out_depth = has_ray ? depth_at(place) * ray.z / seen.z : 0.0;
    if ((OUTPUTS & 4) != 0) out_normal = has_ray ? texelFetch(normals, texel, 0) : vec4(0.0);
    if ((OUTPUTS & 8) != 0) out_id = has_ray ? texelFetch(ids, texel, 0).r : 0;
}
