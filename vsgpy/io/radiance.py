"""Radiance .hdr pictures. OpenImageIO decodes the pixels; it leaves exposure and orientation to its caller."""

import re
import tempfile
from pathlib import Path

import numpy as np

from vsgpy.scene.arrays import Array

SIGNATURE = b"#?"

_HEADER = re.compile(rb"(?P<lines>(?:[^\r\n]++\r?\n)++)\r?\n(?P<resolution>[^\n]*)\n")
_RESOLUTION = re.compile(rb"\s*([-+][XY]) +(\d{1,9}) +([-+][XY]) +(\d{1,9})\s*")
_LONGEST_HEADER = 2**20
_RGBE = b"32-bit_rle_rgbe"
_OLD_RUN = (1, 1, 1)  # in place of a pixel, in the run-length encoding of before 1991


class RadiancePicture:
    """Only the header is read until the pixels are asked for. Raises ValueError or NotImplementedError."""

    def __init__(self, data: bytes) -> None:
        if not (header := _HEADER.match(data, 0, _LONGEST_HEADER)):
            raise ValueError("its header has no end")
        resolution = _RESOLUTION.fullmatch(header["resolution"])
        if not resolution or resolution[1][1:] == resolution[3][1:]:
            raise ValueError("its header gives no size")
        if any(name.strip() != _RGBE for name in _values(header["lines"], b"FORMAT")):
            raise NotImplementedError("Radiance pixels other than RGBE, such as XYZE")
        self._axes, self._shape = (resolution[1], resolution[3]), (int(resolution[2]), int(resolution[4]))
        if not all(self._shape):
            raise ValueError("it has no pixels")
        self._is_by_columns = self._axes[0].endswith(b"X")
        self.height, self.width = self._shape[::-1] if self._is_by_columns else self._shape
        self._gain, self._body = _gain(header["lines"]), memoryview(data)[header.end() :]

    def radiance(self) -> Array:
        """(h, w, 3) float32, top row first."""
        pixels = self._scanlines()
        pixels /= self._gain
        pixels = pixels.swapaxes(0, 1) if self._is_by_columns else pixels
        return pixels[:: 1 if b"-Y" in self._axes else -1, :: 1 if b"+X" in self._axes else -1]

    def _scanlines(self) -> Array:
        import OpenImageIO

        # The library reads only from a path, and picks its decoder by the extension.
        with tempfile.TemporaryDirectory(prefix="vsgpy-") as folder:
            with (path := Path(folder, "pixels.hdr")).open("wb") as file:
                file.writelines(
                    [b"#?RADIANCE\nFORMAT=%b\n\n-Y %d +X %d\n" % (_RGBE, *self._shape), self._body]
                )
            if (reader := OpenImageIO.ImageInput.open(str(path))) is None:
                raise ValueError(OpenImageIO.geterror())
            try:
                pixels: Array | None = reader.read_image("float")
                complaint = reader.geterror()
            finally:
                reader.close()
        if pixels is not None:
            return pixels
        if self._has_old_runs():
            raise NotImplementedError("Radiance's old run-length encoding")
        raise ValueError(f"its pixels are damaged or cut short: {complaint}")

    def _has_old_runs(self) -> bool:
        if bytes(self._body[:2]) == b"\2\2":
            return False
        pixels = np.frombuffer(self._body, np.uint8, len(self._body) // 4 * 4).reshape(-1, 4)
        return bool((pixels[:, :3] == _OLD_RUN).all(axis=1).any())


def _values(lines: bytes, name: bytes) -> list[bytes]:
    return re.findall(rb"^%b=(.*)" % name, lines, re.MULTILINE)


def _gain(lines: bytes) -> Array:
    """What the radiance was multiplied by, in each channel, before it was stored."""
    gain = np.ones(3, np.float32)
    for name, count in ("EXPOSURE", 1), ("COLORCORR", 3):
        for value in _values(lines, name.encode()):
            try:
                factors = np.array(value.split(), np.float32).reshape(count)
            except ValueError:
                factors = np.full(count, np.nan, np.float32)
            gain *= factors if factors.any() else 1  # some writers put 0 for none
            if not (np.isfinite(gain) & (gain > 0)).all():
                raise ValueError(f"its {name} is not a positive number")
    return gain
