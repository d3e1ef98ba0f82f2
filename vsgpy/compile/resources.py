"""All that the contexts on one device share.

An exception such as KeyboardInterrupt can strike between any two statements, so no change to this state is
undone piece by piece. One that does not finish marks it all as damaged, and the next compile destroys it and
builds it again from the scenes.
"""

import operator
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from vsgpy.compile.guard import Guard
from vsgpy.compile.stores.geometry import MOVED, GeometryStore
from vsgpy.compile.stores.pipelines import PipelineStore
from vsgpy.compile.stores.textures import TextureStore
from vsgpy.errors import DeviceError, Error, OutOfMemoryError
from vsgpy.gpu.protocol import Device
from vsgpy.memory import Budget, ImagePools, MemoryBufferPools, Retirement
from vsgpy.memory.compaction import plan_moves, wants_compaction
from vsgpy.scene.changes import announce
from vsgpy.transfer import TransferTask
from vsgpy.transfer.moves import move_ranges
from vsgpy.transfer.transfer_task import STAGING_BYTES

_shared: dict[Device, "DeviceResources"] = {}
_shared_lock = threading.RLock()


@dataclass(frozen=True)
class MemoryOptions:
    """How a Renderer or a Viewer manages device memory.

    Where several share a device, the smallest budget applies, and the first of them sets the other options.

    budget: the most bytes to reserve for geometry and textures; None sets no limit
    staging_bytes: the size of the ring buffer that uploads pass through
    compaction_bytes: the most bytes that compaction moves in one frame, unless a single range is larger
    buffer_pools: the class that allocates memory for geometry: MemoryBufferPools or PerObjectBuffers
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
        self.pipelines = PipelineStore(device)
        self._options = options
        self._users: list[MemoryOptions] = []
        self._unfinished_changes = 0
        self._make_stores()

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
            self.settle()
            with _shared_lock:
                self._users.remove(options)
                self._set_budget()
                if self._users:
                    return
                del _shared[self.device]
            self.pipelines.destroy()
            self._destroy_stores()

    @property
    def used_bytes(self) -> int:
        return self.geometry.pools.used_bytes + self.textures.pools.used_bytes

    @property
    def has_edits(self) -> bool:
        return self.geometry.has_edits or self.textures.has_edits

    @property
    def damaged(self) -> bool:
        return self._unfinished_changes > 0 or self.transfer.interrupted

    @contextmanager
    def changing(self, harmless: tuple[type[Exception], ...] = ()) -> Iterator[None]:
        """Surrounds a change. Any exception but the `harmless` ones leaves these resources damaged."""
        self._unfinished_changes += 1
        try:
            yield
        except harmless:
            self._unfinished_changes -= 1
            raise
        self._unfinished_changes -= 1

    def recover(self) -> None:
        """If damaged, start again with empty stores. Each viewer notices, and flattens its scenes anew."""
        if self.damaged:
            self.device.wait_idle()
            self._start_again()

    def settle(self) -> None:
        """Wait for the device and free all that is unused. A lost or closed device uses nothing any more."""
        self.sweep()
        if not self.device.closed:
            with suppress(DeviceError):
                self.recover()
                self.transfer.finish()
                self.device.wait_idle()  # Ctrl+C may have struck between a submission and its fence
        if self.damaged:
            self._start_again()
        with self.changing():
            self.retirement.collect(idle=True)

    def sweep(self) -> None:
        if not self.damaged:
            with self.changing():
                self.geometry.sweep()
                self.textures.sweep()

    def collect(self) -> None:
        """Free whatever the device has finished with."""
        if self.retirement and not self.damaged:
            with self.changing():
                if self.retirement.unsealed:
                    self.transfer.flush()
                    self.retirement.seal(self.device.queue.last_fence)
                self.retirement.collect()

    def with_room(self, reserve: Callable[[], None]) -> None:
        """Call `reserve`, which does all or nothing. If memory runs out, make room and call it again."""
        with suppress(OutOfMemoryError):
            return self._attempt(reserve)
        self._drain()
        with suppress(OutOfMemoryError):
            return self._attempt(reserve)
        if self.shed_chunks():
            self._drain()
            with suppress(OutOfMemoryError):
                return self._attempt(reserve)
        try:
            self.budget.tight = True
            self._compact_all()
            if self.budget.limit is not None:
                with suppress(OutOfMemoryError):
                    return self._attempt(reserve)
                self._repack_from_host()
            return self._attempt(reserve)
        finally:
            self.budget.tight = False

    def shed_chunks(self) -> bool:
        """Free the memory that only makes large meshes quicker. False if there is none."""
        with self.changing():
            return self.geometry.chunks.give_way()

    @property
    def wants_compaction(self) -> bool:
        return not self.damaged and any(map(wants_compaction, (self.geometry.pools, self.textures.pools)))

    def compact(self, byte_limit: int | None = None, urgent: bool = False) -> int:
        """Move ranges out of sparse blocks, up to a frame's worth, and return how many bytes moved."""
        if self.damaged:
            return 0
        with self.changing():
            return self._move(byte_limit or self._options.compaction_bytes, urgent)

    def _move(self, limit: int, urgent: bool) -> int:
        moved = 0
        for pools in (self.geometry.pools, self.textures.pools):
            while moved < limit and (moves := plan_moves(pools, limit - moved, urgent, must_move=not moved)):
                moved += int(pools.reservations.bytes[moves.moved].sum())
                self.transfer.flush()  # what is moved may not have arrived yet
                if isinstance(pools, MemoryBufferPools):
                    move_ranges(self.transfer, pools, moves)
                    announce(self.geometry, MOVED)
                else:
                    self.textures.move(moves)
                if urgent:  # a block at a time, so that its room is there for the next
                    return moved
        return moved

    def _attempt(self, reserve: Callable[[], None]) -> None:
        with self.changing(harmless=(Error,)):
            reserve()

    def _drain(self) -> None:
        with self.changing():
            self.transfer.finish()
            self.retirement.collect(idle=True)

    def _compact_all(self) -> None:
        for _ in range(len(self.geometry.pools.blocks) + len(self.textures.pools.blocks)):
            if not self.compact(2**62, urgent=True):
                break
            self._drain()

    def _repack_from_host(self) -> None:
        """Moving a range takes room for it twice, which a full budget lacks. Uploading it again does not."""
        with self.changing():
            meshes, textures = self.geometry.evict_partial_blocks(), self.textures.evict_partial_blocks()
        self._drain()
        self._attempt(lambda: self.geometry.place(meshes))
        self._attempt(lambda: self.textures.place(textures))

    def _make_stores(self) -> None:
        shared = self.device, self.budget, self.retirement
        self.geometry = GeometryStore(self._options.buffer_pools(*shared), self.transfer)
        self.textures = TextureStore(ImagePools(*shared), self.transfer, self.pipelines)

    def _destroy_stores(self) -> None:
        self.geometry.chunks.close()
        self.transfer.destroy()
        self.textures.destroy()
        self.geometry.pools.destroy()
        self.retirement.collect(idle=True)

    def _start_again(self) -> None:
        self._unfinished_changes = 1
        self._destroy_stores()
        self._make_stores()
        self.budget.reserved_bytes, self.budget.tight = 0, False
        self._unfinished_changes = 0

    def _set_budget(self) -> None:
        self.budget.limit = min(
            (int(user.budget) for user in self._users if user.budget is not None), default=None
        )
