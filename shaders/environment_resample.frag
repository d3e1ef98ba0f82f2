#version 450
// From a latitude-longitude picture to an octahedral map.
#include "environment_atlas.glsl"

layout(set = 0, binding = 0) uniform sampler2D panorama;
layout(push_constant) uniform Work { vec4 area; float reach; } work;  // with a reach in radians, it takes four samples
layout(location = 0) out vec4 out_color;

void main() {
    vec3 direction = texel_direction(gl_FragCoord.xy, work.area), sum = vec3(0.0);
    mat2x3 aside = across(direction) * work.reach;
    int count = work.reach > 0.0 ? 4 : 1;
    for (int index = 0; index < count; ++index) {
        sum += textureLod(panorama, panorama_uv(direction + aside * (2.0 * vec2(index & 1, index >> 1) - 1.0)), 0.0).rgb;
    }
    out_color = vec4(sum / count, 1.0);
}
