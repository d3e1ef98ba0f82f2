#version 450
// Flat triangles, in pixels from the top left, with sRGB colours.

layout(push_constant) uniform Target { vec2 size; } target;
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 color;
layout(location = 0) out vec2 v_uv;
layout(location = 1) out vec4 v_color;

void main() {
    gl_Position = vec4(2.0 * position / target.size - 1.0, 0.0, 1.0);
    vec3 linear = mix(pow((color.rgb + 0.055) / 1.055, vec3(2.4)), color.rgb / 12.92, lessThan(color.rgb, vec3(0.04045)));
    v_uv = uv, v_color = vec4(linear, color.a);
}
