"""Decoding the pictures that models use."""

import io
import os
import re
import struct
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from vsgpy.io import exr, ktx2
from vsgpy.io.machine import raise_if_machine_failed
from vsgpy.io.printable import quoted
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array
from vsgpy.scene.basis import BasisPicture
from vsgpy.scene.color import as_rgba8

if TYPE_CHECKING:
    from PIL.Image import Image

Picture: TypeAlias = Array | BasisPicture | ktx2.RedGreen
_Opened: TypeAlias = "Image | exr.ExrPicture | ktx2.Ktx2File | None"

MOST_PIXELS = 32768**2

# Listed, because Pillow would hand some other formats to outside programs. TGA has no signature, so it is last.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "PSD", "TGA")
_OTHER_FORMATS = {
    "KTX 1": rb"\xabKTX",
    "Basis": rb"sB\x13\0",
    "AVIF": rb"....ftypavi[fs]",
    "HEIF": rb"....ftyp(?:hei[cx]|mif1)",
    "JPEG 2000": rb"....jP  |\xff\x4f\xff\x51",
    "JPEG XL": rb"....JXL |\xff\x0a",
    "Radiance HDR": rb"#\?(?:RADIANCE|RGBE)",
    "SGI": rb"\x01\xda",
}
# How Pillow words a valid kind of a format that it does not read.
_NOT_SUPPORTED = re.compile(r"unsupported|not supported|unknown pixel mode|cannot handle", re.IGNORECASE)
_PNG_GREY_LEVELS = {"L;2": 3, "L;4": 15}
_PIXELS_AT_ONCE = 2**28  # a picture briefly takes three times its size, so the largest take turns
_WORKING_BYTES = 16  # for each pixel: progressive JPEG and WebP hold several copies
_LARGEST_WEBP = 16383**2
_TIFF_WIDTH, _TIFF_HEIGHT = 256, 257


def read_image(source: Source, path: Path, is_color: bool = True) -> Array | None:
    """`decode_image` for a path from `Source.find_asset`."""
    data = source.read_asset(path, "texture")
    if data is not None and (jpeg := if_jpeg(data)):
        source.jpegs[path] = jpeg
    return None if data is None else decode_image(source, data, quoted(path.name), is_color)


def decode_image(source: Source, data: bytes | memoryview, label: str, is_color: bool = True) -> Array | None:
    """`decode_images` for one, which comes as an array whatever its format."""
    [picture] = decode_images(source, [(data, label)], is_color=is_color)
    if isinstance(picture, BasisPicture):
        return picture.pixels()
    return picture.pixels if isinstance(picture, ktx2.RedGreen) else picture


def decode_images(
    source: Source,
    encoded: Sequence[tuple[bytes | memoryview, str]],
    progress: Callable[[float], object] = lambda fraction: None,
    is_color: bool = True,
) -> list[Picture | None]:
    """From (data, label) pairs, in parallel; None comes with a warning. An array is (h, w, 4) uint8, top row first.

    is_color: a format of linear light is converted to sRGB
    """
    if not encoded:
        return []
    with _pillow_hushed():
        images = [_opened(source, data, label) for data, label in encoded]
        largest = max([1, *(image.width * image.height for image in images if image)])
        threads = min(len(images), os.cpu_count() or 1, _PIXELS_AT_ONCE // largest)
        pool = ThreadPoolExecutor(threads) if threads > 1 else None
        try:
            results: list[Picture | None] = []
            labels = [label for _, label in encoded]
            decode = partial(_outcome, is_color=is_color)
            outcomes = pool.map(decode, images, labels) if pool else map(decode, images, labels)
            for outcome, label in zip(outcomes, labels, strict=True):
                if isinstance(outcome, str):
                    _warn(source, label, outcome)
                results.append(None if isinstance(outcome, str) else outcome)
                progress(len(results) / len(images))
            return results
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)


def if_jpeg(data: bytes | memoryview) -> bytes | None:
    """For a Texture's `jpeg`. It is a copy, so that a whole model's file does not stay in memory for its sake."""
    return bytes(data) if data[:3] == b"\xff\xd8\xff" else None


def rgba_of(image: Any) -> Array:
    """(h, w, 4) uint8 from a Pillow image of any mode."""
    clear = image.info.get("transparency")
    # Pillow compares a PNG's clear colour with pixels that it has already scaled to 8 bits.
    stored_as = image.tile[0][3] if clear is not None and image.format == "PNG" and image.tile else None
    if stored_as == "RGB;16B":
        return _deep_rgb(image, clear)
    if most := _PNG_GREY_LEVELS.get(stored_as or ""):
        image.info["transparency"] = (clear & most) * (255 // most)
    if not image.mode.startswith(("I", "F")):
        return np.asarray(image if image.mode == "RGBA" else image.convert("RGBA"))
    # Pillow's own conversion clips deep greys at 255 instead of scaling them.
    levels = np.nan_to_num(np.asarray(image, np.float32))
    grey = np.clip(levels / (1 if image.mode == "F" else 65535), 0, 1)
    pixels = as_rgba8(np.repeat(grey[..., None], 3, axis=2), "pixels")
    if clear is not None:
        pixels[levels == clear, 3] = 0
    return pixels


def _deep_rgb(image: Any, clear: tuple[int, int, int]) -> Array:
    """Pillow keeps only high bytes, so the low ones come from reading it again in the other byte order."""
    image.fp.seek(0)
    swapped = type(image)(io.BytesIO(image.fp.read()))
    swapped.tile = [(*tile[:3], "RGB;16L") for tile in swapped.tile]
    high, low = np.asarray(image), np.asarray(swapped)
    pixels = as_rgba8(high, "pixels")
    pixels[((high.astype(np.uint16) << 8 | low) == clear).all(axis=2), 3] = 0
    return pixels


def cause_of(error: Exception) -> str:
    """What a decoder's exception says of a picture, to follow "it"."""
    if isinstance(error, NotImplementedError) or _NOT_SUPPORTED.search(str(error)):
        return f"is of a kind that is not supported ({error})"
    return f"cannot be decoded ({error})"


def blame_machine_first(error: Exception, label: str, pixel_count: int) -> None:
    """Raises unless `error`, from decoding a picture, is the picture's fault."""
    raise_if_machine_failed(error, f"decoding the texture {label}", _WORKING_BYTES * pixel_count)


@contextmanager
def _pillow_hushed() -> Iterator[None]:
    """It warns of odd metadata and large pictures. The filters are global, so only one thread may swap them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


def _opened(source: Source, data: bytes | memoryview, label: str) -> _Opened:
    """The picture with only its header read, and its size counted against the limits."""
    from PIL.Image import DecompressionBombError

    try:
        image = _identified(data)
    except DecompressionBombError:
        _warn(source, label, "has too many pixels for its format")
    except Exception as error:  # Pillow's plugins raise many kinds on damaged data
        # WebP's decoder takes its memory before it tells its size.
        blame_machine_first(error, label, _LARGEST_WEBP // 2 if "create decoder" in str(error) else 0)
        _warn(source, label, cause_of(error))
    else:
        if image is None:
            _warn(source, label, "is not in a known image format")
        elif _is_too_large(image):
            _warn(source, label, f"has too many pixels ({image.width}x{image.height})", "Scale it down")
        elif isinstance(image, ktx2.Ktx2File) and not ktx2.has_decoder():
            ktx2.warn_of_no_decoder(source)
        else:
            source.claim(4 * image.width * image.height, f"the texture {label}")
            return image
    return None


def _is_too_large(image: "Image | exr.ExrPicture | ktx2.Ktx2File") -> bool:
    if isinstance(image, ktx2.Ktx2File):
        return max(image.width, image.height) > ktx2.LONGEST_SIDE
    return image.width * image.height > MOST_PIXELS


def _identified(data: bytes | memoryview) -> _Opened:
    """As `Image.open`, but without its limit on pixels, which is low and belongs to the whole process."""
    from PIL import Image

    start = bytes(data[:16])
    if start.startswith(exr.SIGNATURE):
        return exr.ExrPicture(data)
    if start.startswith(ktx2.SIGNATURE):
        return ktx2.Ktx2File(data)
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            raise NotImplementedError(name)
    Image.preinit()
    for name in _FORMATS:
        if name not in Image.OPEN:
            Image.init()
        if name in Image.OPEN:
            factory, accepts = Image.OPEN[name]
            try:
                if accepts is None or accepts(start):
                    return factory(io.BytesIO(data), "")
            except (SyntaxError, IndexError, TypeError, struct.error):  # how a plugin declines
                if accepts is not None:
                    raise
    return None


def _outcome(image: _Opened, label: str, is_color: bool) -> Picture | str | None:
    """The pixels, or what went wrong."""
    if image is None:
        return None
    try:
        if isinstance(image, ktx2.Ktx2File):
            return image.decoded()
        with np.errstate(all="ignore"):
            return image.rgba(is_color) if isinstance(image, exr.ExrPicture) else _decoded(image)
    except Exception as error:  # as in `_opened`
        blame_machine_first(error, label, image.width * image.height)
        return cause_of(error)


def _decoded(image: Any) -> Array:
    from PIL import Image

    try:
        if image.format == "TIFF":  # its plugin applies Pillow's limit again, unless it is given the memory
            image.im = Image.new(image.mode, (image.tag_v2[_TIFF_WIDTH], image.tag_v2[_TIFF_HEIGHT]), None).im
        return rgba_of(image)
    finally:
        image.close()


def _warn(source: Source, label: str, cause: str, remedy: str = "Save it again as PNG or JPEG") -> None:
    source.warn(f"loaded without the texture {label}: it {cause}", remedy)
