"""The mock device: creating things within its limits, injecting faults, and reporting."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from vsgpy.errors import DeviceError, OutOfMemoryError
from vsgpy.gpu import protocol
from vsgpy.gpu.descriptors import (
    BindGroupLayout,
    Bound,
    ComputeSpec,
    FramebufferSpec,
    PassSpec,
    PipelineSpec,
    SampledImage,
)
from vsgpy.gpu.mock.commands import MockCommandPool
from vsgpy.gpu.mock.drawn import Draw, DrawnPass
from vsgpy.gpu.mock.memory import MockMemory
from vsgpy.gpu.mock.pass_objects import (
    MockBindGroup,
    MockComputePipeline,
    MockFramebuffer,
    MockPipeline,
    MockRenderPass,
)
from vsgpy.gpu.mock.profiles import PROFILES, Profile
from vsgpy.gpu.mock.queue import MockQueue, Scheduler
from vsgpy.gpu.mock.resources import MockBuffer, MockImage
from vsgpy.gpu.mock.semaphore import MockSemaphore
from vsgpy.gpu.mock.state import GRAPHICS, TRANSFER, DeviceState, MisuseError, require
from vsgpy.gpu.mock.swapchain import Display, MockSwapchain
from vsgpy.gpu.types import BufferUsage, ImageSpec, SamplerSpec


class MockDevice:
    """A device with no GPU behind it. `profile` is a Profile, or the name of one in PROFILES."""

    handle: Any = None

    def __init__(self, profile: str | Profile = "discrete") -> None:
        if not isinstance(profile, Profile):
            if profile not in PROFILES:
                raise ValueError(f"There is no profile {profile!r}. Choose from {', '.join(PROFILES)}.")
            profile = PROFILES[profile]
        self.profile = profile
        self.info = profile.info
        self._state = DeviceState(profile)
        self._scheduler = Scheduler(self._state)
        self._display = Display()
        self.queue: protocol.Queue = MockQueue(self._scheduler, GRAPHICS)
        self.transfer_queue: protocol.Queue | None = None
        if profile.has_transfer_queue:
            self.transfer_queue = MockQueue(self._scheduler, TRANSFER)
        self.total_allocations = 0  # that succeeded, since it was opened
        self._samplers: set[SamplerSpec] = set()
        self._render_passes: dict[PassSpec, MockRenderPass] = {}
        self._allocations_to_failure: int | None = None
        self._failure_persists = False

    def __repr__(self) -> str:
        return f"<MockDevice {self.info.name!r}>"

    @property
    def allocation_count(self) -> int:
        """How many memory allocations are alive."""
        return self._state.live[MockMemory.kind]

    @property
    def allocated_bytes(self) -> int:
        """Of the live allocations, in all heaps."""
        return sum(self._state.heap_use)

    @property
    def submit_count(self) -> int:
        """How many submissions all its queues have had."""
        return sum(self._scheduler.submitted)

    @property
    def presented(self) -> int:
        """How many pictures have been presented to windows."""
        return self._display.presented

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._state.closed

    @property
    def passes(self) -> deque[DrawnPass]:
        """The latest passes that have run, oldest first."""
        return deque(each for each in self._scheduler.executor.passes if not each.is_auxiliary)

    @property
    def log(self) -> deque[str]:
        """The names of the latest passes and dispatches that have run, of every kind, oldest first."""
        return self._scheduler.executor.log

    def drawn(self) -> list[Draw]:
        """Finish all submitted work, and return the draws of the last pass."""
        if not self.closed:
            self.wait_idle()
        return self.passes[-1].draws if self.passes else []

    def live_objects(self) -> dict[str, int]:
        """How many objects of each kind are yet to be destroyed."""
        with self._state.lock:
            return {kind: count for kind, count in sorted(self._state.live.items()) if count}

    def fail_allocation(self, n: int, persistent: bool = False) -> None:
        """Fail the n-th allocation from now, counting from 1; if `persistent`, all from then until `heal`."""
        if n < 1:
            raise ValueError(f"Allocations count from 1, not {n}.")
        self._allocations_to_failure, self._failure_persists = n, persistent

    def heal(self) -> None:
        """Cancel `fail_allocation`."""
        self._allocations_to_failure = None

    def lose(self) -> None:
        """Lose the device for good. Unfinished work never runs."""
        with self._state.lock:
            self._state.lost = True
            for pending in self._scheduler.pending:
                pending.clear()

    def expire_swapchains(self) -> None:
        """Put every swapchain out of date until it is rebuilt."""
        with self._state.lock:
            for swapchain in self._display.swapchains:
                swapchain.expired = True

    def allocate_memory(self, size: int, type_index: int) -> protocol.Memory:
        with self._state.lock:
            self._state.check_open()
            limits = self.info.limits
            if size <= 0 or not 0 <= type_index < len(self.info.memory_types):
                raise MisuseError(f"invalid argument: {size} bytes of memory type {type_index}")
            if size > limits.max_allocation_size:
                raise MisuseError(f"limit: an allocation size of {size}, over {limits.max_allocation_size}")
            if self.allocation_count >= limits.max_allocation_count:
                raise MisuseError(f"limit: the allocation count is already {limits.max_allocation_count}")
            self._inject_failure(size)
            heap = self.info.memory_types[type_index].heap
            free = self.info.heap_sizes[heap] - self._state.heap_use[heap]
            if size > free:
                raise OutOfMemoryError(f"Cannot allocate {size} bytes: heap {heap} has {free} left.")
            self.total_allocations += 1
            return MockMemory(self._state, int(size), int(type_index))

    def _inject_failure(self, size: int) -> None:
        if self._allocations_to_failure is None:
            return
        if self._allocations_to_failure > 1:
            self._allocations_to_failure -= 1
            return
        if not self._failure_persists:
            self.heal()
        raise OutOfMemoryError(f"Cannot allocate {size} bytes: failed by fail_allocation.")

    def create_buffer(self, size: int, usage: BufferUsage, shared: bool = False) -> protocol.Buffer:
        return MockBuffer(self._state, int(size), usage, shared)

    def create_image(self, spec: ImageSpec) -> protocol.Image:
        return MockImage(self._state, spec)

    def create_bind_group(self, layout: BindGroupLayout, entries: Sequence[Bound]) -> protocol.Resource:
        with self._state.lock:
            samplers = self._samplers | {
                entry.sampler for entry in entries if isinstance(entry, SampledImage)
            }
            limit = self.info.limits.max_sampler_count
            require(len(samplers) <= limit, f"limit: the sampler count is already {limit}")
            group, self._samplers = MockBindGroup(self._state, layout, entries), samplers
            return group

    def render_pass(self, spec: PassSpec) -> protocol.Resource:
        with self._state.lock:
            self._state.check_open()
            if spec not in self._render_passes:
                self._render_passes[spec] = MockRenderPass(self._state, spec)
            return self._render_passes[spec]

    def create_framebuffer(self, spec: FramebufferSpec) -> protocol.Resource:
        return MockFramebuffer(self._state, spec)

    def create_pipeline(self, spec: PipelineSpec | ComputeSpec) -> protocol.Resource:
        if isinstance(spec, ComputeSpec):
            return MockComputePipeline(self._state, spec)
        return MockPipeline(self._state, spec)

    def create_command_pool(self, queue: protocol.Queue) -> protocol.CommandPool:
        ours = queue is not None and queue in (self.queue, self.transfer_queue)
        require(ours, f"foreign object: expected a queue of this device, got {queue!r}")
        return MockCommandPool(self._state, queue.family)

    def create_semaphore(self) -> protocol.Resource:
        return MockSemaphore(self._state)

    def create_swapchain(self, surface: protocol.Surface) -> protocol.Swapchain:
        with self._state.lock:
            return MockSwapchain(self._state, self._display, surface)

    def wait_idle(self) -> None:
        """Run everything that has been submitted to its end."""
        with self._state.lock:
            self._scheduler.wait(self._scheduler.submitted)
            for swapchain in self._display.swapchains:
                swapchain.finish_presenting()

    def require_open(self) -> None:
        if self.closed:
            raise DeviceError("the device is closed")

    def close(self) -> None:
        """Close the device. If anything made on it has not been destroyed, it then raises MisuseError."""
        with self._state.lock:
            if self.closed:
                return
            try:
                if not self._state.lost:
                    self.wait_idle()
            finally:
                self._state.closed = True
            leaks = ", ".join(f"{kind}: {count}" for kind, count in self.live_objects().items())
            require(not leaks, f"leak: the device closed with live objects ({leaks})")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if exception and exception[0] is not None:
            # Leaks are then most likely that exception's doing, and must not hide it.
            with suppress(MisuseError):
                self.close()
        else:
            self.close()


if TYPE_CHECKING:
    _conforms: protocol.Device = MockDevice()
