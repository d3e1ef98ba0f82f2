"""Decoding the pictures that models use."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vsgpy.io.printable import quoted
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import as_rgba8

if TYPE_CHECKING:
    from PIL.Image import Image

# Listed, because Pillow would hand some other formats to outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "PSD", "TGA")


def read_image(source: Source, path: Path) -> Array | None:
    """`decode_image` for a path from `Source.find_asset`."""
    data = source.read_asset(path, "texture")
    return None if data is None else decode_image(source, data, quoted(path.name))


def decode_image(source: Source, data: bytes | memoryview, label: str) -> Array | None:
    """(h, w, 4) uint8, top row first; None, with a warning, if the picture cannot be decoded."""
    from PIL import Image, UnidentifiedImageError

    remedy = "Save it again as PNG or JPEG"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")  # odd metadata, and large pictures
            with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
                pixels = _rgba(image)
    except UnidentifiedImageError:
        cause = "is not in a known image format"
    except Image.DecompressionBombError:
        cause, remedy = "has too many pixels", "Scale it down, or raise PIL.Image.MAX_IMAGE_PIXELS"
    except Exception as error:  # Pillow's decoders raise many kinds on damaged data
        cause = f"cannot be decoded ({error})"
    else:
        source.claim(pixels.nbytes, f"the texture {label}")
        return pixels
    source.warn(f"loaded without the texture {label}: it {cause}", remedy)
    return None


def _rgba(image: "Image") -> Array:
    if not image.mode.startswith(("I", "F")):
        return np.asarray(image if image.mode == "RGBA" else image.convert("RGBA"))
    # Pillow's own conversion clips deep greys at 255 instead of scaling them.
    grey = np.nan_to_num(np.asarray(image, np.float32)) / (1 if image.mode == "F" else 65535)
    return as_rgba8(np.repeat(np.clip(grey, 0, 1)[..., None], 3, axis=2), "pixels")
