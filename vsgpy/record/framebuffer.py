"""The off-screen render target."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Self

from vsgpy.compile.interface import MEASUREMENTS
from vsgpy.errors import DeviceError
from vsgpy.gpu.opening import DeviceChoice, device_for
from vsgpy.gpu.protocol import CommandBuffer, Fence, Image, Resource
from vsgpy.gpu.types import Array, BufferUsage, Format, ImageSpec, ImageUsage, Layout, PassSpec
from vsgpy.memory.allocation import HostBuffer, Need, OwnedImage
from vsgpy.record.attachments import AcquiredImage, checked_samples, checked_size, make_framebuffers
from vsgpy.record.capture import PIXELS, Capture
from vsgpy.scene.texture import RenderedTexture

_USAGE = ImageUsage.COLOR_ATTACHMENT | ImageUsage.SAMPLED | ImageUsage.TRANSFER_SRC


def checked_outputs(outputs: Iterable[str]) -> tuple[str, ...]:
    """In their standard order."""
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    if not names or not all(name in PIXELS for name in names):
        raise ValueError(f"outputs must be one or more of {', '.join(map(repr, PIXELS))}, not {outputs!r}")
    return tuple(name for name in PIXELS if name in names)


class Framebuffer:
    """A picture on a device, to `read` into numpy or to use as a `texture`.

    Depth, normal and id are drawn by a second pass, with one sample. Their images are made on first use.

    device: a Device to share, or what `open_device` takes to open one that closes with this
    readback: False saves copying each frame to the host, for a picture that is only sampled
    """

    pixel_scale = 1.0

    def __init__(
        self, width: int, height: int, samples: int = 4, device: DeviceChoice = None, *, readback: bool = True
    ) -> None:
        self.size = checked_size(width, height)
        self.closed = self.drawn = False
        self._readback = readback
        self._capture = Capture(self.size)
        self._spare_captures: list[Capture] = []
        self._texture: RenderedTexture | None = None
        self._images: dict[str, Image] = {}
        self._framebuffers: dict[PassSpec, Resource] = {}
        self._owner = ExitStack()
        try:
            self.device, opened = device_for(device)
            if opened:
                self._owner.callback(self.device.close)
            self.pass_spec = PassSpec(
                Format.RGBA8_SRGB, checked_samples(self.device, samples), presents=False
            )
            if max(self.size) > (largest := self.device.info.limits.max_image_size):
                raise ValueError(f"width and height can be at most {largest} on {self.device.info.name}")
            self.color_image = self._image("color", Format.RGBA8_SRGB)
            (framebuffer,) = make_framebuffers(self.device, self.pass_spec, [self.color_image], self._owner)
        except BaseException:
            self._owner.close()
            raise
        self._framebuffers[self.pass_spec] = framebuffer
        self._outputs: tuple[str, ...] = ("color",)
        self.passes = [self.pass_spec]

    @property
    def outputs(self) -> tuple[str, ...]:
        """What the next frame draws, of "color", "depth", "normal" and "id"."""
        return self._outputs

    @outputs.setter
    def outputs(self, outputs: Iterable[str]) -> None:
        if outputs != self._outputs:
            names = checked_outputs(outputs)
            formats = [MEASUREMENTS[name] for name in names if name != "color"]
            self.passes = [self.pass_spec] if "color" in names else []
            if formats:
                self.passes.append(PassSpec(formats[0], 1, False, tuple(formats[1:])))
            self._outputs = names

    @property
    def texture(self) -> RenderedTexture:
        """Its picture, for materials in another view. That view's task is submitted after this one's."""
        if self._texture is None:
            self._texture = RenderedTexture(self, self.size)
        return self._texture

    def read(self, output: str = "color") -> Array:
        """Wait for the last frame, and return a copy of one output, as a `Frame` has it, top row first."""
        self.require_open()
        if output not in self._capture.outputs:
            raise DeviceError(f"no {output!r} to read: it takes a frame, with that output and readback on")
        return self._capture.read(output)

    def take_capture(self) -> Capture:
        """Keep the last frame's outputs from later frames, until `return_capture`."""
        capture = self._capture
        self._capture = self._spare_captures.pop() if self._spare_captures else Capture(self.size)
        return capture

    def return_capture(self, capture: Capture) -> None:
        capture.outputs = ()
        if self._capture.buffers:
            self._spare_captures.append(capture)
        else:
            self._capture = capture

    def require_open(self) -> None:
        if self.closed:
            raise DeviceError("the framebuffer is closed")
        self.device.require_open()

    def prepare(self) -> bool:
        self.require_open()
        if self.passes[-1] not in self._framebuffers:
            self._make_measuring_framebuffer(self.passes[-1])
        for name in self._outputs if self._readback else ():
            if name not in self._capture.buffers:
                size = self.size[0] * self.size[1] * PIXELS[name].itemsize
                buffer = HostBuffer(self.device, size, BufferUsage.TRANSFER_DST, Need.READBACK)
                self._owner.callback(buffer.destroy)
                self._capture.buffers[name] = buffer
        return True

    def acquire(self) -> AcquiredImage:
        return AcquiredImage([self._framebuffers[spec] for spec in self.passes])

    def record_after_pass(self, commands: CommandBuffer) -> None:
        if self._readback:
            commands.barrier_before_transfer()  # the last frame may still be copying to the same buffers
            for name in self._outputs:
                image = self._images[name]
                commands.transition(image, Layout.SHADER_READ, Layout.TRANSFER_SRC)
                commands.copy_image_to_buffer(image, self._capture.buffers[name].buffer)
                commands.transition(image, Layout.TRANSFER_SRC, Layout.SHADER_READ)
            commands.barrier_after_transfer()

    def recipe(self) -> object:
        return self._capture, self._outputs

    def submitted(self, fence: Fence) -> None:
        self._capture.fence, self._capture.outputs = fence, self._outputs if self._readback else ()
        self.drawn |= "color" in self._outputs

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

    def _image(self, name: str, format: Format, usage: ImageUsage = _USAGE) -> Image:
        if name not in self._images:
            owned = OwnedImage(self.device, ImageSpec(*self.size, format, usage))
            self._owner.callback(owned.destroy)
            self._images[name] = owned.image
        return self._images[name]

    def _make_measuring_framebuffer(self, spec: PassSpec) -> None:
        first, *more = (self._image(name, MEASUREMENTS[name]) for name in self._outputs if name != "color")
        depth_buffer = self._image("depth buffer", Format.DEPTH32_FLOAT, ImageUsage.DEPTH_ATTACHMENT)
        self._framebuffers[spec] = self.device.create_framebuffer(spec, first, depth_buffer, None, more)
        self._owner.callback(self._framebuffers[spec].destroy)
