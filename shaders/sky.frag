#version 450
// An environment as the background.
#include "vsgpy.glsl"
#include "lens.glsl"
#define EFFECTS_SET 0
#define EFFECTS_BINDING 1
#include "effects_block.glsl"
#include "environment_atlas.glsl"
#include "tone.glsl"

layout(constant_id = 0) const bool IS_EXPOSED = true;
layout(constant_id = 1) const bool IS_UNMAPPED = false;
layout(set = 0, binding = 2) uniform sampler2D panorama;
layout(location = 0) out vec4 out_color;

void main() {
    vec3 ray = is_orthographic() ? vec3(0.0, 0.0, -1.0) : normalize(point_at(gl_FragCoord.xy, 1.0));
    // From the ray, since the uvs jump at the seam.
    float texels = sqrt(length(dFdx(ray)) * length(dFdy(ray))) * textureSize(panorama, 0).y / PI;
    vec3 light = textureLod(panorama, panorama_uv(in_environment(ray)), log2(max(texels, 1.0))).rgb * environment_scale();
    light = min(light, 1e20) * (IS_EXPOSED ? effects.exposure : 1.0);
    out_color = vec4(IS_UNMAPPED ? min(light, LARGEST_HALF) : tone_map(light), 1.0);
}
