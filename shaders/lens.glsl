// From a view's pixels and depths back to view space. vsgpy.glsl comes first.

// `depth` is along the view.
vec3 point_at(vec2 pixel, float depth) {
    mat4 projection = view.projection;
    vec2 clip = 2.0 * (pixel - view.viewport.xy) / view.viewport.zw - 1.0;
    clip = is_orthographic() ? clip - projection[3].xy : (clip + projection[2].xy) * depth;
    float y = clip.y / projection[1].y;
    return vec3((clip.x - projection[1].x * y) / projection[0].x, y, -depth);
}

// From what a depth buffer holds.
float depth_along_view(float stored) {
    vec2 row = vec2(view.projection[2].z, view.projection[3].z);
    return is_orthographic() ? (row.y - stored) / row.x : row.y / (stored + row.x);
}
