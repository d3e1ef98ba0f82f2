"""The off-screen render target."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Self

from vsgpy.errors import DeviceError
from vsgpy.gpu.opening import DeviceChoice, device_for
from vsgpy.gpu.protocol import Fence, Image
from vsgpy.gpu.types import Array, ImageSpec, ImageUsage, Layout
from vsgpy.memory.allocation import OwnedImages
from vsgpy.record.capture import Capture
from vsgpy.record.graph import Pass, Transients
from vsgpy.record.outputs import OUTPUTS, checked_outputs
from vsgpy.record.passes.read_back import on_host, read_back
from vsgpy.record.picture import reserve_attachments
from vsgpy.record.target import Acquired, checked_pass_spec, checked_size
from vsgpy.scene.texture import RenderedTexture

_USAGE = ImageUsage.COLOR_ATTACHMENT | ImageUsage.SAMPLED | ImageUsage.TRANSFER_SRC


class Framebuffer:
    """A picture on a device, to `read` into numpy or to use as a `texture`.

    Depth, normal and id have one sample, and their images are made on first use.

    device: a Device to share, or what `open_device` takes to open one that closes with this
    readback: False saves copying each frame to the host, for a picture that is only sampled
    """

    pixel_scale = 1.0
    frame_time: float | None = None  # as a Window's, for a picture of colour alone

    def __init__(
        self, width: int, height: int, samples: int = 4, device: DeviceChoice = None, *, readback: bool = True
    ) -> None:
        size = checked_size(width, height)
        self.closed = self.drawn = False
        self._readback = readback
        self._spare_captures: list[Capture] = []
        self._filled_captures: set[Capture] = set()  # all that have buffers
        self._texture: RenderedTexture | None = None
        self._outputs: tuple[str, ...] = ()
        self._acquired: dict[Capture, Acquired] = {}  # for the present outputs
        with ExitStack() as owner:
            self.device, opened = device_for(device)
            if opened:
                owner.callback(self.device.close)
            self.pass_spec = checked_pass_spec(self.device, OUTPUTS["color"].format, samples)
            self.color_image, self.transients, self._sized = self._new_images(size)
            self._owner = owner.pop_all()
        self._capture = Capture(self.device, self.size)
        self.outputs = ("color",)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in pixels. Assigning a pair calls `resize`."""
        return self.transients.size

    @size.setter
    def size(self, size: tuple[int, int]) -> None:
        self.resize(*size)

    @property
    def outputs(self) -> tuple[str, ...]:
        """What the next frame draws, of "color", "depth", "normal", "id" and "linear"."""
        return self._outputs

    @outputs.setter
    def outputs(self, outputs: Iterable[str]) -> None:
        if outputs != self._outputs:
            names = checked_outputs(outputs)
            self.results: dict[str, Layout | None] = {"color": Layout.SHADER_READ} if "color" in names else {}
            self.results |= dict.fromkeys(map(on_host, names if self._readback else ()))
            self._outputs, self._acquired = names, {}

    @property
    def texture(self) -> RenderedTexture:
        """Its picture, for materials in another view. That view's task is submitted after this one's."""
        if self._texture is None:
            self._texture = RenderedTexture(self, self.size)
        return self._texture

    def resize(self, width: int, height: int) -> None:
        """Call it between frames. There is no picture until the next one. If it fails, nothing has changed."""
        size = checked_size(width, height)
        self.require_open()
        if size == self.size:
            return
        self.device.wait_idle()
        outgrown_images = self._sized
        self.color_image, self.transients, self._sized = self._new_images(size)
        outgrown_images.close()
        if self._texture is not None:
            self._texture.follow_source()
        self.drawn, self._acquired = False, {}
        outgrown, self._spare_captures = [self._capture, *self._spare_captures], []
        self._capture = Capture(self.device, size)
        for capture in outgrown:
            self._discard(capture)

    def read(self, output: str = "color") -> Array:
        """Wait for the last frame, and return a copy of one output, as a `Frame` has it, top row first."""
        self.require_open()
        if output not in self._capture.outputs:
            raise DeviceError(f"no {output!r} to read: it takes a frame, with that output and readback on")
        return self._capture.read(output)

    def take_capture(self) -> Capture:
        """Keep the last frame's outputs from later frames, until `return_capture`."""
        capture = self._capture
        self._capture = (
            self._spare_captures.pop() if self._spare_captures else Capture(self.device, self.size)
        )
        return capture

    def return_capture(self, capture: Capture) -> None:
        capture.outputs = ()
        if capture.size != self.size:
            self._discard(capture)
        elif self._capture.buffers:
            self._spare_captures.append(capture)
        else:
            self._capture = capture

    def require_open(self) -> None:
        if self.closed:
            raise DeviceError("the framebuffer is closed")
        self.device.require_open()

    def last_passes(self, opaque: bool) -> list[Pass]:
        """Over an opaque background, premultiplied colour is straight colour."""
        names = self._outputs if self._readback else ()
        return [
            each for name in names for each in read_back(name, self.size, not (opaque and name == "color"))
        ]

    def prepare(self) -> bool:
        self.require_open()
        if self._capture not in self._acquired:
            names = self._outputs if self._readback else ()
            self._filled_captures.add(self._capture)
            buffers = {on_host(name): self._capture.reserve(name).buffer for name in names}
            self._acquired[self._capture] = Acquired({"color": self.color_image, **buffers})
        return True

    def acquire(self) -> Acquired:
        return self._acquired[self._capture]

    def submitted(self, fence: Fence) -> None:
        self._capture.fence, self._capture.outputs = fence, self._outputs if self._readback else ()
        self.drawn |= "color" in self._outputs

    def present(self) -> None:
        """There is nowhere to present it."""

    def close(self) -> None:
        """Wait for the device and free the images. A device that it opened closes too. Closing twice is harmless."""
        if not self.closed:
            self.closed, self._texture = True, None
            if not self.device.closed:
                with suppress(DeviceError):  # a lost device is as good as idle
                    self.device.wait_idle()
            while self._filled_captures:
                self._filled_captures.pop().destroy()
            self._sized.close()
            self._owner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _new_images(self, size: tuple[int, int]) -> tuple[Image, Transients, ExitStack]:
        """The picture, what passes borrow, and the owner of both."""
        if max(size) > (largest := self.device.info.limits.max_image_size):
            raise ValueError(f"width and height can be at most {largest} on {self.device.info.name}")
        with ExitStack() as owner:
            color = OwnedImages(self.device, [ImageSpec(*size, OUTPUTS["color"].format, _USAGE)])
            owner.callback(color.destroy)
            transients = Transients(self.device, size)
            owner.callback(transients.destroy)
            reserve_attachments(transients, self.pass_spec)
            return color.images[0], transients, owner.pop_all()

    def _discard(self, capture: Capture) -> None:
        self._filled_captures.discard(capture)
        capture.destroy()
