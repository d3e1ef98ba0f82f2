"""Bringing an output to the host, as the very bytes that its array will hold."""

import struct

from vsgpy.gpu.descriptors import BindGroupLayout, Binding, BufferRange, ComputeSpec
from vsgpy.gpu.types import FORMAT_BYTES
from vsgpy.record.capture import padded_pixels
from vsgpy.record.graph import Pass, PassRecording, TransientBuffer
from vsgpy.record.outputs import OUTPUTS
from vsgpy.shaders import spirv

_PIXELS_AT_ONCE = 2**22  # keeps each bound range within what every device takes
_PIXELS_A_WORK_GROUP = 2048  # several for each invocation, since a software driver is slow to start one


def on_host(output: str) -> str:
    """The name of the buffer that the host reads an output from."""
    return f"{output} on the host"


def read_back(output: str, size: tuple[int, int], convert: bool = True) -> list[Pass]:
    """With `convert` off, the texels are known to be right as they are."""
    format, pixel, conversion = OUTPUTS[output]
    count, host = padded_pixels(size), on_host(output)
    if conversion is None or not convert:
        return [_Copy(output, host, count * pixel.itemsize)]
    texels = host if FORMAT_BYTES[format] == pixel.itemsize else f"texels of {output}"
    return [_Copy(output, texels, count * FORMAT_BYTES[format]), _Convert(output, texels, count)]


class _Copy(Pass):
    def __init__(self, output: str, buffer: str, size: int) -> None:
        self.name, self.copies, self.writes = f"read back {output}", (output,), (buffer,)
        self.creates = {buffer: TransientBuffer(size)}

    def record(self, recording: PassRecording) -> None:
        recording.commands.copy_image_to_buffer(
            recording.resources[self.copies[0]], recording.resources[self.writes[0]]
        )


class _Convert(Pass):
    """In place, if the texels are on the host already."""

    def __init__(self, output: str, texels: str, count: int) -> None:
        format, pixel, conversion = OUTPUTS[output]
        self.name, self.reads, self.writes = f"convert {output}", (texels,), (on_host(output),)
        self.creates = {on_host(output): TransientBuffer(count * pixel.itemsize)}
        self._strides = {texels: FORMAT_BYTES[format], on_host(output): pixel.itemsize}
        bindings = (Binding.STORAGE, Binding.READ_ONLY_STORAGE)[: len(self._strides)]
        self._spec = ComputeSpec(spirv(conversion or ""), (BindGroupLayout(bindings, compute=True),))
        self._count = count

    def record(self, recording: PassRecording) -> None:
        for first in range(0, self._count, _PIXELS_AT_ONCE):
            count = min(_PIXELS_AT_ONCE, self._count - first)
            entries = [
                BufferRange(recording.resources[name], first * stride, count * stride)
                for name, stride in reversed(self._strides.items())
            ]
            recording.compute(
                self._spec, entries, struct.pack("I", count // 4), -(-count // _PIXELS_A_WORK_GROUP)
            )
