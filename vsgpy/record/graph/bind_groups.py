"""The bind groups of one command buffer, kept from each recording of it to the next."""

from collections.abc import Sequence

from vsgpy.gpu.descriptors import BindGroupLayout, Bound
from vsgpy.gpu.protocol import Device, Resource


class BindGroups:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._used: dict[object, Resource] = {}
        self._spare: dict[object, Resource] = {}

    def get(self, layout: BindGroupLayout, entries: Sequence[Bound]) -> Resource:
        if (group := self._used.get(key := (layout, *entries))) is None:
            spare = key in self._spare
            group = self._spare.pop(key) if spare else self._device.create_bind_group(layout, entries)
            self._used[key] = group
        return group

    def start_again(self) -> None:
        """Before each recording, once the last has finished. Those that the last did not use are destroyed."""
        while self._spare:
            self._spare.popitem()[1].destroy()
        self._spare, self._used = self._used, {}

    def destroy(self) -> None:
        self.start_again()
        self.start_again()
