"""A swapchain that shows nothing and checks the semaphores around each image."""

from collections.abc import Sequence
from itertools import cycle

from vsgpy.gpu.mock.resources import MockImage
from vsgpy.gpu.mock.semaphore import MockSemaphore
from vsgpy.gpu.mock.state import GRAPHICS, DeviceState, MockResource, require
from vsgpy.gpu.protocol import Image, Resource, Surface
from vsgpy.gpu.types import Format, ImageSpec, ImageUsage

IMAGE_COUNT = 3
ACQUIRE_ORDER = (0, 1, 2, 1, 0, 2)  # not a rotation, which would forgive semaphores chosen by frame number


class Display:
    """What the swapchains of one device share."""

    def __init__(self) -> None:
        self.presented = 0
        self.swapchains: set[MockSwapchain] = set()


class SwapchainImage(MockImage):
    def __init__(self, state: DeviceState, spec: ImageSpec) -> None:
        super().__init__(state, spec, device_owned=True)
        self.acquired_with: MockSemaphore | None = None
        self.presented_with: MockSemaphore | None = None
        self.drawn = False  # since it was acquired

    def check_drawable(self, waits: Sequence[MockSemaphore]) -> None:
        semaphore = self.acquired_with
        require(semaphore, "not acquired: a swapchain image is drawn to before it is acquired")
        require(
            self.drawn or semaphore in waits or (semaphore and semaphore.signal is None),
            "not acquired: a swapchain image is drawn to with no wait for the semaphore of its acquire",
        )

    def finish_presenting(self) -> None:
        if self.presented_with is not None:
            self.presented_with.presenting = False
            self.presented_with = None


class MockSwapchain(MockResource):
    kind = "swapchain"

    def __init__(self, state: DeviceState, display: Display, surface: Surface) -> None:
        super().__init__(state)
        self.format = Format.BGRA8_SRGB
        self.size = (0, 0)
        self.images: Sequence[Image] = ()
        self.expired = False
        self._images: list[SwapchainImage] = []
        self._display = display
        self._surface = surface
        self._order = cycle(ACQUIRE_ORDER)
        display.swapchains.add(self)

    def _out_of_date(self) -> bool:
        return self.expired or not self._images or tuple(self._surface.pixel_size()) != self.size

    def finish_presenting(self) -> None:
        for image in self._images:
            image.finish_presenting()

    def _drop_images(self) -> None:
        for image in self._images:
            image.check_idle("destroy")
        self.finish_presenting()
        for image in self._images:
            image.destroyed = True
        self._images, self.images, self.size = [], (), (0, 0)

    def rebuild(self) -> bool:
        with self.state.lock:
            self.check_alive()
            self.state.check_working()
            self._drop_images()
            self.expired = False
            width, height = self._surface.pixel_size()
            if not width or not height:
                return False
            spec = ImageSpec(width, height, self.format, ImageUsage.COLOR_ATTACHMENT)
            self._images = [SwapchainImage(self.state, spec) for _ in range(IMAGE_COUNT)]
            self.images, self.size = tuple(self._images), (width, height)
            return True

    def acquire(self, signal: Resource) -> int | None:
        with self.state.lock:
            self.check_alive()
            self.state.check_working()
            semaphore = self.state.own(signal, MockSemaphore)
            semaphore.check_signallable()
            semaphore.check_idle("acquire with")
            if self._out_of_date():
                return None
            free = [index for index, image in enumerate(self._images) if image.acquired_with is None]
            require(free, "limit: every swapchain image is acquired already")
            index = next(index for index in self._order if index in free)
            image = self._images[index]
            image.finish_presenting()
            image.acquired_with, image.drawn = semaphore, False
            semaphore.signal = (0, 0)
            return index

    def present(self, index: int, wait: Resource) -> bool:
        with self.state.lock:
            self.check_alive()
            self.state.check_working()
            semaphore = self.state.own(wait, MockSemaphore)
            require(
                0 <= index < len(self._images) and self._images[index].acquired_with,
                f"not acquired: swapchain image {index} is presented before it is acquired",
            )
            image = self._images[index]
            after = semaphore.check_waitable()
            require(
                image.drawn and after[GRAPHICS] >= image.last_use[GRAPHICS],
                "not drawn: the semaphore of a presentation does not follow a pass that draws its image",
            )
            semaphore.signal, semaphore.presenting = None, True
            image.acquired_with, image.presented_with = None, semaphore
            if self._out_of_date():
                return False
            self._display.presented += 1
            return True

    def release(self) -> None:
        self._drop_images()
        self._display.swapchains.remove(self)
