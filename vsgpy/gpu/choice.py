"""Which of a machine's devices to use."""

import os
import warnings
from collections.abc import Sequence
from functools import cache

from vsgpy.errors import DeviceError
from vsgpy.gpu.nvidia import has_nvidia_gpu, nvidia_driver_is_excluded
from vsgpy.gpu.remedies import NO_DRIVER, NVIDIA_DRIVER
from vsgpy.gpu.types import DeviceInfo

_PREFERENCE = ("discrete", "integrated", "virtual", "other", "software")


def choose_device(devices: Sequence[tuple[DeviceInfo, str | None]], wanted: str | int | None = None) -> int:
    """The index of the best usable one among (device, why it is unusable) pairs.

    `wanted`, or else VSGPY_DEVICE, narrows the choice to an index, a kind, or part of a name.
    """
    if not devices:
        raise no_driver_error()
    selector = (os.environ.get("VSGPY_DEVICE", "") if wanted is None else str(wanted)).strip().lower()
    matches = [index for index, (info, _) in enumerate(devices) if _matches(selector, index, info)]
    if not matches:
        known = "; ".join(f"{index}: {info.name} ({info.kind})" for index, (info, _) in enumerate(devices))
        source = " in VSGPY_DEVICE" if wanted is None else ""
        raise DeviceError(
            f"no device matches {selector!r}{source}. Give an index, a kind or part of a name from: {known}"
        )
    usable = [index for index in matches if devices[index][1] is None]
    if not usable:
        reasons = "; ".join(f"{devices[index][0].name}: {devices[index][1]}" for index in matches)
        raise DeviceError(
            f"no usable device ({reasons}). Update the driver, or install Mesa's software one: "
            "apt install mesa-vulkan-drivers"
        )
    best = min(usable, key=lambda index: _PREFERENCE.index(devices[index][0].kind))
    if not selector and devices[best][0].is_software and not nvidia_driver_is_excluded():
        refused = [
            (info.name, why) for info, why in devices if "nvidia" in f"{info.name} {info.driver}".lower()
        ]
        _warn_of_idle_nvidia_gpu(refused[0] if refused else None)
    return best


def no_driver_error() -> DeviceError:
    if has_nvidia_gpu() and not nvidia_driver_is_excluded():
        return DeviceError(f"no Vulkan device was found, though there is an NVIDIA GPU. {NVIDIA_DRIVER}")
    return DeviceError(NO_DRIVER)


@cache  # so that a process is told once
def _warn_of_idle_nvidia_gpu(refused: tuple[str, str | None] | None) -> None:
    """refused: its name and why it is unusable, if Vulkan lists it"""
    if refused is not None:
        cause = f"{refused[0]} cannot be used: {refused[1]}. Update its driver"
    elif has_nvidia_gpu():
        cause = f"Vulkan does not find this machine's NVIDIA GPU. {NVIDIA_DRIVER}"
    else:
        return
    message = f"drawing on the CPU, because {cause}. To choose the CPU, set VSGPY_DEVICE=software"
    warnings.warn(message, RuntimeWarning, stacklevel=1)


def _matches(selector: str, index: int, info: DeviceInfo) -> bool:
    # One digit is an index; more, as in 4090, are part of a name.
    if len(selector) == 1 and selector.isdecimal():
        return int(selector) == index
    return selector == info.kind or selector in info.name.lower()
