#version 450

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 v_uv;
layout(location = 1) in vec4 v_color;
layout(location = 0) out vec4 out_color;

void main() {
    vec4 color = v_color * textureLod(picture, v_uv, 0.0);
    out_color = vec4(color.rgb * color.a, color.a);
}
