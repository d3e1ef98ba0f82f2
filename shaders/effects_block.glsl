// What a view's effects need to know. record/effects.py packs it. EFFECTS_SET and EFFECTS_BINDING say where it is.

layout(set = EFFECTS_SET, binding = EFFECTS_BINDING) uniform Effects {
    vec4 to_environment[3];  // xyz: the rows of a rotation from view space; w: what red, green and blue are scaled by
    vec4 key;                // xyz: towards the strongest source of the environment; w: its radius
    vec4 key_color;          // rgb: its irradiance / pi; w: 1 if the environment is the background
    vec4 screen;             // in the images of occlusion and of the backdrop, the view's left, top, right and bottom
    vec2 shift;              // from a pixel of the target to the same in those images
    float exposure;
    float shadow_count;
    vec4 shadow_words[768];  // see shadows.glsl
} effects;

const float LARGEST_HALF = 65504.0;

vec3 in_environment(vec3 direction) {
    return direction * mat3(effects.to_environment[0].xyz, effects.to_environment[1].xyz, effects.to_environment[2].xyz);
}

vec3 environment_scale() {
    return vec3(effects.to_environment[0].w, effects.to_environment[1].w, effects.to_environment[2].w);
}
