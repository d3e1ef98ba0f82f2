#version 450
// Drops the fourth channel of 32-bit texels.

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) writeonly buffer Pixels { uvec4 pixels[]; };
layout(set = 0, binding = 1) readonly buffer Texels { uvec4 texels[]; };
layout(push_constant) uniform Work { uint quartets; } work;

void main() {
    uint quartet = gl_GlobalInvocationID.x;
    if (quartet >= work.quartets) return;
    uvec3 a = texels[4 * quartet].xyz, b = texels[4 * quartet + 1].xyz;
    uvec3 c = texels[4 * quartet + 2].xyz, d = texels[4 * quartet + 3].xyz;
    pixels[3 * quartet] = uvec4(a, b.x);
    pixels[3 * quartet + 1] = uvec4(b.yz, c.xy);
    pixels[3 * quartet + 2] = uvec4(c.z, d);
}
