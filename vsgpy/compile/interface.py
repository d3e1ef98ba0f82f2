"""The bytes that shaders read. `shaders/vsgpy.glsl` is the other side, and docs/shaders.md describes both."""

import numpy as np

from vsgpy.gpu.types import Array, Attribute, Format
from vsgpy.scene import Camera
from vsgpy.scene.vertices import layout_of

ROW_WORDS = 24
ROW_BYTES = 4 * ROW_WORDS

_ROW_ATTRIBUTES = tuple(
    Attribute(name, 4 + index, 1, Format.RGBA32_FLOAT, 16 * index)
    for index, name in enumerate(("model_x", "model_y", "model_z", "model_low", "base_color", "factors"))
)
VERTEX_ATTRIBUTES = {
    "positions": ("position", 0, Format.RGB32_FLOAT),
    "normals": ("normal", 1, Format.RGB32_FLOAT),
    "uvs": ("uv", 2, Format.RG32_FLOAT),
    "colors": ("color", 3, Format.RGBA8_UNORM),
}


def attributes_of(flags: int) -> tuple[Attribute, ...]:
    """All that a mesh with this vertex layout offers a shader."""
    own = []
    for array, words in layout_of(flags).columns.items():
        name, location, format = VERTEX_ATTRIBUTES[array]
        own.append(Attribute(name, location, 0, format, 4 * words.start))
    return (*own, *_ROW_ATTRIBUTES)


def pack_rows(linear: Array, translation: Array, normal_scale: Array, factors: Array) -> Array:
    """(n, ROW_WORDS) uint32 from a (3, 3, n) linear part, a (3, n) translation, (n,) and (n, 8) factors."""
    rows = np.empty((len(factors), 6, 4), np.float32)
    high = translation.astype(np.float32)
    rows[:, :3, :3] = linear.transpose(2, 0, 1)
    rows[:, :3, 3] = high.T
    rows[:, 3, :3] = (translation - high).T
    rows[:, 3, 3] = normal_scale
    rows[:, 4:] = factors.reshape(-1, 2, 4)
    return rows.reshape(-1, ROW_WORDS).view(np.uint32)


def pack_camera(camera: Camera, projection: Array, pixel_scale: float) -> bytes:
    """The push constants."""
    block = np.empty((8, 4), np.float32)
    block[:4] = projection.T
    block[4:7, :3] = camera.rotation
    block[4:7, 3] = camera.eye
    block[7, :3] = camera.eye - block[4:7, 3]
    block[7, 3] = pixel_scale
    return block.tobytes()
