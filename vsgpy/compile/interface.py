"""The bytes that shaders read. `shaders/vsgpy.glsl` is the other side, and docs/extending.md describes both."""

from collections.abc import Sequence

import numpy as np

from vsgpy.gpu.types import Array, Attribute, Format, Rect
from vsgpy.scene import Camera, UvMapping
from vsgpy.scene.vertices import layout_of

FACTORS = 12  # linear RGBA; metallic, roughness, alpha cutoff, point size; linear emissive, normal scale
ROW_WORDS = 16 + FACTORS
ROW_BYTES = 4 * ROW_WORDS
MOST_LIGHTS = 256

MEASUREMENTS = {"depth": Format.R32_FLOAT, "normal": Format.RGBA32_FLOAT, "id": Format.R32_UINT}

_ROW_ATTRIBUTES = tuple(
    Attribute(name, 4 + index, 1, Format.RGBA32_FLOAT, 16 * index)
    for index, name in enumerate(
        ("model_x", "model_y", "model_z", "model_low", "base_color", "factors", "emissive")
    )
)
VERTEX_ATTRIBUTES = {
    "positions": ("position", 0, Format.RGB32_FLOAT),
    "normals": ("normal", 1, Format.RGB32_FLOAT),
    "uvs": ("uv", 2, Format.RG32_FLOAT),
    "colors": ("color", 3, Format.RGBA8_UNORM),
    "uvs2": ("uv2", 11, Format.RG32_FLOAT),
    "tangents": ("tangent", 12, Format.RGBA32_FLOAT),
}


def attributes_of(flags: int) -> tuple[Attribute, ...]:
    """Every location. An array that this vertex layout lacks gets a placeholder, for a shader to ignore."""
    columns = layout_of(flags).columns
    own = [
        Attribute(name, location, 0, format, 4 * columns[array].start)
        if array in columns
        else Attribute("unused", location, 0, Format.RG32_FLOAT, 0)
        for array, (name, location, format) in VERTEX_ATTRIBUTES.items()
    ]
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
    block = np.empty((10 + 3 * len(lights), 4), np.float32)
    block[:4] = projection.T
    block[4:7, :3] = camera.rotation
    block[4:7, 3] = camera.eye
    block[7, :3] = camera.eye - block[4:7, 3]
    block[7, 3] = pixel_scale
    block[8] = viewport
    block[9, :3], block[9, 3] = ambient, len(lights)
    block[10:] = lights.reshape(-1, 4)
    return block.reshape(-1).view(np.uint8)


def pack_batch(mappings: Sequence[UvMapping], occlusion_strength: float, first_vertex: int) -> bytes:
    """The push constants of shaders/batch.glsl."""
    matrices = np.array([mapping.matrix for mapping in mappings], np.float32).transpose(0, 2, 1)
    return matrices.tobytes() + np.float32(occlusion_strength).tobytes() + np.int32(first_vertex).tobytes()
