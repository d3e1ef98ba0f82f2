"""A window's surface and swapchain."""

from collections.abc import Sequence
from typing import Any

from vsgpy.errors import DeviceError
from vsgpy.gpu.protocol import Image, Resource, Surface
from vsgpy.gpu.types import Format, ImageSpec, ImageUsage
from vsgpy.gpu.vulkan.api import NULL, check, create, ffi, lib, listing, query, struct
from vsgpy.gpu.vulkan.owner import Owned, Owner
from vsgpy.gpu.vulkan.queue import VulkanQueue
from vsgpy.gpu.vulkan.resources import VulkanImage

_SIZE_IS_OURS = 0xFFFFFFFF  # as on Wayland
_ACQUIRE_NANOSECONDS = 100_000_000


class VulkanSwapchain(Owned):
    def __init__(self, owner: Owner, queue: VulkanQueue, window: Surface) -> None:
        function = owner.instance.function
        self._surface = owner.instance.create_surface(window)
        super().__init__(owner, NULL, function("vkDestroySwapchainKHR"))
        self._queue, self._window = queue, window
        self._acquire, self._present = function("vkAcquireNextImageKHR"), function("vkQueuePresentKHR")
        self._suboptimal = self._starved = False
        self.size = 0, 0
        self.images: Sequence[Image] = []
        try:
            self.format, self._present_mode = self._choose_format(), self._choose_present_mode()
        except DeviceError:
            self.destroy()
            raise

    def rebuild(self) -> bool:
        owner, function = self.owner, self.owner.instance.function
        self._destroy_images()
        get_abilities = function("vkGetPhysicalDeviceSurfaceCapabilitiesKHR")
        abilities = query(get_abilities, "VkSurfaceCapabilitiesKHR", owner.adapter.handle, self._surface)
        width, height = abilities.currentExtent.width, abilities.currentExtent.height
        if width == _SIZE_IS_OURS:
            least, most = abilities.minImageExtent, abilities.maxImageExtent
            width, height = self._window.pixel_size()
            width = width and min(max(width, least.width), most.width)
            height = height and min(max(height, least.height), most.height)
        self.size = width, height
        if not (width and height):
            return False
        alpha_modes = abilities.supportedCompositeAlpha
        info = struct(
            "VkSwapchainCreateInfoKHR",
            surface=self._surface,
            minImageCount=min(abilities.minImageCount + 1, abilities.maxImageCount or 2**31),
            imageFormat=self.format,
            imageColorSpace=lib.VK_COLOR_SPACE_SRGB_NONLINEAR_KHR,
            imageExtent=self.size,
            imageArrayLayers=1,
            imageUsage=ImageUsage.COLOR_ATTACHMENT,
            preTransform=abilities.currentTransform,
            compositeAlpha=alpha_modes & -alpha_modes,  # the lowest bit: opaque, where there is that
            presentMode=self._present_mode,
            clipped=True,
            oldSwapchain=self.handle,
        )
        try:
            handle = create(function("vkCreateSwapchainKHR"), owner.handle, info, "VkSwapchainKHR")
        finally:  # the old one is retired even by a failure
            super()._release()
            self.handle = NULL
        self.handle, self._suboptimal = handle, False
        spec = ImageSpec(width, height, self.format, ImageUsage.COLOR_ATTACHMENT)
        handles = listing(function("vkGetSwapchainImagesKHR"), "VkImage", owner.handle, handle)
        self.images = [VulkanImage(owner, spec, image) for image in handles]
        return True

    def acquire(self, signal: Resource) -> int | None:
        index = ffi.new("uint32_t*")

        def wait_for_image(nanoseconds: int) -> int:
            return int(self._acquire(self.owner.handle, self.handle, nanoseconds, signal.handle, NULL, index))

        # Once starved it does not wait, so that a hidden window does not slow the others.
        result = wait_for_image(0 if self._starved else _ACQUIRE_NANOSECONDS)
        if result == lib.VK_TIMEOUT and not self._starved and self._queue.last_fence is not None:
            self._queue.last_fence.wait()  # the images may only be waiting for slow frames
            result = wait_for_image(_ACQUIRE_NANOSECONDS)
        self._starved = result in (lib.VK_TIMEOUT, lib.VK_NOT_READY)
        if self._starved:
            raise TimeoutError("the display is keeping every image of the window")
        if result == lib.VK_ERROR_OUT_OF_DATE_KHR:
            return None
        self._suboptimal |= check(result, "acquiring a window's image") == lib.VK_SUBOPTIMAL_KHR
        return int(index[0])

    def present(self, index: int, wait: Resource) -> bool:
        info = struct(
            "VkPresentInfoKHR",
            waitSemaphoreCount=1,
            pWaitSemaphores=[wait.handle],
            swapchainCount=1,
            pSwapchains=[self.handle],
            pImageIndices=[index],
        )
        with self._queue.lock:
            result = self._present(self._queue.handle, info)
        if result == lib.VK_ERROR_OUT_OF_DATE_KHR:
            return False
        return check(result, "presenting") != lib.VK_SUBOPTIMAL_KHR and not self._suboptimal

    def _choose_format(self) -> Format:
        adapter, function = self.owner.adapter, self.owner.instance.function
        supports = function("vkGetPhysicalDeviceSurfaceSupportKHR")
        if not query(supports, "VkBool32", adapter.handle, self._queue.family, self._surface):
            raise DeviceError(f"{adapter.info.name} cannot present to this window; choose another device")
        get_formats = function("vkGetPhysicalDeviceSurfaceFormatsKHR")
        offered: Any = listing(get_formats, "VkSurfaceFormatKHR", adapter.handle, self._surface)
        for choice in offered:
            srgb = choice.colorSpace == lib.VK_COLOR_SPACE_SRGB_NONLINEAR_KHR
            if srgb and choice.format in (Format.BGRA8_SRGB, Format.RGBA8_SRGB):
                return Format(choice.format)
        raise DeviceError("the display offers no 8-bit sRGB format; set its depth to 24, or use vsgpy render")

    def _choose_present_mode(self) -> int:
        """On Wayland a FIFO present waits, with no limit, until the window is visible. The window paces itself."""
        instance = self.owner.instance
        if "VK_KHR_wayland_surface" in instance.extensions:
            get_modes = instance.function("vkGetPhysicalDeviceSurfacePresentModesKHR")
            modes = listing(get_modes, "VkPresentModeKHR", self.owner.adapter.handle, self._surface)
            if lib.VK_PRESENT_MODE_MAILBOX_KHR in list(modes):
                return int(lib.VK_PRESENT_MODE_MAILBOX_KHR)
        return int(lib.VK_PRESENT_MODE_FIFO_KHR)

    def _destroy_images(self) -> None:
        for image in self.images:
            image.destroy()
        self.images = []

    def _release(self) -> None:
        self._destroy_images()
        super()._release()
        self.owner.instance.destroy_surface(self._surface)
