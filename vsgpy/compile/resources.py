"""All that the contexts on one device share."""

import operator
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from vsgpy.compile.geometry import GeometryStore
from vsgpy.compile.guard import Guard
from vsgpy.compile.pipelines import PipelineCache
from vsgpy.compile.textures import TextureStore
from vsgpy.errors import DeviceError, OutOfMemoryError
from vsgpy.gpu.protocol import Device
from vsgpy.memory import Budget, ImagePools, MemoryBufferPools, Retirement
from vsgpy.memory.compaction import plan_moves, wants_compaction
from vsgpy.transfer import TransferTask
from vsgpy.transfer.moves import move_ranges
from vsgpy.transfer.transfer_task import STAGING_BYTES

_shared: dict[Device, "DeviceResources"] = {}
_shared_lock = threading.RLock()


@dataclass(frozen=True)
class MemoryOptions:
    """On a shared device the smallest budget holds, and the first viewer decides the rest.

    budget: the most bytes that are reserved for geometry and textures
    staging_bytes: the size of the ring that uploads pass through
    compaction_bytes: the most that is moved in one frame, unless one range is larger
    buffer_pools: the strategy for geometry
    """

    budget: int | None = None
    staging_bytes: int = STAGING_BYTES
    compaction_bytes: int = 32 * 2**20
    buffer_pools: type[MemoryBufferPools] = MemoryBufferPools

    def __post_init__(self) -> None:
        if self.budget is not None and not 0 < self.budget < 2**63:
            raise ValueError(f"memory_budget must be a positive number of bytes, or None, not {self.budget}")
        if operator.index(self.compaction_bytes) < 1:
            raise ValueError(f"compaction_bytes must be positive, not {self.compaction_bytes}")


class DeviceResources:
    """Get one with `acquire`, give it back with `release`, and hold `guard` while using it."""

    def __init__(self, device: Device, options: MemoryOptions) -> None:
        self.device = device
        self.transfer = TransferTask(device, options.staging_bytes)
        self.guard = Guard()
        self.budget, self.retirement = Budget(), Retirement()
        self.geometry = GeometryStore(
            options.buffer_pools(device, self.budget, self.retirement), self.transfer
        )
        self.textures = TextureStore(ImagePools(device, self.budget, self.retirement), self.transfer)
        self.pipelines = PipelineCache(device)
        self._compaction_bytes = options.compaction_bytes
        self._users: list[MemoryOptions] = []

    @classmethod
    def acquire(cls, device: Device, options: MemoryOptions) -> "DeviceResources":
        with _shared_lock:
            if device not in _shared:
                _shared[device] = cls(device, options)
            resources = _shared[device]
            resources._users.append(options)
            resources._set_budget()
        return resources

    def release(self, options: MemoryOptions) -> None:
        with self.guard:
            self.sweep()
            self.drain()
            with _shared_lock:
                self._users.remove(options)
                self._set_budget()
                if self._users:
                    return
                del _shared[self.device]
            self.pipelines.destroy()
            self.transfer.destroy()
            self.geometry.pools.destroy()
            self.textures.pools.destroy()

    @property
    def used_bytes(self) -> int:
        return self.geometry.pools.used_bytes + self.textures.pools.used_bytes

    @property
    def has_edits(self) -> bool:
        return self.geometry.has_edits or self.textures.has_edits

    @property
    def layout_clock(self) -> int:
        """Advances when batches that were made earlier may be out of date."""
        return self.geometry.layout_clock + self.textures.layout_clock

    def sweep(self) -> None:
        self.geometry.sweep()
        self.textures.sweep()

    def collect(self) -> None:
        """Free whatever the device has finished with."""
        if self.retirement:
            if self.retirement.unsealed:
                self.transfer.flush()
                self.retirement.seal(self.device.queue.last_fence)
            self.retirement.collect()

    def drain(self) -> None:
        """Wait for the device and free all that is retired. A lost or closed device uses nothing any more."""
        if not self.device.closed:
            with suppress(DeviceError):
                self.transfer.finish()
        self.retirement.collect(idle=True)

    def with_room(self, reserve: Callable[[], None]) -> None:
        """Call `reserve`; if memory runs out, free and repack what can be, and call it once more."""
        try:
            reserve()
        except OutOfMemoryError:
            self.drain()
            for _ in range(len(self.geometry.pools.blocks) + len(self.textures.pools.blocks)):
                if not self.compact(2**62, urgent=True):
                    break
                self.drain()
            reserve()

    @property
    def wants_compaction(self) -> bool:
        return wants_compaction(self.geometry.pools) or wants_compaction(self.textures.pools)

    def compact(self, byte_limit: int | None = None, urgent: bool = False) -> int:
        """Move ranges out of sparse blocks, up to a frame's worth, and return how many bytes moved."""
        limit, moved = byte_limit or self._compaction_bytes, 0
        for pools in (self.geometry.pools, self.textures.pools):
            while moved < limit and (moves := plan_moves(pools, limit - moved, urgent, must_move=not moved)):
                moved += int(pools.reservations.bytes[moves.moved].sum())
                self.transfer.flush()  # what is moved may not have arrived yet
                if isinstance(pools, MemoryBufferPools):
                    move_ranges(self.transfer, pools, moves)
                    self.geometry.layout_clock += 1
                else:
                    self.textures.move(moves)
                if urgent:  # a block at a time, so that its room is there for the next
                    return moved
        return moved

    def _set_budget(self) -> None:
        self.budget.limit = min(
            (int(user.budget) for user in self._users if user.budget is not None), default=None
        )
