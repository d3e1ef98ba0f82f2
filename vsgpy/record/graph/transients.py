"""The images and buffers that a target lends to its passes."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from vsgpy.gpu.descriptors import FramebufferSpec
from vsgpy.gpu.protocol import Buffer, Device, Image, Resource
from vsgpy.gpu.types import DEPTH_FORMATS, BufferUsage, Format, ImageSpec, ImageUsage
from vsgpy.memory.allocation import OwnedBuffer, OwnedImages

_BUFFER_USAGE = BufferUsage.STORAGE | BufferUsage.INDIRECT | BufferUsage.TRANSFER_DST


class TransientImage(NamedTuple):
    """Describes an image that a `Pass` `creates`. vsgpy makes it as large as the target, and it lasts for one frame.

    resolves_to: the image that takes the mean of its samples, after the last pass that draws to it

    The rest is for the built-in passes: another `size`; `mipmaps`, which are made before it is read; and `kept`, for
    an image that is lent to no other name, and so can hold something from one frame to the next.
    """

    format: Format
    samples: int = 1
    resolves_to: str | None = None
    size: tuple[int, int] | None = None
    mipmaps: bool = False
    kept: bool = False


class TransientBuffer(NamedTuple):
    """Describes a buffer of `size` bytes that a `Pass` `creates`."""

    size: int


class Transients:
    """What it has made it keeps, until the device is idle and it is told to `destroy` it all."""

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self.size, self._device = size, device
        self.keeper: object = None  # whose frames the kept images hold
        self._images: dict[TransientImage, list[Image]] = {}
        self._buffers: dict[str, Buffer] = {}
        self._framebuffers: dict[FramebufferSpec, Resource] = {}
        self._owner = ExitStack()

    def lend_images(self, wanted: Mapping[str, tuple[TransientImage, range]]) -> dict[str, Image]:
        """An image for each name. Alike ones whose ranges of steps do not meet get the same."""
        free_after: dict[TransientImage, list[int]] = {}
        places = {}
        for name, (image, steps) in sorted(wanted.items(), key=lambda item: item[1][1].start):
            stops = free_after.setdefault(kind := image._replace(resolves_to=None), [])
            place = next((index for index, stop in enumerate(stops) if stop <= steps.start), len(stops))
            stops[place : place + 1], places[name] = [steps.stop], (kind, place)
        self._make_images(
            [kind for kind, stops in free_after.items() for _ in stops[len(self._images.get(kind, ())) :]]
        )
        return {name: self._images[kind][place] for name, (kind, place) in places.items()}

    def lend_buffer(self, name: str, size: int) -> Buffer:
        """One that is outgrown stays, since a frame in flight may use it; so sizes are rounded well up."""
        if name not in self._buffers or self._buffers[name].size < size:
            grown = max(size, 2 * self._buffers[name].size) if name in self._buffers else size
            owned = OwnedBuffer(self._device, grown, _BUFFER_USAGE)
            self._owner.callback(owned.destroy)
            self._buffers[name] = owned.buffer
        return self._buffers[name]

    def framebuffer(self, spec: FramebufferSpec) -> Resource:
        if (framebuffer := self._framebuffers.get(spec)) is None:
            framebuffer = self._framebuffers[spec] = self._device.create_framebuffer(spec)
            self._owner.callback(framebuffer.destroy)
        return framebuffer

    def destroy(self) -> None:
        self._images, self._buffers, self._framebuffers, self.keeper = {}, {}, {}, None
        self._owner.close()

    def _make_images(self, kinds: Sequence[TransientImage]) -> None:
        if kinds:
            owned = OwnedImages(self._device, [_spec(kind, kind.size or self.size) for kind in kinds])
            self._owner.callback(owned.destroy)
            for kind, image in zip(kinds, owned.images, strict=True):
                self._images.setdefault(kind, []).append(image)


def _spec(kind: TransientImage, size: tuple[int, int]) -> ImageSpec:
    usage = ImageUsage.DEPTH_ATTACHMENT | ImageUsage.SAMPLED
    if kind.format not in DEPTH_FORMATS:
        usage = ImageUsage.COLOR_ATTACHMENT
        usage |= ImageUsage.SAMPLED | ImageUsage.TRANSFER_SRC if kind.samples == 1 else 0
        usage |= ImageUsage.TRANSFER_DST if kind.mipmaps else 0
    return ImageSpec(*size, kind.format, usage, max(size).bit_length() if kind.mipmaps else 1, kind.samples)
