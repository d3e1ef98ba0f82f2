"""Textures, with their samplers and images."""

import os
from concurrent.futures import ThreadPoolExecutor

from vsgpy.io.export.gltf.document import Document, named
from vsgpy.io.pictures import JPEG, PNG, picture_bytes, shows_alike_everywhere
from vsgpy.scene import Texture

_WRAPS = {"repeat": 10497, "clamp": 33071, "mirror": 33648}
_FILTERS = {"nearest": 9728, "linear": 9729}
_FILTERS_WITH_MIPMAPS = {"nearest": 9986, "linear": 9987}
_PALETTE_SIDE = 32  # the texels of a picture so small are meant one by one


class Textures:
    def __init__(self, document: Document, jpeg_quality: float | None) -> None:
        self._document, self._jpeg_quality = document, jpeg_quality
        self._data_maps: set[Texture] = set()
        self._indices: dict[Texture, int] = {}

    def index(self, texture: Texture, is_color: bool) -> int:
        if not is_color:
            self._data_maps.add(texture)
        return self._indices.setdefault(texture, len(self._indices))

    def write(self) -> None:
        """Call it last. Textures that differ only in their samplers share an image."""
        document, images, samplers = self._document, dict[bytes, int](), dict[tuple[int, ...], int]()
        qualities = (None if texture in self._data_maps else self._jpeg_quality for texture in self._indices)
        pool = ThreadPoolExecutor(os.cpu_count() or 1)
        try:
            for texture, (data, suffix) in zip(
                self._indices, pool.map(_encoded, self._indices, qualities), strict=True
            ):
                if data not in images:
                    images[data] = document.image(data, texture.name, suffix)
                sampler = _sampler(texture)
                if (key := tuple(sampler.values())) not in samplers:
                    samplers[key] = document.add("samplers", sampler)
                entry = named(texture.name) | {"sampler": samplers[key]}
                holder = document.extension(entry, "KHR_texture_basisu", True) if suffix == ".ktx2" else entry
                holder["source"] = images[data]
                document.add("textures", entry)
        finally:
            pool.shutdown(cancel_futures=True)


def _sampler(texture: Texture) -> dict[str, int]:
    return {
        "magFilter": _FILTERS[texture.filter],
        "minFilter": (_FILTERS_WITH_MIPMAPS if texture.mipmaps else _FILTERS)[texture.min_filter],
        "wrapS": _WRAPS[texture.wrap[0]],
        "wrapT": _WRAPS[texture.wrap[1]],
    }


def _encoded(texture: Texture, jpeg_quality: float | None) -> tuple[bytes, str]:
    """The bytes of its file, and that file's suffix."""
    if texture.compressed is not None:
        return texture.compressed.data, ".ktx2"
    if texture.jpeg is not None and shows_alike_everywhere(texture.jpeg):
        return texture.jpeg, ".jpg"
    if jpeg_quality and not texture.has_transparency and min(texture.size) > _PALETTE_SIDE:
        return picture_bytes(texture.pixels, JPEG, jpeg_quality), ".jpg"
    return picture_bytes(texture.pixels if texture.has_transparency else texture.pixels[..., :3], PNG), ".png"
