// Vulkan's standard positions of the samples in a pixel, in 0..1. SAMPLES must be defined.

vec2 sample_position(int index) {
    // In sixteenths: a hexadecimal digit for each sample, the first lowest.
    uvec2 digits = SAMPLES == 1 ? uvec2(0x8, 0x8)
        : SAMPLES == 2 ? uvec2(0x4C, 0x4C)
        : SAMPLES == 4 ? uvec2(0xA2E6, 0xEA62)
        : SAMPLES == 8 ? uvec2(0xFB135D79, 0x1F7D39B5)
        : index < 8 ? uvec2(0xBDA3C579, 0x3BD67A59) : uvec2(0x1EF02486, 0x0F48C21E);
    return vec2(digits >> 4 * (index & 7) & 15u) / 16.0;
}
