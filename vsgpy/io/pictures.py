"""Pixels as the bytes of a PNG, JPEG, WebP or TIFF file."""

import io
from typing import Any, NamedTuple

import numpy as np

from vsgpy.scene.arrays import Array
from vsgpy.scene.setting import number_in

WHITE = 255, 255, 255
JPEG_QUALITY = 95

_ORIENTATION = 0x0112  # the EXIF tag

checked_quality = number_in(1, 100)


class SizeLimit(NamedTuple):
    side: int
    pixels: float = np.inf

    def check(self, size: tuple[int, int], kind: str) -> None:
        width, height = size
        if max(size) > self.side:
            raise ValueError(f"{kind} holds at most {self.side:,} pixels a side, not {width}x{height}")
        if width * height > self.pixels:
            raise ValueError(f"{kind} holds at most {self.pixels:,} pixels, not {width}x{height}")


class PictureFormat(NamedTuple):
    """is_exact: it never changes a pixel, and has 16-bit grey, so it can hold depths, normals and ids"""

    name: str
    limit: SizeLimit
    is_exact: bool


PNG = PictureFormat("PNG", SizeLimit(2**31 - 1), is_exact=True)
TIFF = PictureFormat("TIFF", SizeLimit(2**31 - 1, 10**9), is_exact=True)  # its offsets have 32 bits
JPEG = PictureFormat("JPEG", SizeLimit(65_500), is_exact=False)
WEBP = PictureFormat("WebP", SizeLimit(16_383), is_exact=False)
PICTURE_FORMATS = {".png": PNG, ".jpg": JPEG, ".jpeg": JPEG, ".webp": WEBP, ".tif": TIFF, ".tiff": TIFF}


def picture_bytes(pixels: Array, kind: PictureFormat, quality: float | None = None, **text: str) -> bytes:
    """text: goes into a PNG's text chunks, or into a TIFF's description as lines of `name=value`"""
    from PIL import Image, PngImagePlugin

    kind.limit.check((pixels.shape[1], pixels.shape[0]), kind.name)
    options: dict[str, Any]
    if kind is PNG:
        options = {"compress_level": 3, "pnginfo": PngImagePlugin.PngInfo()}
        for name, value in text.items():
            options["pnginfo"].add_text(name, value)
    elif kind is TIFF:
        options = {"compression": "tiff_adobe_deflate"}
        if text:
            options["description"] = "\n".join(f"{name}={value}" for name, value in text.items())
    elif kind is JPEG:  # colour at full resolution, or thin lines and points would bleed
        pixels, options = flattened(pixels), {"quality": round(quality or JPEG_QUALITY), "subsampling": 0}
    else:
        options = {"lossless": True, "exact": True} if quality is None else {"quality": quality}
    Image.fromarray(pixels).save(buffer := io.BytesIO(), kind.name, **options)
    return buffer.getvalue()


def flattened(pixels: Array, background: tuple[int, int, int] = WHITE) -> Array:
    """(h, w, 3) from RGB or straight RGBA, laid over a colour as a browser would. On white, shadows still show."""
    from PIL import Image

    if pixels.shape[2] == 3 or pixels[..., 3].min() == 255:
        return pixels[..., :3]
    picture = Image.fromarray(pixels)
    flat = Image.new("RGB", picture.size, background)
    flat.paste(picture, mask=picture)
    return np.asarray(flat)


def shows_alike_everywhere(jpeg: bytes) -> bool:
    """Browsers turn a picture as its EXIF data says, and other programs do not."""
    from PIL.JpegImagePlugin import JpegImageFile

    picture = JpegImageFile(io.BytesIO(jpeg))
    return picture.mode in ("L", "RGB") and picture.getexif().get(_ORIENTATION, 1) == 1
