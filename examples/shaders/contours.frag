#version 450

layout(location = 0) in vec3 v_normal;
layout(location = 1) in float v_height;
layout(location = 2) flat in vec3 v_color;

layout(location = 0) out vec4 out_color;

void main() {
    float level = v_height * 10.0;
    float line = min(abs(fract(level) - 0.5) / fwidth(level), 1.0);
    float tone = ceil(3.0 * max(normalize(v_normal).z, 0.01)) / 3.0;
    out_color = vec4(v_color * tone * line, 1.0);
}
