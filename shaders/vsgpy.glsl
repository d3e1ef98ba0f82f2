// The interface between vsgpy and a shader. docs/shaders.md describes it.

layout(push_constant) uniform Camera {
    mat4 projection;  // view space to clip space
    vec4 right;       // xyz: the camera's axes in the world; w: the high part of the eye's x, y and z
    vec4 up;
    vec4 backward;
    vec4 eye_low;     // xyz: the low part of the eye's position; w: pixels to a point-size unit
} camera;

vec3 view_direction(vec3 world) {
    return vec3(dot(camera.right.xyz, world), dot(camera.up.xyz, world), dot(camera.backward.xyz, world));
}

// Translations come in high and low parts, and the eye's are taken off each before they are summed,
// so a part far from the origin is as steady as one at it.
vec3 view_position(vec3 position, vec4 model_x, vec4 model_y, vec4 model_z, vec4 model_low) {
    vec3 turned = vec3(dot(model_x.xyz, position), dot(model_y.xyz, position), dot(model_z.xyz, position));
    precise vec3 high = vec3(model_x.w, model_y.w, model_z.w) - vec3(camera.right.w, camera.up.w, camera.backward.w);
    precise vec3 from_eye = (turned + high) + (model_low.xyz - camera.eye_low.xyz);
    return view_direction(from_eye);
}

// The cofactor matrix is the inverse transpose, up to a scale; model_low.w undoes that scale and its sign.
vec3 view_normal(vec3 normal, vec4 model_x, vec4 model_y, vec4 model_z, vec4 model_low) {
    vec3 x = model_x.xyz, y = model_y.xyz, z = model_z.xyz;
    vec3 world = vec3(dot(cross(y, z), normal), dot(cross(z, x), normal), dot(cross(x, y), normal));
    return view_direction(world * model_low.w);
}
