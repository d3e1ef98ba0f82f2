"""What every render target has besides its colour images."""

import operator
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from vsgpy.gpu.protocol import Device, Image, Resource
from vsgpy.gpu.types import Format, ImageSpec, ImageUsage, PassSpec
from vsgpy.memory.allocation import OwnedImage


class AcquiredImage(NamedTuple):
    framebuffers: Sequence[Resource]
    wait: Sequence[Resource] = ()
    signal: Sequence[Resource] = ()


def checked_size(width: int, height: int) -> tuple[int, int]:
    for name, side in (("width", width), ("height", height)):
        if not hasattr(side, "__index__") or side < 1:
            raise ValueError(f"{name} must be a whole number of pixels, at least 1, not {side!r}")
    return operator.index(width), operator.index(height)


def checked_samples(device: Device, samples: int) -> int:
    counts = device.info.limits.sample_counts
    if samples not in counts:
        raise ValueError(f"samples must be one of {counts} on {device.info.name}, not {samples!r}")
    return int(samples)


def make_framebuffers(
    device: Device, spec: PassSpec, colors: Sequence[Image], owner: ExitStack
) -> list[Resource]:
    """One for each colour image. They share depth and samples, and all is destroyed when `owner` closes."""
    width, height = colors[0].spec[:2]

    def attachment(format: Format, usage: ImageUsage) -> Image:
        owned = OwnedImage(device, ImageSpec(width, height, format, usage, samples=spec.samples))
        owner.callback(owned.destroy)
        return owned.image

    depth = attachment(Format.DEPTH32_FLOAT, ImageUsage.DEPTH_ATTACHMENT)
    multisampled = attachment(spec.color_format, ImageUsage.COLOR_ATTACHMENT) if spec.samples > 1 else None
    framebuffers = []
    for color in colors:
        framebuffers.append(device.create_framebuffer(spec, color, depth, multisampled))
        owner.callback(framebuffers[-1].destroy)
    return framebuffers
