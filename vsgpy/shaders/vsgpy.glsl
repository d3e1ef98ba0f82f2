// The interface between vsgpy and a shader. docs/extending.md describes it.

struct Light {     // in view space
    vec4 place;    // xyz: its position, and w: 1 / range^2; or xyz: the way towards it, and w: -1
    vec4 color;    // rgb: intensity / pi; w: the cone's scale
    vec4 axis;     // xyz: the way it shines; w: the cone's offset
};

layout(set = 0, binding = 0) uniform View {
    mat4 projection;  // view space to clip space
    vec4 right;       // xyz: the camera's axes in the world; w: the high part of the eye's x, y and z
    vec4 up;
    vec4 backward;
    vec4 eye_low;     // xyz: the low part of the eye's position; w: pixels to a point-size unit
    vec4 viewport;    // left, top, width, height
    vec4 ambient;     // rgb: what the surround is multiplied by; w: the number of lights
    Light lights[256];
} view;

bool is_orthographic() {
    return view.projection[3][3] != 0.0;
}

vec3 view_direction(vec3 world) {
    return vec3(dot(view.right.xyz, world), dot(view.up.xyz, world), dot(view.backward.xyz, world));
}

vec3 world_direction(vec3 direction, vec4 model_x, vec4 model_y, vec4 model_z) {
    return vec3(dot(model_x.xyz, direction), dot(model_y.xyz, direction), dot(model_z.xyz, direction));
}

// Translations come in high and low parts, and the eye's are taken off each before they are summed,
// so a part far from the origin is as steady as one at it.
vec3 view_position(vec3 position, vec4 model_x, vec4 model_y, vec4 model_z, vec4 model_low) {
    precise vec3 high = vec3(model_x.w, model_y.w, model_z.w) - vec3(view.right.w, view.up.w, view.backward.w);
    vec3 turned = world_direction(position, model_x, model_y, model_z);
    precise vec3 from_eye = (turned + high) + (model_low.xyz - view.eye_low.xyz);
    return view_direction(from_eye);
}

// The cofactor matrix is the inverse transpose, up to a scale; model_low.w undoes that scale and its sign.
vec3 view_normal(vec3 normal, vec4 model_x, vec4 model_y, vec4 model_z, vec4 model_low) {
    vec3 x = model_x.xyz, y = model_y.xyz, z = model_z.xyz;
    vec3 world = vec3(dot(cross(y, z), normal), dot(cross(z, x), normal), dot(cross(x, y), normal));
    return view_direction(world * model_low.w);
}
