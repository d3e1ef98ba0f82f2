"""Which of a machine's devices to use."""

import os
from collections.abc import Sequence

from vsgpy.errors import DeviceError
from vsgpy.gpu.remedies import NO_DRIVER
from vsgpy.gpu.types import DeviceInfo

_PREFERENCE = ("discrete", "integrated", "virtual", "other", "software")


def choose_device(devices: Sequence[tuple[DeviceInfo, str | None]], wanted: str | int | None = None) -> int:
    """The index of the best usable one among (device, why it is unusable) pairs.

    `wanted`, or else VSGPY_DEVICE, narrows the choice to an index, a kind, or part of a name.
    """
    if not devices:
        raise DeviceError(NO_DRIVER)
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
    return min(usable, key=lambda index: _PREFERENCE.index(devices[index][0].kind))


def _matches(selector: str, index: int, info: DeviceInfo) -> bool:
    # One digit is an index; more, as in 4090, are part of a name.
    if len(selector) == 1 and selector.isdecimal():
        return int(selector) == index
    return selector == info.kind or selector in info.name.lower()
