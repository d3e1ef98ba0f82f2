"""Plain data that crosses the device boundary. Enumerations have Vulkan's own values."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
DeviceKind = Literal["discrete", "integrated", "virtual", "software", "other"]

PUSH_CONSTANT_BYTES = 128
UNIFORM_BYTES = 16384  # the most that every device binds
TEXTURE_BINDINGS = 7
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
    INDEX = 64
    VERTEX = 128
    INDIRECT = 256


class ImageUsage(IntFlag):
    TRANSFER_SRC = 1
    TRANSFER_DST = 2
    SAMPLED = 4
    COLOR_ATTACHMENT = 16
    DEPTH_ATTACHMENT = 32


class Format(IntEnum):
    RGBA8_UNORM = 37
    RGBA8_SRGB = 43
    BGRA8_SRGB = 50
    R32_UINT = 98
    R32_FLOAT = 100
    RG32_FLOAT = 103
    RGB32_FLOAT = 106
    RGBA32_FLOAT = 109
    DEPTH32_FLOAT = 126


class Layout(IntEnum):
    UNDEFINED = 0
    SHADER_READ = 5
    TRANSFER_SRC = 6
    TRANSFER_DST = 7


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


@dataclass(frozen=True)
class DeviceInfo:
    name: str
    kind: DeviceKind
    driver: str
    limits: Limits
    memory_types: tuple[MemoryType, ...]
    heap_sizes: tuple[int, ...]

    @property
    def local_heaps(self) -> set[int]:
        return {heap for flags, heap in self.memory_types if MemoryFlags.DEVICE_LOCAL in flags}


class ImageSpec(NamedTuple):
    """A 2D image with optimal tiling."""

    width: int
    height: int
    format: Format
    usage: ImageUsage
    levels: int = 1
    samples: int = 1


class SamplerSpec(NamedTuple):
    wrap_u: str  # "repeat", "mirror" or "clamp"
    wrap_v: str
    filter: str  # "linear" or "nearest"
    min_filter: str = "linear"
    anisotropic: bool = False  # where the device can be
    mipmaps: bool = True  # blending between levels takes a format that can be filtered


class PassSpec(NamedTuple):
    """One subpass that clears colour and depth, resolving the colour if there are several samples.

    The single-sampled colour image ends ready to present if `presents`, and otherwise in Layout.SHADER_READ.
    A pass waits for earlier use of its attachments, and later sampling and copying wait for the pass.
    """

    color_format: Format
    samples: int
    presents: bool
    more_formats: tuple[Format, ...] = ()  # further colour images of a single-sampled pass, cleared to zero


class Attribute(NamedTuple):
    """Binding 0 advances by vertex, binding 1 by instance."""

    name: str
    location: int
    binding: int
    format: Format
    offset: int


class PipelineSpec(NamedTuple):
    """Viewport and scissor are dynamic. Depth is reversed: a greater or equal value passes.

    Every pipeline has one layout, for both stages: PUSH_CONSTANT_BYTES, a uniform buffer at set 0, and
    TEXTURE_BINDINGS textures at set 1.
    """

    render_pass: PassSpec
    vertex_shader: bytes
    fragment_shader: bytes
    constants: tuple[int, ...]  # 32-bit specialisation constants, by id
    attributes: tuple[Attribute, ...]
    strides: tuple[int, int]
    topology: str  # "points", "lines" or "triangles"
    cull: str  # "none", "back" or "front"
    clockwise: bool  # which winding, as the viewer sees it, is the front
    wireframe: bool
    depth_test: bool
    blend: bool  # premultiplied alpha, with no depth write
    textured: bool
