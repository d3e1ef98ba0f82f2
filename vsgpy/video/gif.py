"""An animated GIF, written a frame at a time. Pillow's `save` would hold them all until the end."""

from fractions import Fraction
from typing import Any, BinaryIO

from PIL import GifImagePlugin, Image

from vsgpy.scene.arrays import Array

_CLEAR = 255  # the entry of each palette that is kept for transparent pixels
_RESTORE_BACKGROUND = 2
_TRAILER = b";"


class GifEncoder:
    def __init__(self, file: BinaryIO, fps: Fraction) -> None:
        self._file, self._count = file, 0
        # A GIF counts in hundredths of a second. Browsers take a delay of 1 for 10, so it is not mixed with 2.
        self._delay = 100 / fps if fps <= 50 else Fraction(round(100 / fps))

    def add(self, pixels: Array) -> None:
        """A pixel of a GIF is wholly clear or not at all."""
        image = Image.fromarray(pixels[..., :3]).quantize(_CLEAR)
        palette = image.getpalette() or []
        image.putpalette(palette + [0] * (768 - len(palette)))
        hundredths = round(self._delay * (self._count + 1)) - round(self._delay * self._count)
        options: dict[str, Any] = {
            "duration": 10 * hundredths,
            "disposal": _RESTORE_BACKGROUND,
            "include_color_table": True,
        }
        if pixels.shape[2] == 4:  # even if none is clear yet, since some readers go by the first frame
            image.paste(_CLEAR, mask=Image.fromarray(pixels[..., 3] < 128))
            options["transparency"] = _CLEAR
        if not self._count:
            header, _ = GifImagePlugin.getheader(image.copy(), info={"loop": 0, "background": _CLEAR})
            self._file.writelines(header)
        self._file.writelines(GifImagePlugin.getdata(image, **options))
        self._count += 1

    def finish(self) -> None:
        self._file.write(_TRAILER)

    def abandon(self) -> None:
        """It holds nothing but the caller's file."""
