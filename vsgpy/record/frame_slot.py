"""What the host writes for one view in one frame in flight: the uniforms, then the indirect commands."""

from collections.abc import Sequence

from vsgpy.gpu.protocol import Device
from vsgpy.gpu.types import INDIRECT_STRIDE, UNIFORM_BYTES, Array, BufferUsage
from vsgpy.memory.allocation import HostBuffer, Need
from vsgpy.record.draw_list import DrawList


class FrameSlot:
    def __init__(self, device: Device, command_bytes: int) -> None:
        self.capacity = max(command_bytes * 3 // 2, 4096)
        usage = BufferUsage.UNIFORM | BufferUsage.INDIRECT
        self._host = HostBuffer(device, UNIFORM_BYTES + self.capacity, usage, Need.UPLOAD)
        try:
            self.uniforms = device.create_uniform_binding(self._host.buffer)
        except BaseException:
            self._host.destroy()
            raise
        self.buffer = self._host.buffer
        self._held: dict[int, tuple[Array, int]] = {}  # by offset: commands, and how many had been struck out

    def write(self, uniforms: Array, lists: Sequence[DrawList]) -> list[int]:
        """Return the offset of each list's commands. What the slot holds already is not written again."""
        self._copy(0, uniforms)
        held, self._held = self._held, {}
        offsets, offset = [], UNIFORM_BYTES
        for draws in lists:
            commands, struck = held.get(offset, (None, 0))
            if commands is draws.commands:
                for command in draws.struck[struck:]:
                    self._copy(offset + command * INDIRECT_STRIDE, draws.commands[command])
            else:
                self._copy(offset, draws.commands)
            self._held[offset] = draws.commands, len(draws.struck)
            offsets.append(offset)
            offset += draws.commands.nbytes
        return offsets

    def destroy(self) -> None:
        self.uniforms.destroy()
        self._host.destroy()

    def _copy(self, offset: int, data: Array) -> None:
        self._host.bytes[offset : offset + data.nbytes] = data.reshape(-1).view("u1")
        self._host.flush(offset, data.nbytes)
