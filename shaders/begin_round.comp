#version 450
// Writes a round's indirect commands, which draw nothing if no list is left for it, and empties its bins.

layout(local_size_x = 64) in;
layout(constant_id = 0) const int SAMPLES = 1;
layout(push_constant) uniform Work { uint pixel_count; uint round; uint capacity; uint first_word; uint word_count; } work;
#define LISTS 0
#define ACCESS
#include "fragment_lists.glsl"

layout(set = 0, binding = 2) writeonly buffer Gated { uvec4 screen; uint meshes[]; } gated;
layout(set = 0, binding = 3) readonly buffer Given { uint meshes[]; } given;

void main() {
    uint self = gl_GlobalInvocationID.x, all = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    uint start = work.round * work.capacity;
    bool needed = total > start;
    if (self == 0) gated.screen = uvec4(3, needed, 0, 0);

    // The first round draws with the given commands, and after one that was not needed these are zero already.
    bool rewrites = work.round == 1 || (work.round > 1 && total > start - work.capacity);
    for (uint word = self; word < (rewrites ? work.word_count : 0); word += all) {
        gated.meshes[word] = needed ? given.meshes[work.first_word + word] : 0;
    }

    for (uint number = self; number < (needed && any_crowded != 0 ? work.pixel_count : 0); number += all) {
        uvec4 pixel = pixels[number][0];
        uint first = pixel[FIRST] - start;
        bool has_bins = pixel[COUNT] > MOST_FRAGMENTS && first < work.capacity;
        for (uint bin = 0; bin < (has_bins ? MOST_FRAGMENTS : 0); ++bin) fragments[first + bin] = uvec4(0);
    }
}
