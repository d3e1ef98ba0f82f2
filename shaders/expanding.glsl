// Vertices that are spread out on the screen. strips.py, sprites.py and skirts.py in scene/ say what their tangents hold.

// It comes so many pixels' widths nearer, to clear the surface that it lies on, but not past the near plane.
void lift(float pixels) {
    float share = pixels * 2.0 / abs(view.projection[1].y * view.viewport.w);
    float lifted = gl_Position.z + share * (is_orthographic() ? view.projection[2].z : view.projection[3].z);
    gl_Position.z = gl_Position.z <= gl_Position.w ? max(gl_Position.z, min(lifted, 0.999999 * gl_Position.w)) : lifted;
}

// An end that is behind the eye slides up to the near plane, since a quad that reaches there would cross itself.
void widen_line(inout vec3 position, inout vec3 seen) {
    vec3 other_seen = view_position(tangent.xyz, model_x, model_y, model_z, model_low);
    vec4 other = view.projection * vec4(other_seen, 1.0);
    bool is_second = tangent.w > 6.0;
    vec2 along = tamed(vec3((gl_Position.xy * other.w - other.xy * gl_Position.w) * view.viewport.zw, 0.0)).xy;
    along = along == vec2(0.0) ? vec2(1.0, 0.0) : normalize(is_second ? -along : along);
    float near = view.projection[3].z / (1.0 + view.projection[2].z);
    if (!is_orthographic() && gl_Position.w < near && other.w > near) {
        float share = (near - gl_Position.w) / (other.w - gl_Position.w);
        position = mix(position, tangent.xyz, share), seen = vec3(mix(seen.xy, other_seen.xy, share), -near);
        gl_Position = vec4((view.projection * vec4(seen, 1.0)).xy, near, near);
    }
    float angle = is_second ? tangent.w - 8.0 : tangent.w, radius = 0.5 * factors.w * view.eye_low.w;
    vec2 outward = (is_second ? -radius : radius) * (cos(angle) * along + sin(angle) * vec2(along.y, -along.x));
    gl_Position.xy += outward * 2.0 / view.viewport.zw * gl_Position.w;
    lift(2.0 * min(radius, 4.0) + 1.0);
}

// In pixels, the most that two edges can part when each has its ends snapped to a sixteenth of a pixel.
const float SEAM = 0.125;

// In the scene, at this vertex.
float pixel_width() {
    return 2.0 * gl_Position.w / abs(view.projection[1].y * view.viewport.w);
}

// Only where both the cap and the side face the eye, so that no outline grows. Some drivers clip whole pixels, and
// then the side may lack any sample of a pixel whose centre is just over the cut.
void spread_skirt(inout vec3 seen) {
    if (tangent.xyz == vec3(0.0)) return;
    vec3 to_eye = is_orthographic() ? vec3(0.0, 0.0, 1.0) : normalize(tamed(-seen));
    vec3 cap = normalize(tamed(view_normal(normal, model_x, model_y, model_z, model_low)));
    vec3 side = normalize(tamed(view_normal(tangent.xyz, model_x, model_y, model_z, model_low)));
    float cap_facing = dot(cap, to_eye), side_facing = dot(side, to_eye);
    if (min(cap_facing, side_facing) < 1e-5) return;
    float width = (SAMPLES > 1 ? 0.5 : SEAM) * max(pixel_width(), 0.0);
    seen += width * unit_normal(side * cap_facing - cap * side_facing);
    gl_Position = view.projection * vec4(seen - to_eye * 2.0 * width / max(side_facing, 0.01), 1.0);
}

// The slack keeps a place that is just between two pixel corners, as a picture's middle may be, from flickering.
void place_sprite() {
    vec2 half_size = 0.5 * view.viewport.zw;
    vec2 pixel = floor((gl_Position.xy / gl_Position.w + 1.0) * half_size + 0.51) + tangent.xy * view.eye_low.w;
    if (gl_Position.w > 0.0) gl_Position.xy = (pixel / half_size - 1.0) * gl_Position.w;
    lift(4.0);
}
