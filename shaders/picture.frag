#version 450
// A picture as the background.
#include "tone.glsl"

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(push_constant) uniform Place { vec2 scale; vec2 offset; uint is_behind_glass; } place;
layout(location = 0) out vec4 out_color;

void main() {
    out_color = texture(picture, gl_FragCoord.xy * place.scale + place.offset);
    if (place.is_behind_glass != 0) out_color.rgb = before_tone_map(out_color.rgb);
}
