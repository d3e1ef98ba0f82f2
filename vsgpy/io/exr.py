"""OpenEXR pictures, which hold linear light as floats."""

import io
import sys
import threading
from contextlib import redirect_stdout
from functools import cache

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb

SIGNATURE = b"\x76\x2f\x31\x01"

_REDIRECTION = threading.Lock()


class ExrPicture:
    """Only the header is read until the pixels are asked for. Of several parts or layers, the first counts."""

    def __init__(self, data: bytes | memoryview) -> None:
        import OpenEXR

        self._data = data
        headers = [part.header for part in OpenEXR.File(io.BytesIO(data), header_only=True).parts]
        sizes = [np.diff(np.array(header["dataWindow"], np.int64), axis=0)[0] + 1 for header in headers]
        self.width, self.height = map(int, np.max(sizes, axis=0))
        first = headers[0]
        if "deep" in str(first.get("type")) or any(each.xSampling > 1 for each in first["channels"]):
            raise NotImplementedError("deep or subsampled EXR")

    def linear_pixels(self) -> Array:
        """(h, w, 4) float16 or float32, top row first, with straight alpha."""
        import OpenEXR

        with _REDIRECTION, redirect_stdout(sys.stderr):  # the library prints its complaints
            file = OpenEXR.File(io.BytesIO(self._data), separate_channels=True)
        if not file.parts:
            raise ValueError("its pixels are damaged or cut short")
        planes = {name: channel.pixels for name, channel in file.channels().items()}
        layers = sorted((name[:-1] for name in planes if name.rpartition(".")[2] == "R"), key=len)
        layer = layers[0] if layers else ""
        grey = planes.get(layer + "R", planes.get("Y", next(iter(planes.values()))))
        colors = [planes.get(layer + channel, grey) for channel in "RGB"]
        pixels: Array = np.ones((*grey.shape, 4), np.float16 if grey.dtype == np.float16 else np.float32)
        for channel, plane in enumerate([*colors, planes.get(layer + "A", 1)]):
            pixels[..., channel] = plane
        if layer + "A" in planes:
            np.divide(pixels[..., :3], pixels[..., 3:], out=pixels[..., :3], where=pixels[..., 3:] > 0)
        return pixels

    def rgba(self, is_color: bool) -> Array:
        """(h, w, 4) uint8, clamped. Colours become sRGB; other data, such as normals, stays linear."""
        halves = self.linear_pixels().astype(np.float16, copy=False).view(np.uint16)
        pixels: Array = _bytes_of_halves(is_color)[halves]
        pixels[..., 3] = _bytes_of_halves(False)[halves[..., 3]]
        return pixels


@cache
def _bytes_of_halves(as_srgb: bool) -> Array:
    values = np.nan_to_num(np.arange(2**16, dtype=np.uint16).view(np.float16)).clip(0, 1).astype(np.float64)
    return ((linear_to_srgb(values) if as_srgb else values) * 255 + 0.5).astype(np.uint8)
