"""What a bug report needs to say of a physical device, beyond the DeviceInfo that the renderer goes by."""

from typing import Any, NamedTuple

from vsgpy.gpu.vulkan.adapter import Adapter, adapters
from vsgpy.gpu.vulkan.api import lib, listing, query
from vsgpy.gpu.vulkan.instance import Instance

_QUEUE_ABILITIES = {1: "graphics", 2: "compute", 4: "transfer"}
_LIMITS = (
    "maxStorageBufferRange",
    "maxUniformBufferRange",
    "maxDrawIndexedIndexValue",
    "maxSamplerAnisotropy",
    "minStorageBufferOffsetAlignment",
    "minUniformBufferOffsetAlignment",
    "subTexelPrecisionBits",
    "standardSampleLocations",
    "strictLines",
)


class Details(NamedTuple):
    identity: str  # of the model and the driver, and never of the one board
    limits: dict[str, float]
    features: list[str]  # those that vsgpy turns on
    queue_families: list[str]


def details_of(index: int) -> Details:
    """Of the device at that place in the survey."""
    instance = Instance()
    try:
        adapter = adapters(instance)[index]
        basics = query(lib.vkGetPhysicalDeviceProperties, "VkPhysicalDeviceProperties", adapter.handle)
        families = listing(
            lib.vkGetPhysicalDeviceQueueFamilyProperties, "VkQueueFamilyProperties", adapter.handle
        )
    finally:
        instance.destroy()
    version, limits = basics.apiVersion, basics.limits
    return Details(
        f"Vulkan {version >> 22}.{version >> 12 & 0x3FF}.{version & 0xFFF}, vendor {basics.vendorID:#06x}, "
        f"device {basics.deviceID:#06x}, driver version {basics.driverVersion:#x}",
        {name: getattr(limits, name) for name in _LIMITS} | {"maxPointSize": limits.pointSizeRange[1]},
        sorted(adapter.features),
        [_describe(adapter, number, family) for number, family in enumerate(families)],
    )


def _describe(adapter: Adapter, number: int, family: Any) -> str:
    abilities = (
        " + ".join(name for bit, name in _QUEUE_ABILITIES.items() if family.queueFlags & bit) or "other"
    )
    use = {adapter.graphics_family: ", used to draw", adapter.transfer_family: ", used to upload"}.get(
        number, ""
    )
    return f"{family.queueCount} x {abilities}{use}"
