#version 450
// How far behind the glass the backdrop is, in 0..1, as it bears on a rough glass's blur.
// Green says that there is glass, and blue that only the background is behind it.
#include "vsgpy.glsl"
#include "lens.glsl"

layout(constant_id = 0) const int SAMPLES = 1;
layout(set = 0, binding = 1) uniform sampler2D glass_depths;
layout(set = 0, binding = 2) uniform sampler2D backdrop_depths;
layout(set = 0, binding = 3) uniform sampler2DMS backdrop_sample_depths;  // in its place
layout(location = 0) out vec4 out_gap;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float glass = texelFetch(glass_depths, pixel, 0).r;
    float behind = SAMPLES > 1 ? texelFetch(backdrop_sample_depths, pixel, 0).r : texelFetch(backdrop_depths, pixel, 0).r;
    float far = depth_along_view(behind), gap = far - depth_along_view(glass);
    gap = behind == 0.0 ? 1.0 : is_orthographic() ? 0.25 * gap * abs(view.projection[1].y) : gap / far;
    out_gap = glass > 0.0 ? vec4(clamp(gap, 0.0, 1.0), 1.0, behind == 0.0, 0.0) : vec4(0.0);
}
