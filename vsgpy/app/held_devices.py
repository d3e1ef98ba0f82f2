"""Taking the guards of all of a viewer's devices at once."""

from collections.abc import Iterable

from vsgpy.compile import DeviceResources
from vsgpy.errors import DeviceError


class HeldDevices:
    """A re-entrant context manager. What is uploaded inside it is this viewer's, and is counted."""

    def __init__(self) -> None:
        self.uploaded_bytes = 0
        self.closed = False
        self._devices: list[DeviceResources] = []
        self._depth = 0

    def hold(self, devices: Iterable[DeviceResources]) -> None:
        self._devices = sorted(devices, key=id)  # one order, so that two viewers cannot deadlock

    def __enter__(self) -> None:
        if self.closed:
            raise DeviceError("the viewer is closed")
        for resources in self._devices:
            resources.device.require_open()
        for taken, resources in enumerate(self._devices):
            try:
                resources.guard.__enter__()
            except BaseException:  # Ctrl+C while waiting for it
                _let_go(self._devices[:taken])
                raise
        self._depth += 1
        if self._depth == 1:
            self._count(-1)

    def __exit__(self, *exception: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._count(+1)
        _let_go(self._devices)

    def _count(self, sign: int) -> None:
        for resources in self._devices:
            self.uploaded_bytes += sign * resources.transfer.uploaded_bytes


def _let_go(devices: list[DeviceResources]) -> None:
    if devices:
        try:
            devices[-1].guard.__exit__()
        finally:
            _let_go(devices[:-1])
