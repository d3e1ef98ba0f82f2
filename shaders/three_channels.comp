#version 450
// Drops the fourth channel of 32-bit texels.

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) writeonly buffer Pixels { uvec4 pixels[]; };
layout(set = 0, binding = 1) readonly buffer Texels { uvec4 texels[]; };
layout(push_constant) uniform Work { uint quartets; } work;

void main() {
    uint all = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    for (uint quartet = gl_GlobalInvocationID.x; quartet < work.quartets; quartet += all) {
        uvec4 a = texels[4 * quartet], b = texels[4 * quartet + 1], c = texels[4 * quartet + 2], d = texels[4 * quartet + 3];
        pixels[3 * quartet] = uvec4(a.xyz, b.x);
        pixels[3 * quartet + 1] = uvec4(b.yz, c.xy);
        pixels[3 * quartet + 2] = uvec4(c.z, d.xyz);
    }
}
