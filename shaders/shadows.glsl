// How much of a light reaches a fragment. record/shadows/words.py packs the words that describe the maps.
//
// Shadow n has the first and last of its maps in word n, finest first. A map has four rows of a matrix from view
// space to texels and depth; its area; and a word with the depth of a texel's width (or, if negative, that as a share
// of the depth), the least bias, and the rate and the distance along the view at which it hands over to the next.

const uint MAP_WORDS = 6;

vec3 withheld = vec3(0.0);  // the light that shadows have kept off, for a shadow catcher
vec3 smooth_normal, face_normal, normal_x, normal_y;  // the last two are its change over each step
float radius_of_curve, pixel_span;  // the second is the length of both steps

vec4 shadow_word(uint index) {
    if (!SHADOWS_SPILL) return effects.shadow_words[index];
    return uintBitsToFloat(light_table[draw.first_light + uint(effects.shadow_words[0].x) + index]);
}

struct ShadowMap {
    mat4 rows;
    vec4 area;
    vec4 depths;
};

ShadowMap shadow_map(uint at) {
    mat4 rows = mat4(shadow_word(at), shadow_word(at + 1), shadow_word(at + 2), shadow_word(at + 3));
    return ShadowMap(rows, shadow_word(at + 4), shadow_word(at + 5));
}

// How far a map serves a point: 0 outside it, and less than 1 where it hands over.
float weight_of(ShadowMap map, vec3 point) {
    vec4 here = vec4(point, 1.0) * map.rows, area = (map.area + vec4(1.0, 1.0, -1.0, -1.0)) * here.w;
    bool is_inside = all(greaterThan(vec4(here.xy, area.zw), vec4(area.xy, here.xy)));
    return is_inside ? clamp((map.depths.w + v_position.z) * map.depths.z, 0.0, 1.0) : 0.0;
}

// The bilinear share of four texels that are not nearer to the light than the receiver's plane is there. `plane` has
// that plane's slope, and its depth at `place`. It is never taken to be farther than at `place`, in case it curves.
float lit_at(vec2 spot, vec2 place, vec3 plane, vec4 area) {
    spot = clamp(spot, area.xy + 1.0, area.zw - 1.0);
    vec2 corner = floor(spot + 0.5), f = spot + 0.5 - corner;
    vec4 rises = dot(plane.xy, corner - place) + plane.x * vec4(-0.5, 0.5, 0.5, -0.5) + plane.y * vec4(0.5, 0.5, -0.5, -0.5);
    vec4 lit = step(textureGather(shadow_maps, corner / vec2(textureSize(shadow_maps, 0))), plane.z + max(rises, 0.0));
    return mix(mix(lit.w, lit.z, f.x), mix(lit.x, lit.y, f.x), f.y);
}

// Since texels are compared with the receiver's own plane, the bias is about a texel's width at any slope.
float filtered(ShadowMap map, vec3 point) {
    mat4 rows = map.rows;
    vec4 area = map.area, depths = map.depths;
    vec4 here = vec4(point, 1.0) * rows, moved_x = vec4(step_x, 0.0) * rows, moved_y = vec4(step_y, 0.0) * rows;
    vec3 place = here.xyz / here.w;
    float unit = depths.x > 0.0 ? depths.x : -depths.x * place.z;
    vec3 scale = vec3(1.0, 1.0, 1.0 / unit) / here.w;
    vec3 along_x = (moved_x.xyz - place * moved_x.w) * scale, along_y = (moved_y.xyz - place * moved_y.w) * scale;
    vec3 plane = CORNERS == 3 ? cross(along_x, along_y) : vec3(0.0, 0.0, 1.0);
    vec2 slope = -plane.xy * sign(plane.z) / max(abs(plane.z), 0.03 * length(plane.xy) + 1e-30);

    // At least a pixel and a half to each side, which is steady however fine the map is.
    float radius = clamp(1.5 * sqrt(min(dot(along_x.xy, along_x.xy), dot(along_y.xy, along_y.xy))), 1.0, 48.0);
    float bias = (CORNERS == 3 ? 1.2 : 2.5) + 0.1 * (abs(slope.x) + abs(slope.y));
    plane = vec3(1.1 * unit * slope, max(place.z, 0.0) + depths.y + unit * bias);
    float middle = lit_at(place.xy, place.xy, plane, area), sum = middle;
    // Round a point that is lit, what is close above the plane is a wall that it meets, and no shadow.
    plane.z += unit * radius * mix(0.3, 5.0, middle);
    vec2 offset = vec2(0.85, 0.4) * radius;
    for (int tap = 0; tap < 4; ++tap, offset = vec2(-offset.y, offset.x)) sum += lit_at(place.xy + offset, place.xy, plane, area);
    return sum / 5.0;
}

float share_of_light(uint shadow, vec3 to_light) {
    // A smooth mesh is lit a little way onto faces that turn from the light. Its own next faces must not shade them.
    vec3 point = v_position;
    if (HAS_NORMALS && CORNERS == 3) {
        float turned = -dot(face_normal, to_light);
        vec3 across = cross(step_x, step_y);  // in a hollow, the move would carry the point through the hill
        bool is_convex = dot(normal_x * dot(cross(to_light, step_y), across) + normal_y * dot(cross(step_x, to_light), across), to_light) >= 0.0;
        float reach = min(2.5 * radius_of_curve * (turned + 0.2), 75.0 * pixel_span);
        if (is_convex && turned > -0.05 && dot(smooth_normal, to_light) > max(0.002 - turned, 0.0)) point += to_light * reach;
    }
    // These loops test at their ends, since a software driver runs the whole of a turn that has been broken off.
    uvec2 words = uvec2(shadow_word(shadow).xy);
    float lit = 0.0, left = 1.0;
    if (words.x == words.y) return 1.0;
    // Each has two exits with different results. With one, SwiftShader loses those of the fragments that leave first.
    while (true) {
        ShadowMap map;
        float weight;
        while (true) {
            map = shadow_map(words.x), weight = weight_of(map, point), words.x += MAP_WORDS;
            if (weight > 0.0) break;
            if (words.x >= words.y) {
                map = ShadowMap(mat4(1.0), vec4(0.0), vec4(1.0)), weight = 0.0;
                break;
            }
        }
        if (weight > 0.0) lit += left * weight * filtered(map, point);
        left *= 1.0 - weight;
        if (left <= 0.0) break;
        if (words.x >= words.y) {
            lit += left;
            break;
        }
    }
    return lit;
}

// Shadow 0 is that of the studio or the environment. Those of the lamps follow, which are first in their list.
vec3 shadowed(vec3 light, uint shadow, vec3 to_light) {
    if (float(shadow) >= effects.shadow_count || light == vec3(0.0)) return light;
    float share = share_of_light(shadow, to_light);
    if (CATCHES_SHADOWS) withheld += light * (1.0 - share);
    return light * share;
}
