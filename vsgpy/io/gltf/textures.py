"""Textures, and the images behind them. An image is decoded once, and only if it is used."""

from pathlib import Path

from vsgpy.io.gltf.buffers import Buffers, embedded_bytes, uri_spellings
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.images import decode_image, read_image
from vsgpy.scene import Texture
from vsgpy.scene.arrays import Array
from vsgpy.scene.texture import Wrap

_NEAREST, _LINEAR, _REPEAT = 9728, 9729, 10497
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}


class Textures:
    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        self._pixels: dict[int | Path, Array | None] = {}
        self._textures: dict[tuple[object, ...], Texture] = {}
        self._means: dict[int | Path, tuple[float, ...]] = {}

    def texture(self, reference: Entry) -> Texture | None:
        """For a textureInfo object; None if its image is not to be had."""
        texture = reference.target("index", "textures")
        found = self._image(texture)
        if found is None:
            return None
        image_key, pixels = found
        sampler = texture.target("sampler", "samplers") if "sampler" in texture else texture.child("sampler")
        wrap_u, wrap_v = (_WRAPS.get(sampler.integer(key, _REPEAT), "repeat") for key in ("wrapS", "wrapT"))
        nearest = sampler.integer("magFilter", _LINEAR) == _NEAREST
        mipmaps = sampler.integer("minFilter", 0) not in (_NEAREST, _LINEAR)
        key = image_key, wrap_u, wrap_v, nearest, mipmaps
        if key not in self._textures:
            self._textures[key] = Texture(
                pixels,
                wrap=(wrap_u, wrap_v),
                filter="nearest" if nearest else "linear",
                mipmaps=mipmaps,
                name=texture.name or _image_of(texture).name,
            )
            self._pixels[image_key] = self._textures[key].pixels  # frees the decoder's copy
        return self._textures[key]

    def mean(self, reference: Entry) -> tuple[float, ...] | None:
        """The mean red, green and blue of a textureInfo's image, in 0..1."""
        found = self._image(reference.target("index", "textures"))
        if found is None:
            return None
        key, pixels = found
        if key not in self._means:
            sums = pixels.sum(axis=0, dtype="u4").sum(axis=0, dtype="u8")  # whole rows first is quickest
            self._means[key] = tuple((sums[:3] / (255 * pixels[..., 0].size)).tolist())
        return self._means[key]

    def _image(self, texture: Entry) -> tuple[int | Path, Array] | None:
        source = texture.source
        if "source" not in _holder_of_source(texture):
            source.warn(f"loaded without {texture.place}: it has no supported image", "Use PNG, JPEG or WebP")
            return None
        image = _image_of(texture)
        key: int | Path | None = image.index
        if "uri" in image and image.text("uri")[:5].lower() != "data:":
            key = source.find_asset(uri_spellings(image), "texture")
        if key is None:
            return None
        if key not in self._pixels:
            if isinstance(key, Path):
                self._pixels[key] = read_image(source, key)
            else:
                self._pixels[key] = decode_image(source, self._embedded(image), image.place)
        pixels = self._pixels[key]
        return None if pixels is None else (key, pixels)

    def _embedded(self, image: Entry) -> bytes | memoryview:
        if "uri" in image:
            return embedded_bytes(image) or b""
        return self._buffers.view(image.target("bufferView", "bufferViews"))


def _holder_of_source(texture: Entry) -> Entry:
    return texture.extension("EXT_texture_webp") or texture


def _image_of(texture: Entry) -> Entry:
    return _holder_of_source(texture).target("source", "images")
