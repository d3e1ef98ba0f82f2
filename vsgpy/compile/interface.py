"""The bytes that shaders read. `shaders/vsgpy.glsl` is the other side, and docs/extending.md describes both."""

import math
from array import array
from collections.abc import Sequence
from functools import cache

import numpy as np

from vsgpy.gpu.descriptors import Attribute, BindGroupLayout, Binding
from vsgpy.gpu.types import Array, Format, Rect
from vsgpy.scene import Camera, ClipPlane, Material, UvMapping
from vsgpy.scene.clip_plane import MOST_CLIP_PLANES
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.material import ALL_SLOTS, SLOTS
from vsgpy.scene.vertices import layout_of

# A row has two parts on the device. The second changes only with the row's material, and not when it moves.
FACTORS = 12  # linear RGBA; metallic, roughness, alpha cutoff, point size; linear emissive, normal scale
ROW_WORDS = 16 + FACTORS
ROW_STRIDES = 4 * ROW_WORDS, 12  # then its id, its record in the material table, and its rank in the graph
ROW_BYTES = sum(ROW_STRIDES)

# A record of the material table, as shaders/material_table.glsl has it.
_FIRST_LAYER = 1 + 2 * len(ALL_SLOTS)  # in vectors of four words
_FIRST_PLANE = _FIRST_LAYER + 6
MATERIAL_WORDS = 4 * (_FIRST_PLANE + 2 * MOST_CLIP_PLANES)
# Its mappings; its occlusion strength, the scale and offset of a field, and its pose's id; its layers; its clip planes.
Record = tuple[tuple[UvMapping, ...], tuple[float, ...], tuple[float, ...], tuple[ClipPlane, ...]]

TEXTURE_BINDINGS = len(SLOTS) + 2  # the last two hold a deformation. A material with layers may have more
MOST_TEXTURE_BINDINGS = len(ALL_SLOTS) + 3  # and a field has one
FRAME_TEXTURES = 5  # as in shaders/effects.glsl

CAMERA_BYTES, LIGHT_BYTES, VIEW_LIGHTS = 160, 48, 256
VIEW_BYTES = CAMERA_BYTES + VIEW_LIGHTS * LIGHT_BYTES

# Sets 0 and 1 are promised to users' shaders. Set 3 is each pass's own.
VIEW_GROUP = BindGroupLayout((Binding.UNIFORMS,))
FRAME_GROUP = BindGroupLayout((Binding.READ_ONLY_STORAGE,) * 2)  # the material table, and the lights

_ROW_ATTRIBUTES = (
    *(Attribute(4 + index, 1, Format.RGBA32_FLOAT, 16 * index) for index in range(ROW_WORDS // 4)),
    Attribute(13, 2, Format.RGB32_UINT, 0),
)
VERTEX_ATTRIBUTES = {
    "positions": (0, Format.RGB32_FLOAT),
    "normals": (1, Format.RGB32_FLOAT),
    "uvs": (2, Format.RG32_FLOAT),
    "colors": (3, Format.RGBA8_UNORM),
    "uvs2": (11, Format.RG32_FLOAT),
    "tangents": (12, Format.RGBA32_FLOAT),
}


@cache
def material_group(binding_count: int) -> BindGroupLayout:
    return BindGroupLayout((Binding.TEXTURE,) * max(binding_count, TEXTURE_BINDINGS))


@cache
def attributes_of(arrays: int) -> tuple[Attribute, ...]:
    """All that a shader may read of a draw with this vertex layout."""
    columns = layout_of(arrays).columns
    own = (
        Attribute(location, 0, format, 4 * columns[array].start)
        for array, (location, format) in VERTEX_ATTRIBUTES.items()
        if array in columns
    )
    return (*own, *_ROW_ATTRIBUTES)


def pack_rows(world: Array, translation: Array, normal_scale: Array, factors: Array) -> Array:
    """(n, ROW_WORDS) uint32 from (n, 3, 4) matrices, their (3, n) translations, (n,) and (n, FACTORS)."""
    rows = np.empty((len(factors), ROW_WORDS), np.float32)
    rows[:, :12] = world.reshape(-1, 12)
    rows[:, 12], rows[:, 13], rows[:, 14] = translation - translation.astype(np.float32)
    rows[:, 15] = normal_scale
    rows[:, 16:] = factors
    return rows.view(np.uint32)


def pack_view(
    camera: Camera, projection: Array, viewport: Rect, pixel_scale: float, ambient: Array, lights: Array
) -> Array:
    """The uniforms, as bytes. `lights` is (n, 3, 4)."""
    eye = camera.eye.tolist()
    high = array("f", eye)
    (right, up, backward), (a, b, c, d) = camera.rotation.tolist(), projection.T.tolist()
    numbers = [*a, *b, *c, *d, *right, high[0], *up, high[1], *backward, high[2]]
    numbers += eye[0] - high[0], eye[1] - high[1], eye[2] - high[2], pixel_scale, *viewport
    numbers += *ambient.tolist(), len(lights)
    block = array("f", numbers)
    if len(lights):
        block.frombytes(lights.astype(np.float32).tobytes())
    return np.frombuffer(block, np.uint8)


def pack_views(
    eyes: Array,
    rotations: Array,
    projections: Array,
    viewports: Array,
    pixel_scale: float,
    ambient: Array,
    lights: Array,
) -> Array:
    """`pack_view` for n views at once: (n, words, 4) float32. `lights` is (n, count, 3, 4)."""
    blocks = np.empty((len(eyes), CAMERA_BYTES // 16 + 3 * lights.shape[1], 4), np.float32)
    blocks[:, :4], blocks[:, 4:7, :3], blocks[:, 4:7, 3] = projections.swapaxes(1, 2), rotations, eyes
    blocks[:, 7, :3], blocks[:, 7, 3], blocks[:, 8] = eyes - blocks[:, 4:7, 3], pixel_scale, viewports
    blocks[:, 9, :3], blocks[:, 9, 3], blocks[:, 10:] = (
        ambient,
        lights.shape[1],
        lights.reshape(len(eyes), 3 * lights.shape[1], 4),
    )
    return blocks


def record_of(
    material: Material, planes: tuple[ClipPlane, ...], field_mapping: tuple[float, float], pose: int
) -> Record:
    return (
        material.uv_mappings,
        (material.occlusion_strength, *field_mapping, pose),
        _layer_factors(material) if material.layers else (),
        planes,
    )


def pack_materials(records: Sequence[Record]) -> Array:
    """(n, MATERIAL_WORDS) uint32; or if none has layers or clip planes, only the start of each."""
    packed = np.zeros((len(records), MATERIAL_WORDS // 4, 4), np.float32)
    for record, (mappings, numbers, layers, planes) in zip(packed, records, strict=True):
        record[0] = numbers
        record[1 : 1 + 2 * len(mappings), :3] = [row for mapping in mappings for row in mapping.matrix]
        if layers:
            record[_FIRST_LAYER:_FIRST_PLANE] = np.reshape(layers, (-1, 4))
        for plane, (normal, point) in zip(planes, record[_FIRST_PLANE:].reshape(-1, 2, 4), strict=False):
            point[:3] = plane.point
            normal[:] = *plane.normal, plane.normal @ (plane.point - point[:3])
    is_long = any(layers or planes for _, _, layers, planes in records)
    used = packed if is_long else packed[:, : 1 + 2 * len(SLOTS)].copy()
    return used.reshape(len(records), -1).view(np.uint32)


def _layer_factors(material: Material) -> tuple[float, ...]:
    colors = material.specular_color, material.sheen_color, material.attenuation_color
    tint, sheen, attenuation = srgb_to_linear(colors)[:, :3]
    head_on = tint * ((material.ior - 1) / (material.ior + 1)) ** 2
    absorption = -np.log(np.maximum(attenuation, 1e-30)) / material.attenuation_distance
    film = (
        material.iridescence_ior,
        material.iridescence_thickness_minimum,
        material.iridescence_thickness_maximum,
    )
    angle = math.radians(material.anisotropy_rotation)
    return (
        *(*head_on.tolist(), material.specular),
        *(
            material.clearcoat,
            material.clearcoat_roughness,
            material.clearcoat_normal_scale,
            material.ior or 1e6,
        ),
        *(*sheen.tolist(), material.sheen_roughness),
        *(*absorption.tolist(), material.thickness),
        *(material.iridescence, *film),
        *(math.cos(angle), math.sin(angle), material.anisotropy_strength, material.transmission),
    )
