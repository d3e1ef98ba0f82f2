"""Command pools and buffers: recording, with every check that needs no data."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from vsgpy.gpu.mock.executor import Bindings, Executor
from vsgpy.gpu.mock.indirect import command_bytes
from vsgpy.gpu.mock.pass_objects import MockFramebuffer, MockPipeline, MockTextureBinding, MockUniformBinding
from vsgpy.gpu.mock.resources import MockBuffer, MockImage
from vsgpy.gpu.mock.spans import Spans
from vsgpy.gpu.mock.state import GRAPHICS, DeviceState, MisuseError, MockResource, require
from vsgpy.gpu.protocol import Buffer, CommandBuffer, Image, Queue, Resource
from vsgpy.gpu.types import PUSH_CONSTANT_BYTES, REGION, Array, BufferUsage, ImageUsage, Layout, Rect

Step: TypeAlias = tuple[Callable[..., None], tuple[Any, ...]]  # a method of Executor, and its arguments
Used = TypeVar("Used", bound=MockResource)

LAYOUT_USAGE = {
    Layout.SHADER_READ: ImageUsage.SAMPLED,
    Layout.TRANSFER_SRC: ImageUsage.TRANSFER_SRC,
    Layout.TRANSFER_DST: ImageUsage.TRANSFER_DST,
}


def _region_spans(regions: Array, side: str, buffer: MockBuffer) -> Spans:
    require(
        isinstance(regions, np.ndarray)
        and regions.dtype == REGION
        and regions.ndim == 1
        and regions.flags.c_contiguous
        and len(regions),
        "invalid argument: regions must be a contiguous array of one or more REGION rows",
    )
    starts, sizes = regions[side], regions["size"]
    if len(regions) == 1:
        smallest, spans = int(sizes[0]), Spans(int(starts[0]), int(starts[0]) + int(sizes[0]))
    else:
        # Before the sums, which would wrap around for a negative number that was stored as unsigned.
        buffer.check_range(f"a copy's {side}", Spans(0, int(np.maximum(starts, sizes).max())))
        smallest = int(sizes.min())
        spans = Spans.merged(starts.astype(np.int64), (starts + sizes).astype(np.int64))
    require(smallest, "invalid argument: a region is empty")
    buffer.check_range(f"a copy's {side}", spans)
    return spans


def _checked_area(area: Rect, width: int, height: int) -> Rect:
    area = Rect(*map(int, area))
    if not (0 <= area.x < area.x + area.width <= width and 0 <= area.y < area.y + area.height <= height):
        raise MisuseError(f"out of range: {area} is empty, or outside {width} x {height}")
    return area


def _checked_color(color: Sequence[float]) -> tuple[float, ...]:
    require(len(color) == 4, "invalid argument: a colour has four components")
    return tuple(map(float, color))


class MockCommandPool(MockResource):
    """A thread is using the pool from a `begin` until the matching `end`."""

    kind = "command pool"

    def __init__(self, state: DeviceState, family: int) -> None:
        super().__init__(state)
        self.family = family
        self.recording: set[MockCommandBuffer] = set()
        self._thread = threading.current_thread()

    def claim(self) -> None:
        self.check_alive()
        thread = threading.current_thread()
        if thread is not self._thread:
            if self.recording and self._thread.is_alive():
                raise MisuseError(
                    f"two threads: {thread.name} uses a command pool that {self._thread.name} records from"
                )
            self._thread = thread

    def allocate(self) -> CommandBuffer:
        with self.state.lock:
            self.claim()
            return MockCommandBuffer(self)

    def release(self) -> None:
        self.claim()


class MockCommandBuffer(MockResource):
    kind = "command buffer"

    def __init__(self, pool: MockCommandPool) -> None:
        super().__init__(pool.state, device_owned=True)
        self.pool = pool
        self.seconds: float | None = None
        self._reset(timed=False)

    def _reset(self, timed: bool) -> None:
        self.timed = timed
        self.ended = False
        self.steps: list[Step] = []
        self.used: set[MockResource] = {self.pool}
        self._framebuffer: MockFramebuffer | None = None
        self._pipeline: MockPipeline | None = None
        self._viewport: Rect | None = None
        self._push_constants = b""
        self._uniforms: MockBuffer | None = None
        self._textures: tuple[MockImage | None, ...] = ()
        self._vertex_buffers: tuple[MockBuffer, MockBuffer] | None = None
        self._indices: MockBuffer | None = None

    def _check_recording(self, graphics: bool = True) -> None:
        self.pool.claim()
        require(self in self.pool.recording, "not recording: call begin first")
        require(self.pool.family == GRAPHICS or not graphics, "wrong queue: this needs the graphics queue")

    def _check_outside_pass(self, graphics: bool = True) -> None:
        self._check_recording(graphics)
        require(self._framebuffer is None, "inside a pass: call end_pass first")

    def _current_pass(self) -> MockFramebuffer:
        self._check_recording()
        if self._framebuffer is None:
            raise MisuseError("outside a pass: call begin_pass first")
        return self._framebuffer

    def _record(self, method: Callable[..., None], *arguments: Any) -> None:
        self.steps.append((method, arguments))

    def _use(self, resource: object, expected: type[Used]) -> Used:
        owned = self.state.own(resource, expected)
        if owned not in self.used:
            owned.check_usable()
            for dependency in owned.dependencies:
                self._use(dependency, MockResource)
            self.used.add(owned)
        return owned

    def _buffer(self, buffer: Buffer, usage: BufferUsage) -> MockBuffer:
        owned = self._use(buffer, MockBuffer)
        owned.check_usage(usage)
        return owned

    def _image(self, image: Image, usage: ImageUsage) -> MockImage:
        owned = self._use(image, MockImage)
        owned.check_usage(usage)
        return owned

    def begin(self, timed: bool = False) -> None:
        with self.state.lock:
            self.pool.claim()
            self.check_idle("begin")
            self._reset(timed)
            self.pool.recording.add(self)

    def end(self) -> None:
        self._check_outside_pass(graphics=False)
        self.pool.recording.remove(self)
        self.ended = True

    def gpu_seconds(self) -> float | None:
        self.pool.check_alive()
        self.check_idle("read the time of")
        return self.seconds

    def barrier_before_transfer(self) -> None:
        self._check_outside_pass(graphics=False)
        self._record(Executor.barrier_before_transfer)

    def barrier_after_transfer(self) -> None:
        self._check_outside_pass()
        self._record(Executor.barrier_after_transfer)

    def transfer_ownership(self, buffer: Buffer, regions: Array, source: Queue, destination: Queue) -> None:
        self._check_outside_pass(graphics=False)
        owned = self._use(buffer, MockBuffer)
        require(not owned.shared, "invalid argument: a shared buffer has no owner")
        require(source.family != destination.family, "invalid argument: ownership goes to another queue")
        spans = _region_spans(regions, "destination", owned)
        ranges = regions["destination"].tobytes() + regions["size"].tobytes()
        method = Executor.release if self.pool.family == source.family else Executor.acquire
        self._record(method, owned, spans, ranges)

    def transition(self, image: Image, old: Layout, new: Layout) -> None:
        self._check_outside_pass()
        require(new != Layout.UNDEFINED, "wrong layout: nothing goes to UNDEFINED")
        self._record(Executor.transition, self._image(image, LAYOUT_USAGE[new]), old, new)

    def copy_buffer(self, source: Buffer, destination: Buffer, regions: Array) -> None:
        self._check_outside_pass(graphics=False)
        origin = self._buffer(source, BufferUsage.TRANSFER_SRC)
        target = self._buffer(destination, BufferUsage.TRANSFER_DST)
        read = _region_spans(regions, "source", origin)
        written = _region_spans(regions, "destination", target)
        require(
            len(regions) == 1 or written.total() == int(regions["size"].sum()),
            "overlapping regions: a copy writes the same bytes twice",
        )
        require(
            origin is not target or not read.overlaps(written),
            "overlapping regions: a copy writes bytes that it also reads",
        )
        self._record(Executor.copy_buffer, origin, target, regions.copy(), read, written)

    def copy_buffer_to_image(self, source: Buffer, offset: int, image: Image, area: Rect) -> None:
        self._check_outside_pass()
        origin = self._buffer(source, BufferUsage.TRANSFER_SRC)
        target = self._image(image, ImageUsage.TRANSFER_DST)
        require(target.spec.samples == 1, "invalid argument: cannot copy into a multisampled image")
        require(offset % target.texel_bytes == 0, f"misaligned: texels at byte {offset} of a buffer")
        area = _checked_area(area, target.spec.width, target.spec.height)
        read = Spans(int(offset), int(offset) + area.width * area.height * target.texel_bytes)
        origin.check_range("texels", read)
        self._record(Executor.copy_buffer_to_image, origin, read, target, area)

    def copy_image_to_buffer(self, image: Image, destination: Buffer) -> None:
        self._check_outside_pass()
        origin = self._image(image, ImageUsage.TRANSFER_SRC)
        target = self._buffer(destination, BufferUsage.TRANSFER_DST)
        require(origin.spec.samples == 1, "invalid argument: cannot copy from a multisampled image")
        written = Spans(0, origin.spec.width * origin.spec.height * origin.texel_bytes)
        target.check_range("texels", written)
        self._record(Executor.copy_image_to_buffer, origin, target, written)

    def copy_image(self, source: Image, destination: Image) -> None:
        self._check_outside_pass()
        origin = self._image(source, ImageUsage.TRANSFER_SRC)
        target = self._image(destination, ImageUsage.TRANSFER_DST)
        require(origin.spec == target.spec, f"invalid argument: a copy from {origin.spec} to {target.spec}")
        self._record(Executor.copy_image, origin, target)

    def generate_mipmaps(self, image: Image) -> None:
        self._check_outside_pass()
        owned = self._image(image, ImageUsage.TRANSFER_DST | ImageUsage.SAMPLED)
        if owned.spec.levels > 1:
            owned.check_usage(ImageUsage.TRANSFER_SRC)
        self._record(Executor.generate_mipmaps, owned)

    def begin_pass(self, framebuffer: Resource, clear_color: Sequence[float]) -> None:
        self._check_outside_pass()
        target = self._use(framebuffer, MockFramebuffer)
        self._record(Executor.begin_pass, target, _checked_color(clear_color))
        self._framebuffer = target

    def end_pass(self) -> None:
        self._record(Executor.end_pass, self._current_pass())
        self._framebuffer = None

    def set_viewport(self, area: Rect) -> None:
        self._check_recording()
        limit = self.state.limits.max_image_size
        self._viewport = _checked_area(area, limit, limit)

    def clear(self, area: Rect, color: Sequence[float] | None = None) -> None:
        framebuffer = self._current_pass()
        area = _checked_area(area, *framebuffer.size)
        if color is not None:
            self._record(Executor.clear, framebuffer.color, area, _checked_color(color))

    def bind_pipeline(self, pipeline: Resource) -> None:
        self._check_recording()
        self._pipeline = self._use(pipeline, MockPipeline)

    def bind_texture(self, binding: Resource) -> None:
        self._check_recording()
        self._textures = self._use(binding, MockTextureBinding).images

    def bind_uniforms(self, binding: Resource) -> None:
        self._check_recording()
        self._uniforms = self._use(binding, MockUniformBinding).buffer

    def bind_vertex_buffers(self, vertices: Buffer, instances: Buffer) -> None:
        self._check_recording()
        usage = BufferUsage.VERTEX
        self._vertex_buffers = (self._buffer(vertices, usage), self._buffer(instances, usage))

    def bind_index_buffer(self, buffer: Buffer) -> None:
        self._check_recording()
        self._indices = self._buffer(buffer, BufferUsage.INDEX)

    def push_constants(self, data: bytes) -> None:
        self._check_recording()
        data = bytes(data)
        if not 0 < len(data) <= PUSH_CONSTANT_BYTES or len(data) % 4:
            raise MisuseError(
                f"limit: {len(data)} bytes of push constants, not whole words up to {PUSH_CONSTANT_BYTES}"
            )
        self._push_constants = data + self._push_constants[len(data) :]

    def draw_indirect(self, buffer: Buffer, offset: int, count: int, indexed: bool) -> None:
        bindings = self._bindings(self._current_pass(), indexed)
        owned = self._buffer(buffer, BufferUsage.INDIRECT)
        limit = self.state.limits.max_draw_indirect_count
        if not 0 <= count <= limit:
            raise MisuseError(f"limit: a draw count of {count}, where the most is {limit}")
        require(offset % 4 == 0, "misaligned: indirect commands start at a multiple of 4 bytes")
        if count:
            where = Spans(int(offset), int(offset) + command_bytes(int(count), indexed))
            owned.check_range("indirect commands", where)
            self._record(Executor.draw_indirect, owned, where, bindings)

    def _bindings(self, framebuffer: MockFramebuffer, indexed: bool) -> Bindings:
        if self._pipeline is None:
            raise MisuseError("incomplete draw: no pipeline is bound")
        if self._viewport is None:
            raise MisuseError("incomplete draw: no viewport is set")
        if self._vertex_buffers is None:
            raise MisuseError("incomplete draw: no vertex buffers are bound")
        if self._uniforms is None:
            raise MisuseError("incomplete draw: no uniforms are bound")
        spec = self._pipeline.spec
        require(self._push_constants, "incomplete draw: no push constants are set")
        require(self._textures or not spec.textured, "incomplete draw: no texture is bound")
        require(self._indices or not indexed, "incomplete draw: no index buffer is bound")
        if spec.render_pass != framebuffer.spec:
            raise MisuseError(f"wrong pass: a pipeline for {spec.render_pass} draws in {framebuffer.spec}")
        return Bindings(
            self._pipeline,
            self._viewport,
            self._push_constants,
            self._uniforms,
            self._textures if spec.textured else (),
            self._indices if indexed else None,
            *self._vertex_buffers,
        )
