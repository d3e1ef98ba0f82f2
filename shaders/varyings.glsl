// What passes from mesh.vert to a fragment shader. record/variant.py says which of them a pipeline keeps.
//
// With several samples, a pixel's centre may lie outside the triangle, where a value would be extrapolated. So
// values are taken at the centroid. What is differentiated cannot be; material.glsl moves uvs there itself.

layout(location = 0) VARYING vec3 v_position;        // in view space
layout(location = 1) flat VARYING vec3 v_factors;    // metallic, roughness, alpha cutoff
layout(location = 2) flat VARYING vec4 v_base_color;
layout(location = 3) centroid VARYING vec4 v_color;  // in place of v_base_color, with vertex colours
layout(location = 4) centroid VARYING vec3 v_normal;
layout(location = 5) flat VARYING uvec3 v_row;       // its id and its rank, and the vertex's index
layout(location = 6) flat VARYING vec3 v_emissive;
layout(location = 7) flat VARYING vec4 v_details;    // normal scale, occlusion strength, material record, model scale
layout(location = 8) centroid VARYING vec4 v_tangent;
layout(location = 9) VARYING vec2 v_base_uv;
layout(location = 10) VARYING vec2 v_metallic_roughness_uv;
layout(location = 11) VARYING vec2 v_normal_uv;
layout(location = 12) VARYING vec2 v_occlusion_uv;
layout(location = 13) VARYING vec2 v_emissive_uv;
layout(location = 14) centroid VARYING float v_one;  // some versions of lavapipe scale what is at the centroid
layout(location = 15) VARYING vec4 v_uvs;            // both sets, for the maps of layers
