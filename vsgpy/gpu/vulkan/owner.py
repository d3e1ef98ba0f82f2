"""Ownership of a VkDevice and of everything made from it."""

import os
import weakref
from collections.abc import Callable
from typing import Any

from vsgpy.errors import DeviceError
from vsgpy.gpu.vulkan.adapter import Adapter
from vsgpy.gpu.vulkan.api import NULL, create, lib, struct
from vsgpy.gpu.vulkan.instance import Instance

_owners: "weakref.WeakSet[Owner]" = weakref.WeakSet()


def _disown_all() -> None:
    for owner in _owners:
        owner.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)


class Owner:
    """Apart from VulkanDevice so that it can outlive it, and clean up after a program that forgot to close."""

    def __init__(self, instance: Instance, adapter: Adapter, handle: Any) -> None:
        self.instance, self.adapter = instance, adapter
        self._handle = handle
        self.live: dict[Owned, None] = {}
        self.allocation_count = 0
        self.submit_count = 0
        self.closed = False
        self._why_closed = "the device is closed"
        _owners.add(self)

    @property
    def handle(self) -> Any:
        self.require_open()
        return self._handle

    def require_open(self) -> None:
        if self.closed:
            raise DeviceError(self._why_closed)

    def disown(self) -> None:
        """A forked child has none of the driver's threads, so any use, even closing, would wait for ever."""
        self.closed, self.live = True, {}
        self._why_closed = "a device cannot be used after a fork; make a new Renderer in each process"

    def make(self, kind: str, **fields: Any) -> "Owned":
        """Create a Vk<kind> from the fields of its Vk<kind>CreateInfo."""
        info = struct(f"Vk{kind}CreateInfo", **fields)
        handle = create(getattr(lib, f"vkCreate{kind}"), self.handle, info, f"Vk{kind}")
        return Owned(self, handle, getattr(lib, f"vkDestroy{kind}"))

    def close(self) -> None:
        if self.closed:
            return
        lib.vkDeviceWaitIdle(self._handle)
        for resource in reversed(list(self.live)):
            resource.destroy()
        self.closed = True
        lib.vkDestroyDevice(self._handle, NULL)
        self.instance.destroy()


class Owned:
    """A handle that is destroyed once: by its user, or else with the device."""

    def __init__(self, owner: Owner, handle: Any, destructor: Callable[[Any, Any, Any], None]) -> None:
        self.owner, self.handle, self._destructor = owner, handle, destructor
        owner.live[self] = None

    def destroy(self) -> None:
        if self in self.owner.live:
            del self.owner.live[self]
            self._release()

    def _release(self) -> None:
        self._destructor(self.owner.handle, self.handle, NULL)
