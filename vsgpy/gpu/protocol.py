"""What the pipeline asks of a device. `gpu.vulkan` and `gpu.mock` implement it.

It is Vulkan, cut down to what vsgpy uses and speaking in batches. The rules are Vulkan's too: nothing is
destroyed while submitted work uses it, and a command pool is used by one thread at a time. Failures raise
OutOfMemoryError or DeviceError. Once a device is lost, submitting and waiting raise; destroying still works.
"""

from collections.abc import Sequence
from typing import Any, Protocol, Self, runtime_checkable

from vsgpy.gpu.types import (
    Array,
    BufferUsage,
    DeviceInfo,
    Format,
    ImageSpec,
    Layout,
    PassSpec,
    PipelineSpec,
    Rect,
    Requirements,
    SamplerSpec,
)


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


class CommandBuffer(Protocol):
    handle: Any

    def begin(self, timed: bool = False) -> None:
        """Start afresh. Its last submission must have finished, as it must before it is submitted again."""

    def end(self) -> None: ...

    def gpu_seconds(self) -> float | None:
        """How long its last, finished submission ran; None if it was not timed or the queue cannot tell."""

    def barrier_before_transfer(self) -> None:
        """Copies after this wait for all earlier draws and copies on this queue."""

    def barrier_after_transfer(self) -> None:
        """Later draws and copies, and the host after the fence, see earlier copies. Graphics queue only."""

    def transfer_ownership(
        self, buffer: Buffer, regions: Array, source: "Queue", destination: "Queue"
    ) -> None:
        """Hand over the destination ranges of REGION rows that were just copied to.

        Record it with the same arguments on both queues, with a semaphore from one submission to the other.
        It also does the work of `barrier_after_transfer` for those ranges.
        """

    def transition(self, image: Image, old: Layout, new: Layout) -> None:
        """Change the layout of every level, with a barrier between the two uses. UNDEFINED discards."""

    def copy_buffer(self, source: Buffer, destination: Buffer, regions: Array) -> None:
        """`regions` is a contiguous array of REGION rows whose destinations do not overlap."""

    def copy_buffer_to_image(self, source: Buffer, offset: int, image: Image, area: Rect) -> None:
        """Tightly packed rows, into level 0 of an image in TRANSFER_DST."""

    def copy_image_to_buffer(self, image: Image, destination: Buffer) -> None:
        """Level 0 of an image in TRANSFER_SRC, tightly packed at offset 0."""

    def copy_image(self, source: Image, destination: Image) -> None:
        """Every level, from TRANSFER_SRC to TRANSFER_DST, between images of one spec."""

    def generate_mipmaps(self, image: Image) -> None:
        """Fill the smaller levels from level 0, taking the image from TRANSFER_DST to SHADER_READ."""

    def begin_pass(self, framebuffer: Resource, clear_color: Sequence[float]) -> None:
        """`clear_color` is linear and premultiplied."""

    def end_pass(self) -> None: ...

    def set_viewport(self, area: Rect) -> None:
        """Sets the scissor as well."""

    def clear(self, area: Rect, color: Sequence[float] | None = None) -> None:
        """Inside a pass, clear the colour of an area; with no colour, its depth."""

    def bind_pipeline(self, pipeline: Resource) -> None: ...

    def bind_uniforms(self, binding: Resource) -> None: ...

    def bind_texture(self, binding: Resource) -> None: ...

    def bind_vertex_buffers(self, vertices: Buffer, instances: Buffer) -> None:
        """Both at offset 0."""

    def bind_index_buffer(self, buffer: Buffer) -> None:
        """uint32 indices at offset 0: some lavapipe versions draw nothing indirectly at any other."""

    def push_constants(self, data: bytes) -> None: ...

    def draw_indirect(self, buffer: Buffer, offset: int, count: int, indexed: bool) -> None:
        """One multi-draw of `count` Vulkan indirect commands, INDIRECT_STRIDE apart."""


class CommandPool(Resource, Protocol):
    def allocate(self) -> CommandBuffer:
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
    def closed(self) -> bool: ...

    def allocate_memory(self, size: int, type_index: int) -> Memory: ...

    def create_buffer(self, size: int, usage: BufferUsage, shared: bool = False) -> Buffer:
        """A `shared` buffer is used by both queues with no ownership transfer."""

    def create_image(self, spec: ImageSpec) -> Image: ...

    def create_uniform_binding(self, buffer: Buffer) -> Resource:
        """A descriptor set for the first UNIFORM_BYTES of a buffer."""

    def create_texture_binding(self, textures: Sequence[tuple[Image, SamplerSpec] | None]) -> Resource:
        """A descriptor set of images that are in SHADER_READ when drawn. Equal samplers are shared.

        There is at least one; it stands in for any of the TEXTURE_BINDINGS that is None or left off.
        """

    def render_pass(self, spec: PassSpec) -> Resource:
        """Shared between callers and destroyed with the device."""

    def create_framebuffer(
        self,
        spec: PassSpec,
        color: Image,
        depth: Image,
        multisampled: Image | None,
        more: Sequence[Image] = (),
    ) -> Resource:
        """With several samples, drawing goes to `multisampled` and is resolved into `color`."""

    def create_pipeline(self, spec: PipelineSpec) -> Resource: ...

    def create_command_pool(self, queue: Queue) -> CommandPool: ...

    def create_semaphore(self) -> Resource: ...

    def create_swapchain(self, surface: Surface) -> Swapchain: ...

    def wait_idle(self) -> None: ...

    def require_open(self) -> None:
        """If it is `closed`, raise a DeviceError that says why."""

    def close(self) -> None:
        """Wait for the queues and release the device. Closing twice is harmless."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class TargetImage(Protocol):
    """Where one frame of a render target goes, and the semaphores of its submission."""

    @property
    def framebuffers(self) -> Sequence[Resource]:
        """One for each of the target's `passes`."""

    @property
    def wait(self) -> Sequence[Resource]: ...
    @property
    def signal(self) -> Sequence[Resource]: ...


class RenderTarget(Protocol):
    """What a CommandGraph draws to: a Window or a Framebuffer."""

    @property
    def device(self) -> Device: ...
    @property
    def pass_spec(self) -> PassSpec: ...
    @property
    def passes(self) -> Sequence[PassSpec]:
        """Those of the next frame: `pass_spec`, which draws the picture, one that measures it, or both."""

    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def pixel_scale(self) -> float:
        """Pixels to a screen unit: 2 on a typical HiDPI display."""

    def prepare(self) -> bool:
        """Settle `size` for this frame. False if there is nothing to draw to, as when minimised."""

    def acquire(self) -> TargetImage | None:
        """None skips the frame."""

    def record_after_pass(self, commands: CommandBuffer) -> None: ...

    def recipe(self) -> object:
        """Equal in two frames if `record_after_pass` would record the same."""

    def submitted(self, fence: Fence) -> None: ...

    def present(self) -> None: ...

    def close(self) -> None: ...
