"""The facts of this machine. None of them names its owner."""

import os
import platform
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version

from vsgpy.doctor.results import Fact, Finding
from vsgpy.doctor.rig import Rig
from vsgpy.gpu.choice import choose_device
from vsgpy.gpu.opening import survey_devices
from vsgpy.gpu.types import DeviceInfo

HAS_LAYER = Fact("Layer", "Khronos validation is installed")
_SETTINGS = "VK_", "VSGPY_", "MESA_", "MVK_", "LP_", "RADV_", "__NV", "DRI_PRIME"


def software() -> Iterator[Fact]:
    """What can be told without calling a driver."""
    yield Fact(
        "Packages", ", ".join(f"{name} {_version(name)}" for name in ("vsgpy", "numpy", "vulkan", "glfw"))
    )
    yield Fact("Python", f"{platform.python_implementation()} {platform.python_version()}")
    system = [platform.platform(), f"{os.cpu_count()} cores"]
    with suppress(OSError):
        system.insert(0, platform.freedesktop_os_release()["PRETTY_NAME"])
    yield Fact("System", ", ".join(system))
    if names := sorted(name for name in os.environ if name.startswith(_SETTINGS)):
        yield Fact("Variables", ", ".join(names))  # their values may be paths


def hardware(rig: Rig) -> Iterator[Fact]:
    survey = survey_devices()
    yield Fact("Loader", f"Vulkan {survey.loader_version}")
    yield HAS_LAYER if survey.has_validation_layer else Fact("Layer", "Khronos validation is not installed")
    yield from listed(survey.devices)
    with warnings.catch_warnings(record=True, action="always") as caught:
        index = choose_device(survey.devices, rig.wanted)
    yield from (Fact("Warning", str(each.message)) for each in caught or ())
    from vsgpy.gpu.vulkan.details import details_of  # it needs the loader

    info, details = survey.devices[index][0], details_of(index)
    yield Fact("Chosen", f"{index}: {info.name}")
    yield Fact("Driver", f"{info.driver}; {details.identity}")
    limits = asdict(info.limits) | {"depth_format": info.depth_format.name} | details.limits
    yield Fact("Limits", ", ".join(f"{name}={str(value).replace(' ', '')}" for name, value in limits.items()))
    yield Fact("Features", ", ".join(details.features))
    yield heaps_of(info)
    for number, (flags, heap) in enumerate(info.memory_types):
        yield Fact(
            f"  type {number}",
            f"heap {heap}: {', '.join(str(flag.name).lower() for flag in flags) or 'plain'}",
        )
    yield from (Fact(f"Queues {number}", family) for number, family in enumerate(details.queue_families))


def listed(devices: list[tuple[DeviceInfo, str | None]]) -> Iterator[Fact]:
    for index, (info, problem) in enumerate(devices):
        yield Fact(
            f"Device {index}",
            f"{info.name} ({info.kind}, {info.driver})" + (f": {problem}" if problem else ""),
        )


def heaps_of(info: DeviceInfo) -> Fact:
    local, heaps = info.local_heaps, enumerate(info.heap_sizes)
    sizes = (f"{size / 2**30:.2f} GiB {'local' if heap in local else 'host'}" for heap, size in heaps)
    return Fact("Memory", ", ".join(sizes))


def open_device(rig: Rig) -> Iterator[Finding]:
    rig.device.wait_idle()
    yield from ()


def close_device(rig: Rig) -> Iterator[Finding]:
    yield Finding("allocations left", rig.device.allocation_count)
    rig.device.close()


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "unknown"
