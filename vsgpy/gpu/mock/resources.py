"""Buffers and images: the resources that are bound to memory."""

import numpy as np

from vsgpy.gpu.mock.hazards import Access, AccessLog, Timeline
from vsgpy.gpu.mock.memory import MockMemory
from vsgpy.gpu.mock.ownership import Ownership
from vsgpy.gpu.mock.spans import Spans
from vsgpy.gpu.mock.state import GRAPHICS, DeviceState, MisuseError, MockResource, require
from vsgpy.gpu.protocol import Memory
from vsgpy.gpu.types import (
    BLOCK_FORMATS,
    DEPTH_FORMATS,
    FORMAT_BYTES,
    Array,
    BufferUsage,
    Format,
    ImageSpec,
    ImageUsage,
    Layout,
    Requirements,
)

UNDEFINED_BYTE = 0xCD  # so that discarded texels do not pass for black
MAX_LAYERS = 256
DRAWN_FROM = BufferUsage.VERTEX | BufferUsage.INDEX | BufferUsage.INDIRECT


class BoundResource(MockResource):
    memory: MockMemory  # once bound

    def __init__(
        self, state: DeviceState, size: int, alignment: int, type_bits: int, device_owned: bool = False
    ) -> None:
        super().__init__(state, device_owned)
        self.requirements = Requirements(-(-size // alignment) * alignment, alignment, type_bits)
        self.bound = device_owned
        self.offset = 0
        self.accesses = AccessLog()

    def bind(self, memory: Memory, offset: int) -> None:
        with self.state.lock:
            self.check_alive()
            require(not self.bound, f"bound twice: this {self.kind} already has memory")
            target = self.state.own(memory, MockMemory)
            target.place(self.kind, self.requirements, int(offset))
            self.memory, self.offset, self.bound = target, int(offset), True
            self.dependencies = (target,)

    def check_usable(self) -> None:
        self.check_alive()
        if not self.bound:
            raise MisuseError(f"not bound: this {self.kind} has no memory")

    def release(self) -> None:
        if self.bound:
            self.memory.vacate(self.offset)


class MockBuffer(BoundResource):
    kind = "buffer"

    def __init__(self, state: DeviceState, size: int, usage: BufferUsage, shared: bool) -> None:
        require(size > 0 and usage, "invalid argument: a buffer needs a size and a usage")
        super().__init__(state, size, state.profile.buffer_alignment, state.profile.buffer_type_bits)
        self.size = size
        self.usage = BufferUsage(usage)
        self.shared = shared
        self._ownership: Ownership | None = None
        self._used_by_graphics = False
        self.written_by_shader = False  # so the mock does not know what it holds

    @property
    def data(self) -> Array:
        return self.memory.data[self.offset : self.offset + self.size]

    @property
    def ownership(self) -> Ownership:
        if self._ownership is None:
            self._ownership = Ownership()
        return self._ownership

    @property
    def reads_back(self) -> bool:
        """Whether a copy into it can only be meant for the host."""
        return self.memory.host_visible and not self.usage & DRAWN_FROM

    def check_usage(self, usage: BufferUsage) -> None:
        if usage not in self.usage:
            raise MisuseError(f"wrong usage: the buffer needs {usage.name} and has {self.usage.name}")

    def check_range(self, what: str, spans: Spans) -> None:
        if spans.low < 0 or spans.high > self.size:
            raise MisuseError(
                f"out of range: {what} at bytes {spans.low} to {spans.high} of a buffer of {self.size}"
            )

    def touch(self, timeline: Timeline, access: Access, spans: Spans) -> None:
        """Apply every rule to an access that the device is about to make."""
        if not self.shared:
            self._check_owner(timeline.family, access, spans)
        self.accesses.record(timeline, access, spans)
        if access is Access.SHADER_WRITE:
            self.written_by_shader = True
        elif access is Access.COPY_WRITE:
            self.memory.before_device_write(spans.shifted(self.offset))
        else:
            self.memory.check_flushed(spans, self.offset)

    def _check_owner(self, family: int, access: Access, spans: Spans) -> None:
        if family == GRAPHICS:
            self._used_by_graphics = True
            if self._ownership is not None:
                self._ownership.graphics_use(spans)
        elif access is Access.COPY_WRITE:
            self.ownership.transfer_write(spans)
        else:
            self.ownership.transfer_read(spans, self._used_by_graphics)


def _check_image_spec(state: DeviceState, spec: ImageSpec) -> None:
    longest, limit = max(spec.width, spec.height), state.limits.max_image_size
    require(min(spec.width, spec.height) > 0 and spec.usage, f"invalid argument: no size or usage in {spec}")
    require(longest <= limit, f"limit: an image of {spec.width} x {spec.height}, where the most is {limit}")
    state.check_samples(spec.samples)
    most_levels = int(longest).bit_length() if spec.samples == 1 else 1
    require(1 <= spec.levels <= most_levels, f"invalid argument: {spec} can have 1 to {most_levels} levels")
    require(spec.format != Format.RGB32_FLOAT, "unsupported format: RGB32_FLOAT is for vertices only")
    require(
        not spec.cube or (spec.layers, spec.width) == (6, spec.height), f"invalid argument: the cube {spec}"
    )
    require(1 <= spec.layers <= MAX_LAYERS, f"limit: {spec.layers} layers, not 1 to {MAX_LAYERS}")
    depth = spec.format in DEPTH_FORMATS
    require(
        spec.format in (state.profile.info.depth_format, Format.DEPTH16_UNORM) or not depth,
        f"unsupported format: {spec.format.name} is not this device's depth format",
    )
    forbidden = ImageUsage.COLOR_ATTACHMENT if depth else ImageUsage.DEPTH_ATTACHMENT
    if feature := BLOCK_FORMATS.get(spec.format):
        require(feature in state.profile.info.features, f"unsupported format: {spec.format.name}")
        forbidden |= ImageUsage.COLOR_ATTACHMENT | ImageUsage.STORAGE
    require(not spec.usage & forbidden, f"wrong usage: {forbidden.name} does not suit the format of {spec}")


class MockImage(BoundResource):
    """Its texels are kept apart from its memory, since their arrangement there is the driver's secret.

    In a compressed format, it keeps blocks in their place.
    """

    kind = "image"

    def __init__(self, state: DeviceState, spec: ImageSpec, device_owned: bool = False) -> None:
        _check_image_spec(state, spec)
        self.spec = spec
        self.texel_bytes = FORMAT_BYTES[spec.format]
        size, profile = int(spec.packed_bytes), state.profile
        super().__init__(state, size, profile.image_alignment, profile.image_type_bits, device_owned)
        self.layout = Layout.UNDEFINED
        columns, rows = spec.blocks_at(0)
        self._shape = spec.layers * rows, columns, self.texel_bytes
        self.mipmaps_valid = False
        self._mipmap_bytes = 0  # copied into the smaller levels since level 0 changed
        self._texels: Array | None = None  # level 0, (layers * height, width, texel_bytes) uint8

    def check_usage(self, usage: ImageUsage) -> None:
        if usage not in self.spec.usage:
            raise MisuseError(f"wrong usage: the image needs {usage.name} and has {self.spec.usage.name}")

    def check_layout(self, layout: Layout) -> None:
        if self.layout != layout:
            raise MisuseError(f"wrong layout: the image is in {self.layout.name}, not {layout.name}")

    def discard(self) -> None:
        self._texels = None
        self.mipmaps_valid, self._mipmap_bytes = False, 0

    def enter(self, layout: Layout) -> None:
        """Every change of layout is a barrier for the image."""
        self.layout = layout
        self.accesses.clear()

    def lend_texels(self) -> Array:
        """Level 0, which the caller may keep: a later write goes to a copy."""
        if self._texels is None:
            raise MisuseError(
                "undefined contents: the image is read before it is written, or after a discard"
            )
        self._texels.flags.writeable = False
        return self._texels

    def writable_texels(self) -> Array:
        if self._texels is None:
            self._texels = np.full(self._shape, UNDEFINED_BYTE, np.uint8)
        elif not self._texels.flags.writeable:
            self._texels = self._texels.copy()
        self.mipmaps_valid, self._mipmap_bytes = self.spec.levels == 1, 0
        return self._texels

    def count_mipmap_bytes(self, size: int) -> None:
        self._mipmap_bytes += size
        if self._mipmap_bytes == self.spec.packed_bytes - self.spec._replace(levels=1).packed_bytes:
            self.mipmaps_valid = True

    def fill(self, texels: Array) -> None:
        """All of it, from one row or from as many as it has. It takes no time, however large the image."""
        self._texels, self.mipmaps_valid = np.broadcast_to(texels, self._shape), True

    def release(self) -> None:
        super().release()
        self.discard()
