"""Carries out recorded commands, checking what can only be known when they run."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.gpu.mock.drawn import DrawCall, DrawnPass, Source
from vsgpy.gpu.mock.hazards import Access, Timeline
from vsgpy.gpu.mock.indirect import reach
from vsgpy.gpu.mock.memory import UNPUBLISHED, MockMemory
from vsgpy.gpu.mock.pass_objects import MockFramebuffer, MockPipeline
from vsgpy.gpu.mock.resources import FORMAT_BYTES, MockBuffer, MockImage
from vsgpy.gpu.mock.spans import Spans
from vsgpy.gpu.mock.state import GRAPHICS, MisuseError, require
from vsgpy.gpu.types import Array, Format, Layout, Rect

KEPT_PASSES = 16
CAMERA_BYTES = 160  # the part of the uniforms that every frame writes


class Bindings(NamedTuple):
    """What was bound when a draw was recorded, less what that draw does not use."""

    pipeline: MockPipeline
    viewport: Rect
    push_constants: bytes
    uniforms: MockBuffer
    textures: tuple[MockImage | None, ...]
    indices: MockBuffer | None
    vertices: MockBuffer
    instances: MockBuffer


def encode_color(color: Sequence[float], format: Format) -> Array:
    """A linear colour as the bytes of one texel."""
    if format in (Format.R32_UINT, Format.R32_FLOAT, Format.RG32_FLOAT, Format.RGBA32_FLOAT):
        return np.array(color, np.float32).view(np.uint8)[: FORMAT_BYTES[format]]
    values = np.clip(np.array(color, np.float64), 0, 1)
    if format != Format.RGBA8_UNORM:
        rgb = values[:3]
        values[:3] = np.where(rgb <= 0.0031308, rgb * 12.92, 1.055 * rgb ** (1 / 2.4) - 0.055)
    texel: Array = np.rint(values * 255).astype(np.uint8)
    return texel[[2, 1, 0, 3]] if format == Format.BGRA8_SRGB else texel


def _window(texels: Array, area: Rect) -> Array:
    return texels[area.y : area.y + area.height, area.x : area.x + area.width]


def _sampled(image: MockImage) -> Array:
    image.check_layout(Layout.SHADER_READ)
    texels = image.lend_texels()
    require(image.mipmaps_valid, "stale mipmaps: level 0 changed and the others did not")
    return texels


def _whole(image: MockImage) -> Spans:
    return Spans(0, image.spec.width * image.spec.height)


class Executor:
    def __init__(self) -> None:
        self.passes: deque[DrawnPass] = deque(maxlen=KEPT_PASSES)
        self.timeline = Timeline(GRAPHICS)  # that of the running submission
        self._pass_number = 0
        self._calls: list[DrawCall] = []
        self._unpublished: set[MockMemory] = set()
        self._unpublished_and_mapped: set[MockMemory] = set()

    def check_host_view(self) -> None:
        """Reads through a mapping cannot be seen, so the end of the host's wait stands in for them."""
        if self._unpublished_and_mapped:
            for memory in list(self._unpublished_and_mapped):
                self._publish(memory)
            raise MisuseError(UNPUBLISHED)

    def _publish(self, memory: MockMemory) -> None:
        memory.unpublished = False
        self._unpublished.discard(memory)
        self._unpublished_and_mapped.discard(memory)

    def _before_write(self, buffer: MockBuffer, spans: Spans) -> None:
        buffer.touch(self.timeline, Access.COPY_WRITE, spans)
        if buffer.reads_back:
            buffer.memory.unpublished = True
            self._unpublished.add(buffer.memory)
            if buffer.memory.mapped:
                self._unpublished_and_mapped.add(buffer.memory)

    def barrier_before_transfer(self) -> None:
        self.timeline.barrier_before_transfer()

    def barrier_after_transfer(self) -> None:
        self.timeline.barrier_after_transfer()
        for memory in list(self._unpublished):
            self._publish(memory)

    def release(self, buffer: MockBuffer, spans: Spans, ranges: bytes) -> None:
        buffer.ownership.release(self.timeline, spans, ranges)

    def acquire(self, buffer: MockBuffer, spans: Spans, ranges: bytes) -> None:
        buffer.ownership.acquire(self.timeline, spans, ranges)
        self._publish(buffer.memory)

    def transition(self, image: MockImage, old: Layout, new: Layout) -> None:
        if old == Layout.UNDEFINED:
            image.discard()
        else:
            image.check_layout(old)
        image.enter(new)

    def copy_buffer(
        self, source: MockBuffer, destination: MockBuffer, regions: Array, read: Spans, written: Spans
    ) -> None:
        source.touch(self.timeline, Access.COPY_READ, read)
        self._before_write(destination, written)
        source_bytes, destination_bytes = source.data.data, destination.data.data
        for start, target, size in regions.tolist():
            destination_bytes[target : target + size] = source_bytes[start : start + size]

    def copy_buffer_to_image(self, source: MockBuffer, read: Spans, image: MockImage, area: Rect) -> None:
        image.check_layout(Layout.TRANSFER_DST)
        source.touch(self.timeline, Access.COPY_READ, read)
        row_starts = np.arange(area.y, area.y + area.height, dtype=np.int64) * image.spec.width + area.x
        written = Spans.merged(row_starts, row_starts + area.width)
        image.accesses.record(self.timeline, Access.COPY_WRITE, written)
        rows = source.data[read.low : read.high].reshape(area.height, area.width, -1)
        _window(image.writable_texels(), area)[:] = rows

    def copy_image_to_buffer(self, image: MockImage, destination: MockBuffer, written: Spans) -> None:
        image.check_layout(Layout.TRANSFER_SRC)
        texels = image.lend_texels()
        self._before_write(destination, written)
        destination.data[: written.high] = texels.reshape(-1)

    def copy_image(self, source: MockImage, destination: MockImage) -> None:
        source.check_layout(Layout.TRANSFER_SRC)
        destination.check_layout(Layout.TRANSFER_DST)
        destination.accesses.record(self.timeline, Access.COPY_WRITE, _whole(destination))
        destination.writable_texels()[:] = source.lend_texels()
        destination.mipmaps_valid = source.mipmaps_valid

    def generate_mipmaps(self, image: MockImage) -> None:
        image.check_layout(Layout.TRANSFER_DST)
        image.lend_texels()
        image.mipmaps_valid = True
        image.enter(Layout.SHADER_READ)

    def begin_pass(self, framebuffer: MockFramebuffer, color: Sequence[float]) -> None:
        self._pass_number += 1
        self._calls = []
        for image in framebuffer.attachments:
            image.enter(Layout.UNDEFINED)
        self.clear(framebuffer.color, Rect(0, 0, *framebuffer.size), color)
        for image in framebuffer.more:
            self.clear(image, Rect(0, 0, *framebuffer.size), (0, 0, 0, 0))

    def clear(self, image: MockImage, area: Rect, color: Sequence[float]) -> None:
        # A whole row at a time: broadcasting one texel of four bytes is many times slower.
        row = np.tile(encode_color(color, image.spec.format), (area.width, 1))
        _window(image.writable_texels(), area)[:] = row

    def end_pass(self, framebuffer: MockFramebuffer) -> None:
        if not framebuffer.spec.presents:
            for image in (framebuffer.color, *framebuffer.more):
                image.enter(Layout.SHADER_READ)
        self.passes.append(DrawnPass(framebuffer.size, framebuffer.spec.samples, self._calls))
        self._calls = []

    def draw_indirect(self, buffer: MockBuffer, where: Spans, bound: Bindings) -> None:
        textures = tuple(_sampled(image) if image else None for image in bound.textures)
        bound.uniforms.touch(self.timeline, Access.DRAW, Spans(0, CAMERA_BYTES))
        buffer.touch(self.timeline, Access.DRAW, where)
        commands = buffer.data[where.low : where.high].tobytes()
        reached = reach(commands, bound.indices, bound.pipeline)
        # The indices come first, since stale ones would make nonsense of the vertices' range.
        indices = self._fetch("indices", bound.indices, reached.indices)
        vertices = self._fetch("vertices", bound.vertices, reached.vertices, reached.reported_vertices)
        instances = self._fetch("instances", bound.instances, reached.instances)
        self._calls.append(
            DrawCall(
                commands,
                bound.indices is not None,
                bound.pipeline,
                bound.viewport,
                bound.push_constants,
                bound.uniforms.data[:CAMERA_BYTES].tobytes(),
                textures,
                indices,
                vertices,
                instances,
            )
        )

    def _fetch(
        self, what: str, buffer: MockBuffer | None, spans: Spans, kept: Spans | None = None
    ) -> Source | None:
        if buffer is None or not spans:
            return None
        buffer.check_range(what, spans)
        buffer.touch(self.timeline, Access.DRAW, spans)
        snapshot = buffer.memory.snapshot((kept or spans).shifted(buffer.offset), self._pass_number)
        return Source(snapshot, buffer.offset)
