"""Memory, buffers and images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vsgpy.errors import OutOfMemoryError
from vsgpy.gpu.protocol import Memory
from vsgpy.gpu.types import Array, BufferUsage, Format, ImageSpec, Requirements
from vsgpy.gpu.vulkan.api import NULL, WHOLE_SIZE, check, create, ffi, lib, query, struct, vk
from vsgpy.gpu.vulkan.owner import Owned, Owner


class VulkanMemory(Owned):
    def __init__(self, owner: Owner, size: int, type_index: int) -> None:
        limit = owner.adapter.info.limits.max_allocation_count
        if owner.allocation_count >= limit:
            raise OutOfMemoryError(f"the device allows only {limit} allocations")
        info = struct("VkMemoryAllocateInfo", allocationSize=size, memoryTypeIndex=type_index)
        super().__init__(
            owner, create(lib.vkAllocateMemory, owner.handle, info, "VkDeviceMemory"), lib.vkFreeMemory
        )
        self.size, self.type_index = size, type_index
        self._mapped: Array | None = None
        owner.allocation_count += 1

    def map(self) -> Array:
        if self._mapped is None:
            address = query(lib.vkMapMemory, "void*", self.owner.handle, self.handle, 0, WHOLE_SIZE, 0)
            self._mapped = np.frombuffer(ffi.buffer(address, self.size), np.uint8)
        return self._mapped

    def flush(self, offset: int, size: int) -> None:
        check(lib.vkFlushMappedMemoryRanges(self.owner.handle, 1, self._range(offset, size)), "flushing")

    def invalidate(self, offset: int, size: int) -> None:
        check(
            lib.vkInvalidateMappedMemoryRanges(self.owner.handle, 1, self._range(offset, size)),
            "reading back",
        )

    def _range(self, offset: int, size: int) -> Any:
        return struct("VkMappedMemoryRange", memory=self.handle, offset=offset, size=size)

    def _release(self) -> None:
        self.owner.allocation_count -= 1
        super()._release()


class VulkanBuffer(Owned):
    def __init__(self, owner: Owner, size: int, usage: BufferUsage, families: Sequence[int]) -> None:
        sharing: dict[str, Any] = {}
        if len(families) > 1:
            sharing = {
                "sharingMode": vk.VK_SHARING_MODE_CONCURRENT,
                "queueFamilyIndexCount": len(families),
                "pQueueFamilyIndices": list(families),
            }
        info = struct("VkBufferCreateInfo", size=size, usage=usage, **sharing)
        super().__init__(
            owner, create(lib.vkCreateBuffer, owner.handle, info, "VkBuffer"), lib.vkDestroyBuffer
        )
        self.size = size
        self.requirements = _requirements(lib.vkGetBufferMemoryRequirements, self)

    def bind(self, memory: Memory, offset: int) -> None:
        check(
            lib.vkBindBufferMemory(self.owner.handle, self.handle, memory.handle, offset), "binding a buffer"
        )


class VulkanImage(Owned):
    def __init__(self, owner: Owner, spec: ImageSpec, swapchain_image: Any = None) -> None:
        self.spec = spec
        self.aspect = (
            vk.VK_IMAGE_ASPECT_DEPTH_BIT
            if spec.format == Format.DEPTH32_FLOAT
            else vk.VK_IMAGE_ASPECT_COLOR_BIT
        )
        self._view = None
        if swapchain_image is not None:
            super().__init__(owner, swapchain_image, lambda *_: None)
            self.requirements = Requirements(0, 1, 0)
            return
        info = struct(
            "VkImageCreateInfo",
            imageType=vk.VK_IMAGE_TYPE_2D,
            format=spec.format,
            extent=(spec.width, spec.height, 1),
            mipLevels=spec.levels,
            arrayLayers=1,
            samples=spec.samples,
            usage=spec.usage,
        )
        super().__init__(owner, create(lib.vkCreateImage, owner.handle, info, "VkImage"), lib.vkDestroyImage)
        self.requirements = _requirements(lib.vkGetImageMemoryRequirements, self)

    def bind(self, memory: Memory, offset: int) -> None:
        check(
            lib.vkBindImageMemory(self.owner.handle, self.handle, memory.handle, offset), "binding an image"
        )

    @property
    def view(self) -> Any:
        if self._view is None:
            info = struct(
                "VkImageViewCreateInfo",
                image=self.handle,
                viewType=vk.VK_IMAGE_VIEW_TYPE_2D,
                format=self.spec.format,
                subresourceRange=(self.aspect, 0, self.spec.levels, 0, 1),
            )
            self._view = create(lib.vkCreateImageView, self.owner.handle, info, "VkImageView")
        return self._view

    def _release(self) -> None:
        if self._view is not None:
            lib.vkDestroyImageView(self.owner.handle, self._view, NULL)
        super()._release()


def _requirements(function: Any, resource: Owned) -> Requirements:
    needs = query(function, "VkMemoryRequirements", resource.owner.handle, resource.handle)
    return Requirements(needs.size, needs.alignment, needs.memoryTypeBits)
