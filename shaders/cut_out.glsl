// Which of a pixel's samples a cut-out covers.
//
// Testing a filtered alpha would make a fence vanish, or close up, as it is drawn smaller. So each sample tests
// the finest level at its own place, as it would test real wires. Where the pattern is finer than the pixels, the
// places are shifted from pixel to pixel, so that a regular one cannot fall between them all.

// It counts from the lens's axis, so it is the same in a tile as in the whole picture.
vec2 shift_of_pixel() {
    vec2 axis = is_orthographic() ? view.projection[3].xy : -view.projection[2].xy;
    uvec2 pixel = uvec2(ivec2(floor(gl_FragCoord.xy - view.viewport.xy - (0.5 + 0.5 * axis) * view.viewport.zw + 0.26)));
    // Multiples of irrational numbers, in fixed point, which spread evenly along rows and down columns.
    uvec2 turns = pixel.x * uvec2(0xC13FA9A9u, 0x91E10DA5u) + pixel.y * uvec2(0x6A09E667u, 0xBB67AE85u);
    return vec2(turns >> 8) / 16777216.0;
}

// The slack keeps an alpha of exactly the cutoff, which interpolation may round down. `color` is mended where the
// pixel's own texels are clear and a sample's are not.
int covered_samples(float cutoff, inout vec4 color) {
    cutoff -= 1e-6;
    if (!HAS(BASE) || !PREMULTIPLIED) return color.a >= cutoff ? (1 << SAMPLES) - 1 : 0;
    vec2 step_x = dFdx(v_base_uv), step_y = dFdy(v_base_uv), size = vec2(textureSize(base_map, 0));
    // Along a long outline, shifts would only make it ragged. There alpha changes steadily, even when much blurred.
    bool is_outline = fwidth(texture(base_map, v_base_uv, 4.0).a) > 0.028;
    bool is_minified = max(length(step_x * size), length(step_y * size)) > 1.25;
    vec2 shift = is_minified && !is_outline ? shift_of_pixel() : vec2(0.0);
    vec4 factor = base_factor(), solid = vec4(0.0);
    int covered = 0;
    for (int index = 0; index < SAMPLES; ++index) {
        vec2 place = fract(sample_position(index) + shift) - 0.5;
        vec4 texel = textureLod(base_map, v_base_uv + place.x * step_x + place.y * step_y, 0.0);
        if (factor.a * texel.a >= cutoff) covered |= 1 << index, solid = texel;
    }
    if (color.a < 0.02) color = factor * straight(solid);
    return covered;
}
