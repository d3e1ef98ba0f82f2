#version 450
// Gives each pixel that has translucent fragments the place of its list.

layout(local_size_x = 64) in;
layout(constant_id = 0) const int SAMPLES = 1;
layout(push_constant) uniform Work { uint pixel_count; } work;
#define LISTS 0
#define ACCESS
#include "fragment_lists.glsl"

const uint RUN = 16;  // pixels to an invocation, which then contend far less for the total

void main() {
    uint start = RUN * gl_GlobalInvocationID.x, stop = min(start + RUN, work.pixel_count), needed = 0;
    for (uint number = start; number < stop; ++number) needed += min(pixels[number][0][COUNT], MOST_FRAGMENTS);
    uint first = needed > 0 ? atomicAdd(total, needed) : 0;
    for (uint number = start; number < (needed > 0 ? stop : 0); ++number) {
        uint count = pixels[number][0][COUNT];
        pixels[number][0][FIRST] = first;
        first += min(count, MOST_FRAGMENTS);
        if (count > MOST_FRAGMENTS) any_crowded = 1;
    }
}
