"""The on-screen render target, apart from the window system."""

from collections import deque
from contextlib import ExitStack, suppress
from types import MappingProxyType
from typing import Self

from vsgpy.errors import DeviceError
from vsgpy.gpu.opening import DeviceChoice, device_for
from vsgpy.gpu.protocol import Fence, Resource, Surface
from vsgpy.gpu.types import Layout
from vsgpy.record.graph import Pass, Transients
from vsgpy.record.picture import reserve_attachments
from vsgpy.record.target import Acquired, checked_pass_spec
from vsgpy.scene.setting import Setting, number_in, or_none

FRAME_TIME = 1 / 30


class SwapchainTarget:
    """Follows its surface through resizing and minimising. `stale` asks for a frame.

    `starved` says that the last frame was dropped because the display had no image free, as it may not while
    the window is hidden.
    """

    pixel_scale = 1.0
    frame_time = Setting(or_none(number_in(1e-4, 1e4)))
    results = MappingProxyType({"color": Layout.PRESENT})

    def __init__(
        self,
        surface: Surface,
        samples: int = 4,
        device: DeviceChoice = None,
        frame_time: float | None = FRAME_TIME,
    ) -> None:
        self.frame_time, self.closed = frame_time, False
        self.stale, self.starved = True, False
        self._surface = surface
        self._built_for = (0, 0)
        self._sized = ExitStack()
        self._built = False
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
            self.pass_spec = checked_pass_spec(self.device, self._swapchain.format, samples)
            self.transients = Transients(self.device, (0, 0))
            self._owner = owner.pop_all()

    @property
    def size(self) -> tuple[int, int]:
        """In pixels."""
        return self._swapchain.size if self._built else self._surface.pixel_size()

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
        return self._built

    def acquire(self) -> Acquired | None:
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
        return Acquired({"color": self._swapchain.images[index]}, [semaphore], [self._rendered[index]])

    def last_passes(self, opaque: bool) -> list[Pass]:
        return []

    def submitted(self, fence: Fence) -> None:
        assert self._held is not None
        (self._to_present, semaphore), self._held = self._held, None
        self._available.append((semaphore, fence))

    def present(self) -> None:
        index, self._to_present = self._to_present, None
        if index is not None and not self._swapchain.present(index, self._rendered[index]):
            self.stale = True

    def close(self) -> None:
        """Wait for the device and free the swapchain. Closing twice is harmless."""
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
        self._built, self.stale = False, True
        self._available.clear()
        self._sized.close()
        if self._swapchain.rebuild():
            self._rendered = [self._new_semaphore() for _ in self._swapchain.images]
            self.transients = Transients(self.device, self._swapchain.size)
            self._sized.callback(self.transients.destroy)
            reserve_attachments(self.transients, self.pass_spec)
            self._built, self.stale = True, False

    def _new_semaphore(self) -> Resource:
        semaphore = self.device.create_semaphore()
        self._sized.callback(semaphore.destroy)
        return semaphore
