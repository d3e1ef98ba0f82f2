#version 450
#include "vsgpy.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 4) in vec4 model_x;
layout(location = 5) in vec4 model_y;
layout(location = 6) in vec4 model_z;
layout(location = 7) in vec4 model_low;
layout(location = 8) in vec4 base_color;

layout(location = 0) out vec3 v_normal;
layout(location = 1) out float v_height;
layout(location = 2) flat out vec3 v_color;

void main() {
    gl_Position = view.projection * vec4(view_position(position, model_x, model_y, model_z, model_low), 1.0);
    v_normal = view_normal(normal, model_x, model_y, model_z, model_low);
    v_height = position.y;
    v_color = base_color.rgb;
}
