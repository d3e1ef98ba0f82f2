"""Command pools and buffers: recording, with every check that needs no data."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from vsgpy.gpu.descriptors import Access, PassSpec, PipelineLayout
from vsgpy.gpu.mock.executor import Bindings, Executor
from vsgpy.gpu.mock.indirect import command_bytes
from vsgpy.gpu.mock.pass_objects import (
    MockBindGroup,
    MockComputePipeline,
    MockFramebuffer,
    MockPipeline,
    MockRenderPass,
)
from vsgpy.gpu.mock.resources import MockBuffer, MockImage
from vsgpy.gpu.mock.spans import Spans
from vsgpy.gpu.mock.state import GRAPHICS, DeviceState, MisuseError, MockResource, require
from vsgpy.gpu.protocol import Buffer, CommandBuffer, Image, Queue, Resource, Workload
from vsgpy.gpu.types import (
    FORMAT_BYTES,
    PUSH_CONSTANT_BYTES,
    REGION,
    Array,
    BufferUsage,
    ImageUsage,
    Layout,
    Rect,
)

Step: TypeAlias = tuple[Callable[..., None], tuple[Any, ...]]  # a method of Executor, and its arguments
Used = TypeVar("Used", bound=MockResource)

MAX_WORK_GROUPS = 65535
LAYOUT_USAGE = {
    Layout.STORAGE: ImageUsage.STORAGE,
    Layout.COLOR_ATTACHMENT: ImageUsage.COLOR_ATTACHMENT,
    Layout.DEPTH_ATTACHMENT: ImageUsage.DEPTH_ATTACHMENT,
    Layout.DEPTH_READ: ImageUsage.DEPTH_ATTACHMENT,
    Layout.PRESENT: ImageUsage.COLOR_ATTACHMENT,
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


def _blocks_of(area: Rect, width: int, height: int, side: int) -> Rect:
    x, y, across, down = _checked_area(area, width, height)
    ragged = (across % side and x + across < width) or (down % side and y + down < height)
    require(not (x % side or y % side or ragged), f"misaligned: {area} cuts through blocks")
    return Rect(x // side, y // side, -(-across // side), -(-down // side))


def _checked_color(color: Sequence[float]) -> tuple[float, ...]:
    require(len(color) == 4, "invalid argument: a colour has four components")
    return tuple(map(float, color))


class _Demand(NamedTuple):
    """What a command asks of the framebuffer of its pass."""

    cleared: Rect | None = None
    writes_depth: bool = False

    def check(self, framebuffer: MockFramebuffer) -> None:
        if self.cleared is not None:
            _checked_area(self.cleared, *framebuffer.size)
        depth = framebuffer.spec.depth
        require(
            not (self.writes_depth and depth and depth.access is Access.TEST),
            "wrong pass: a pipeline writes depth that its pass only tests",
        )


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

    def allocate(self, secondary: bool = False) -> CommandBuffer:
        with self.state.lock:
            self.claim()
            return MockCommandBuffer(self, secondary)

    def release(self) -> None:
        self.claim()


class MockCommandBuffer(MockResource):
    kind = "command buffer"

    def __init__(self, pool: MockCommandPool, is_secondary: bool) -> None:
        super().__init__(pool.state, device_owned=True)
        self.pool, self.is_secondary = pool, is_secondary
        self.seconds: float | None = None
        self._reset(timed=False)

    def _reset(self, timed: bool) -> None:
        self.timed = timed
        self.ended = False
        self.steps: list[Step] = []
        self.used: set[MockResource] = {self.pool}
        self._executed: dict[MockCommandBuffer, list[Step]] = {}  # secondaries, with the steps that they had
        self._framebuffer: MockFramebuffer | None = None
        self._pass_spec: PassSpec | None = None
        self._takes_secondaries = False
        self._demands: set[_Demand] = set()
        self._unbind()

    def _unbind(self) -> None:
        self._pipeline: MockPipeline | MockComputePipeline | None = None
        self._layout: PipelineLayout = ()
        self._groups: dict[int, MockBindGroup] = {}
        self._viewport: Rect | None = None
        self._push_constants = b""
        self._vertex_buffers: dict[int, tuple[MockBuffer, int]] = {}
        self._indices: MockBuffer | None = None

    def _check_recording(self, graphics: bool = True) -> None:
        self.pool.claim()
        require(self in self.pool.recording, "not recording: call begin first")
        require(self.pool.family == GRAPHICS or not graphics, "wrong queue: this needs the graphics queue")
        require(not self._takes_secondaries, "wrong contents: this pass takes only secondary command buffers")

    def _check_outside_pass(self, graphics: bool = True) -> None:
        self._check_recording(graphics)
        require(self._pass_spec is None, "inside a pass: call end_pass first")

    def _current_pass(self) -> PassSpec:
        self._check_recording()
        if self._pass_spec is None:
            raise MisuseError("outside a pass: call begin_pass first")
        return self._pass_spec

    def _demand(self, demand: _Demand) -> None:
        """A secondary one does not know its framebuffer until it is executed."""
        if self._framebuffer is None:
            self._demands.add(demand)
        else:
            demand.check(self._framebuffer)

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

    def _begin(self, timed: bool) -> None:
        with self.state.lock:
            self.pool.claim()
            self.check_idle("begin")
            self._reset(timed)
            self.pool.recording.add(self)

    def check_submittable(self) -> None:
        require(not self.is_secondary, "wrong level: a secondary command buffer is submitted")
        self.check_idle("submit")
        for secondary, steps in self._executed.items():
            require(secondary.steps is steps, "stale commands: a secondary command buffer has begun again")
            secondary.check_idle("submit")

    def begin(self, timed: bool = False) -> None:
        require(not self.is_secondary, "wrong level: call begin_secondary")
        self._begin(timed)

    def begin_secondary(self, render_pass: Resource) -> None:
        require(self.is_secondary, "wrong level: call begin")
        spec = self.state.own(render_pass, MockRenderPass).spec
        self._begin(timed=False)
        self._pass_spec = spec

    def end(self) -> None:
        if self.is_secondary:
            self._check_recording()
        else:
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

    def memory_barrier(self) -> None:
        self._check_outside_pass()
        self._record(Executor.memory_barrier)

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

    def fill_buffer(self, buffer: Buffer, size: int, word: int = 0) -> None:
        self._check_outside_pass(graphics=False)
        target = self._buffer(buffer, BufferUsage.TRANSFER_DST)
        require(size > 0 and size % 4 == 0, f"misaligned: a fill of {size} bytes")
        target.check_range("a fill", Spans(0, size))
        self._record(Executor.fill_buffer, target, Spans(0, size), word)

    def copy_buffer_to_image(
        self, source: Buffer, offset: int, image: Image, area: Rect, level: int = 0
    ) -> None:
        self._check_outside_pass()
        origin = self._buffer(source, BufferUsage.TRANSFER_SRC)
        target = self._image(image, ImageUsage.TRANSFER_DST)
        require(target.spec.samples == 1, "invalid argument: cannot copy into a multisampled image")
        require(offset % target.texel_bytes == 0, f"misaligned: texels at byte {offset} of a buffer")
        require(0 <= level < target.spec.levels, f"out of range: level {level} of {target.spec}")
        blocks = _blocks_of(area, *target.spec.size_at(level), target.spec.block_side)
        read = Spans(int(offset), int(offset) + blocks.width * blocks.height * target.texel_bytes)
        origin.check_range("texels", read)
        self._record(Executor.copy_buffer_to_image, origin, read, target, blocks, level)

    def copy_image_to_buffer(self, image: Image, destination: Buffer, areas: Array | None = None) -> None:
        self._check_outside_pass()
        origin = self._image(image, ImageUsage.TRANSFER_SRC)
        target = self._buffer(destination, BufferUsage.TRANSFER_DST)
        require(origin.spec.samples == 1, "invalid argument: cannot copy from a multisampled image")
        written = Spans(0, origin.spec._replace(levels=1).packed_bytes)
        if areas is not None:
            inside = (
                (areas[:, :2] >= 0) & (areas[:, 2:] > 0) & (areas[:, :2] + areas[:, 2:] <= origin.spec[:2])
            )
            require(inside.all(), f"out of range: an area is not inside {origin.spec}")
            written = Spans(0, int(areas[:, 2] @ areas[:, 3]) * FORMAT_BYTES[origin.spec.format])
        target.check_range("texels", written)
        self._record(Executor.copy_image_to_buffer, origin, target, written, areas)

    def copy_image(self, source: Image, destination: Image) -> None:
        self._check_outside_pass()
        origin = self._image(source, ImageUsage.TRANSFER_SRC)
        target = self._image(destination, ImageUsage.TRANSFER_DST)
        require(origin.spec == target.spec, f"invalid argument: a copy from {origin.spec} to {target.spec}")
        self._record(Executor.copy_image, origin, target)

    def generate_mipmaps(self, *images: Image) -> None:
        self._check_outside_pass()
        for image in images:
            owned = self._image(image, ImageUsage.TRANSFER_DST | ImageUsage.SAMPLED)
            if owned.spec.levels > 1:
                owned.check_usage(ImageUsage.TRANSFER_SRC)
                require(owned.spec.block_side == 1, "unsupported format: a device cannot write blocks")
            self._record(Executor.generate_mipmaps, owned)

    def begin_pass(
        self,
        framebuffer: Resource,
        clear_color: Sequence[float] = (0, 0, 0, 0),
        name: str = "",
        secondaries: bool = False,
        workload: Workload | None = None,
    ) -> None:
        self._check_outside_pass()
        target = self._use(framebuffer, MockFramebuffer)
        self._record(Executor.begin_pass, target, _checked_color(clear_color), name)
        self._framebuffer, self._pass_spec, self._takes_secondaries = target, target.pass_spec, secondaries

    def execute(self, secondaries: Sequence[CommandBuffer]) -> None:
        self.pool.claim()
        require(self._takes_secondaries, "wrong contents: no pass has begun that takes secondaries")
        require(len(secondaries), "invalid argument: no command buffer to execute")
        for each in secondaries:
            secondary = self._use(each, MockCommandBuffer)
            require(secondary.is_secondary, "wrong level: a primary command buffer is executed")
            require(secondary.ended, "not ended: a command buffer is executed before its end")
            require(secondary not in self._executed, "in use: a secondary command buffer is executed twice")
            require(secondary._pass_spec == self._pass_spec, "wrong pass: of a secondary command buffer")
            secondary.check_idle("execute")
            for demand in secondary._demands:
                self._demand(demand)
            for resource in secondary.used:
                resource.check_alive()
            self.used |= secondary.used
            self.steps += secondary.steps
            self._executed[secondary] = secondary.steps
        self._unbind()

    def end_pass(self) -> None:
        require(not self.is_secondary, "wrong level: a secondary command buffer cannot end its pass")
        self._takes_secondaries = False
        self._current_pass()
        self._record(Executor.end_pass, self._framebuffer)
        self._framebuffer = self._pass_spec = None

    def set_viewport(self, area: Rect, scissor: Rect | None = None) -> None:
        self._check_recording()
        limit = self.state.limits.max_image_size
        _checked_area(scissor or area, limit, limit)
        _checked_area(Rect(0, 0, *area[2:]), limit, limit)
        self._viewport = Rect(*map(int, area))

    def clear(self, area: Rect, color: Sequence[float] | None = None) -> None:
        self._current_pass()
        area = Rect(*map(int, area))
        self._demand(_Demand(cleared=area))
        if color is not None:
            self._record(Executor.clear_color, area, _checked_color(color))

    def bind_pipeline(self, pipeline: Resource) -> None:
        self._check_recording()
        computes = isinstance(pipeline, MockComputePipeline)
        self._pipeline = (
            self._use(pipeline, MockComputePipeline) if computes else self._use(pipeline, MockPipeline)
        )
        self.set_layout(self._pipeline.spec.layout)

    def set_layout(self, layout: PipelineLayout) -> None:
        """A group stays bound only if the new layout is the same up to it."""
        self._check_recording()
        if layout != self._layout:
            self._groups = {
                n: group for n, group in self._groups.items() if layout[: n + 1] == self._layout[: n + 1]
            }
            self._layout = layout

    def bind_group(self, index: int, group: Resource) -> None:
        self._check_recording()
        owned = self._use(group, MockBindGroup)
        require(self._layout[index : index + 1] == (owned.layout,), f"wrong layout: of the group at {index}")
        self._groups[index] = owned

    def push_constants(self, data: bytes, offset: int = 0) -> None:
        self._check_recording()
        end, held = offset + len(data), self._push_constants
        if not offset < end <= PUSH_CONSTANT_BYTES or offset % 4 or end % 4:
            raise MisuseError(
                f"limit: {end} bytes of push constants, not whole words up to {PUSH_CONSTANT_BYTES}"
            )
        self._push_constants = held[:offset].ljust(offset, b"\0") + bytes(data) + held[end:]

    def bind_vertex_buffers(self, buffers: Sequence[Buffer], offsets: Sequence[int], first: int = 0) -> None:
        self._check_recording()
        for index, (buffer, offset) in enumerate(zip(buffers, offsets, strict=True), first):
            self._vertex_buffers[index] = self._buffer(buffer, BufferUsage.VERTEX), offset

    def bind_index_buffer(self, buffer: Buffer) -> None:
        self._check_recording()
        self._indices = self._buffer(buffer, BufferUsage.INDEX)

    def draw(self, vertices: int, instances: int = 1) -> None:
        bindings = self._bindings(self._current_pass(), indexed=False)
        require(
            not bindings.pipeline.attributes, "invalid argument: draw is for a pipeline with no attributes"
        )
        self._record(Executor.use, bindings.groups)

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

    def dispatch(self, x: int, y: int = 1, z: int = 1, name: str = "") -> None:
        self._check_outside_pass()
        if not isinstance(self._pipeline, MockComputePipeline):
            raise MisuseError("incomplete dispatch: no compute pipeline is bound")
        require(0 <= min(x, y, z) <= max(x, y, z) <= MAX_WORK_GROUPS, f"limit: {x, y, z} work groups")
        self._record(Executor.dispatch, self._bound_groups(self._pipeline.spec.layout, ()), name)

    def _bound_groups(self, layout: PipelineLayout, unused: tuple[int, ...]) -> dict[int, MockBindGroup]:
        used = [index for index in range(len(layout)) if index not in unused]
        for index in used:
            if index not in self._groups or self._groups[index].layout != layout[index]:
                raise MisuseError(f"incomplete draw: no group is bound at {index}")
        return {index: self._groups[index] for index in used}

    def _bindings(self, pass_spec: PassSpec, indexed: bool) -> Bindings:
        if not isinstance(self._pipeline, MockPipeline):
            raise MisuseError("incomplete draw: no pipeline is bound")
        if self._viewport is None:
            raise MisuseError("incomplete draw: no viewport is set")
        spec = self._pipeline.spec
        bindings = range(len(spec.strides))
        require(self._vertex_buffers.keys() >= set(bindings), "incomplete draw: no vertex buffers are bound")
        require(self._indices or not indexed, "incomplete draw: no index buffer is bound")
        if spec.render_pass != pass_spec:
            raise MisuseError(f"wrong pass: a pipeline for {spec.render_pass} draws in {pass_spec}")
        if spec.depth_write:
            self._demand(_Demand(writes_depth=True))
        return Bindings(
            self._pipeline,
            self._viewport,
            self._push_constants,
            self._bound_groups(spec.layout, spec.unused_groups),
            self._indices if indexed else None,
            [self._vertex_buffers[binding] for binding in bindings],
        )
