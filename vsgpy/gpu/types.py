"""Plain data that crosses the device boundary. Enumerations have Vulkan's own values."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
DeviceKind = Literal["discrete", "integrated", "virtual", "software", "other"]
# What a device may lack.
Feature = Literal["wireframe", "anisotropy", "bc", "astc", "etc2", "cull distance", "clip distance"]

PUSH_CONSTANT_BYTES = 128
BUFFER_ALIGNMENT = 256  # a bound range that starts at a multiple of this suits every device
UNIFORM_BYTES = 16384  # the most that every device binds as uniforms
STORAGE_BYTES = 2**27  # and as storage
INDIRECT_STRIDE = 20  # bytes; commands without indices leave their last word unused

# One row of CommandBuffer.copy_buffer: laid out as VkBufferCopy.
REGION = np.dtype([("source", np.uint64), ("destination", np.uint64), ("size", np.uint64)])


class MemoryFlags(IntFlag):
    DEVICE_LOCAL = 1
    HOST_VISIBLE = 2
    HOST_COHERENT = 4
    HOST_CACHED = 8
    LAZILY_ALLOCATED = 16


class BufferUsage(IntFlag):
    TRANSFER_SRC = 1
    TRANSFER_DST = 2
    UNIFORM = 16
    STORAGE = 32
    INDEX = 64
    VERTEX = 128
    INDIRECT = 256


class ImageUsage(IntFlag):
    TRANSFER_SRC = 1
    TRANSFER_DST = 2
    SAMPLED = 4
    STORAGE = 8
    COLOR_ATTACHMENT = 16
    DEPTH_ATTACHMENT = 32


class Format(IntEnum):
    """How the channels of an image's texel, or of a vertex attribute, are stored. The values are Vulkan's VkFormat."""

    RGBA8_UNORM = 37
    RGBA8_SRGB = 43
    BGRA8_SRGB = 50
    RGBA16_FLOAT = 97
    R32_UINT = 98
    R32_FLOAT = 100
    RG32_FLOAT = 103
    RGB32_UINT = 104
    RGB32_FLOAT = 106
    RGBA32_FLOAT = 109
    DEPTH16_UNORM = 124
    DEPTH24_UNORM = 125
    DEPTH32_FLOAT = 126
    BC7_UNORM = 145
    BC7_SRGB = 146
    ETC2_RGBA_UNORM = 151
    ETC2_RGBA_SRGB = 152
    ASTC_4X4_UNORM = 157
    ASTC_4X4_SRGB = 158


DEPTH_FORMATS = (Format.DEPTH32_FLOAT, Format.DEPTH24_UNORM, Format.DEPTH16_UNORM)  # best first
# Compressed, in blocks of 4x4 texels, with the feature that each needs. A device only copies and samples them.
BLOCK_FORMATS: dict[Format, Feature] = {
    Format.BC7_UNORM: "bc",
    Format.BC7_SRGB: "bc",
    Format.ETC2_RGBA_UNORM: "etc2",
    Format.ETC2_RGBA_SRGB: "etc2",
    Format.ASTC_4X4_UNORM: "astc",
    Format.ASTC_4X4_SRGB: "astc",
}
FORMAT_BYTES = dict.fromkeys(Format, 4) | {  # of a block, which in other formats is one texel
    **dict.fromkeys(BLOCK_FORMATS, 16),
    Format.DEPTH16_UNORM: 2,
    Format.RGBA16_FLOAT: 8,
    Format.RG32_FLOAT: 8,
    Format.RGB32_UINT: 12,
    Format.RGB32_FLOAT: 12,
    Format.RGBA32_FLOAT: 16,
}


class Layout(IntEnum):
    """What an image is ready for."""

    UNDEFINED = 0
    STORAGE = 1
    COLOR_ATTACHMENT = 2
    DEPTH_ATTACHMENT = 3
    DEPTH_READ = 4  # a depth image that is sampled, or tested against and not written
    SHADER_READ = 5
    TRANSFER_SRC = 6
    TRANSFER_DST = 7
    PRESENT = 1000001002


class Rect(NamedTuple):
    """In pixels, from the top left."""

    x: int
    y: int
    width: int
    height: int


class Requirements(NamedTuple):
    size: int
    alignment: int
    type_bits: int


class MemoryType(NamedTuple):
    flags: MemoryFlags
    heap: int


@dataclass(frozen=True)
class Limits:
    max_allocation_count: int
    max_allocation_size: int
    max_sampler_count: int
    max_draw_indirect_count: int
    max_image_size: int
    non_coherent_atom: int
    buffer_image_granularity: int
    sample_counts: tuple[int, ...]
    subpixel_bits: int  # a triangle's corners are snapped to a grid of 2 ** -subpixel_bits pixels
    max_textures: int = 16  # that one pipeline layout may have


@dataclass(frozen=True)
class DeviceInfo:
    name: str
    kind: DeviceKind
    driver: str
    limits: Limits
    memory_types: tuple[MemoryType, ...]
    heap_sizes: tuple[int, ...]
    depth_format: Format = Format.DEPTH32_FLOAT  # the best that it can both draw to and sample
    features: frozenset[Feature] = frozenset(get_args(Feature))

    @property
    def is_software(self) -> bool:
        """Whether the processor does the drawing, in place of a GPU."""
        return self.kind == "software"

    @property
    def local_bytes(self) -> int:
        """The size of the largest of the `local_heaps`."""
        return max(self.heap_sizes[heap] for heap in self.local_heaps)

    @property
    def local_heaps(self) -> set[int]:
        return {heap for flags, heap in self.memory_types if MemoryFlags.DEVICE_LOCAL in flags}


class ImageSpec(NamedTuple):
    """A 2D image with optimal tiling. Shaders see one with several layers as an array, or else as a cube."""

    width: int
    height: int
    format: Format
    usage: ImageUsage
    levels: int = 1
    samples: int = 1
    layers: int = 1
    cube: bool = False  # it has six square layers
    opaque: bool = False  # shaders read its alpha as 1

    @property
    def block_side(self) -> int:
        """In texels."""
        return 4 if self.format in BLOCK_FORMATS else 1

    def size_at(self, level: int) -> tuple[int, int]:
        return max(self.width >> level, 1), max(self.height >> level, 1)

    def blocks_at(self, level: int) -> tuple[int, int]:
        """(columns, rows). Those at the right and the bottom may overhang."""
        width, height = self.size_at(level)
        return -(-width // self.block_side), -(-height // self.block_side)

    @property
    def packed_bytes(self) -> int:
        """Of all of it, before a driver pads it."""
        blocks = sum(columns * rows for columns, rows in map(self.blocks_at, range(self.levels)))
        return blocks * self.layers * self.samples * FORMAT_BYTES[self.format]


class SamplerSpec(NamedTuple):
    wrap_u: str  # "repeat", "mirror" or "clamp"
    wrap_v: str
    filter: str  # "linear" or "nearest"
    min_filter: str = "linear"
    anisotropic: bool = False  # where the device can be
    mipmaps: bool = True  # blending between levels takes a format that can be filtered
    compares: bool = False  # it gives 1 where the shader's depth is at least the texel's, as for shadows


NEAREST = SamplerSpec("clamp", "clamp", "nearest", "nearest", mipmaps=False)
