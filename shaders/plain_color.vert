#version 450
// With plain_color.frag, it stands for a user's shader in `vsgpy doctor --full`, which has no compiler at hand.
#include "vsgpy.glsl"

layout(location = 0) in vec3 position;
layout(location = 4) in vec4 model_x;
layout(location = 5) in vec4 model_y;
layout(location = 6) in vec4 model_z;
layout(location = 7) in vec4 model_low;
layout(location = 8) in vec4 base_color;
layout(location = 0) flat out vec4 v_color;

void main() {
    gl_Position = view.projection * vec4(view_position(position, model_x, model_y, model_z, model_low), 1.0);
    v_color = base_color;
}
