"""The secondary command buffers of one frame in flight, most of which are kept from each recording to the next."""

from collections.abc import Callable, Hashable, Sequence
from itertools import compress, count
from operator import not_

from vsgpy.gpu.descriptors import PassSpec
from vsgpy.gpu.protocol import CommandBuffer, CommandPool, Device
from vsgpy.record.graph.bind_groups import BindGroups

_MOST_IDLE = 4  # recordings for which an unused set is kept, since shadow maps are drawn only now and then


class KeptSet:
    """The recordings of some parts, for one view in one pass. They bind its `bind_groups`, which last as long."""

    def __init__(self, device: Device, spare: list[CommandBuffer]) -> None:
        self.bind_groups, self.idle, self._spare = BindGroups(device), 0, spare
        self.recorded: dict[Hashable, CommandBuffer] = {}

    def keep_only(self, parts: Sequence[Hashable]) -> None:
        for part in self.recorded.keys() - parts:
            self._spare.append(self.recorded.pop(part))


class Secondaries:
    """The last frame that ran them must have finished before any is recorded."""

    def __init__(self, device: Device, pool: CommandPool) -> None:
        self._device, self._pool = device, pool
        self._sets: dict[object, KeptSet] = {}
        self._spare: list[CommandBuffer] = []
        self._lent: list[CommandBuffer] = []

    def start_again(self) -> None:
        """Before each recording."""
        while self._lent:
            self._spare.append(self._lent.pop())
        for key, kept in list(self._sets.items()):
            kept.idle += 1
            if kept.idle > _MOST_IDLE:
                self._drop(key)

    def begin(self, spec: PassSpec) -> CommandBuffer:
        """One that has begun, and is taken back at the next recording."""
        self._lent.append(commands := self._spare.pop() if self._spare else self._pool.allocate(True))
        commands.begin_secondary(self._device.render_pass(spec))
        return commands

    def kept(
        self,
        key: object,
        spec: PassSpec,
        parts: Sequence[Hashable],
        record: Callable[[int, CommandBuffer, BindGroups], None],
    ) -> list[CommandBuffer]:
        """One for each part.

        key: all that their recordings depend on besides the parts
        record: it records the part with an index, if that is new
        """
        while (kept := self._sets.get(key)) and not kept.idle:  # a frame may run each of them only once
            key = (key,)
        kept = self._sets[key] = kept or KeptSet(self._device, self._spare)
        kept.idle = 0
        kept.keep_only(parts)
        for index in list(compress(count(), map(not_, map(kept.recorded.__contains__, parts)))):
            record(index, commands := self.begin(spec), kept.bind_groups)
            commands.end()
            kept.recorded[parts[index]] = self._lent.pop()
        return list(map(kept.recorded.__getitem__, parts))

    def destroy(self) -> None:
        """The command buffers go with their pool."""
        for key in list(self._sets):
            self._drop(key)

    def _drop(self, key: object) -> None:
        kept = self._sets.pop(key)
        kept.keep_only(())
        kept.bind_groups.destroy()
