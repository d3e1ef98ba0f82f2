// The images that a view's effects read, and what a fragment takes from those of the screen.

#define EFFECTS_SET 2
#define EFFECTS_BINDING 2
#include "effects_block.glsl"

layout(set = 2, binding = 3) uniform sampler2D shadow_maps;
layout(set = 2, binding = 4) uniform sampler2D environment;
layout(set = 2, binding = 5) uniform sampler2D occlusion_image;  // the share of light let in, and the depth
layout(set = 2, binding = 6) uniform sampler2D backdrop;         // while that is being drawn, the glass's depth buffer
layout(set = 2, binding = 7) uniform sampler2D backdrop_gaps;

// From this fragment to its neighbours. They are taken before any branch that neighbours might not follow.
vec3 step_x, step_y;

// The backdrop holds only what lies behind the nearest glass, so nothing in front of it is ever refracted.
// The glass's depth is known at pixels' centres alone, so for glass itself "behind" is by more than a pixel's width.
bool is_left_out() {
    if (!IS_BEHIND_GLASS) return false;
    float glass = texelFetch(backdrop, ivec2(gl_FragCoord.xy), 0).r, depth = gl_FragCoord.z;
    if (!TRANSMITS) return glass > 0.0 && depth > glass * 1.0001;
    float width = 2.0 * (view.projection[2].z + (is_orthographic() ? 0.0 : depth)) / abs(view.projection[1].y * view.viewport.w);
    return depth + 2.0 * fwidth(depth) + width >= glass;
}

// At an edge the pixel's centre may be on another surface, and then a neighbour's is taken.
float ambient_occlusion() {
    ivec2 pixel = ivec2(gl_FragCoord.xy + effects.shift), last = ivec2(effects.screen.zw) - 1;
    float reach = length(step_x) + length(step_y);
    for (int index = 0; index < 9; ++index) {
        ivec2 offset = (ivec2(index % 3, index / 3) + 1) % 3 - 1;
        vec2 texel = texelFetch(occlusion_image, clamp(pixel + offset, ivec2(effects.screen.xy), last), 0).rg;
        if (abs(texel.g + v_position.z) < reach) return texel.r;
    }
    return 1.0;
}

// The centres of the first and last texels of a level that lie inside the view, or nearly so.
vec4 texels_inside(vec2 scale) {
    return vec4(ceil(effects.screen.xy * scale - 0.25) + 0.5, floor(effects.screen.zw * scale + 0.25) - 0.5);
}

// A cubic B-spline from four bilinear samples, so that a small level shows no squares.
vec4 smooth_texel(sampler2D picture, vec2 pixel, int level) {
    vec2 size = vec2(max(textureSize(picture, 0) >> level, 1)), scale = size / vec2(textureSize(picture, 0));
    vec2 place = pixel * scale - 0.5, whole = floor(place), f = place - whole, g = 1.0 - f;
    vec2 first = g * g * g / 6.0, last = f * f * f / 6.0;
    vec2 upper = last + 2.0 / 3.0 - g * g + 3.0 * first;
    vec2 low = whole + 0.5 - first / (1.0 - upper), high = whole + 1.5 + last / upper;
    vec4 area = texels_inside(scale);
    low = min(max(low, area.xy), area.zw) / size, high = min(max(high, area.xy), area.zw) / size;
    return mix(
        mix(textureLod(picture, low, level), textureLod(picture, vec2(high.x, low.y), level), upper.x),
        mix(textureLod(picture, vec2(low.x, high.y), level), textureLod(picture, high, level), upper.x),
        upper.y
    );
}

// Premultiplied: what lies behind `exit`, where a ray leaves the glass and spreads by so many radians.
// `is_far` is the share of that which is the background.
vec4 seen_through(vec3 exit, float spread, out float is_far) {
    vec2 pixel = gl_FragCoord.xy + effects.shift, size = vec2(textureSize(backdrop, 0));
    if (HAS_VOLUME) {
        vec4 from = view.projection * vec4(v_position, 1.0), to = view.projection * vec4(exit, 1.0);
        pixel += 0.5 * (to.xy / max(to.w, 1e-3 * from.w) - from.xy / from.w) * view.viewport.zw;
    }
    pixel = clamp(pixel, effects.screen.xy + 0.5, effects.screen.zw - 0.5);
    // The farther behind the glass a thing is, the more it is blurred.
    float per_radian = is_orthographic() ? 2.0 * view.viewport.w : 0.5 * abs(view.projection[1].y) * view.viewport.w;
    float top = floor(log2(min(effects.screen.z - effects.screen.x, effects.screen.w - effects.screen.y)));
    float gap_level = clamp(log2(0.5 * spread * per_radian + 1e-3), 0.0, top);
    vec4 area = texels_inside(vec2(exp2(-ceil(gap_level)))) * exp2(ceil(gap_level));
    vec3 gap = textureLod(backdrop_gaps, min(max(pixel, area.xy), area.zw) / size, gap_level).rgb;
    float level = clamp(log2(1.0 + 2.0 * spread * per_radian * (gap.r + 0.002) / (gap.g + 0.01)), 0.0, top);
    is_far = gap.b / max(gap.g, 1e-3);
    vec4 finer = level < 1.0 ? textureLod(backdrop, pixel / size, 0.0) : smooth_texel(backdrop, pixel, int(level));
    return mix(finer, smooth_texel(backdrop, pixel, int(min(level + 1.0, top))), fract(level));
}
