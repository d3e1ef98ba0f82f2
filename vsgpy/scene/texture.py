"""Pictures that materials sample."""

import operator
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.errors import HostCopyError
from vsgpy.scene.arrays import Array, owned, read_only, real_array
from vsgpy.scene.basis import BasisPicture
from vsgpy.scene.changes import announce
from vsgpy.scene.color import as_rgba8

Wrap = Literal["repeat", "mirror", "clamp"]
Filter = Literal["linear", "nearest"]


class Texture:
    """An image for a Material to use. Its top row is first, and its alpha is straight.

    Its values are read as sRGB when it is a colour or emissive map, and otherwise as linear.

    pixels: (h, w) grey, or (h, w, 1 to 4) channels, as uint8, uint16, or other numbers in 0..1. It may also be
        another texture's `compressed`
    wrap: what is sampled outside 0..1: one mode, or one for u and one for v
    filter: how texels are blended when the texture is magnified
    min_filter: the same when it is minified; by default `filter`
    mipmaps: make smaller copies, so that it does not shimmer at a distance
    keep_host_copy: False frees the pixels in host memory once they are on a device
    jpeg: the bytes of the file that `pixels` were decoded from. `save` writes them instead of a far larger PNG
    """

    _pixels: Array | None
    _compressed: BasisPicture | None = None
    _jpeg: bytes | None = None

    def __init__(
        self,
        pixels: ArrayLike | BasisPicture,
        *,
        wrap: Wrap | tuple[Wrap, Wrap] = "repeat",
        filter: Filter = "linear",
        min_filter: Filter | None = None,
        mipmaps: bool = True,
        name: str = "",
        keep_host_copy: bool = True,
        jpeg: bytes | None = None,
    ) -> None:
        wraps = (wrap, wrap) if isinstance(wrap, str) else tuple(wrap)
        if len(wraps) != 2 or not set(wraps) <= set(get_args(Wrap)):
            raise ValueError(f'wrap must be "repeat", "mirror" or "clamp", or a pair of them, not {wrap!r}')
        self._min_filter = min_filter or filter
        for choice in filter, self._min_filter:
            if choice not in get_args(Filter):
                raise ValueError(f'a filter must be "linear" or "nearest", not {choice!r}')
        self.name = name
        self.keep_host_copy = keep_host_copy
        self._wrap, self._filter, self._mipmaps = (wraps[0], wraps[1]), filter, mipmaps
        if isinstance(pixels, BasisPicture):
            self._pixels, self._compressed = None, pixels
            self._size, self._translucent_texels = pixels.size, pixels.translucent_texels
        else:
            self._store(_as_pixels(pixels))
            self._jpeg = jpeg

    @property
    def wrap(self) -> tuple[Wrap, Wrap]:
        return self._wrap

    @property
    def filter(self) -> Filter:
        return self._filter

    @property
    def min_filter(self) -> Filter:
        return self._min_filter

    @property
    def mipmaps(self) -> bool:
        return self._mipmaps

    @property
    def size(self) -> tuple[int, int]:
        """(width, height) in texels."""
        return self._size

    @property
    def has_transparency(self) -> bool:
        """Whether any texel is less than fully opaque."""
        return self._translucent_texels > 0

    @property
    def compressed(self) -> BasisPicture | None:
        """The compressed image from a KTX2 file, until the pixels are changed or freed; otherwise None."""
        return self._compressed

    @property
    def jpeg(self) -> bytes | None:
        """The JPEG file that it was read from, until the pixels are changed or freed; otherwise None."""
        return self._jpeg

    @property
    def has_host_copy(self) -> bool:
        """Whether the image is still in host memory. If not, reading `pixels` raises HostCopyError."""
        return self._pixels is not None or self._compressed is not None

    @property
    def pixels(self) -> Array:
        """A read-only (h, w, 4) uint8 view. Assign a picture of any size to replace it."""
        return read_only(self._host_copy())

    @pixels.setter
    def pixels(self, pixels: ArrayLike) -> None:
        size = self._size
        self._store(_as_pixels(pixels))
        announce(self, (0, 0, *size) if size == self._size else "size")

    def update(self, x: int, y: int, pixels: ArrayLike) -> None:
        """Overwrite the rectangle whose top-left texel is (x, y). Only that rectangle is uploaded again."""
        x, y, patch = operator.index(x), operator.index(y), _as_pixels(pixels)
        height, width = patch.shape[:2]
        if not (0 <= x <= self._size[0] - width and 0 <= y <= self._size[1] - height):
            raise ValueError(f"{width}x{height} pixels at ({x}, {y}) do not fit in {self!r}")
        area = self._host_copy()[y : y + height, x : x + width]
        self._translucent_texels += _count_translucent(patch) - _count_translucent(area)
        area[...] = patch
        self._compressed = self._jpeg = None
        announce(self, (x, y, width, height))

    def drop_host_copy(self) -> None:
        """Called by the pipeline once a texture with `keep_host_copy` off is on its devices."""
        self._pixels = self._compressed = self._jpeg = None

    def _store(self, pixels: Array) -> None:
        self._pixels, self._compressed, self._jpeg = pixels, None, None
        self._size = pixels.shape[1], pixels.shape[0]
        self._translucent_texels = _count_translucent(pixels)

    def _host_copy(self) -> Array:
        if self._pixels is None and self._compressed is not None:
            self._pixels = self._compressed.pixels()
        if self._pixels is None:
            raise HostCopyError(
                f"{self!r} dropped its host copy after upload; leave keep_host_copy on to use it again"
            )
        return self._pixels

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_pixels": None if self._compressed else self._host_copy().copy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ |= state | {"_pixels": None if state.get("_compressed") else owned(state["_pixels"])}

    def __repr__(self) -> str:
        label = f" {self.name!r}" if self.name else ""
        return f"<{type(self).__name__}{label} {self._size[0]}x{self._size[1]}>"


def _as_pixels(value: ArrayLike) -> Array:
    given = real_array(value, "pixels")
    if given.ndim not in (2, 3) or not given.size or (given.ndim == 3 and given.shape[2] > 4):
        raise ValueError(f"pixels must have shape (h, w) or (h, w, 1 to 4), not {given.shape}")
    channels = np.atleast_3d(given)
    if channels.shape[2] < 3:
        channels = channels[..., [0, 0, 0, 1][: channels.shape[2] + 2]]
    return as_rgba8(channels, "pixels")


def _count_translucent(pixels: Array) -> int:
    return int(np.count_nonzero(pixels.view("<u4") < 0xFF << 24))


class RenderedTexture(Texture):
    """The picture that a Framebuffer, its `source`, holds on the device. It has no pixels on the host."""

    def __init__(self, source: Any, size: tuple[int, int]) -> None:
        super().__init__([[0.0]], wrap="clamp", mipmaps=False)
        self.source = source
        self._size, self._pixels = size, None

    def follow_source(self) -> None:
        """Called by its Framebuffer, which has a new image of another size."""
        self._size = self.source.size
        announce(self, "size")

    def _store(self, pixels: Array) -> None:
        if hasattr(self, "source"):
            self._host_copy()
        super()._store(pixels)

    def _host_copy(self) -> Array:
        raise HostCopyError(f"{self!r} exists only on its device; use its Framebuffer's read()")


class DataTexture(Texture):
    """A list of vec4s for a shader to fetch. As a texture it is pooled, shared and updated like any other."""

    WIDTH = 4096  # shaders/deform.glsl has the same

    def __init__(self, vectors: Array | int) -> None:
        """`vectors` may be a number of zeros."""
        super().__init__([[0.0]], wrap="clamp", filter="nearest", mipmaps=False)
        self.resize(vectors if isinstance(vectors, int) else len(vectors))
        if not isinstance(vectors, int):
            self.vectors[: len(vectors)] = vectors

    @property
    def vectors(self) -> Array:
        """(n, 4) float32. After writing to it, call `announce_written`."""
        return self._host_copy().reshape(-1, 4)

    def resize(self, count: int) -> None:
        """To at least so many zeros."""
        width = min(count, self.WIDTH)
        self._size = width, -(-count // width)
        self._pixels = np.zeros((self._size[1], width, 4), np.float32)
        announce(self, "size")

    def announce_written(self, start: int, stop: int) -> None:
        """Have that range of `vectors` uploaded again."""
        (top, left), (bottom, right) = (divmod(index, self._size[0]) for index in (start, stop - 1))
        left, right = (left, right + 1) if top == bottom else (0, self._size[0])
        announce(self, (left, top, right - left, bottom + 1 - top))
