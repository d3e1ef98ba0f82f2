#version 450
// From premultiplied half floats to floats with straight alpha, all of them finite.

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) writeonly buffer Pixels { vec4 pixels[]; };
layout(set = 0, binding = 1) readonly buffer Texels { uvec4 texels[]; };
layout(push_constant) uniform Work { uint quartets; } work;

// By its bits, since unpackHalf2x16 aborts some versions of lavapipe.
vec4 straight(uvec2 words) {
    uvec4 halves = uvec4(words.x, words.x >> 16, words.y, words.y >> 16), sizes = min(halves & 0x7FFFu, 0x7BFFu);
    vec4 color = mix(uintBitsToFloat((sizes << 13) + (112u << 23)), vec4(sizes) / 16777216.0, lessThan(sizes, uvec4(0x400)));
    color = mix(color, -color, notEqual(halves & 0x8000u, uvec4(0)));
    return vec4(color.a > 0.0 ? clamp(color.rgb / color.a, -65504.0, 65504.0) : vec3(0.0), color.a);
}

void main() {
    uint all = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    for (uint pair = gl_GlobalInvocationID.x; pair < 2 * work.quartets; pair += all) {
        uvec4 words = texels[pair];
        pixels[2 * pair] = straight(words.xy), pixels[2 * pair + 1] = straight(words.zw);
    }
}
