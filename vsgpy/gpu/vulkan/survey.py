"""A look at the loader and its devices that opens none of them."""

from dataclasses import dataclass

from vsgpy.gpu.types import DeviceInfo
from vsgpy.gpu.vulkan.adapter import adapters
from vsgpy.gpu.vulkan.api import lib, query
from vsgpy.gpu.vulkan.instance import Instance, has_validation_layer


@dataclass(frozen=True)
class Survey:
    loader_version: str
    has_validation_layer: bool
    devices: list[tuple[DeviceInfo, str | None]]  # each with the reason why it is unusable, if it is


def survey() -> Survey:
    version = query(lib.vkEnumerateInstanceVersion, "uint32_t")
    instance = Instance()
    try:
        devices = [(adapter.info, adapter.problem) for adapter in adapters(instance)]
    finally:
        instance.destroy()
    number = f"{version >> 22}.{version >> 12 & 0x3FF}.{version & 0xFFF}"
    return Survey(number, has_validation_layer(), devices)
