#version 450
// A tint over what a depth picture holds, and an outline round it.

layout(set = 0, binding = 0) uniform sampler2D depths;
layout(location = 0) out vec4 out_color;

const vec3 ORANGE = vec3(1.0, 0.35, 0.02);

void main() {
    vec2 texel = 1.0 / vec2(textureSize(depths, 0));
    vec4 near = vec4(0.0);
    for (int corner = 0; corner < 4; ++corner) {
        near += textureGather(depths, (gl_FragCoord.xy + 3.0 * vec2(corner & 1, corner >> 1) - 1.5) * texel);
    }
    float alpha = texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r > 0.0 ? 0.4 : float(near != vec4(0.0));
    if (alpha == 0.0) discard;
    out_color = vec4(ORANGE, 1.0) * alpha;
}
