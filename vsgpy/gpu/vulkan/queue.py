"""Queues, and the fences of their submissions."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Any

from vsgpy.gpu.protocol import CommandBuffer, Fence, Resource
from vsgpy.gpu.vulkan.api import check, ffi, lib, query, struct
from vsgpy.gpu.vulkan.owner import Owner

_WAIT_NANOSECONDS = 100_000_000  # a wait returns to Python this often, so that Ctrl+C is heard


class VulkanQueue:
    def __init__(self, owner: Owner, family: int) -> None:
        self.family = family
        self.handle = query(lib.vkGetDeviceQueue, "VkQueue", owner.handle, family, 0)
        self.last_fence: Fence | None = None
        self.lock = threading.RLock()
        self._owner = owner
        self._running: deque[Any] = deque()  # one-item VkFence arrays, oldest first
        self._spare: list[Any] = []
        self._finished = 0
        self._info = struct("VkSubmitInfo", commandBufferCount=1, pCommandBuffers=[ffi.NULL])

    def submit(
        self, commands: CommandBuffer, wait: Sequence[Resource] = (), signal: Sequence[Resource] = ()
    ) -> Fence:
        with self.lock:
            device, info = self._owner.handle, self._info
            if wait or signal:
                info = struct(
                    "VkSubmitInfo",
                    waitSemaphoreCount=len(wait),
                    pWaitSemaphores=[semaphore.handle for semaphore in wait],
                    pWaitDstStageMask=[lib.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT] * len(wait),
                    commandBufferCount=1,
                    pCommandBuffers=[ffi.NULL],
                    signalSemaphoreCount=len(signal),
                    pSignalSemaphores=[semaphore.handle for semaphore in signal],
                )
            info.pCommandBuffers[0] = commands.handle
            if not self._spare:
                self.reach(self._finished + len(self._running), 0)
            if self._spare:
                fence = self._spare.pop()
                check(lib.vkResetFences(device, 1, fence), "resetting a fence")
            else:
                fence = ffi.new("VkFence[]", [self._owner.make("Fence").handle])
            check(lib.vkQueueSubmit(self.handle, 1, info, fence[0]), "submitting work")
            self._running.append(fence)
            self._owner.submit_count += 1
            self.last_fence = VulkanFence(self, self._finished + len(self._running))
            return self.last_fence

    def reach(self, serial: int, nanoseconds: int) -> bool:
        """Whether the first `serial` submissions have finished, waiting so long for each."""
        if self._finished >= serial or self._owner.closed:
            return True
        with self.lock:
            while self._finished < serial:
                result = lib.vkWaitForFences(self._owner.handle, 1, self._running[0], True, nanoseconds)
                if check(result, "waiting for it to finish") == lib.VK_TIMEOUT:
                    return False
                self._spare.append(self._running.popleft())
                self._finished += 1
        return True


class VulkanFence:
    """A place in a queue's order, so it stays valid after its VkFence is reused."""

    __slots__ = ("_queue", "_serial")

    def __init__(self, queue: VulkanQueue, serial: int) -> None:
        self._queue, self._serial = queue, serial

    def done(self) -> bool:
        return self._queue.reach(self._serial, 0)

    def wait(self) -> None:
        while not self._queue.reach(self._serial, _WAIT_NANOSECONDS):
            pass
