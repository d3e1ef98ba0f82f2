// Morph targets, then skinning. scene/deformation.py lays out the table, and compile/posing.py the poses.

layout(set = 1, binding = 5) uniform sampler2D deform_table;
layout(set = 1, binding = 6) uniform sampler2D deform_pose;

vec4 item(sampler2D list, int index) {
    return texelFetch(list, ivec2(index & 4095, index >> 12), 0);
}

void deform(inout vec3 position, inout vec3 normal, inout vec4 tangent) {
    ivec4 header = ivec4(item(deform_pose, int(materials[details.y].pose)));
    int sets = header.x, targets = header.y, kinds = header.z, first_joint = header.w;
    int row = (gl_VertexIndex - draw.first_vertex) * (2 * sets + targets * kinds);

    for (int target = 0; target < targets; ++target) {
        float weight = item(deform_pose, first_joint - 1 - target).x;
        if (weight == 0.0) continue;
        int offsets = row + 2 * sets + target * kinds;
        position += weight * item(deform_table, offsets).xyz;
        if (kinds > 1) normal += weight * item(deform_table, offsets + 1).xyz;
        if (kinds > 2) tangent.xyz += weight * item(deform_table, offsets + 2).xyz;
    }
    if (sets == 0) return;

    vec4 x = vec4(0.0), y = vec4(0.0), z = vec4(0.0);
    for (int set = 0; set < sets; ++set) {
        ivec4 rows = first_joint + 3 * ivec4(item(deform_table, row + 2 * set));
        vec4 weights = item(deform_table, row + 2 * set + 1);
        for (int i = 0; i < 4; ++i) {
            x += weights[i] * item(deform_pose, rows[i]);
            y += weights[i] * item(deform_pose, rows[i] + 1);
            z += weights[i] * item(deform_pose, rows[i] + 2);
        }
    }
    position = world_direction(position, x, y, z) + vec3(x.w, y.w, z.w);
    vec3 across = cross(y.xyz, z.xyz);
    float handedness = dot(across, x.xyz) < 0.0 ? -1.0 : 1.0;
    tangent = vec4(world_direction(tangent.xyz, x, y, z), tangent.w * handedness);
    normal = vec3(dot(across, normal), dot(cross(z.xyz, x.xyz), normal), dot(cross(x.xyz, y.xyz), normal));
    normal = tamed(normal * handedness);
}
