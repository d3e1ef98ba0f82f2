"""Decoding a tile's images, whole or reduced, with the top of the picture first.

OSG holds images bottom row first. It flips JPEG and PNG files on load, but not DDS files or stored pixels,
so those are the ones to flip here.
"""

import io
import math
from typing import TYPE_CHECKING

from vsgpy.errors import LoadError
from vsgpy.io.images import MOST_PIXELS, blame_machine_first, cause_of, decode_image, if_jpeg, rgba_of
from vsgpy.io.osgb.records import ImageRecord, RawPixels
from vsgpy.io.printable import quoted
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array

if TYPE_CHECKING:
    from PIL.Image import Image

_JPEG, _DDS = b"\xff\xd8\xff", b"DDS "
_UNSIGNED_BYTE = 0x1401

# GL pixel format: Pillow's mode, and the order of the stored channels.
_PLAIN_FORMATS = {
    0x1907: ("RGB", "RGB"),
    0x1908: ("RGBA", "RGBA"),
    0x1909: ("L", "L"),
    0x190A: ("LA", "LA"),
    0x80E0: ("RGB", "BGR"),
    0x80E1: ("RGBA", "BGRA"),
}
# GL pixel format: the number of its BC encoding, and the bytes in a block of 4 x 4 pixels.
_DXT_FORMATS = {0x83F0: (1, 8), 0x83F1: (1, 8), 0x83F2: (2, 16), 0x83F3: (3, 16)}
_OPAQUE_DXT1 = 0x83F0


def decode(source: Source, image: ImageRecord, side: int | None) -> tuple[Array | None, bytes | None]:
    """The pixels, and the JPEG file that has just those, if there is one.

    They are (h, w, 4) uint8, of about `side` squared at most; or None, with a warning, if the image is unusable.
    """
    data: bytes | memoryview | None = image.data
    if data is None:
        path = source.find_asset([image.file_name], "texture")
        data = None if path is None else source.read_asset(path, "texture")
    if data is None:
        return None, None
    return _decoded(source, image, data, side), if_jpeg(data) if image.raw is None and side is None else None


def _decoded(source: Source, image: ImageRecord, data: bytes | memoryview, side: int | None) -> Array | None:
    label, pixel_count = quoted(image.file_name), 0
    try:
        if image.raw is not None:
            return _reduced(_from_pixels(source, data, image.raw), side)[::-1]
        if data[: len(_JPEG)] == _JPEG:
            picture = _from_jpeg(source, data, side)
            pixel_count = picture.width * picture.height
            return _reduced(picture, side)
    except LoadError:
        raise
    except Exception as error:  # Pillow raises many kinds on damaged data
        blame_machine_first(error, label, pixel_count)
        cause = f"loaded without the texture {label}: it {cause_of(error)}"
        source.warn(cause, "Export it again with JPEG or PNG textures")
        return None
    return _from_other_file(source, data, label, side)


def _from_other_file(source: Source, data: bytes | memoryview, label: str, side: int | None) -> Array | None:
    from PIL import Image

    pixels = decode_image(source, data, label)
    if pixels is not None and side is not None:
        pixels = _reduced(Image.fromarray(pixels), side)
    return pixels[::-1] if pixels is not None and data[: len(_DDS)] == _DDS else pixels


def _from_jpeg(source: Source, data: bytes | memoryview, side: int | None) -> "Image":
    from PIL.JpegImagePlugin import JpegImageFile

    picture = JpegImageFile(io.BytesIO(data))
    _claim(source, *picture.size)
    if side is not None:
        picture.draft(None, _reduced_size(picture, side))  # decodes at down to an eighth of the size
    return picture


def _from_pixels(source: Source, data: bytes | memoryview, raw: RawPixels) -> "Image":
    """Only the first mip level is used."""
    from PIL import Image

    size = raw.width, raw.height
    if raw.pixel_format in _DXT_FORMATS:
        encoding, block_size = _DXT_FORMATS[raw.pixel_format]
        _require_length(data, math.ceil(raw.width / 4) * math.ceil(raw.height / 4) * block_size)
        _claim(source, *size)
        picture = Image.frombytes("RGBA", size, bytes(data), "bcn", encoding)
        return picture.convert("RGB") if raw.pixel_format == _OPAQUE_DXT1 else picture
    if raw.pixel_format not in _PLAIN_FORMATS or raw.data_type != _UNSIGNED_BYTE:
        raise NotImplementedError(f"pixel format {raw.pixel_format:#x} of type {raw.data_type:#x}")
    mode, channels = _PLAIN_FORMATS[raw.pixel_format]
    row_size = raw.width * len(channels)
    stride = row_size + -row_size % max(raw.row_alignment, 1)
    _require_length(data, stride * (raw.height - 1) + row_size)
    _claim(source, *size)
    return Image.frombytes(mode, size, bytes(data), "raw", channels, stride)


def _require_length(data: bytes | memoryview, length: int) -> None:
    if len(data) < length:
        raise ValueError(f"its size needs {length} bytes, and it has {len(data)}")


def _claim(source: Source, width: int, height: int) -> None:
    if not 0 < width * height <= MOST_PIXELS:
        raise ValueError(f"its size is {width}x{height}")
    source.claim(4 * width * height, "a texture")


def _reduced_size(picture: "Image", side: int) -> tuple[int, int]:
    factor = min(1.0, side / math.sqrt(picture.width * picture.height))
    return max(1, round(picture.width * factor)), max(1, round(picture.height * factor))


def _reduced(picture: "Image", side: int | None) -> Array:
    from PIL.Image import Resampling

    return rgba_of(picture if side is None else picture.resize(_reduced_size(picture, side), Resampling.BOX))
