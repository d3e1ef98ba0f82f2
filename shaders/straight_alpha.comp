#version 450
// Divides sRGB pixels by their alpha, in linear light and in place.

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Pixels { uvec4 pixels[]; };
layout(push_constant) uniform Work { uint quartets; } work;

uint straight(uint pixel) {
    vec4 color = unpackUnorm4x8(pixel);
    vec3 linear = mix(pow((color.rgb + 0.055) / 1.055, vec3(2.4)), color.rgb / 12.92, lessThanEqual(color.rgb, vec3(0.04045)));
    linear = min(linear / color.a, 1.0);
    vec3 srgb = mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, linear * 12.92, lessThanEqual(linear, vec3(0.0031308)));
    return packUnorm4x8(vec4(srgb, color.a));
}

void straighten(uint quartet) {
    uvec4 four = pixels[quartet];
    // One pixel at a time, so that a software driver, which takes both sides of a branch, does the work once.
    uvec4 partial = uvec4(lessThan((four >> 24) - 1u, uvec4(254))) << uvec4(0, 1, 2, 3);
    for (uint left = partial.x | partial.y | partial.z | partial.w; left != 0; left &= left - 1) {
        int index = findLSB(left);
        pixels[quartet][index] = straight(four[index]);
    }
}

void main() {
    uint all = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    for (uint quartet = gl_GlobalInvocationID.x; quartet < work.quartets; quartet += all) straighten(quartet);
}
