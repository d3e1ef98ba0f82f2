"""What the objects of one mock device share, and the rules of their lifetimes."""

import threading
from collections import Counter
from typing import Any, ClassVar, TypeVar

from vsgpy.errors import DeviceError
from vsgpy.gpu.mock.profiles import Profile

GRAPHICS, TRANSFER = 0, 1  # queue families, which index every per-queue list
QUEUE_NAMES = ("graphics", "transfer")


class MisuseError(DeviceError):
    """A rule of Vulkan was broken. The message starts with the rule's name."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise MisuseError(message)


Owned = TypeVar("Owned", bound="MockResource")


class DeviceState:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.limits = profile.info.limits
        self.lock = threading.RLock()
        self.live: Counter[str] = Counter()
        self.heap_use = [0] * len(profile.info.heap_sizes)
        self.finished = [0, 0]  # the serial number of the last submission that ran
        self.lost = False
        self.closed = False

    def check_open(self) -> None:
        require(not self.closed, "use after free: the device is closed")

    def check_working(self) -> None:
        self.check_open()
        if self.lost:
            raise DeviceError("The device was lost. Open a new one.")

    def check_samples(self, samples: int) -> None:
        if samples not in self.limits.sample_counts:
            raise MisuseError(f"limit: sample count {samples} is not one of {self.limits.sample_counts}")

    def own(self, resource: object, expected: type[Owned]) -> Owned:
        """Narrow an argument to a live resource of this device."""
        if not isinstance(resource, expected) or resource.state is not self:
            raise MisuseError(f"foreign object: expected a {expected.kind} of this device, got {resource!r}")
        resource.check_alive()
        return resource


class MockResource:
    kind: ClassVar[str] = "resource"
    handle: Any = None
    dependencies: tuple["MockResource", ...] = ()  # what work that uses this one uses too

    def __init__(self, state: DeviceState, device_owned: bool = False) -> None:
        state.check_open()
        self.state = state
        self.device_owned = device_owned
        self.destroyed = False
        self.last_use = [0, 0]  # serial numbers
        if not device_owned:
            with state.lock:
                state.live[self.kind] += 1

    def check_alive(self) -> None:
        if self.destroyed or self.state.closed:
            self.state.check_open()
            raise MisuseError(f"use after free: this {self.kind} was destroyed")

    def check_usable(self) -> None:
        """Raise unless a command may refer to it."""
        self.check_alive()

    def check_idle(self, action: str) -> None:
        finished = self.state.finished
        busy = self.last_use[GRAPHICS] > finished[GRAPHICS] or self.last_use[TRANSFER] > finished[TRANSFER]
        if busy and not self.state.lost:
            raise MisuseError(f"in use: cannot {action} this {self.kind} while unfinished work uses it")

    def destroy(self) -> None:
        with self.state.lock:
            self.check_alive()
            if self.device_owned:
                raise MisuseError(f"not yours: this {self.kind} is destroyed with the object that made it")
            self.check_idle("destroy")
            self.release()
            self.destroyed = True
            self.state.live[self.kind] -= 1

    def release(self) -> None:
        """Give back what it holds. A subclass may still refuse, by raising."""
