"""Opening a real device. Vulkan is imported here, on first use, because that fails where there is no loader."""

from typing import TYPE_CHECKING, TypeAlias

from vsgpy.gpu.protocol import Device, Surface

if TYPE_CHECKING:
    from vsgpy.gpu.vulkan import Survey

DeviceChoice: TypeAlias = Device | str | int | None


def open_device(
    wanted: str | int | None = None,
    *,
    validation: bool | None = None,
    window: Surface | None = None,
    anisotropy: float | None = None,
) -> Device:
    """Open the best Vulkan device: discrete, else integrated, else software.

    wanted: an index, a kind or part of a name; by default VSGPY_DEVICE
    validation: log the Khronos layer's messages to "vsgpy.validation"; by default VSGPY_VALIDATION
    window: a surface that the device must be able to present to
    anisotropy: of texture filtering; by default 16 on a GPU, and 1 on a software driver
    """
    from vsgpy.gpu.vulkan import VulkanDevice

    return VulkanDevice(wanted, validation, window, anisotropy)


def device_for(choice: DeviceChoice, window: Surface | None = None) -> tuple[Device, bool]:
    """The device that a `device=` argument means, and whether it was opened now, for the caller to close."""
    if choice is None or isinstance(choice, str | int):
        return open_device(choice, window=window), True
    if not isinstance(choice, Device):
        raise TypeError(f"device must be a Device, a name, an index or None, not {choice!r}")
    return choice, False


def survey_devices() -> "Survey":
    """The loader's version and the machine's devices. Raises DeviceError with no loader or no driver."""
    from vsgpy.gpu.vulkan import survey

    return survey()


def loader_entry_point() -> int:
    """The address of vkGetInstanceProcAddr. Raises DeviceError with no loader."""
    from vsgpy.gpu.vulkan.api import ffi, lib

    return int(ffi.cast("uintptr_t", lib.vkGetInstanceProcAddr))
