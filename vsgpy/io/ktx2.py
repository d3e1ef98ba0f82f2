"""KTX2 pictures that hold Basis Universal, as glTF's KHR_texture_basisu has them.

The transcoder trusts the sizes in a file and gives no reasons, so the container is checked here first.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array
from vsgpy.scene.basis import BasisPicture

SIGNATURE = b"\xabKTX 20\xbb\r\n\x1a\n"
LONGEST_SIDE = 16384  # the transcoder's limit

_HEADER, _LEVEL = struct.Struct("<12x13I2Q"), struct.Struct("<3Q")
_DESCRIPTOR, _SAMPLE = struct.Struct("<12xB2xB12x"), struct.Struct("<3xB12x")
_ETC1S, _UASTC = 163, 166
_SCHEMES = {_ETC1S: (1,), _UASTC: (0, 2)}  # of supercompression: none, BasisLZ, Zstandard
_PREMULTIPLIED = 1
# By colour model and channels: where the transcoder leaves the red and green of a picture that has no more.
_TWO_CHANNELS = {(_ETC1S, 3, 4): "ra01", (_UASTC, 5): "ra01", (_UASTC, 6): "rg01"}
_SWIZZLE_CODES = "rgba01"


class _Header(NamedTuple):
    vk_format: int
    type_size: int
    width: int
    height: int
    depth: int
    layers: int
    faces: int
    levels: int
    scheme: int
    descriptor_offset: int
    descriptor_length: int
    metadata_offset: int
    metadata_length: int
    codebooks_offset: int
    codebooks_length: int


class RedGreen(NamedTuple):
    """A picture of two channels. Its `pixels` have no blue, and are opaque."""

    pixels: Array

    def as_normals(self) -> Array:
        """With the blue that makes each a unit vector."""
        squares = np.linspace(-1, 1, 256) ** 2
        blues = np.rint(127.5 + 127.5 * np.sqrt(np.maximum(1 - squares[:, None] - squares, 0)))
        normals = self.pixels.copy()
        normals[..., 2] = blues.astype(np.uint8)[normals[..., 0], normals[..., 1]]
        return normals


def has_decoder() -> bool:
    try:
        import etcpak  # noqa: F401
        import opengl_basisu  # noqa: F401
    except ImportError:
        return False
    return True


def warn_of_no_decoder(source: Source) -> None:
    source.warn(
        "loaded without its KTX2 textures: they need a decoder",
        'Run pip install "vsgpy[ktx2]"; on Linux for Arm, "vsgpy[ktx2-source]", which needs a C++ compiler',
    )


class Ktx2File:
    """Only its header is read at first. ValueError means that it is damaged; NotImplementedError, valid."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._data = bytes(data)
        header = _Header(*_HEADER.unpack(self._part(0, _HEADER.size)))
        self.width, self.height = header.width, header.height
        descriptor = self._part(header.descriptor_offset, header.descriptor_length)
        if not header.width or len(descriptor) < _DESCRIPTOR.size:
            raise ValueError("its KTX2 header is damaged")
        model, flags = _DESCRIPTOR.unpack_from(descriptor)
        if header.vk_format or model not in _SCHEMES:
            raise NotImplementedError("KTX2 that holds neither ETC1S nor UASTC")
        if header.scheme not in _SCHEMES[model]:
            raise NotImplementedError(f"KTX2 with supercompression scheme {header.scheme}")
        if header.depth or header.layers > 1 or header.faces != 1 or not header.height:
            raise NotImplementedError("KTX2 that is not one 2D picture")
        if flags & _PREMULTIPLIED:
            raise NotImplementedError("KTX2 with premultiplied alpha")
        if max(self.width, self.height) <= LONGEST_SIDE:  # a larger one is refused for that
            self._check_levels(header, model)
        self._part(header.codebooks_offset, header.codebooks_length)
        starts = range(_DESCRIPTOR.size, min(len(descriptor), 64) - _SAMPLE.size + 1, _SAMPLE.size)
        channels = (_SAMPLE.unpack_from(descriptor, start)[0] & 15 for start in starts)
        self._two_channels = _TWO_CHANNELS.get((model, *channels))
        metadata = dict(_pairs(self._part(header.metadata_offset, header.metadata_length)))
        self._swizzle = metadata.get("KTXswizzle", "rgba")
        self._orientation = metadata.get("KTXorientation", "rd")
        if len(self._swizzle) != 4 or not set(self._swizzle) <= set(_SWIZZLE_CODES):
            raise ValueError("its KTXswizzle is damaged")

    def decoded(self) -> BasisPicture | RedGreen | Array:
        """It stays compressed if a device can sample it as it is stored."""
        picture = BasisPicture(self._data)
        if not self._two_channels and self._swizzle == "rgba" and self._orientation.startswith("rd"):
            # Damage shows now, not in a frame, and the work is done on a loading thread.
            picture.levels("bc7", range(picture.all_levels))
            return picture
        down, right = (-1 if reversed in self._orientation else 1 for reversed in "ul")
        pixels = _swizzled(picture.pixels()[::down, ::right], self._two_channels or "rgba")
        if self._two_channels and self._swizzle in ("rgba", "rg01"):
            return RedGreen(pixels)
        return _swizzled(pixels, self._swizzle)

    def _part(self, offset: int, length: int) -> memoryview:
        if offset + length > len(self._data):
            raise ValueError("it is cut short")
        return memoryview(self._data)[offset : offset + length]

    def _check_levels(self, header: _Header, model: int) -> None:
        if header.levels > max(self.width, self.height).bit_length():
            raise ValueError(f"it has {header.levels} levels, too many for {self.width}x{self.height}")
        index = self._part(_HEADER.size, max(header.levels, 1) * _LEVEL.size)
        for level, (offset, length, unpacked) in enumerate(_LEVEL.iter_unpack(index)):
            self._part(offset, length)
            columns, rows = (-(-max(side >> level, 1) // 4) for side in (self.width, self.height))
            if model == _UASTC and (unpacked if header.scheme else length) != 16 * columns * rows:
                raise ValueError(f"its level {level} has the wrong length")


def _pairs(metadata: memoryview) -> Iterator[tuple[str, str]]:
    start = 0
    while length := int.from_bytes(metadata[start : start + 4], "little"):
        key, _, value = str(metadata[start + 4 : start + 4 + length], "utf-8", "replace").partition("\0")
        yield key, value.rstrip("\0")
        start += 4 + length + -length % 4


def _swizzled(pixels: Array, swizzle: str) -> Array:
    result = np.empty(pixels.shape, np.uint8)
    for channel, code in enumerate(swizzle):
        result[..., channel] = 255 * int(code) if code.isdigit() else pixels[..., _SWIZZLE_CODES.index(code)]
    return result
