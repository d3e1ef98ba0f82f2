"""What a physical device offers."""

from typing import Any

from vsgpy.gpu.types import (
    DEPTH_FORMATS,
    DeviceInfo,
    DeviceKind,
    Feature,
    Format,
    Limits,
    MemoryFlags,
    MemoryType,
)
from vsgpy.gpu.vulkan.api import NULL, ffi, lib, listing, query, struct, text
from vsgpy.gpu.vulkan.instance import API_VERSION, Instance

PORTABILITY_SUBSET = "VK_KHR_portability_subset"  # marks a device that is short of Vulkan, such as MoltenVK
REQUIRED_FEATURES = ("multiDrawIndirect", "drawIndirectFirstInstance", "fragmentStoresAndAtomics")
_FEATURES: dict[Feature, str] = {
    "wireframe": "fillModeNonSolid",
    "anisotropy": "samplerAnisotropy",
    "cull distance": "shaderCullDistance",
    "clip distance": "shaderClipDistance",
    "bc": "textureCompressionBC",
    "astc": "textureCompressionASTC_LDR",
    "etc2": "textureCompressionETC2",
}
OPTIONAL_FEATURES = ("largePoints", "fullDrawIndexUint32", *_FEATURES.values())

_KINDS: dict[int, DeviceKind] = {1: "integrated", 2: "discrete", 3: "virtual", 4: "software"}
_SAMPLE_COUNTS = 1, 2, 4, 8, 16  # those whose positions Vulkan defines
_PLAIN_MEMORY = 0xF  # other bits mark protected, lazily allocated or vendor types, which are never wanted


class Adapter:
    """`problem` says why vsgpy cannot use it; None if it can."""

    def __init__(self, instance: Instance, handle: Any, surface: Any = None) -> None:
        self.handle = handle
        basics = query(lib.vkGetPhysicalDeviceProperties, "VkPhysicalDeviceProperties", handle)
        features = query(lib.vkGetPhysicalDeviceFeatures, "VkPhysicalDeviceFeatures", handle)
        self.features = {name for name in REQUIRED_FEATURES + OPTIONAL_FEATURES if getattr(features, name)}
        extensions = listing(lib.vkEnumerateDeviceExtensionProperties, "VkExtensionProperties", handle, NULL)
        self.extensions = {text(extension.extensionName) for extension in extensions}
        self.seconds_per_tick: float = basics.limits.timestampPeriod * 1e-9
        self.max_anisotropy: float = basics.limits.maxSamplerAnisotropy
        self.cache_id = bytes(ffi.buffer(basics.pipelineCacheUUID)).hex()
        self.info = self._describe(basics)

        families = listing(lib.vkGetPhysicalDeviceQueueFamilyProperties, "VkQueueFamilyProperties", handle)
        self.timestamp_bits: list[int] = [family.timestampValidBits for family in families]
        abilities = [family.queueFlags for family in families]
        graphics = [index for index, flags in enumerate(abilities) if flags & lib.VK_QUEUE_GRAPHICS_BIT]
        if surface is not None:
            supports = instance.function("vkGetPhysicalDeviceSurfaceSupportKHR")
            graphics = [index for index in graphics if query(supports, "VkBool32", handle, index, surface)]
        self.graphics_family = graphics[0] if graphics else -1
        ignored = lib.VK_QUEUE_SPARSE_BINDING_BIT | lib.VK_QUEUE_PROTECTED_BIT
        only_transfer = (
            i for i, flags in enumerate(abilities) if flags & ~ignored == lib.VK_QUEUE_TRANSFER_BIT
        )
        self.transfer_family = next(only_transfer, None)

        self.problem = None
        if basics.apiVersion < API_VERSION:
            self.problem = "it lacks Vulkan 1.2"
        elif missing := [name for name in REQUIRED_FEATURES if name not in self.features]:
            self.problem = f"it lacks {' and '.join(missing)}"
        elif not graphics:
            self.problem = "it cannot draw" if surface is None else "it cannot present to this window"

    def _describe(self, basics: Any) -> DeviceInfo:
        driver = struct("VkPhysicalDeviceDriverProperties")
        maintenance = struct("VkPhysicalDeviceMaintenance3Properties", pNext=driver)
        if basics.apiVersion >= API_VERSION:
            lib.vkGetPhysicalDeviceProperties2(
                self.handle, struct("VkPhysicalDeviceProperties2", pNext=maintenance)
            )
        memory = query(
            lib.vkGetPhysicalDeviceMemoryProperties, "VkPhysicalDeviceMemoryProperties", self.handle
        )
        limits = basics.limits
        samples = limits.framebufferColorSampleCounts & limits.framebufferDepthSampleCounts
        samples &= limits.sampledImageDepthSampleCounts
        return DeviceInfo(
            name=text(basics.deviceName),
            kind=_KINDS.get(basics.deviceType, "other"),
            driver=f"{text(driver.driverName)} {text(driver.driverInfo)}".strip(),
            limits=Limits(
                max_allocation_count=limits.maxMemoryAllocationCount,
                max_allocation_size=maintenance.maxMemoryAllocationSize,
                max_sampler_count=limits.maxSamplerAllocationCount,
                max_draw_indirect_count=limits.maxDrawIndirectCount,
                max_image_size=min(
                    limits.maxImageDimension2D, limits.maxFramebufferWidth, limits.maxFramebufferHeight
                ),
                non_coherent_atom=limits.nonCoherentAtomSize,
                buffer_image_granularity=limits.bufferImageGranularity,
                sample_counts=tuple(count for count in _SAMPLE_COUNTS if samples & count),
                subpixel_bits=limits.subPixelPrecisionBits,
                max_textures=min(
                    limits.maxPerStageDescriptorSamplers, limits.maxPerStageDescriptorSampledImages
                ),
            ),
            memory_types=tuple(
                MemoryType(_memory_flags(kind.propertyFlags), kind.heapIndex)
                for kind in memory.memoryTypes[0 : memory.memoryTypeCount]
            ),
            heap_sizes=tuple(heap.size for heap in memory.memoryHeaps[0 : memory.memoryHeapCount]),
            depth_format=next(filter(self._suits_depth, DEPTH_FORMATS), Format.DEPTH16_UNORM),
            features=frozenset(feature for feature, name in _FEATURES.items() if name in self.features),
        )

    def _suits_depth(self, format: Format) -> bool:
        needed = lib.VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT | lib.VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT
        abilities = query(lib.vkGetPhysicalDeviceFormatProperties, "VkFormatProperties", self.handle, format)
        return bool(abilities.optimalTilingFeatures & needed == needed)


def _memory_flags(bits: int) -> MemoryFlags:
    return MemoryFlags(bits) if bits <= _PLAIN_MEMORY else MemoryFlags.LAZILY_ALLOCATED


def adapters(instance: Instance, surface: Any = None) -> list[Adapter]:
    count = query(lambda out: max(lib.vkEnumeratePhysicalDevices(instance.handle, out, NULL), 0), "uint32_t")
    if not count:  # with drivers installed but no hardware for them, loaders report an error, not a zero
        return []
    handles = listing(lib.vkEnumeratePhysicalDevices, "VkPhysicalDevice", instance.handle)
    return [Adapter(instance, handle, surface) for handle in handles]
