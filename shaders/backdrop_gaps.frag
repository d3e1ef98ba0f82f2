#version 450
// How far behind the glass the backdrop is, in 0..1, as it bears on a rough glass's blur. Green says that there is glass.
#include "vsgpy.glsl"
#include "lens.glsl"

layout(set = 0, binding = 1) uniform sampler2D glass_depths;
layout(set = 0, binding = 2) uniform sampler2D backdrop_depths;
layout(location = 0) out vec4 out_gap;

void main() {
    float glass = texelFetch(glass_depths, ivec2(gl_FragCoord.xy), 0).r, behind = texelFetch(backdrop_depths, ivec2(gl_FragCoord.xy), 0).r;
    float far = depth_along_view(behind), gap = far - depth_along_view(glass);
    gap = behind == 0.0 ? 1.0 : is_orthographic() ? 0.25 * gap * abs(view.projection[1].y) : gap / far;
    out_gap = glass > 0.0 ? vec4(clamp(gap, 0.0, 1.0), 1.0, 0.0, 0.0) : vec4(0.0);
}
