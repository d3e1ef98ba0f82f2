#version 450
// Counts a translucent fragment, or stores it.
#include "vsgpy.glsl"
#include "constants.glsl"
#define VARYING in
#include "varyings.glsl"
#include "lighting.glsl"
#include "samples.glsl"
#include "material.glsl"
#define LISTS 3
#define ACCESS
#include "fragment_lists.glsl"

layout(early_fragment_tests) in;

// Bins are finest at the front, where the order matters most.
void add_to_bin(uvec4 pixel, uint first, float depth, vec4 color) {
    float nearest = uintBitsToFloat(pixel[NEAREST]), farthest = uintBitsToFloat(~pixel[FARTHEST]);
    float behind = (nearest - depth) / max(nearest - farthest, 1e-37);
    uint bin = uint(clamp(MOST_FRAGMENTS * (1.0 + log2(max(behind, 1e-9)) / 12.0), 0.0, MOST_FRAGMENTS - 1.0));
    float share = float(bitCount(gl_SampleMaskIn[0])) / SAMPLES;
    float thickness = share * min(-log(max(1.0 - color.a, 1e-9)), MOST_THICKNESS);
    uvec4 sums = uvec4(vec4(clamp(color.rgb, 0.0, 1.0), 1.0) * thickness * sum_scale(pixel[COUNT]) + 0.5);
    for (uint at = 4 * (first + bin); sums != uvec4(0); ++at, sums = uvec4(sums.yzw, 0)) atomicAdd(words[at], sums.x);
}

void main() {
    vec4 color = base_color();
    if (COVERAGE == STORED) color.rgb = lit(color.rgb, surface_normal());
    // As the depth buffer has it, but never clamped: a pixel's centre may lie well outside a steep triangle.
    vec2 clip = view.projection[2].zw * v_position.z + view.projection[3].zw;
    float depth = clip.x / clip.y, bounded = clamp(depth, 0.0, 1.0);
    vec2 slope = vec2(dFdx(depth), dFdy(depth));
    if (color.a <= 0.0 || (SOLID_IS_DRAWN && color.a >= SOLID) || bounded <= draw.slab.x || bounded > draw.slab.y) return;
    uvec2 place = uvec2(ivec2(gl_FragCoord.xy) - draw.region.xy);
    if (any(greaterThanEqual(place, uvec2(draw.region.zw)))) return;  // with several samples, a scissor may leak
    uint number = place.y * draw.region.z + place.x;

    if (COVERAGE == COUNTED) {
        atomicAdd(pixels[number][COUNT], 1);
        atomicMax(pixels[number][NEAREST], floatBitsToUint(abs(bounded)));
        atomicMax(pixels[number][FARTHEST], ~floatBitsToUint(abs(bounded)));
        return;
    }
    uvec4 pixel = pixels[number];
    uint first = pixel[FIRST] - draw.start;
    if (first >= draw.capacity) return;
    if (pixel[COUNT] > MOST_FRAGMENTS) {
        add_to_bin(pixel, first, bounded, color);
        return;
    }
    uint index = atomicAdd(pixels[number][STORED_SO_FAR], 1);
    if (index >= pixel[COUNT]) return;
    fragments[first + index] = uvec4(
        floatBitsToUint(depth),
        SAMPLES > 1 ? pack_pair(slope, SLOPE_DIGITS) : 0,
        pack_pair(color.rg * color.a, COLOR_DIGITS),
        pack_pair(vec2(color.b * color.a, color.a), COLOR_DIGITS)
    );
    words[tag_of(first + index, draw.capacity)] = v_row.y << 16 | uint(gl_SampleMaskIn[0]) & 0xFFFFu;
}
