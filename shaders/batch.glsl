// What the built-in shaders are told about a batch. compile/pipelines.py sets the constants, in this order.

layout(constant_id = 0) const bool POINTS = false;
layout(constant_id = 1) const int LIGHTING = 0;   // 0 unlit, 1 the studio, 2 the scene's lights
layout(constant_id = 2) const int ALPHA = 0;      // 0 opaque, 1 mask, 2 blend
layout(constant_id = 3) const int ARRAYS = 0;     // which vertex arrays are real and not placeholders
layout(constant_id = 4) const int SLOTS = 0;      // a bit for each texture that there is
layout(constant_id = 5) const int SECOND_UVS = 0; // a bit for each that uses the second uvs

const int UNLIT = 0, STUDIO = 1, MASK = 1, BLEND = 2;
const bool HAS_NORMALS = (ARRAYS & 1) != 0, HAS_COLORS = (ARRAYS & 4) != 0, HAS_TANGENTS = (ARRAYS & 16) != 0;
const int BASE = 0, METALLIC_ROUGHNESS = 1, NORMAL = 2, OCCLUSION = 3, EMISSION = 4;

layout(push_constant) uniform Batch {
    mat3x2 uv_matrix[5];
    float occlusion_strength;
    int first_vertex;
} batch;

#define HAS(slot) ((SLOTS >> slot & 1) != 0)
#define UV(slot, uvs) (batch.uv_matrix[slot] * vec3((SECOND_UVS >> slot & 1) != 0 ? uvs.zw : uvs.xy, 1.0))

// Scaled down, so that neither microns nor light years leave the range of a float when squared.
vec3 tamed(vec3 vector) {
    vec3 size = abs(vector);
    return vector / max(max(size.x, size.y), max(size.z, 1e-37));
}

// The nudge makes a zero normal face the eye instead of turning the pixel black.
vec3 unit_normal(vec3 normal) {
    return normalize(normal + vec3(0.0, 0.0, 1e-18));
}
