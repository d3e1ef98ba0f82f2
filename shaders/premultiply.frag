#version 450
// The pipeline's blending does the work, on the texels that are there.

layout(location = 0) out vec4 out_color;

void main() {
    out_color = vec4(0.0);
}
