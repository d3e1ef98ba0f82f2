"""Bringing an output to the host, as the very bytes that its array will hold."""

import struct

from vsgpy.gpu.descriptors import BindGroupLayout, Binding, BufferRange, ComputeSpec
from vsgpy.gpu.types import FORMAT_BYTES, Array
from vsgpy.record.capture import padded_pixels
from vsgpy.record.graph import Pass, PassRecording, TransientBuffer
from vsgpy.record.outputs import OUTPUTS
from vsgpy.shaders import spirv

_PIXELS_AT_ONCE = 2**22  # keeps each bound range within what every device takes
_PIXELS_A_WORK_GROUP = 2048  # several for each invocation, since a software driver is slow to start one


def on_host(output: str) -> str:
    """The name of the buffer that the host reads an output from."""
    return f"{output} on the host"


def read_back(
    output: str,
    size: tuple[int, int],
    convert: bool = True,
    image: str | None = None,
    areas: Array | None = None,
) -> list[Pass]:
    """With `convert` off, the texels are known to be right as they are.

    image, areas: where they are, if that is not all of the output's own image. They follow each other on the host
    """
    format, pixel, conversion = OUTPUTS[output]
    count, host = padded_pixels(size), on_host(output)
    if conversion is None or not convert:
        return [_Copy(image or output, areas, host, count * pixel.itemsize)]
    texels = host if FORMAT_BYTES[format] == pixel.itemsize else f"texels of {output}"
    return [
        _Copy(image or output, areas, texels, count * FORMAT_BYTES[format]),
        _Convert(output, texels, count),
    ]


class _Copy(Pass):
    def __init__(self, image: str, areas: Array | None, buffer: str, size: int) -> None:
        self.name, self.copies, self.writes = f"read back {image}", (image,), (buffer,)
        self.creates, self._areas = {buffer: TransientBuffer(size)}, areas

    def record(self, recording: PassRecording) -> None:
        resources = recording.resources
        recording.commands.copy_image_to_buffer(
            resources[self.copies[0]], resources[self.writes[0]], self._areas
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
