"""Plain data that crosses the device boundary. Enumerations have Vulkan's own values."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
DeviceKind = Literal["discrete", "integrated", "virtual", "software", "other"]
Feature = Literal["wireframe", "anisotropy"]  # what a usable device may lack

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


DEPTH_FORMATS = (Format.DEPTH32_FLOAT, Format.DEPTH24_UNORM, Format.DEPTH16_UNORM)  # best first
FORMAT_BYTES = dict.fromkeys(Format, 4) | {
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


class SamplerSpec(NamedTuple):
    wrap_u: str  # "repeat", "mirror" or "clamp"
    wrap_v: str
    filter: str  # "linear" or "nearest"
    min_filter: str = "linear"
    anisotropic: bool = False  # where the device can be
    mipmaps: bool = True  # blending between levels takes a format that can be filtered
    compares: bool = False  # it gives 1 where the shader's depth is at least the texel's, as for shadows


NEAREST = SamplerSpec("clamp", "clamp", "nearest", "nearest", mipmaps=False)
