"""Carries out recorded commands, checking what can only be known when they run."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.gpu import descriptors
from vsgpy.gpu.mock.drawn import DrawCall, DrawnPass, Source
from vsgpy.gpu.mock.hazards import Access, Timeline
from vsgpy.gpu.mock.indirect import reach
from vsgpy.gpu.mock.memory import UNPUBLISHED, MockMemory
from vsgpy.gpu.mock.pass_objects import MockBindGroup, MockFramebuffer, MockPipeline
from vsgpy.gpu.mock.resources import MockBuffer, MockImage
from vsgpy.gpu.mock.spans import Spans
from vsgpy.gpu.mock.state import GRAPHICS, MisuseError, require
from vsgpy.gpu.types import FORMAT_BYTES, Array, Format, Layout, Rect

KEPT_PASSES, KEPT_NAMES = 16, 256
CAMERA_BYTES = 160  # the part of the uniforms that every frame writes


class Bindings(NamedTuple):
    """What was bound when a draw was recorded, less what that draw does not use."""

    pipeline: MockPipeline
    viewport: Rect
    push_constants: bytes
    groups: dict[int, MockBindGroup]
    indices: MockBuffer | None
    vertex_buffers: list[tuple[MockBuffer, int]]  # with their offsets


def encode_color(color: Sequence[float], format: Format) -> Array:
    """A linear colour as the bytes of one texel."""
    if format not in (Format.RGBA8_UNORM, Format.RGBA8_SRGB, Format.BGRA8_SRGB):
        return np.array(color, np.float16 if format == Format.RGBA16_FLOAT else np.float32).view(np.uint8)[
            : FORMAT_BYTES[format]
        ]
    values = np.clip(np.array(color, np.float64), 0, 1)
    if format != Format.RGBA8_UNORM:
        rgb = values[:3]
        values[:3] = np.where(rgb <= 0.0031308, rgb * 12.92, 1.055 * rgb ** (1 / 2.4) - 0.055)
    texel: Array = np.rint(values * 255).astype(np.uint8)
    return texel[[2, 1, 0, 3]] if format == Format.BGRA8_SRGB else texel


def _window(texels: Array, area: Rect) -> Array:
    return texels[area.y : area.y + area.height, area.x : area.x + area.width]


def _sampled(image: MockImage) -> Array:
    image.check_layout(descriptors.sampled_layout(image.spec.format))
    texels = image.lend_texels()
    require(image.mipmaps_valid, "stale mipmaps: level 0 changed and the others did not")
    return texels


def _whole(image: MockImage) -> Spans:
    return Spans(0, image.spec.width * image.spec.height)


class Executor:
    _first_attachment: tuple[MockImage, descriptors.Attachment]  # of the running pass

    def __init__(self) -> None:
        self.passes: deque[DrawnPass] = deque(maxlen=KEPT_PASSES)
        self.timeline = Timeline(GRAPHICS)  # that of the running submission
        self.log: deque[str] = deque(maxlen=KEPT_NAMES)
        self._calls: list[DrawCall] = []  # of the running pass, and of those that it goes on from
        self._depth: MockImage | None = None  # that of the last of `passes`
        self._checked: set[MockBindGroup] = set()  # in the running pass
        self._unpublished: set[MockMemory] = set()
        self._unpublished_and_mapped: set[MockMemory] = set()
        self._awaiting_memory_barrier: set[MockMemory] = set()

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

    def _before_write(self, buffer: MockBuffer, spans: Spans, access: Access = Access.COPY_WRITE) -> None:
        buffer.touch(self.timeline, access, spans)
        if buffer.reads_back:
            buffer.memory.unpublished = True
            self._unpublished.add(buffer.memory)
            if buffer.memory.mapped:
                self._unpublished_and_mapped.add(buffer.memory)

    def barrier_before_transfer(self) -> None:
        self.timeline.barrier_before_transfer()

    def barrier_after_transfer(self) -> None:
        self.timeline.barrier_after_transfer()
        for memory in self._unpublished - self._awaiting_memory_barrier:
            self._publish(memory)

    def memory_barrier(self) -> None:
        self.timeline.memory_barrier()
        self._awaiting_memory_barrier.clear()
        self.barrier_after_transfer()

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

    def fill_buffer(self, buffer: MockBuffer, written: Spans, word: int) -> None:
        self._before_write(buffer, written)
        buffer.data[: written.high].view(np.uint32)[:] = word

    def copy_buffer_to_image(
        self, source: MockBuffer, read: Spans, image: MockImage, area: Rect, level: int
    ) -> None:
        """`area` is in blocks."""
        image.check_layout(Layout.TRANSFER_DST)
        source.touch(self.timeline, Access.COPY_READ, read)
        row_starts = np.arange(area.y, area.y + area.height, dtype=np.int64) * image.spec.width + area.x
        row_starts += level * _whole(image).high
        written = Spans.merged(row_starts, row_starts + area.width)
        image.accesses.record(self.timeline, Access.COPY_WRITE, written)
        rows = source.data[read.low : read.high].reshape(area.height, area.width, -1)
        if level:
            image.count_mipmap_bytes(rows.size)
        else:
            _window(image.writable_texels(), area)[:] = rows

    def copy_image_to_buffer(
        self, image: MockImage, destination: MockBuffer, written: Spans, areas: Array | None
    ) -> None:
        image.check_layout(Layout.TRANSFER_SRC)
        texels = image.lend_texels()
        if areas is not None:
            texels = np.concatenate([_window(texels, Rect(*area)).reshape(-1) for area in areas.tolist()])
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

    def begin_pass(self, framebuffer: MockFramebuffer, color: Sequence[float], name: str) -> None:
        self._begin_work(name)
        self._first_attachment = framebuffer.attachments[0]
        for image, attachment in framebuffer.attachments:
            image.check_layout(attachment.layout)
            if attachment.access is not descriptors.Access.CLEAR:
                image.lend_texels()
            elif attachment.level == 0:
                takes_color = framebuffer.spec.colors[:1] == (attachment,)
                self.clear(image, attachment.layer, None, color if takes_color else (0, 0, 0, 0))
        depth = framebuffer.spec.depth
        if depth is None:
            self._calls = []
        elif depth.access is descriptors.Access.CLEAR or depth.image is not self._depth:
            self._depth = framebuffer.attachments[-1][0]
            self.passes.append(DrawnPass(framebuffer.size, framebuffer.pass_spec.samples))
        if depth is not None:
            self._calls = self.passes[-1].calls

    def clear_color(self, area: Rect, color: Sequence[float]) -> None:
        image, attachment = self._first_attachment
        self.clear(image, attachment.layer, area, color)

    def clear(self, image: MockImage, layer: int, area: Rect | None, color: Sequence[float]) -> None:
        x, y, width, height = area or (0, 0, image.spec.width, image.spec.height)
        # A whole row at a time: broadcasting one texel of four bytes is many times slower.
        row = np.tile(encode_color(color, image.spec.format), (width, 1))
        if area is None and image.spec.layers == 1:
            image.fill(row)
        else:
            _window(image.writable_texels(), Rect(x, y + layer * image.spec.height, width, height))[:] = row
            image.mipmaps_valid = True  # passes draw the other levels, which the mock does not hold

    def end_pass(self, framebuffer: MockFramebuffer) -> None:
        if framebuffer.resolve is not None:
            framebuffer.resolve.check_layout(Layout.COLOR_ATTACHMENT)
            framebuffer.resolve.fill(framebuffer.attachments[0][0].lend_texels())
        for image, attachment in framebuffer.attachments:
            if not attachment.store:
                image.discard()

    def dispatch(self, groups: dict[int, MockBindGroup], name: str) -> None:
        self._begin_work(name)
        self.use(groups)

    def use(self, groups: dict[int, MockBindGroup]) -> None:
        """Check what shaders are about to use. They are not run, so what they would write stays as it is."""
        for group in groups.values():
            if group not in self._checked:
                self._checked.add(group)
                self._use_group(group)

    def draw_indirect(self, buffer: MockBuffer, where: Spans, bound: Bindings) -> None:
        self.use(bound.groups)
        buffer.touch(self.timeline, Access.DRAW, where)
        if buffer.written_by_shader:
            return
        commands = buffer.data[where.low : where.high].tobytes()
        reached = reach(commands, bound.indices, bound.pipeline)
        # The indices come first, since stale ones would make nonsense of the vertices' range.
        indices = self._fetch("indices", bound.indices, 0, reached.indices, reached.indices)
        sources = [
            self._fetch("instances" if binding else "vertices", *bound.vertex_buffers[binding], *spans)
            for binding, spans in enumerate(reached.elements)
        ]
        if bound.pipeline.spec.auxiliary:
            if self.passes and self.passes[-1].calls is self._calls and not self._calls:
                self.passes[-1].is_auxiliary = True
        else:
            if self.passes and self.passes[-1].calls is self._calls:
                self.passes[-1].is_auxiliary = False
            view, material = bound.groups.get(0), bound.groups.get(1)
            uniforms = (
                [each.buffer.data[each.spans.low :][:CAMERA_BYTES] for each in view.buffers] if view else []
            )
            textures = (
                tuple(image.lend_texels() if image else None for image in material.textures)
                if material
                else ()
            )
            state = bound.pipeline, bound.viewport, bound.push_constants, b"".join(map(bytes, uniforms))
            self._calls.append(
                DrawCall(commands, bound.indices is not None, *state, textures, indices, sources)
            )

    def _begin_work(self, name: str) -> None:
        self.timeline.work += 1
        self._checked.clear()
        self.log.append(name)

    def _use_group(self, group: MockBindGroup) -> None:
        for image in filter(None, group.textures):
            _sampled(image)
        for image in group.storage_images:
            image.check_layout(Layout.STORAGE)
            image.writable_texels()
            image.mipmaps_valid = True
        for buffer, spans, binding in group.buffers:
            if binding is descriptors.Binding.STORAGE:
                self._before_write(buffer, spans, Access.SHADER_WRITE)
                self._awaiting_memory_barrier.add(buffer.memory)
            else:
                buffer.touch(self.timeline, Access.DRAW, spans)

    def _fetch(
        self, what: str, buffer: MockBuffer | None, offset: int, read: Spans, kept: Spans
    ) -> Source | None:
        if buffer is None or not read:
            return None
        buffer.check_range(what, read.shifted(offset))
        buffer.touch(self.timeline, Access.DRAW, read.shifted(offset))
        start = buffer.offset + offset
        return Source(buffer.memory.snapshot(kept.shifted(start), self.timeline.work), start)
