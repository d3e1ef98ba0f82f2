// What a row's attributes have no room for. compile/interface.py packs it.

struct Material {
    float occlusion_strength;
    float field_scale, field_offset;
    float pose;           // where its header is in the pose texture
    vec4 uv_rows[17][2];  // by slot: u and v, each from (u, v, 1)
    vec4 specular;     // rgb: the reflection head on; a: the factor
    vec4 clearcoat;    // its factor, roughness and normal scale; and the ior of what is under it
    vec4 sheen;        // its colour and roughness
    vec4 volume;       // rgb: the absorption in a unit of length; a: the thickness
    vec4 iridescence;  // its factor and ior, and its least and greatest thickness
    vec4 anisotropy;   // its direction and strength; and the transmission
    vec4 clip_planes[6][2];  // the normal, and how far along it the plane lies from a point; and that point
};

layout(set = 2, binding = 0) readonly buffer Materials { Material materials[]; };

#define IS_TABLED(bit) ((TABLED >> bit & 1) != 0)

// `uvs` has both sets.
vec2 mapped_uv(int slot, vec4 uvs, uint record) {
    vec3 given = vec3((SECOND_UVS >> slot & 1) != 0 ? uvs.zw : uvs.xy, 1.0);
    if (!IS_TABLED(slot)) return given.xy;
    return vec2(dot(materials[record].uv_rows[slot][0].xyz, given), dot(materials[record].uv_rows[slot][1].xyz, given));
}
