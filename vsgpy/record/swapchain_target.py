"""The on-screen render target, apart from the window system."""

from collections import deque
from contextlib import ExitStack, suppress
from typing import Self

from vsgpy.errors import DeviceError
from vsgpy.gpu.opening import DeviceChoice, device_for
from vsgpy.gpu.protocol import CommandBuffer, Fence, Resource, Surface
from vsgpy.gpu.types import PassSpec
from vsgpy.record.attachments import AcquiredImage, checked_samples, make_framebuffers


class SwapchainTarget:
    """Follows its surface through resizing and minimising. `stale` asks for a frame.

    `starved` says that the last frame was dropped because the display had no image free, as it may not while
    the window is hidden.
    """

    pixel_scale = 1.0

    def __init__(self, surface: Surface, samples: int = 4, device: DeviceChoice = None) -> None:
        self.closed = False
        self.stale, self.starved = True, False
        self._surface = surface
        self._built_for = (0, 0)
        self._sized = ExitStack()
        self._framebuffers: list[Resource] = []
        self._rendered: list[Resource] = []  # by image: only its next acquire shows that a present is over
        self._available: deque[tuple[Resource, Fence | None]] = deque()
        self._held: tuple[int, Resource] | None = None  # an image acquired and not yet submitted
        self._to_present: int | None = None
        with ExitStack() as owner:
            self.device, opened = device_for(device, surface)
            if opened:
                owner.callback(self.device.close)
            self._swapchain = self.device.create_swapchain(surface)
            owner.callback(self._swapchain.destroy)
            self.pass_spec = PassSpec(
                self._swapchain.format, checked_samples(self.device, samples), presents=True
            )
            self.passes = [self.pass_spec]
            self._owner = owner.pop_all()

    @property
    def size(self) -> tuple[int, int]:
        """In pixels."""
        return self._swapchain.size if self._framebuffers else self._surface.pixel_size()

    def prepare(self) -> bool:
        if self.closed:
            raise DeviceError("the window is closed")
        self.present()  # if an exception cut the last frame short
        wanted = self._surface.pixel_size()
        if not all(wanted):
            return False
        if self._held is None and (self.stale or wanted != self._built_for):
            self._rebuild()
            self._built_for = wanted
        return bool(self._framebuffers)

    def acquire(self) -> AcquiredImage | None:
        if self._held is None:
            if self._available and (self._available[0][1] is None or self._available[0][1].done()):
                semaphore = self._available.popleft()[0]
            else:
                semaphore = self._new_semaphore()
            try:
                index, self.starved = self._swapchain.acquire(semaphore), False
            except TimeoutError:
                index, self.starved = None, True
            if index is None:
                self._available.appendleft((semaphore, None))
                self.stale |= not self.starved
                return None
            self._held = index, semaphore
        index, semaphore = self._held
        return AcquiredImage([self._framebuffers[index]], [semaphore], [self._rendered[index]])

    def record_after_pass(self, commands: CommandBuffer) -> None:
        """The pass leaves the image ready to present."""

    def recipe(self) -> object:
        return None

    def submitted(self, fence: Fence) -> None:
        assert self._held is not None
        (self._to_present, semaphore), self._held = self._held, None
        self._available.append((semaphore, fence))

    def present(self) -> None:
        index, self._to_present = self._to_present, None
        if index is not None and not self._swapchain.present(index, self._rendered[index]):
            self.stale = True

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            if not self.device.closed:
                with suppress(DeviceError):  # a lost device is as good as idle
                    self.device.wait_idle()
            self._sized.close()
            self._owner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _rebuild(self) -> None:
        self.device.wait_idle()
        self._framebuffers, self.stale = [], True
        self._available.clear()
        self._sized.close()
        if self._swapchain.rebuild():
            self._rendered = [self._new_semaphore() for _ in self._swapchain.images]
            self._framebuffers = make_framebuffers(
                self.device, self.pass_spec, self._swapchain.images, self._sized
            )
            self.stale = False

    def _new_semaphore(self) -> Resource:
        semaphore = self.device.create_semaphore()
        self._sized.callback(semaphore.destroy)
        return semaphore
