"""Reading the picture of an environment. Its content, not its name, tells its format."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from vsgpy.io import exr, radiance
from vsgpy.io.images import cause_of, rgba_of
from vsgpy.io.machine import raise_if_machine_failed
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array
from vsgpy.scene.panorama import Panorama

LARGEST = 16384, 8192

_PNG, _JPEG = b"\x89PNG", b"\xff\xd8"
_WORKING_BYTES = 32  # for each pixel


def read_panorama(path: str | os.PathLike[str]) -> Panorama:
    """Raises LoadError."""
    source = Source(os.fspath(path))
    source.kind = "picture"
    if source.url is not None:
        raise source.error("", "an environment is not read over HTTP", "Download it first")
    source.require_file()
    pixels = _pixels(source)
    try:
        panorama = Panorama(pixels, source.name)
    except ValueError as error:
        cause = "it" + str(error).removeprefix(source.name)
        raise source.error("", cause, "Give an equirectangular panorama") from None
    if not (is_finite := np.isfinite(pixels[..., :3])).all():
        count = np.count_nonzero(~is_finite.all(axis=2))
        cause = f"filled in {count:,} of its pixels from their neighbours, since they are NaN or infinite"
        source.warn(cause, "Export it again with 32-bit floats")
    for warning in source.warnings.values():
        warnings.warn(warning, stacklevel=3)
    return panorama


class _SrgbPicture:
    """Its plugin is called directly, since `Image.open` has a limit on pixels that a 16K panorama is past."""

    def __init__(self, data: bytes) -> None:
        from PIL.JpegImagePlugin import JpegImageFile
        from PIL.PngImagePlugin import PngImageFile

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd metadata
            if data.startswith(_PNG):
                PngImageFile(io.BytesIO(data)).verify()  # decoding ignores the checksums
            self._image = (PngImageFile if data.startswith(_PNG) else JpegImageFile)(io.BytesIO(data))
        self.width, self.height = self._image.size

    def radiance(self) -> Array:
        """(h, w, 4) uint8 sRGB."""
        return rgba_of(self._image)


_Picture = radiance.RadiancePicture | exr.ExrPicture | _SrgbPicture
_KINDS: dict[bytes, type[_Picture]] = {
    radiance.SIGNATURE: radiance.RadiancePicture,
    exr.SIGNATURE: exr.ExrPicture,
    _PNG: _SrgbPicture,
    _JPEG: _SrgbPicture,
}


def _pixels(source: Source) -> Array:
    data = source.read()
    if not (kind := next((kind for start, kind in _KINDS.items() if data.startswith(start)), None)):
        raise source.error("", "it is not a Radiance .hdr, OpenEXR, PNG or JPEG picture", "Convert it to one")
    with _decoding(source, 0):
        picture = kind(data)
    width, height = picture.width, picture.height
    if width > LARGEST[0] or height > LARGEST[1]:
        cause = f"it is {width} x {height} pixels, and the limit is {LARGEST[0]} x {LARGEST[1]}"
        raise source.error("", cause, "Scale it down")
    with _decoding(source, width * height):
        return picture.radiance()


@contextmanager
def _decoding(source: Source, pixel_count: int) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except Exception as error:  # the libraries raise many kinds on damaged data
        raise_if_machine_failed(error, f"decoding {source.label}", _WORKING_BYTES * pixel_count)
        raise source.error(
            "", f"it {cause_of(error)}", "Copy it again, or save it again as .hdr or .exr"
        ) from None
