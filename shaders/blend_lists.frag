#version 450
// Blends one sample of each pixel's translucent fragments, front to back.

layout(constant_id = 0) const int SAMPLES = 1;
layout(push_constant) uniform Work { ivec3 region; uint start; uint capacity; int sample_index; } work;
#define LISTS 0
#define ACCESS readonly
#include "fragment_lists.glsl"
#include "samples.glsl"

layout(set = 0, binding = 2) uniform sampler2DMS depth_buffer;
layout(location = 0) out vec4 out_color;

// Each step finds the nearest fragment that is left, so the order in which they were stored makes no difference.
// Of two at one depth, the later in the scene is the nearer. Those that tie in that too are mixed.
vec4 blended(uint first, uint count, float solid_depth) {
    vec2 offset = sample_position(work.sample_index) - 0.5;
    vec4 result = vec4(0.0);
    float last_depth = 1e37;
    uint last_rank = 0, left = count;
    while (left > 0 && result.a < 0.9999) {
        float next_depth = -1e37, clearness = 1.0;
        uint next_rank = 0, ties = 0;
        vec4 sum = vec4(0.0);
        left = 0;
        for (uint at = first; at < first + count; ++at) {
            uvec4 fragment = fragments[at];
            uint tag = words[tag_of(at, work.capacity)], rank = tag >> 16;
            float depth = uintBitsToFloat(fragment.x);
            bool covers = true;
            if (SAMPLES > 1) {
                // The slack is for rounding, here and in the rasteriser, so that a decal shows on what it lies on.
                vec2 slope = unpack_pair(fragment.y, SLOPE_DIGITS);
                float slack = 1e-6 * abs(depth) + 4e-3 * (abs(slope.x) + abs(slope.y));
                depth += dot(slope, offset);
                covers = (tag >> work.sample_index & 1) != 0 && depth + slack >= solid_depth;
            }
            if (!covers || depth > last_depth || (depth == last_depth && rank >= last_rank)) continue;
            ++left;
            if (depth > next_depth || (depth == next_depth && rank > next_rank)) {
                next_depth = depth, next_rank = rank, sum = vec4(0.0), clearness = 1.0, ties = 0;
            }
            if (depth == next_depth && rank == next_rank) {
                vec4 color = vec4(unpack_pair(fragment.z, COLOR_DIGITS), unpack_pair(fragment.w, COLOR_DIGITS));
                sum += color, clearness *= 1.0 - color.a, ++ties;
            }
        }
        result += (1.0 - result.a) * (1.0 - clearness) * sum / max(sum.a, 1e-9);
        last_depth = next_depth, last_rank = next_rank, left -= ties;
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
    uvec4 pixel = pixels[place.y * work.region.z + place.x];
    uint count = pixel[COUNT], first = pixel[FIRST] - work.start;
    if (count == 0 || first >= work.capacity) discard;
    float solid_depth = SAMPLES > 1 ? texelFetch(depth_buffer, ivec2(gl_FragCoord.xy), work.sample_index).r : 0.0;
    if (count <= MOST_FRAGMENTS) out_color = blended(first, min(count, pixel[STORED_SO_FAR]), solid_depth);
    else out_color = blended_bins(first, uintBitsToFloat(pixel[NEAREST]) < solid_depth ? 0 : MOST_FRAGMENTS, sum_scale(count));
    gl_SampleMask[0] = 1 << work.sample_index;
}
