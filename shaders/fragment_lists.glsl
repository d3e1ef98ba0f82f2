// Each pixel's list of translucent fragments. record/passes/translucent.py describes the method.
// LISTS is the set that they are bound to, and SAMPLES must be defined.

const uint MOST_FRAGMENTS = SAMPLES > 4 ? 8 * SAMPLES : 32;  // a pixel with more is crowded
const float MOST_THICKNESS = 9.3;  // of a fragment, as -log(1 - alpha)

// Each record is one vector, since a software driver pays for a load much the same whatever its width.
const int COUNT = 0;
const int FIRST = 1;     // counted through all rounds
const int STORED_SO_FAR = 2;
const int FARTHEST = 3;  // the bits of a depth, inverted, so that it starts at zero like the rest
const int ROUNDING = 3;  // in its place, for a list: how far the projection's arithmetic may move a depth
const int NEAREST = 4;   // how many of the nearest depths the pixel's second record holds, as bits and in order

layout(set = LISTS, binding = 0) ACCESS buffer Pixels {
    uint total;
    uint any_crowded;
    uvec2 padding;
    uvec4 pixels[][2];
};

// A fragment has its depth; how that slopes; premultiplied red and green; blue and alpha. After them all, each has
// a tag: 24 bits of its row's rank, 24 of its vertex's index, and 16 of its samples. A crowded pixel has bins in
// their place: sums of red, green and blue, each times thickness, and of thickness.
layout(set = LISTS, binding = 1) ACCESS buffer Fragments { uvec4 fragments[]; };
layout(set = LISTS, binding = 1) ACCESS buffer Pairs { uvec2 pairs[]; };

// `capacity` fragments may start in one round. The last list may run on into the room that is left after them.
uint tag_of(uint fragment, uint capacity) {
    return 2 * (capacity + MOST_FRAGMENTS) + fragment;
}

// Two floats of up to 128 in one word. Each has 15 bits besides its sign, so with 10 `digits` the smallest is
// 2^-24, and with 9 it is 2^-56. (unpackHalf2x16 aborts some versions of lavapipe.)
const uint COLOR_DIGITS = 10, SLOPE_DIGITS = 9;

uint smallest_bits(uint digits) {
    return 135u - (1u << 15 - digits) << 23;
}

uint pack_pair(vec2 pair, uint digits) {
    uvec2 sizes = floatBitsToUint(clamp(abs(pair), uintBitsToFloat(smallest_bits(digits)), 128.0));
    uvec2 halves = (sizes - smallest_bits(digits) + (1u << 22 - digits)) >> 23 - digits | floatBitsToUint(pair) >> 31 << 15;
    return halves.x | halves.y << 16;
}

vec2 unpack_pair(uint word, uint digits) {
    uvec2 halves = uvec2(word, word >> 16), sizes = halves & 0x7FFFu;
    return uintBitsToFloat(((sizes << 23 - digits) + smallest_bits(digits)) * min(sizes, 1u) | (halves & 0x8000u) << 16);
}

// Light that is not tone mapped is scaled down, to fit in a pair and in a bin.
float color_scale(bool is_unmapped) {
    return is_unmapped ? 512.0 : 1.0;
}

float bin_range(bool is_unmapped) {
    return is_unmapped ? 64.0 : 1.0;
}

// Sums are in fixed point, so that their order makes no difference, with as many digits as cannot overflow.
float sum_scale(uint count) {
    return min(4e9 / (MOST_THICKNESS * float(count)), 1e6);
}
