"""The device protocol on Vulkan 1.2. Importing this package loads the Vulkan loader, or raises DeviceError."""

from vsgpy.gpu.vulkan.device import VulkanDevice
from vsgpy.gpu.vulkan.survey import Survey, survey

__all__ = ["Survey", "VulkanDevice", "survey"]
