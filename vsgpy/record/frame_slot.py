"""What the host writes for one view in one frame in flight: the uniforms, then the indirect commands."""

from vsgpy.gpu.protocol import Device
from vsgpy.gpu.types import UNIFORM_BYTES, Array, BufferUsage
from vsgpy.memory.allocation import HostBuffer, Need


class FrameSlot:
    COMMANDS_AT = UNIFORM_BYTES

    def __init__(self, device: Device, command_bytes: int) -> None:
        self.capacity = max(command_bytes * 3 // 2, 4096)
        usage = BufferUsage.UNIFORM | BufferUsage.INDIRECT
        self._host = HostBuffer(device, self.COMMANDS_AT + self.capacity, usage, Need.UPLOAD)
        try:
            self.uniforms = device.create_uniform_binding(self._host.buffer)
        except BaseException:
            self._host.destroy()
            raise
        self.buffer = self._host.buffer
        self._commands: Array | None = None

    def write(self, uniforms: Array, commands: Array) -> None:
        """`commands` is written only if it is not the very array that the slot holds already."""
        self._copy(0, uniforms)
        if commands is not self._commands and len(commands):
            self._commands = None
            self._copy(self.COMMANDS_AT, commands.reshape(-1).view("u1"))
            self._commands = commands

    def destroy(self) -> None:
        self.uniforms.destroy()
        self._host.destroy()

    def _copy(self, offset: int, data: Array) -> None:
        self._host.bytes[offset : offset + len(data)] = data
        self._host.flush(offset, len(data))
