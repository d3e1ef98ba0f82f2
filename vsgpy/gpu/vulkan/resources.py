"""Memory, buffers and images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vsgpy.errors import OutOfMemoryError
from vsgpy.gpu.protocol import Memory
from vsgpy.gpu.types import DEPTH_FORMATS, Array, BufferUsage, ImageSpec, Requirements
from vsgpy.gpu.vulkan.adapter import PORTABILITY_SUBSET
from vsgpy.gpu.vulkan.api import NULL, WHOLE_SIZE, check, create, ffi, lib, query, struct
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
                "sharingMode": lib.VK_SHARING_MODE_CONCURRENT,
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
            lib.VK_IMAGE_ASPECT_DEPTH_BIT if spec.format in DEPTH_FORMATS else lib.VK_IMAGE_ASPECT_COLOR_BIT
        )
        self._views: dict[tuple[int | None, int | None], Any] = {}
        if swapchain_image is not None:
            super().__init__(owner, swapchain_image, lambda *_: None)
            self.requirements = Requirements(0, 1, 0)
            return
        info = struct(
            "VkImageCreateInfo",
            flags=lib.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT if spec.cube else 0,
            imageType=lib.VK_IMAGE_TYPE_2D,
            format=spec.format,
            extent=(spec.width, spec.height, 1),
            mipLevels=spec.levels,
            arrayLayers=spec.layers,
            samples=spec.samples,
            usage=spec.usage,
        )
        super().__init__(owner, create(lib.vkCreateImage, owner.handle, info, "VkImage"), lib.vkDestroyImage)
        self.requirements = _requirements(lib.vkGetImageMemoryRequirements, self)

    def bind(self, memory: Memory, offset: int) -> None:
        check(
            lib.vkBindImageMemory(self.owner.handle, self.handle, memory.handle, offset), "binding an image"
        )

    def view(self, level: int | None = None, layer: int | None = None) -> Any:
        """Of one level and one layer, or with None of all. Only the whole of a cube is seen as one."""
        spec = self.spec
        key = None if spec.levels == 1 and not spec.cube else level, None if spec.layers == 1 else layer
        if key not in self._views:
            kind = lib.VK_IMAGE_VIEW_TYPE_2D
            if layer is None and spec.layers > 1:
                whole_cube = spec.cube and level is None
                kind = lib.VK_IMAGE_VIEW_TYPE_CUBE if whole_cube else lib.VK_IMAGE_VIEW_TYPE_2D_ARRAY
            levels = (0, spec.levels) if level is None else (level, 1)
            layers = (0, spec.layers) if layer is None else (layer, 1)
            may_swizzle = PORTABILITY_SUBSET not in self.owner.adapter.extensions
            info = struct(
                "VkImageViewCreateInfo",
                image=self.handle,
                viewType=kind,
                format=spec.format,
                components={"a": lib.VK_COMPONENT_SWIZZLE_ONE} if spec.opaque and may_swizzle else {},
                subresourceRange=(self.aspect, *levels, *layers),
            )
            self._views[key] = create(lib.vkCreateImageView, self.owner.handle, info, "VkImageView")
        return self._views[key]

    def _release(self) -> None:
        for view in self._views.values():
            lib.vkDestroyImageView(self.owner.handle, view, NULL)
        super()._release()


def _requirements(function: Any, resource: Owned) -> Requirements:
    needs = query(function, "VkMemoryRequirements", resource.owner.handle, resource.handle)
    return Requirements(needs.size, needs.alignment, needs.memoryTypeBits)
