"""Descriptions of passes, bindings and pipelines, as plain data."""

from enum import Enum, IntEnum
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from vsgpy.gpu.types import DEPTH_FORMATS, Format, Layout, SamplerSpec

if TYPE_CHECKING:
    from vsgpy.gpu.protocol import Buffer, Image


class PassSpec(NamedTuple):
    """What a pipeline must know of the passes that it draws in."""

    colors: tuple[Format | None, ...]  # by location; what a shader writes to a None is dropped
    depth: Format | None = None
    samples: int = 1


class Access(Enum):
    """What a pass does with an attachment."""

    CLEAR = "clear"
    LOAD = "load"
    TEST = "test"  # depth that is loaded and not written


class Attachment(NamedTuple):
    """One layer and level of an image, which must be in `layout` during the pass, and stays in it."""

    image: "Image"
    access: Access = Access.CLEAR
    store: bool = True  # False lets the device forget what was drawn
    layer: int = 0
    level: int = 0

    @property
    def layout(self) -> Layout:
        if self.image.spec.format not in DEPTH_FORMATS:
            return Layout.COLOR_ATTACHMENT
        return Layout.DEPTH_READ if self.access is Access.TEST else Layout.DEPTH_ATTACHMENT

    @property
    def size(self) -> tuple[int, int]:
        return max(self.image.spec.width >> self.level, 1), max(self.image.spec.height >> self.level, 1)


class FramebufferSpec(NamedTuple):
    colors: tuple[Attachment | None, ...]
    depth: Attachment | None = None
    resolve: "Image | None" = None  # it takes the mean of the first colour's samples, in COLOR_ATTACHMENT

    @property
    def attachments(self) -> list[Attachment]:
        return [each for each in (*self.colors, self.depth) if each is not None]

    @property
    def pass_spec(self) -> PassSpec:
        *colors, depth = (each and each.image.spec.format for each in (*self.colors, self.depth))
        return PassSpec(tuple(colors), depth, self.attachments[0].image.spec.samples)


class Binding(Enum):
    """What a shader declares at one binding."""

    UNIFORMS = "uniforms"
    READ_ONLY_STORAGE = "read-only storage"
    STORAGE = "storage"
    TEXTURE = "texture"
    STORAGE_IMAGE = "storage image"


class BindGroupLayout(NamedTuple):
    """One descriptor set's bindings, for vertex and fragment shaders or else for a compute shader."""

    bindings: tuple[Binding, ...]
    compute: bool = False


PipelineLayout: TypeAlias = tuple[BindGroupLayout, ...]  # by set. Every layout has PUSH_CONSTANT_BYTES too


class BufferRange(NamedTuple):
    buffer: "Buffer"
    offset: int  # a multiple of BUFFER_ALIGNMENT
    size: int


class SampledImage(NamedTuple):
    """It is in `sampled_layout` when it is used."""

    image: "Image"
    sampler: SamplerSpec


class StorageImage(NamedTuple):
    """It is in Layout.STORAGE when it is used. Shaders see one with several layers as an array."""

    image: "Image"
    level: int = 0


Bound: TypeAlias = BufferRange | SampledImage | StorageImage | None  # None is a texture that no shader reads


def sampled_layout(format: Format) -> Layout:
    return Layout.DEPTH_READ if format in DEPTH_FORMATS else Layout.SHADER_READ


class Blend(IntEnum):
    NONE = 0
    OVER = 1  # the shader's colour is premultiplied by its alpha
    PREMULTIPLY = 2  # the attachment's colour is multiplied by its own alpha; the shader's is ignored
    TINT = 3  # the attachment's colour is multiplied by the shader's; alpha is as with OVER


class Attribute(NamedTuple):
    location: int
    binding: int  # vertex buffer 0 advances by vertex, and the others by instance
    format: Format
    offset: int


class PipelineSpec(NamedTuple):
    """Viewport and scissor are dynamic. Depth is reversed: a greater or equal value passes."""

    render_pass: PassSpec
    vertex_shader: bytes
    fragment_shader: bytes
    layout: PipelineLayout = ()
    unused_groups: tuple[int, ...] = ()  # the sets of `layout` that need not be bound
    constants: tuple[int, ...] = ()  # 32-bit specialisation constants, by id
    attributes: tuple[Attribute, ...] = ()
    strides: tuple[int, ...] = ()  # by vertex buffer
    topology: str = "triangles"  # or "lines" or "points"
    cull: str = "none"  # or "back" or "front"
    clockwise: bool = False  # which winding, as the viewer sees it, is the front
    wireframe: bool = False
    depth_test: bool = False
    depth_write: bool = False
    depth_bias: tuple[float, float] = (0.0, 0.0)  # constant, and by slope
    blend: Blend = Blend.NONE
    auxiliary: bool = False  # it draws meshes that another pipeline draws too, so a log of draws skips it


class ComputeSpec(NamedTuple):
    shader: bytes
    layout: PipelineLayout
    constants: tuple[int, ...] = ()
