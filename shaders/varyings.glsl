// What passes from surface.vert to a fragment shader. Software drivers pay for each, so a variant has only
// what it reads. MAPS is 0 for no texture, 1 for a plain base colour texture, and 2 for anything more.

layout(location = 0) VARYING vec3 v_position;
layout(location = 1) flat VARYING vec3 v_factors;  // metallic, roughness, alpha cutoff
#if COLORS
layout(location = 2) VARYING vec4 v_color;
#else
layout(location = 2) flat VARYING vec4 v_color;
#endif
#if NORMALS
layout(location = 3) VARYING vec3 v_normal;
#endif
#if MAPS == 1
layout(location = 4) VARYING vec2 v_uv;
#elif MAPS == 2
layout(location = 4) VARYING vec4 v_uvs;
layout(location = 5) VARYING vec4 v_tangent;
#endif
#if GLOWS
layout(location = 6) flat VARYING vec4 v_emissive;  // w: the normal map's scale
#endif
