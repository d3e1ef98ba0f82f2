"""Releases that wait until the device has finished with what they release."""

from collections import deque
from collections.abc import Callable

from vsgpy.gpu.protocol import Fence


class Retirement:
    def __init__(self) -> None:
        self.unsealed: list[Callable[[], None]] = []
        self._sealed: deque[tuple[Fence | None, list[Callable[[], None]]]] = deque()

    def defer(self, release: Callable[[], None]) -> None:
        self.unsealed.append(release)

    def seal(self, fence: Fence | None) -> None:
        """`fence` covers all work that may use what has been deferred so far."""
        if self.unsealed:
            self._sealed.append((fence, self.unsealed))
            self.unsealed = []

    def collect(self, idle: bool = False) -> None:
        """Run the releases whose fence is done; if the device is `idle`, all of them."""
        if idle:
            self.seal(None)
        while self._sealed:
            fence, releases = self._sealed[0]
            if not (idle or fence is None or fence.done()):
                return
            while releases:
                releases.pop(0)()
            self._sealed.popleft()

    def __bool__(self) -> bool:
        return bool(self.unsealed or self._sealed)
