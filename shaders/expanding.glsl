// Vertices that are spread out on the screen. scene/strips.py and scene/sprites.py say what their tangents hold.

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

// The slack keeps a place that is just between two pixel corners, as a picture's middle may be, from flickering.
void place_sprite() {
    vec2 half_size = 0.5 * view.viewport.zw;
    vec2 pixel = floor((gl_Position.xy / gl_Position.w + 1.0) * half_size + 0.51) + tangent.xy * view.eye_low.w;
    if (gl_Position.w > 0.0) gl_Position.xy = (pixel / half_size - 1.0) * gl_Position.w;
    lift(4.0);
}
