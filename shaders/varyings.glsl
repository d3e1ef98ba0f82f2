// What passes from mesh.vert to a fragment shader. record/variant.py says which of them a pipeline keeps.

layout(location = 0) VARYING vec3 v_position;        // in view space
layout(location = 1) flat VARYING vec3 v_factors;    // metallic, roughness, alpha cutoff
layout(location = 2) flat VARYING vec4 v_base_color;
layout(location = 3) VARYING vec4 v_color;           // in place of v_base_color, with vertex colours
layout(location = 4) VARYING vec3 v_normal;
layout(location = 5) flat VARYING uvec2 v_row;       // its id and its rank
layout(location = 6) flat VARYING vec3 v_emissive;
layout(location = 7) flat VARYING vec2 v_strengths;  // of the normal map and of the occlusion map
layout(location = 8) VARYING vec4 v_tangent;
layout(location = 9) VARYING vec2 v_base_uv;
layout(location = 10) VARYING vec2 v_metallic_roughness_uv;
layout(location = 11) VARYING vec2 v_normal_uv;
layout(location = 12) VARYING vec2 v_occlusion_uv;
layout(location = 13) VARYING vec2 v_emissive_uv;
