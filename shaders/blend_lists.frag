#version 450
// Blends one sample of each pixel's translucent fragments, front to back.

layout(constant_id = 0) const int SAMPLES = 1;
layout(constant_id = 1) const int SUBPIXEL_BITS = 8;
layout(constant_id = 2) const bool IS_UNMAPPED = false;
layout(push_constant) uniform Work { ivec3 region; uint start; uint capacity; int sample_index; } work;
#define LISTS 0
#define ACCESS readonly
#include "fragment_lists.glsl"
#include "samples.glsl"

layout(set = 0, binding = 2) uniform sampler2DMS depth_buffer;
layout(location = 0) out vec4 out_color;

bool is_before(uvec2 turn, uvec2 other) {
    return turn.x < other.x || (turn.x == other.x && turn.y < other.y);
}

// Each step finds the nearest fragment that is left, so the order in which they were stored makes no difference.
// If others are as near, give or take rounding, they are a group, and the next steps take it from the latest in
// the scene to the earliest. Those that tie in that too are mixed.
vec4 blended(uint first, uint count, float solid_depth, float rounding) {
    const float NONE = 1e37;
    vec2 offset = sample_position(work.sample_index) - 0.5;
    vec4 result = vec4(0.0);
    float ceiling = NONE, group = NONE;  // what is left is below the first, and a group reaches down to the second
    uvec2 last_turn = uvec2(~0u);
    for (uint steps = 2 * count; steps > 0 && result.a < 0.9999; --steps) {
        float nearest = -NONE, second = -NONE, its_slack = 0.0, clearness = 1.0;
        uvec2 its_turn = uvec2(0);
        uint ties = 0, left = 0, grouped = 0;
        vec4 sum = vec4(0.0);
        for (uint at = first; at < first + count; ++at) {
            uvec4 fragment = fragments[at];
            uvec2 tag = pairs[tag_of(at, work.capacity)], turn = uvec2(tag.x, tag.y >> 16);
            vec2 slope = unpack_pair(fragment.y, SLOPE_DIGITS);
            float depth = uintBitsToFloat(fragment.x);
            float steepness = abs(slope.x) + abs(slope.y), slack = rounding + 1e-6 * abs(depth) + 4e-3 * steepness;
            bool covers = true;
            if (SAMPLES > 1) {
                depth += dot(slope, offset);
                // The depth buffer is of snapped triangles, and a decal must show on what it lies on.
                float snapping = steepness * max(0.5 / float(1 << SUBPIXEL_BITS) - 2e-3, 0.0);
                covers = (tag.y >> work.sample_index & 1) != 0 && depth + slack + snapping >= solid_depth;
            }
            if (!covers || depth >= ceiling || (depth >= group && !is_before(turn, last_turn))) continue;
            ++left, grouped += uint(depth >= group), depth = min(depth, group);
            second = max(second, min(depth, nearest));
            if (depth > nearest || (depth == nearest && is_before(its_turn, turn))) {
                nearest = depth, its_turn = turn, its_slack = 0.0, sum = vec4(0.0), clearness = 1.0, ties = 0;
            }
            if (depth == nearest && turn == its_turn) {
                vec4 color = vec4(unpack_pair(fragment.z, COLOR_DIGITS), unpack_pair(fragment.w, COLOR_DIGITS));
                sum += color, clearness *= 1.0 - color.a, its_slack = max(its_slack, slack), ++ties;
            }
        }
        if (grouped == 0 && left > 1 && second >= nearest - its_slack) {
            group = nearest - its_slack, last_turn = uvec2(~0u);
            continue;
        }
        result += (1.0 - result.a) * (1.0 - clearness) * sum / max(sum.a, 1e-9);
        if (left == ties) break;
        if (grouped > ties) last_turn = its_turn;
        else ceiling = nearest, group = NONE;
    }
    return result;
}

vec4 blended_bins(uint first, uint bins, float scale) {
    vec4 result = vec4(0.0);
    for (uint at = first; at < first + bins; ++at) {
        vec4 sums = vec4(fragments[at]);
        result += (1.0 - result.a) * (1.0 - exp(-sums.a / scale)) * sums / max(sums.a, 1.0);
    }
    return result;
}

void main() {
    ivec2 place = ivec2(gl_FragCoord.xy) - work.region.xy;
    int number = place.y * work.region.z + place.x;
    uvec4 pixel = pixels[number][0];
    uint count = pixel[COUNT], first = pixel[FIRST] - work.start;
    if (count == 0 || first >= work.capacity) discard;
    float solid_depth = SAMPLES > 1 ? texelFetch(depth_buffer, ivec2(gl_FragCoord.xy), work.sample_index).r : 0.0;
    float rounding = uintBitsToFloat(pixel[ROUNDING]);
    if (count <= MOST_FRAGMENTS) out_color = blended(first, min(count, pixel[STORED_SO_FAR]), solid_depth, rounding);
    else out_color = blended_bins(first, uintBitsToFloat(pixels[number][1].x) < solid_depth ? 0 : MOST_FRAGMENTS, sum_scale(count));
    if (IS_UNMAPPED) out_color.rgb *= count <= MOST_FRAGMENTS ? color_scale(true) : bin_range(true);
    gl_SampleMask[0] = 1 << work.sample_index;
}
