// Clip planes. compile/interface.py packs them.

out float gl_ClipDistance[6];

// It keeps what is up to `slack` beyond a plane, so that two caps can overlap where they meet.
void clip(vec3 position, uint record, float slack) {
    vec3 turned = world_direction(position, model_x, model_y, model_z) + model_low.xyz;
    for (int plane = 0; plane < 6; ++plane) {
        gl_ClipDistance[plane] = 1.0;
        if (plane >= CLIP_PLANES) continue;
        vec4 normal = materials[record].clip_planes[plane][0];
        precise vec3 high = vec3(model_x.w, model_y.w, model_z.w) - materials[record].clip_planes[plane][1].xyz;
        precise float height = dot(normal.xyz, high + turned) - normal.w;
        gl_ClipDistance[plane] = slack - height;
    }
}
