"""What a pass is made of: render passes, framebuffers, pipelines and texture bindings."""

from vsgpy.gpu.mock.resources import FORMAT_BYTES, MockBuffer, MockImage
from vsgpy.gpu.mock.state import DeviceState, MockResource, require
from vsgpy.gpu.types import (
    TEXTURE_BINDINGS,
    UNIFORM_BYTES,
    BufferUsage,
    Format,
    ImageUsage,
    PassSpec,
    PipelineSpec,
)

PLACEHOLDER = "unused"
MAX_ATTRIBUTES = 16
VERTEX_FORMATS = (Format.RGBA8_UNORM, Format.RG32_FLOAT, Format.RGB32_FLOAT, Format.RGBA32_FLOAT)


class MockRenderPass(MockResource):
    kind = "render pass"

    def __init__(self, state: DeviceState, spec: PassSpec) -> None:
        state.check_samples(spec.samples)
        super().__init__(state, device_owned=True)


class MockFramebuffer(MockResource):
    kind = "framebuffer"

    def __init__(
        self,
        state: DeviceState,
        spec: PassSpec,
        color: MockImage,
        depth: MockImage,
        multisampled: MockImage | None,
        more: tuple[MockImage, ...],
    ) -> None:
        state.check_samples(spec.samples)
        require(
            (multisampled is not None) == (spec.samples > 1),
            "wrong attachment: a multisampled image goes with several samples, and only then",
        )
        require(
            spec.presents == color.device_owned,
            "wrong attachment: a pass presents if its colour image is a swapchain's, and only then",
        )
        self.size = (color.spec.width, color.spec.height)
        self._check_attachment(color, ImageUsage.COLOR_ATTACHMENT, spec.color_format, 1)
        self._check_attachment(depth, ImageUsage.DEPTH_ATTACHMENT, Format.DEPTH32_FLOAT, spec.samples)
        if multisampled is not None:
            self._check_attachment(multisampled, ImageUsage.COLOR_ATTACHMENT, spec.color_format, spec.samples)
        require(
            len(more) == len(spec.more_formats), "wrong attachment: one image goes with each further format"
        )
        for image, format in zip(more, spec.more_formats, strict=True):
            self._check_attachment(image, ImageUsage.COLOR_ATTACHMENT, format, spec.samples)
        super().__init__(state)
        self.spec = spec
        self.color, self.more = color, more
        self.attachments = (color, depth, *more) if multisampled is None else (color, depth, multisampled)
        self.dependencies = self.attachments

    def _check_attachment(self, image: MockImage, usage: ImageUsage, format: Format, samples: int) -> None:
        image.check_usable()
        image.check_usage(usage)
        spec = image.spec
        require(
            ((spec.width, spec.height), spec.format, spec.samples, spec.levels)
            == (self.size, format, samples, 1),
            f"wrong attachment: expected size {self.size}, {format.name} and {samples} samples, got {spec}",
        )


class MockPipeline(MockResource):
    kind = "pipeline"

    def __init__(self, state: DeviceState, spec: PipelineSpec) -> None:
        state.check_samples(spec.render_pass.samples)
        require(spec.topology in ("points", "lines", "triangles"), f"invalid argument: {spec.topology=}")
        require(spec.cull in ("none", "back", "front"), f"invalid argument: {spec.cull=}")
        locations = {attribute.location for attribute in spec.attributes}
        require(len(locations) == len(spec.attributes), "invalid argument: two attributes share a location")
        for attribute in spec.attributes:
            require(0 <= attribute.location < MAX_ATTRIBUTES, f"limit: the location of {attribute}")
            require(attribute.binding in (0, 1), f"invalid argument: the binding of {attribute}")
            require(attribute.format in VERTEX_FORMATS, f"unsupported format: {attribute}")
        super().__init__(state)
        self.spec = spec
        self.attributes = {(a.binding, a.name): a for a in spec.attributes if a.name != PLACEHOLDER}
        self.extents = [0, 0]  # by binding, how many bytes of an element are read
        for attribute in self.attributes.values():
            end = attribute.offset + FORMAT_BYTES[attribute.format]
            self.extents[attribute.binding] = max(self.extents[attribute.binding], end)


class MockTextureBinding(MockResource):
    kind = "texture binding"

    def __init__(self, state: DeviceState, images: tuple[MockImage | None, ...]) -> None:
        present = tuple(filter(None, images))
        require(present and len(images) <= TEXTURE_BINDINGS, f"limit: bind 1 to {TEXTURE_BINDINGS} textures")
        for image in present:
            image.check_usable()
            image.check_usage(ImageUsage.SAMPLED)
            require(image.spec.samples == 1, "invalid argument: a texture has one sample")
        super().__init__(state)
        self.images = images
        self.dependencies = present


class MockUniformBinding(MockResource):
    kind = "uniform binding"

    def __init__(self, state: DeviceState, buffer: MockBuffer) -> None:
        buffer.check_usable()
        buffer.check_usage(BufferUsage.UNIFORM)
        require(buffer.size >= UNIFORM_BYTES, f"out of range: uniforms take {UNIFORM_BYTES} bytes")
        super().__init__(state)
        self.buffer = buffer
        self.dependencies = (buffer,)
