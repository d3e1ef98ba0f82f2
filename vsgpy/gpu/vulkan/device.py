"""The Vulkan device."""

import os
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, Self

import numpy as np

from vsgpy.errors import DeviceError
from vsgpy.gpu.choice import choose_device
from vsgpy.gpu.descriptors import BindGroupLayout, Bound, ComputeSpec, FramebufferSpec, PassSpec, PipelineSpec
from vsgpy.gpu.protocol import Buffer, CommandPool, Image, Memory, Queue, Resource, Surface, Swapchain
from vsgpy.gpu.types import BufferUsage, ImageSpec
from vsgpy.gpu.vulkan.adapter import PORTABILITY_SUBSET, Adapter, adapters
from vsgpy.gpu.vulkan.api import check, create, lib, struct
from vsgpy.gpu.vulkan.bindings import Bindings
from vsgpy.gpu.vulkan.commands import VulkanCommandPool
from vsgpy.gpu.vulkan.instance import Instance
from vsgpy.gpu.vulkan.owner import Owner
from vsgpy.gpu.vulkan.pipeline import create_compute_pipeline, create_graphics_pipeline
from vsgpy.gpu.vulkan.pipeline_cache import PipelineCache
from vsgpy.gpu.vulkan.queue import VulkanQueue
from vsgpy.gpu.vulkan.render_pass import RenderPasses, VulkanFramebuffer
from vsgpy.gpu.vulkan.resources import VulkanBuffer, VulkanImage, VulkanMemory
from vsgpy.gpu.vulkan.swapchain import VulkanSwapchain


class VulkanDevice:
    """Open one with `vsgpy.open_device`. `instance`, `physical_device` and `handle` are the raw handles."""

    def __init__(
        self,
        wanted: str | int | None = None,
        validation: bool | None = None,
        window: Surface | None = None,
        anisotropy: float | None = None,
    ) -> None:
        if validation is None:
            validation = os.environ.get("VSGPY_VALIDATION", "0") not in ("", "0")
        self._presents = window is not None
        instance = Instance(window.instance_extensions() if window else (), validation)
        try:
            adapter = _choose_adapter(instance, wanted, window)
            self._families = [adapter.graphics_family]
            if adapter.transfer_family is not None:
                self._families.append(adapter.transfer_family)
            self.handle = _create_device(adapter, self._families, self._presents)
        except BaseException:
            instance.destroy()
            raise
        self._owner = Owner(instance, adapter, self.handle)
        self._finalizer = weakref.finalize(self, self._owner.close)
        self.instance, self.physical_device, self.info = instance.handle, adapter.handle, adapter.info
        self._queues = [VulkanQueue(self._owner, family) for family in self._families]
        self.queue: Queue = self._queues[0]
        self.transfer_queue: Queue | None = self._queues[1] if len(self._queues) > 1 else None
        if adapter.info.is_software:
            _let_malloc_keep_scratch_memory()
        self._bindings = Bindings(self._owner, anisotropy)
        self._cache = PipelineCache(self._owner)
        self._render_passes = RenderPasses(self._owner)

    @property
    def allocation_count(self) -> int:
        return self._owner.allocation_count

    @property
    def submit_count(self) -> int:
        return self._owner.submit_count

    @property
    def closed(self) -> bool:
        return self._owner.closed

    def allocate_memory(self, size: int, type_index: int) -> Memory:
        return VulkanMemory(self._owner, size, type_index)

    def create_buffer(self, size: int, usage: BufferUsage, shared: bool = False) -> Buffer:
        return VulkanBuffer(self._owner, size, usage, self._families if shared else ())

    def create_image(self, spec: ImageSpec) -> Image:
        return VulkanImage(self._owner, spec)

    def create_bind_group(self, layout: BindGroupLayout, entries: Sequence[Bound]) -> Resource:
        return self._bindings.create_group(layout, entries)

    def render_pass(self, spec: PassSpec) -> Resource:
        return self._render_passes.compatible(spec)

    def create_framebuffer(self, spec: FramebufferSpec) -> Resource:
        return VulkanFramebuffer(self._owner, self._render_passes.exact(spec).handle, spec)

    def create_pipeline(self, spec: PipelineSpec | ComputeSpec) -> Resource:
        layout = self._bindings.pipeline_layout(spec.layout, compute=isinstance(spec, ComputeSpec))
        if isinstance(spec, ComputeSpec):
            return create_compute_pipeline(self._owner, spec, layout, self._cache.handle)
        render_pass = self.render_pass(spec.render_pass).handle
        return create_graphics_pipeline(self._owner, spec, render_pass, layout, self._cache.handle)

    def create_command_pool(self, queue: Queue) -> CommandPool:
        return VulkanCommandPool(self._owner, queue.family, self._bindings)

    def create_semaphore(self) -> Resource:
        return self._owner.make("Semaphore")

    def create_swapchain(self, surface: Surface) -> Swapchain:
        if not self._presents:
            raise DeviceError(
                "this device was opened with no window; open the Window first and share its device"
            )
        return VulkanSwapchain(self._owner, self._queues[0], surface)

    def wait_idle(self) -> None:
        for queue in () if self.closed else self._queues:
            if queue.last_fence is not None:
                queue.last_fence.wait()  # which hears Ctrl+C
            with queue.lock:
                check(lib.vkQueueWaitIdle(queue.handle), "waiting for it to finish")

    def require_open(self) -> None:
        self._owner.require_open()

    def close(self) -> None:
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<VulkanDevice {self.info.name}>"


def _choose_adapter(instance: Instance, wanted: str | int | None, window: Surface | None) -> Adapter:
    with ExitStack() as cleanup:
        surface = None
        if window is not None:
            surface = instance.create_surface(window)
            cleanup.callback(instance.destroy_surface, surface)
        found = adapters(instance, surface)
    return found[choose_device([(adapter.info, adapter.problem) for adapter in found], wanted)]


def _create_device(adapter: Adapter, families: list[int], presents: bool) -> Any:
    # The portability subset must be enabled wherever it is offered.
    extensions = sorted(adapter.extensions & {PORTABILITY_SUBSET})
    if presents:
        extensions.append("VK_KHR_swapchain")
    queues = [
        struct("VkDeviceQueueCreateInfo", queueFamilyIndex=family, queueCount=1, pQueuePriorities=[1.0])
        for family in families
    ]
    info = struct(
        "VkDeviceCreateInfo",
        queueCreateInfoCount=len(queues),
        pQueueCreateInfos=queues,
        enabledExtensionCount=len(extensions),
        ppEnabledExtensionNames=extensions,
        pEnabledFeatures=[dict.fromkeys(adapter.features, True)],
    )
    return create(lib.vkCreateDevice, adapter.handle, info, "VkDevice")


def _let_malloc_keep_scratch_memory() -> None:
    """A software driver allocates and frees megabytes in each frame, and glibc returns them to the kernel
    each time, which costs a tenth of the frame. Once it has freed one large block, it keeps twice that."""
    np.empty(24 * 2**20, np.uint8)
