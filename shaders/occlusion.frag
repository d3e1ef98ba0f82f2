#version 450
// The share of the light from all round that reaches each pixel, judged from the depth picture.
//
// In a few slices through the view ray, each sample hides a range of directions, as if it were about as thick as it is
// far away. The ranges are bits of equal weight under the cosine. Neighbouring pixels take other slices and steps, in a
// pattern of 4 x 4 that occlusion_blur.frag averages out.
#include "vsgpy.glsl"
#include "lens.glsl"

layout(set = 0, binding = 1) uniform sampler2D depths;
layout(push_constant) uniform Work { float radius; } work;  // in pixels
layout(location = 0) out vec2 out_occlusion;

const float PI = 3.14159265, THICKNESS = 1.5;
const int SLICES = 2, STEPS = 7;

// Zero outside the view, as where nothing was drawn.
float depth_at(vec2 pixel) {
    vec2 inside = clamp(pixel, view.viewport.xy + 0.5, view.viewport.xy + view.viewport.zw - 0.5);
    float depth = texelFetch(depths, ivec2(inside), 0).r;
    return inside == pixel ? depth : 0.0;
}

// To the neighbour on the side that goes on with this surface.
vec3 step_along(vec2 pixel, vec3 here, vec2 way) {
    vec4 near = vec4(depth_at(pixel + way), depth_at(pixel + 2.0 * way), depth_at(pixel - way), depth_at(pixel - 2.0 * way));
    vec2 bends = abs(2.0 * near.xz - near.yw + here.z) + 1e30 * vec2(equal(near.xz, vec2(0.0)));
    return bends.x < bends.y ? point_at(pixel + way, near.x) - here : here - point_at(pixel - way, near.z);
}

// Cosine-weighted solid angle, from the view ray to two directions at these cosines from it, on one side of a slice.
// `normal` has its parts to that side and along the ray.
vec2 swept(vec2 cosines, vec2 normal) {
    vec2 squared = max(1.0 - cosines * cosines, 0.0);
    vec2 angles = sqrt(max(1.0 - abs(cosines), 0.0)) * (1.5707 - abs(cosines) * (0.2053 - 0.0513 * abs(cosines)));
    angles = mix(angles, PI - angles, lessThan(cosines, vec2(0.0)));
    return 0.5 * (normal.y * squared + normal.x * (angles - cosines * sqrt(squared)));
}

void main() {
    vec2 pixel = gl_FragCoord.xy;
    float depth = depth_at(pixel);
    out_occlusion = vec2(1.0, depth);
    if (depth == 0.0) return;
    vec3 here = point_at(pixel, depth), to_eye = is_orthographic() ? vec3(0.0, 0.0, 1.0) : normalize(-here / depth);
    float per_unit = 1.0 / length(point_at(pixel + vec2(1.0, 0.0), depth) - here);  // so that any scale is in range
    vec3 normal = normalize(cross(per_unit * step_along(pixel, here, vec2(0.0, 1.0)), per_unit * step_along(pixel, here, vec2(1.0, 0.0))) + 1e-6 * to_eye);

    ivec2 cell = ivec2(pixel - view.viewport.xy) & 3;
    float turn = (4 * cell.x + cell.y + 0.5) / 16.0, start = (4 * (cell.x + cell.y & 3) + (cell.x + 2 * cell.y & 3) + 0.5) / 16.0;
    float growth = pow(work.radius / 1.5, 1.0 / STEPS), first = 1.5 * pow(growth, start);
    float open = 0.0, whole = 1e-9;
    for (int half_slice = 0; half_slice < 2 * SLICES; ++half_slice) {
        float angle = (half_slice + turn) * PI / SLICES;
        vec2 way = vec2(cos(angle), sin(angle));
        vec3 aside = (point_at(pixel + 16.0 * way, depth) - here) * per_unit;
        aside = normalize(aside - to_eye * dot(aside, to_eye));
        vec2 in_slice = vec2(dot(normal, aside), max(dot(normal, to_eye), 1e-3));
        float horizon = -in_slice.x / length(in_slice), weight = max(swept(vec2(horizon), in_slice).x, 1e-9);
        uint hidden = 0;
        float reach = first;
        for (int index = 0; index < STEPS; ++index, reach *= growth) {
            vec2 there = floor(pixel + way * reach) + 0.5;
            float its_depth = depth_at(there);
            vec3 offset = (point_at(there, its_depth) - here) * per_unit;
            float toward = dot(offset, to_eye), squared = dot(offset, offset), sideways = max(squared - toward * toward, 0.0);
            vec2 ends = vec2(toward, toward - THICKNESS * sqrt(sideways));
            vec2 cosines = max(ends * inversesqrt(sideways + ends * ends + 1e-9), horizon);
            uvec2 bits = uvec2(clamp(swept(cosines, in_slice) / weight, 0.0, 1.0) * 31.0 + 0.5);
            float height = dot(offset, normal);
            if (its_depth != 0.0 && height > 0.0 && height * height > 0.003 * squared) hidden |= (1u << bits.y) - 1u & ~((1u << bits.x) - 1u);
        }
        open += weight * (1.0 - bitCount(hidden) / 31.0), whole += weight;
    }
    out_occlusion.x = open / whole;
}
