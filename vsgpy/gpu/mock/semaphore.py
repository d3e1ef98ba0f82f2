"""Binary semaphores, followed in the order in which signals and waits are submitted."""

from vsgpy.gpu.mock.state import DeviceState, MockResource, require


class MockSemaphore(MockResource):
    kind = "semaphore"

    def __init__(self, state: DeviceState) -> None:
        super().__init__(state)
        self.signal: tuple[int, ...] | None = None  # by queue, the serial numbers that a wait comes after
        self.presenting = False

    def check_waitable(self) -> tuple[int, ...]:
        require(self.signal is not None, "semaphore not signalled: it is waited for with no signal pending")
        return self.signal or ()

    def check_signallable(self) -> None:
        require(self.signal is None, "semaphore signalled twice: nothing has waited for its last signal")
        require(
            not self.presenting,
            "present semaphore reused: its image has not been acquired again; keep one for each image",
        )

    def release(self) -> None:
        require(
            self.state.lost or not self.presenting,
            "in use: cannot destroy this semaphore while a presentation waits for it; call wait_idle first",
        )
