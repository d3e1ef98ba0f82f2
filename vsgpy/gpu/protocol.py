"""What the pipeline asks of a device. `gpu.vulkan` and `gpu.mock` implement it.

It is Vulkan, cut down to what vsgpy uses and speaking in batches. The rules are Vulkan's too: nothing is
destroyed while submitted work uses it, and a command pool is used by one thread at a time. Failures raise
OutOfMemoryError or DeviceError. Once a device is lost, submitting and waiting raise; destroying still works.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from vsgpy.gpu.descriptors import (
    BindGroupLayout,
    Bound,
    ComputeSpec,
    FramebufferSpec,
    PassSpec,
    PipelineLayout,
    PipelineSpec,
)
from vsgpy.gpu.types import Array, BufferUsage, DeviceInfo, Format, ImageSpec, Layout, Rect, Requirements


class Resource(Protocol):
    handle: Any  # the raw Vulkan handle; None on the mock

    def destroy(self) -> None: ...


class Memory(Resource, Protocol):
    size: int
    type_index: int

    def map(self) -> Array:
        """All of it as uint8, valid until it is destroyed."""

    def flush(self, offset: int, size: int) -> None:
        """Show host writes to the device. The range is in whole non-coherent atoms, or runs to the end."""

    def invalidate(self, offset: int, size: int) -> None:
        """Show device writes to the host. The range is as for `flush`."""


class Buffer(Resource, Protocol):
    size: int
    requirements: Requirements

    def bind(self, memory: Memory, offset: int) -> None: ...


class Image(Resource, Protocol):
    spec: ImageSpec
    requirements: Requirements

    def bind(self, memory: Memory, offset: int) -> None: ...


class Fence(Protocol):
    """Done when its submission, and every earlier one on its queue, has finished."""

    def done(self) -> bool: ...

    def wait(self) -> None: ...


class Workload(NamedTuple):
    """About how much a render pass draws. It is a hint, which changes no pixel."""

    commands: int  # indirect ones
    triangles: int
    samples: int  # of its viewports


class CommandBuffer(Protocol):
    handle: Any

    def begin(self, timed: bool = False) -> None:
        """Start afresh. Its last submission must have finished, as it must before it is submitted again."""

    def begin_secondary(self, render_pass: Resource) -> None:
        """In place of `begin`, for a secondary one: it draws inside any pass that is compatible with that one.

        It starts with nothing bound. A primary one that executes it must be recorded again too.
        """

    def end(self) -> None: ...

    def gpu_seconds(self) -> float | None:
        """How long its last, finished submission ran; None if it was not timed or the queue cannot tell."""

    def barrier_before_transfer(self) -> None:
        """Copies after this wait for all earlier draws and copies on this queue."""

    def barrier_after_transfer(self) -> None:
        """Later draws and copies, and the host after the fence, see earlier copies. Graphics queue only."""

    def memory_barrier(self) -> None:
        """All later work, and the host after the fence, waits for all earlier work and sees what it wrote."""

    def transfer_ownership(
        self, buffer: Buffer, regions: Array, source: "Queue", destination: "Queue"
    ) -> None:
        """Hand over the destination ranges of REGION rows that were just copied to.

        Record it with the same arguments on both queues, with a semaphore from one submission to the other.
        It also does the work of `barrier_after_transfer` for those ranges.
        """

    def transition(self, image: Image, old: Layout, new: Layout) -> None:
        """Change the layout of all of an image, with a barrier between the two uses. UNDEFINED discards.

        With one layout twice, it is only the barrier.
        """

    def copy_buffer(self, source: Buffer, destination: Buffer, regions: Array) -> None:
        """`regions` is a contiguous array of REGION rows whose destinations do not overlap."""

    def fill_buffer(self, buffer: Buffer, size: int, word: int = 0) -> None:
        """Repeat a 32-bit word over the start of a buffer. It counts as a copy."""

    def copy_buffer_to_image(
        self, source: Buffer, offset: int, image: Image, area: Rect, level: int = 0
    ) -> None:
        """Tightly packed rows of texels or blocks, into the first layer of an image in TRANSFER_DST.

        `area` is in texels. It covers whole blocks, but for those that overhang the level.
        """

    def copy_image_to_buffer(self, image: Image, destination: Buffer, areas: Array | None = None) -> None:
        """Level 0 of an image in TRANSFER_SRC, tightly packed at offset 0: each layer, or each of (n, 4) Rects."""

    def copy_image(self, source: Image, destination: Image) -> None:
        """Every level, from TRANSFER_SRC to TRANSFER_DST, between images of one spec."""

    def generate_mipmaps(self, *images: Image) -> None:
        """Fill the smaller levels from level 0, taking each image from TRANSFER_DST to SHADER_READ."""

    def begin_pass(
        self,
        framebuffer: Resource,
        clear_color: Sequence[float] = (0, 0, 0, 0),
        name: str = "",
        secondaries: bool = False,
        workload: Workload | None = None,
    ) -> None:
        """`clear_color` is linear and premultiplied, and is for location 0. All else is cleared to zero.

        With `secondaries`, it takes no command but `execute` until `end_pass`.
        """

    def execute(self, secondaries: Sequence["CommandBuffer"]) -> None:
        """Run one or more, each at most once in a recording. Afterwards nothing is bound."""

    def end_pass(self) -> None: ...

    def set_viewport(self, area: Rect, scissor: Rect | None = None) -> None:
        """The scissor is by default the same area. With one of its own, `area` may overhang the target."""

    def clear(self, area: Rect, color: Sequence[float] | None = None) -> None:
        """Inside a pass, clear the colour of an area; with no colour, its depth."""

    def bind_pipeline(self, pipeline: Resource) -> None:
        """For drawing or for computing, as it was made. It also does `set_layout`."""

    def set_layout(self, layout: PipelineLayout) -> None:
        """Say which layout the groups and push constants that follow are for."""

    def bind_group(self, index: int, group: Resource) -> None: ...

    def push_constants(self, data: bytes, offset: int = 0) -> None: ...

    def bind_vertex_buffers(
        self, buffers: Sequence[Buffer], offsets: Sequence[int], first: int = 0
    ) -> None: ...

    def bind_index_buffer(self, buffer: Buffer) -> None:
        """uint32 indices at offset 0: some lavapipe versions draw nothing indirectly at any other."""

    def draw(self, vertices: int, instances: int = 1) -> None:
        """For a pipeline with no attributes, whose shader makes its own vertices."""

    def draw_indirect(self, buffer: Buffer, offset: int, count: int, indexed: bool) -> None:
        """One multi-draw of `count` Vulkan indirect commands, INDIRECT_STRIDE apart."""

    def dispatch(self, x: int, y: int = 1, z: int = 1, name: str = "") -> None:
        """Run so many work groups of the compute pipeline, outside any pass."""


class CommandPool(Resource, Protocol):
    def allocate(self, secondary: bool = False) -> CommandBuffer:
        """A command buffer that lives as long as the pool."""


class Queue(Protocol):
    """Its methods take a lock, so any thread may call them."""

    handle: Any
    family: int
    last_fence: Fence | None

    def submit(
        self, commands: CommandBuffer, wait: Sequence[Resource] = (), signal: Sequence[Resource] = ()
    ) -> Fence:
        """`wait` and `signal` are binary semaphores."""


class Surface(Protocol):
    """A window, as far as a device needs to know it."""

    def instance_extensions(self) -> list[str]: ...

    def create_surface(self, instance: int) -> int:
        """Make a VkSurfaceKHR, which the caller owns. Both handles are plain integers."""

    def pixel_size(self) -> tuple[int, int]:
        """Either may be 0 while minimised."""


class Swapchain(Resource, Protocol):
    """A surface and its images. It has none until `rebuild`."""

    format: Format
    size: tuple[int, int]
    images: Sequence[Image]

    def rebuild(self) -> bool:
        """Replace the images to suit the surface, with the device idle. False, and no images, at size 0."""

    def acquire(self, signal: Resource) -> int | None:
        """The next image's index; None, with the semaphore untouched, if the swapchain is out of date.

        Raises TimeoutError, also with the semaphore untouched, if the display is keeping every image.
        """

    def present(self, index: int, wait: Resource) -> bool:
        """False if the swapchain should be rebuilt. The semaphore is waited for either way."""


@runtime_checkable
class Device(Protocol):
    """An open GPU, software driver or `MockDevice`. `open_device` returns one.

    Pass it as `device=` to several renderers and windows, and they share its geometry and textures. `info` has its
    name, kind and limits, and `handle` is the raw VkDevice.
    """

    handle: Any
    info: DeviceInfo
    queue: Queue  # graphics, transfer and presentation
    transfer_queue: Queue | None  # of a transfer-only family, where there is one

    @property
    def allocation_count(self) -> int:
        """Live Memory objects."""

    @property
    def submit_count(self) -> int:
        """On every queue, since it was opened."""

    @property
    def closed(self) -> bool:
        """Whether it has been closed."""

    def allocate_memory(self, size: int, type_index: int) -> Memory:
        """Allocate device memory, to which buffers and images are then bound."""

    def create_buffer(self, size: int, usage: BufferUsage, shared: bool = False) -> Buffer:
        """A `shared` buffer is used by both queues with no ownership transfer."""

    def create_image(self, spec: ImageSpec) -> Image:
        """Make an image. It needs memory before it is used."""

    def create_bind_group(self, layout: BindGroupLayout, entries: Sequence[Bound]) -> Resource:
        """A descriptor set, with an entry for each binding. Equal samplers are shared.

        Another texture of the group stands in for any that is None, so there must be one.
        """

    def render_pass(self, spec: PassSpec) -> Resource:
        """One that is compatible with every pass of that spec. It is destroyed with the device."""

    def create_framebuffer(self, spec: FramebufferSpec) -> Resource:
        """Make a framebuffer of images, for a render pass."""

    def create_pipeline(self, spec: PipelineSpec | ComputeSpec) -> Resource:
        """Make a pipeline from its description."""

    def create_command_pool(self, queue: Queue) -> CommandPool:
        """Make a pool that command buffers are allocated from."""

    def create_semaphore(self) -> Resource:
        """Make a semaphore, with which one submission waits for another."""

    def create_swapchain(self, surface: Surface) -> Swapchain:
        """Make the images that a window shows."""

    def wait_idle(self) -> None:
        """Wait until the device has finished all that was submitted."""

    def require_open(self) -> None:
        """If it is `closed`, raise a DeviceError that says why."""

    def close(self) -> None:
        """Wait for the queues and release the device. Closing twice is harmless."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
