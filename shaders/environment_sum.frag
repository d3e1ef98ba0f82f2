#version 450
// A wide lobe, summed over every cell of the sphere. An alpha of 0 stands for the diffuse lobe.
#include "environment_atlas.glsl"

const int CELLS = 512;
struct Cell {
    vec4 light;
    vec4 direction;  // xyz: the mean, and so shorter than 1; w: 1 over its length
};

layout(set = 0, binding = 0) uniform Cells { Cell cells[CELLS]; };
layout(push_constant) uniform Work { vec4 area; float alpha; float scale; } work;
layout(location = 0) out vec4 out_color;

// GGX times its visibility and the cosine, for a surface that is seen head on.
float lobe(float cosine) {
    float squared = work.alpha * work.alpha, spread = (0.5 + 0.5 * cosine) * (squared - 1.0) + 1.0;
    return cosine / (spread * spread * (cosine + sqrt(squared + (1.0 - squared) * cosine * cosine)));
}

void main() {
    vec3 direction = texel_direction(gl_FragCoord.xy, work.area), sum = vec3(0.0);
    for (int index = 0; index < CELLS; ++index) {
        float cosine = max(dot(cells[index].direction.xyz, direction), 0.0);
        sum += cells[index].light.rgb * (work.alpha > 0.0 ? lobe(cosine * cells[index].direction.w) : cosine);
    }
    out_color = vec4(sum * work.scale, 1.0);
}
