"""The off-screen render target."""

from contextlib import ExitStack, suppress
from typing import Self

import numpy as np

from vsgpy.errors import DeviceError
from vsgpy.gpu.opening import DeviceChoice, device_for
from vsgpy.gpu.protocol import CommandBuffer, Fence
from vsgpy.gpu.types import Array, BufferUsage, Format, ImageSpec, ImageUsage, Layout, PassSpec
from vsgpy.memory.allocation import HostBuffer, Need, OwnedImage
from vsgpy.record.alpha import unpremultiply
from vsgpy.record.attachments import AcquiredImage, checked_samples, checked_size, make_framebuffers
from vsgpy.scene.texture import RenderedTexture

_USAGE = ImageUsage.COLOR_ATTACHMENT | ImageUsage.SAMPLED | ImageUsage.TRANSFER_SRC


class Framebuffer:
    """A picture on a device, to `read` into numpy or to use as a `texture`.

    device: a Device to share, or what `open_device` takes to open one that closes with this
    readback: False saves copying each frame to the host, for a picture that is only sampled
    """

    pixel_scale = 1.0

    def __init__(
        self, width: int, height: int, samples: int = 4, device: DeviceChoice = None, *, readback: bool = True
    ) -> None:
        self.size = checked_size(width, height)
        self.closed = self.drawn = False
        self._fence: Fence | None = None
        self._readback: HostBuffer | None = None
        self._texture: RenderedTexture | None = None
        with ExitStack() as owner:
            self.device, opened = device_for(device)
            if opened:
                owner.callback(self.device.close)
            self.pass_spec = PassSpec(
                Format.RGBA8_SRGB, checked_samples(self.device, samples), presents=False
            )
            if max(self.size) > (largest := self.device.info.limits.max_image_size):
                raise ValueError(f"width and height can be at most {largest} on {self.device.info.name}")
            color = OwnedImage(self.device, ImageSpec(*self.size, Format.RGBA8_SRGB, _USAGE))
            owner.callback(color.destroy)
            self.color_image = color.image
            self._image = AcquiredImage(make_framebuffers(self.device, self.pass_spec, [color.image], owner)[0])
            if readback:
                size = self.size[0] * self.size[1] * 4
                self._readback = HostBuffer(self.device, size, BufferUsage.TRANSFER_DST, Need.READBACK)
                owner.callback(self._readback.destroy)
            self._owner = owner.pop_all()

    @property
    def texture(self) -> RenderedTexture:
        """Its picture, for materials in another view. That view's task is submitted after this one's."""
        if self._texture is None:
            self._texture = RenderedTexture(self, self.size)
        return self._texture

    def read(self, opaque: bool = False) -> Array:
        """Wait for the last frame, and return a copy: (h, w, 4) uint8, sRGB, straight alpha, top row first.

        `opaque` promises that the background is, which spares looking for translucent pixels.
        """
        self.prepare()
        if self._readback is None or self._fence is None:
            raise DeviceError(
                "there is nothing to read: " + ("no frame yet" if self._readback else "readback is off")
            )
        self._fence.wait()
        self._readback.invalidate()
        pixels: Array = np.array(self._readback.bytes).reshape(self.size[1], self.size[0], 4)
        if not opaque:
            unpremultiply(pixels)
        return pixels

    def prepare(self) -> bool:
        if self.closed or self.device.closed:
            raise DeviceError(f"the {'framebuffer' if self.closed else 'device'} is closed")
        return True

    def acquire(self) -> AcquiredImage:
        return self._image

    def record_after_pass(self, commands: CommandBuffer) -> None:
        if self._readback is not None:
            commands.barrier_before_transfer()  # the last frame may still be copying to the same buffer
            commands.transition(self.color_image, Layout.SHADER_READ, Layout.TRANSFER_SRC)
            commands.copy_image_to_buffer(self.color_image, self._readback.buffer)
            commands.transition(self.color_image, Layout.TRANSFER_SRC, Layout.SHADER_READ)
            commands.barrier_after_transfer()

    def submitted(self, fence: Fence) -> None:
        self._fence, self.drawn = fence, True

    def present(self) -> None:
        """There is nowhere to present it."""

    def close(self) -> None:
        if not self.closed:
            self.closed, self._texture = True, None
            if not self.device.closed:
                with suppress(DeviceError):  # a lost device is as good as idle
                    self.device.wait_idle()
            self._owner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
