"""OpenEXR pictures, which hold linear light as floats."""

import io
import os
import re
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import cache

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb

SIGNATURE = b"\x76\x2f\x31\x01"

_REDIRECTION = threading.Lock()
_STDERR = 2


def exr_bytes(rgba: Array, extra_channels: Mapping[str, Array] | None = None) -> bytes:
    """A losslessly compressed file, with its alpha premultiplied as the format asks.

    rgba: (h, w, 4) linear light, with straight alpha
    extra_channels: (h, w) arrays by name, such as "Z". Unsigned ones are stored as uint32, and others as float32
    """
    import OpenEXR

    if rgba.ndim != 3 or rgba.shape[2] != 4 or not rgba.size:
        raise ValueError(f"rgba must have shape (h, w, 4), not {rgba.shape}")
    alpha = rgba[..., 3]
    planes = {name: rgba[..., channel] * alpha for channel, name in enumerate("RGB")} | {"A": alpha}
    for name, plane in (extra_channels or {}).items():
        if not name or name in planes or plane.shape != alpha.shape:
            raise ValueError(f"the channel {name!r} must have a name of its own, and the shape {alpha.shape}")
        planes[name] = plane
    channels = {  # the library ignores strides
        name: np.ascontiguousarray(plane, np.uint32 if plane.dtype.kind == "u" else np.float32)
        for name, plane in planes.items()
    }
    header = {"type": OpenEXR.scanlineimage, "compression": OpenEXR.ZIP_COMPRESSION}
    OpenEXR.File(header, channels).write(encoded := io.BytesIO())
    return encoded.getvalue()


class ExrPicture:
    """Only the header is read until the pixels are asked for. Of several parts or layers, the first counts."""

    def __init__(self, data: bytes | memoryview) -> None:
        import OpenEXR

        try:
            with _library_hushed():
                headers = [part.header for part in OpenEXR.File(io.BytesIO(data), header_only=True).parts]
        except RuntimeError:  # whatever the cause, it says only that it cannot open the file
            raise ValueError("its header is damaged or cut short") from None
        self._data, self._part_count = data, len(headers)
        sizes = [np.diff(np.array(header["dataWindow"], np.int64), axis=0)[0] + 1 for header in headers]
        self.width, self.height = map(int, np.max(sizes, axis=0))
        first = headers[0]
        if "deep" in str(first.get("type")) or any(each.xSampling > 1 for each in first["channels"]):
            raise NotImplementedError("deep or subsampled EXR")

    def radiance(self) -> Array:
        """(h, w, 4) float16 or float32, top row first, as stored: the colours are the light, whatever the alpha."""
        import OpenEXR

        with _library_hushed():
            file = OpenEXR.File(io.BytesIO(self._data), separate_channels=True)
        if len(file.parts) < self._part_count:  # it leaves out those that it cannot read
            raise ValueError("its pixels are damaged or cut short")
        planes = {name: channel.pixels for name, channel in file.channels().items()}
        layers = sorted((name[:-1] for name in planes if name.rpartition(".")[2] == "R"), key=len)
        layer = layers[0] if layers else ""
        grey = planes.get(layer + "R", planes.get("Y", next(iter(planes.values()))))
        colors = [planes.get(layer + channel, grey) for channel in "RGB"]
        pixels: Array = np.ones((*grey.shape, 4), np.float16 if grey.dtype == np.float16 else np.float32)
        for channel, plane in enumerate([*colors, planes.get(layer + "A", 1)]):
            pixels[..., channel] = plane
        return pixels

    def linear_pixels(self) -> Array:
        """`radiance`, with straight alpha."""
        pixels = self.radiance()
        if ((alpha := pixels[..., 3:]) != 1).any():
            np.divide(pixels[..., :3], alpha, out=pixels[..., :3], where=alpha > 0)
        return pixels

    def rgba(self, is_color: bool) -> Array:
        """(h, w, 4) uint8, clamped. Colours become sRGB; other data, such as normals, stays linear."""
        halves = self.linear_pixels().astype(np.float16, copy=False).view(np.uint16)
        pixels: Array = _bytes_of_halves(is_color)[halves]
        pixels[..., 3] = _bytes_of_halves(False)[halves[..., 3]]
        return pixels


@contextmanager
def _library_hushed() -> Iterator[None]:
    """It prints its complaints, both from Python and from C. What other threads print meanwhile is passed on."""
    with _REDIRECTION, tempfile.TemporaryFile() as errors:
        printed = io.StringIO()
        try:
            with redirect_stdout(printed), ExitStack() as restoring:
                with suppress(OSError):  # a program with no console has no stderr
                    restoring.callback(os.close, original := os.dup(_STDERR))
                    restoring.callback(os.dup2, original, _STDERR)
                    os.dup2(errors.fileno(), _STDERR)
                yield
        finally:
            errors.seek(0)
            if others := re.sub(rb"<python_buffer>: .*\n", b"", errors.read()):
                os.write(_STDERR, others)
            if text := re.sub(r"Warning: Exception raised reading pixel data.*\n", "", printed.getvalue()):
                print(text, end="")


@cache
def _bytes_of_halves(as_srgb: bool) -> Array:
    values = np.nan_to_num(np.arange(2**16, dtype=np.uint16).view(np.float16)).clip(0, 1).astype(np.float64)
    return ((linear_to_srgb(values) if as_srgb else values) * 255 + 0.5).astype(np.uint8)
