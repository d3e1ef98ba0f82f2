"""What a pass is made of: render passes, framebuffers, pipelines and bind groups."""

from collections.abc import Sequence
from typing import NamedTuple

from vsgpy.gpu.descriptors import (
    Access,
    Attachment,
    BindGroupLayout,
    Binding,
    Bound,
    BufferRange,
    ComputeSpec,
    FramebufferSpec,
    PassSpec,
    PipelineLayout,
    PipelineSpec,
    SampledImage,
    StorageImage,
)
from vsgpy.gpu.mock.resources import MockBuffer, MockImage
from vsgpy.gpu.mock.spans import Spans
from vsgpy.gpu.mock.state import DeviceState, MockResource, require
from vsgpy.gpu.types import (
    BUFFER_ALIGNMENT,
    DEPTH_FORMATS,
    FORMAT_BYTES,
    STORAGE_BYTES,
    UNIFORM_BYTES,
    BufferUsage,
    Format,
    ImageUsage,
    SamplerSpec,
)

# The least that Vulkan promises.
MAX_ATTRIBUTES, MAX_COLOR_ATTACHMENTS, MAX_GROUPS = 16, 4, 4
MAX_IN_A_STAGE = {
    (Binding.UNIFORMS,): 12,
    (Binding.STORAGE, Binding.READ_ONLY_STORAGE): 4,
    (Binding.TEXTURE,): 16,
    (Binding.STORAGE_IMAGE,): 4,
}
VERTEX_FORMATS = (
    Format.RGBA8_UNORM,
    Format.RG32_FLOAT,
    Format.RGB32_UINT,
    Format.RGB32_FLOAT,
    Format.RGBA32_FLOAT,
)
UNFILTERED_FORMATS = (Format.R32_UINT, Format.R32_FLOAT, Format.RG32_FLOAT, Format.RGBA32_FLOAT)


def check_pass_spec(state: DeviceState, spec: PassSpec) -> None:
    state.check_samples(spec.samples)
    require(len(spec.colors) <= MAX_COLOR_ATTACHMENTS, f"limit: {len(spec.colors)} colour attachments")


def check_layout(layout: PipelineLayout) -> None:
    require(len(layout) <= MAX_GROUPS, f"limit: a layout of {len(layout)} groups")
    for kinds, most in MAX_IN_A_STAGE.items():
        count = sum(binding in kinds for group in layout for binding in group.bindings)
        require(count <= most, f"limit: {count} bindings of {kinds[0].value}, where the most is {most}")


class MockRenderPass(MockResource):
    kind = "render pass"

    def __init__(self, state: DeviceState, spec: PassSpec) -> None:
        check_pass_spec(state, spec)
        super().__init__(state, device_owned=True)
        self.spec = spec


class MockFramebuffer(MockResource):
    kind = "framebuffer"

    def __init__(self, state: DeviceState, spec: FramebufferSpec) -> None:
        require(spec.attachments, "wrong attachment: a pass needs one")
        self.spec, self.pass_spec, self.size = spec, spec.pass_spec, spec.attachments[0].size
        check_pass_spec(state, self.pass_spec)
        samples, self.state = self.pass_spec.samples, state
        self.attachments = [
            (self._checked(each, each is spec.depth, samples), each) for each in spec.attachments
        ]
        self.resolve: MockImage | None = None
        if spec.resolve is not None:
            require(
                samples > 1 and self.pass_spec.colors[:1] == (spec.resolve.spec.format,),
                "wrong attachment: only several samples are resolved, and into their own format",
            )
            self.resolve = self._checked(Attachment(spec.resolve), False, 1)
        super().__init__(state)
        self.dependencies = (*(image for image, _ in self.attachments), *filter(None, [self.resolve]))

    def _checked(self, attachment: Attachment, is_depth: bool, samples: int) -> MockImage:
        image = self.state.own(attachment.image, MockImage)
        image.check_usable()
        image.check_usage(ImageUsage.DEPTH_ATTACHMENT if is_depth else ImageUsage.COLOR_ATTACHMENT)
        spec = image.spec
        require(
            (attachment.size, spec.samples) == (self.size, samples),
            f"wrong attachment: expected size {self.size} and {samples} samples, got {spec}",
        )
        require(
            0 <= attachment.layer < spec.layers and 0 <= attachment.level < spec.levels,
            f"out of range: layer {attachment.layer} and level {attachment.level} of {spec}",
        )
        require(is_depth or attachment.access is not Access.TEST, "wrong attachment: only depth is tested")
        return image


class MockPipeline(MockResource):
    kind = "pipeline"

    def __init__(self, state: DeviceState, spec: PipelineSpec) -> None:
        check_pass_spec(state, spec.render_pass)
        check_layout(spec.layout)
        require(spec.topology in ("points", "lines", "triangles"), f"invalid argument: {spec.topology=}")
        require(spec.cull in ("none", "back", "front"), f"invalid argument: {spec.cull=}")
        require("wireframe" in state.profile.info.features or not spec.wireframe, "unsupported: wireframes")
        locations = {attribute.location for attribute in spec.attributes}
        require(len(locations) == len(spec.attributes), "invalid argument: two attributes share a location")
        for attribute in spec.attributes:
            require(0 <= attribute.location < MAX_ATTRIBUTES, f"limit: the location of {attribute}")
            require(
                0 <= attribute.binding < len(spec.strides), f"invalid argument: the binding of {attribute}"
            )
            require(attribute.format in VERTEX_FORMATS, f"unsupported format: {attribute}")
        super().__init__(state)
        self.spec = spec
        self.attributes = {each.location: each for each in spec.attributes}
        self.extents = [0] * len(spec.strides)  # by binding, how many bytes of an element are read
        for attribute in self.attributes.values():
            end = attribute.offset + FORMAT_BYTES[attribute.format]
            self.extents[attribute.binding] = max(self.extents[attribute.binding], end)


class MockComputePipeline(MockResource):
    kind = "pipeline"

    def __init__(self, state: DeviceState, spec: ComputeSpec) -> None:
        check_layout(spec.layout)
        require(all(group.compute for group in spec.layout), "invalid argument: a group is not for computing")
        super().__init__(state)
        self.spec = spec


class BoundBuffer(NamedTuple):
    buffer: MockBuffer
    spans: Spans
    binding: Binding


class MockBindGroup(MockResource):
    kind = "bind group"

    def __init__(self, state: DeviceState, layout: BindGroupLayout, entries: Sequence[Bound]) -> None:
        require(len(entries) == len(layout.bindings), "invalid argument: give an entry for each binding")
        self.layout = layout
        self.buffers: list[BoundBuffer] = []
        self.textures: list[MockImage | None] = []
        self.storage_images: list[MockImage] = []
        for binding, entry in zip(layout.bindings, entries, strict=True):
            if binding is Binding.TEXTURE and entry is None:
                self.textures.append(None)
            elif binding is Binding.TEXTURE and isinstance(entry, SampledImage):
                self.textures.append(_usable_image(state, entry.image, ImageUsage.SAMPLED))
                _check_sampler(entry.sampler, entry.image.spec.format)
            elif binding is Binding.STORAGE_IMAGE and isinstance(entry, StorageImage):
                self.storage_images.append(_usable_image(state, entry.image, ImageUsage.STORAGE))
            else:
                self.buffers.append(_bound_buffer(state, binding, entry))
        require(any(self.textures) or not self.textures, "invalid argument: every texture is None")
        super().__init__(state)
        buffers = (each.buffer for each in self.buffers)
        self.dependencies = (*buffers, *filter(None, self.textures), *self.storage_images)


def _usable_image(state: DeviceState, image: object, usage: ImageUsage) -> MockImage:
    owned = state.own(image, MockImage)
    owned.check_usable()
    owned.check_usage(usage)
    return owned


def _check_sampler(sampler: SamplerSpec, format: Format) -> None:
    filters = {sampler.filter, sampler.min_filter}
    known = {sampler.wrap_u, sampler.wrap_v} <= {"repeat", "mirror", "clamp"} and filters <= {
        "linear",
        "nearest",
    }
    require(known and (format in DEPTH_FORMATS or not sampler.compares), f"invalid argument: {sampler}")
    require(
        not (format in UNFILTERED_FORMATS and (sampler.mipmaps or "linear" in filters)),
        "limit: a device need not filter 32-bit channels, within a level or between levels",
    )


def _bound_buffer(state: DeviceState, binding: Binding, entry: Bound) -> BoundBuffer:
    require(
        isinstance(entry, BufferRange) and binding not in (Binding.TEXTURE, Binding.STORAGE_IMAGE),
        f"invalid argument: {entry!r} cannot be bound as {binding.value}",
    )
    assert isinstance(entry, BufferRange)
    buffer, spans = state.own(entry.buffer, MockBuffer), Spans(entry.offset, entry.offset + entry.size)
    uniform = binding is Binding.UNIFORMS
    buffer.check_usable()
    buffer.check_usage(BufferUsage.UNIFORM if uniform else BufferUsage.STORAGE)
    buffer.check_range(binding.value, spans)
    require(entry.offset % BUFFER_ALIGNMENT == 0, f"misaligned: {binding.value} at byte {entry.offset}")
    most = UNIFORM_BYTES if uniform else STORAGE_BYTES
    require(0 < entry.size <= most, f"limit: {entry.size} bytes of {binding.value}, not 1 to {most}")
    return BoundBuffer(buffer, spans, binding)
