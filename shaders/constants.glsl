// What the built-in shaders are told about a batch. record/variant.py sets the constants, in this order.

layout(constant_id = 0) const int CORNERS = 3;      // of what is rasterised: a wireframe has 2
layout(constant_id = 1) const int LIGHTING = 0;
layout(constant_id = 2) const int COVERAGE = 0;
layout(constant_id = 3) const int ARRAYS = 0;       // a bit for each vertex array that is used
layout(constant_id = 4) const int SLOTS = 0;        // a bit for each texture that there is
layout(constant_id = 5) const int SECOND_UVS = 0;   // a bit for each that uses the second uvs
layout(constant_id = 6) const int TABLED = 0;       // a bit for each thing that the material table holds
layout(constant_id = 7) const bool GLOWS = false;
layout(constant_id = 8) const int OUTPUTS = 1;      // a bit for each location that has an attachment
layout(constant_id = 9) const bool DEFORMS = false;
layout(constant_id = 10) const bool TWO_SIDED = false;
layout(constant_id = 11) const bool PREMULTIPLIED = false;  // the base map's colour is, by its alpha
layout(constant_id = 12) const int SAMPLES = 1;
layout(constant_id = 13) const bool SOLID_IS_DRAWN = false;  // by the opaque pass, so blending can skip it
layout(constant_id = 14) const int MIPMAPPED = 0;           // a bit for each texture that is
layout(constant_id = 15) const float SOLID_ALPHA = 0.5;      // from which a surface is measured
layout(constant_id = 16) const int FIELD = 0;                // see field.glsl
layout(constant_id = 17) const int POINTS = 0;
// The shaders that are built without FULL know nothing of these, and so are quicker to load.
#ifdef FULL
layout(constant_id = 18) const int LAYERS = 0;   // a bit for each that the material has
layout(constant_id = 19) const int EFFECTS = 0;  // a bit for each that the view and the pass have
layout(constant_id = 20) const int GLASS = 0;    // what becomes of the light that a surface transmits
#else
const int LAYERS = 0, EFFECTS = 0, GLASS = 0;
#endif
layout(constant_id = 21) const int FORM = 0;
#ifdef EXPANDING
layout(constant_id = 22) const int CLIP_PLANES = 0;
#endif

const int UNLIT = 0, STUDIO = 1, FEW_LIGHTS = 2, MANY_LIGHTS = 3;
const int OPAQUE = 0, MASK = 1, BLEND = 2, HALF_SOLID = 3, SOLID_PART = 4, COUNTED = 5, STORED = 6;
const int CAP = 1, EDGES = 2, WIDE_LINES = 3, SPRITES = 4;
const float SOLID = 0.9999;  // the alpha from which a blended surface hides all that is behind it
const bool HAS_NORMALS = (ARRAYS & 1) != 0, HAS_COLORS = (ARRAYS & 4) != 0, HAS_TANGENTS = (ARRAYS & 16) != 0;
const bool HAS_UVS = (ARRAYS & 2) != 0, HAS_UVS2 = (ARRAYS & 8) != 0;
const bool IS_POINT = CORNERS == 1;
const bool ROUND = (POINTS & 1) != 0, SIZED_IN_SCENE = (POINTS & 2) != 0, NUDGED = (POINTS & 4) != 0;
const bool DRAWS_COLOR = (OUTPUTS & 1) != 0, DRAWS_DEPTH = (OUTPUTS & 2) != 0;
const bool DRAWS_NORMAL = (OUTPUTS & 4) != 0, DRAWS_ID = (OUTPUTS & 8) != 0;
const int BASE = 0, METALLIC_ROUGHNESS = 1, NORMAL = 2, OCCLUSION = 3, EMISSION = 4, OCCLUSION_STRENGTH = 17;
const int SPECULAR = 5, SPECULAR_COLOR = 6, CLEARCOAT = 7, CLEARCOAT_ROUGHNESS = 8, CLEARCOAT_NORMAL = 9;
const int SHEEN_COLOR = 10, SHEEN_ROUGHNESS = 11, TRANSMISSION = 12, THICKNESS = 13;
const int IRIDESCENCE = 14, IRIDESCENCE_THICKNESS = 15, ANISOTROPY = 16;

const bool HAS_SPECULAR = (LAYERS & 1) != 0, HAS_CLEARCOAT = (LAYERS & 2) != 0, HAS_SHEEN = (LAYERS & 4) != 0;
const bool TRANSMITS = (LAYERS & 8) != 0, HAS_VOLUME = (LAYERS & 16) != 0, IS_IRIDESCENT = (LAYERS & 32) != 0;
const bool IS_ANISOTROPIC = (LAYERS & 64) != 0, CATCHES_SHADOWS = (LAYERS & 128) != 0;

// record/effects.py says what these are.
const bool HAS_ENVIRONMENT = (EFFECTS & 1) != 0, HAS_SHADOWS = (EFFECTS & 2) != 0, SHADOWS_SPILL = (EFFECTS & 4) != 0;
const bool IS_OCCLUDED = (EFFECTS & 8) != 0, IS_EXPOSED = (EFFECTS & 16) != 0, IS_UNMAPPED = (EFFECTS & 32) != 0;
const bool IS_BEHIND_GLASS = (EFFECTS & 64) != 0, KEY_CASTS = (EFFECTS & 256) != 0, LAMPS_CAST = (EFFECTS & 512) != 0;
const bool NO_OTHER_LAMPS = (EFFECTS & 1024) != 0, IS_TURNED = (EFFECTS & 2048) != 0;
const int REFRACTS = 0, FADES = 1, OPAQUE_PART = 2, TINT = 3, GLOSS = 4, SHADOW = 5, MEASURED = 6;  // as in record/variant.py

#define HAS(slot) ((SLOTS >> slot & 1) != 0)

layout(push_constant) uniform Draw {
    int first_vertex;   // of the batch, if it deforms or shows a field
    uint first_light;   // where the view's part of the light table starts
    vec2 slab;          // translucent fragments are taken if their depth is above x, and not above y
    ivec4 region;       // left, top, width and height of the pixels that have lists
    uint start;         // the round takes the lists that start from here on,
    uint capacity;      // and before so many fragments later
} draw;

// Scaled down, so that neither microns nor light years leave the range of a float when squared.
vec3 tamed(vec3 vector) {
    vec3 size = abs(vector);
    return vector / max(max(size.x, size.y), max(size.z, 1e-37));
}

// The nudge makes a zero normal face the eye instead of turning the pixel black.
vec3 unit_normal(vec3 normal) {
    return normalize(normal + vec3(0.0, 0.0, 1e-18));
}
