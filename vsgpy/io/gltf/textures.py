"""Textures, and the images behind them. An image is decoded once, and only if it is used."""

from collections.abc import Iterator
from pathlib import Path

from vsgpy.io.data_uri import is_data_uri
from vsgpy.io.gltf.buffers import Buffers, embedded_bytes, files_of, uri_spellings
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.images import decode_images
from vsgpy.io.printable import quoted
from vsgpy.scene import Texture
from vsgpy.scene.arrays import Array
from vsgpy.scene.texture import Filter, Wrap

IMAGES_SHARE = 0.5  # of the progress of a load

_NEAREST, _LINEAR, _REPEAT = 9728, 9729, 10497
_NEAREST_WITH_MIPMAPS = 9984, 9986
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}


class Textures:
    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        self._image_keys: dict[int, int | Path | None] = {}  # by the index of the texture
        self._pixels: dict[int | Path | None, Array | None] = {}
        self._textures: dict[tuple[object, ...], Texture] = {}

    def decode(self, references: list[Entry]) -> None:
        """Decode the images of all the textureInfo objects that `texture` will be asked for."""
        encoded: dict[int | Path, tuple[bytes | memoryview, str]] = {}
        for reference in references:
            reference.source.expect(_image_files(reference))
        for reference in references:
            texture = reference.target("index", "textures")
            key = self._image_keys[texture.index] = _image_key(texture)
            if key is None or key in encoded:
                continue
            if not isinstance(key, Path):
                encoded[key] = self._embedded(_image_of(texture)), _image_of(texture).place
            elif (data := texture.source.read_asset(key, "texture")) is not None:
                encoded[key] = data, quoted(key.name)
        if encoded:
            source = references[0].source
            pictures = decode_images(
                source, [*encoded.values()], lambda done: source.progress(IMAGES_SHARE * done)
            )
            self._pixels.update(zip(encoded, pictures, strict=True))

    def texture(self, reference: Entry) -> Texture | None:
        """For a textureInfo object; None if its image is not to be had."""
        texture = reference.target("index", "textures")
        image_key = self._image_keys[texture.index]
        if (pixels := self._pixels.get(image_key)) is None:
            return None
        sampler = texture.target("sampler", "samplers") if "sampler" in texture else texture.child("sampler")
        wrap_u, wrap_v = (_WRAPS.get(_code(sampler, key, _REPEAT), "repeat") for key in ("wrapS", "wrapT"))
        enlarged, reduced = (_filter(_code(sampler, key, _LINEAR)) for key in ("magFilter", "minFilter"))
        mipmaps = _code(sampler, "minFilter", 0) not in (_NEAREST, _LINEAR)
        key = image_key, wrap_u, wrap_v, enlarged, reduced, mipmaps
        if key not in self._textures:
            self._textures[key] = Texture(
                pixels,
                wrap=(wrap_u, wrap_v),
                filter=enlarged,
                min_filter=reduced,
                mipmaps=mipmaps,
                name=texture.name or _image_of(texture).name,
            )
            self._pixels[image_key] = self._textures[key].pixels  # frees the decoder's copy
        return self._textures[key]

    def _embedded(self, image: Entry) -> bytes | memoryview:
        if "uri" in image:
            return embedded_bytes(image) or b""
        return self._buffers.view(image.target("bufferView", "bufferViews"))


def _code(sampler: Entry, key: str, default: int) -> int:
    return int(sampler.number(key, default))  # some exporters write -1 for no choice


def _filter(code: int) -> Filter:
    return "nearest" if code in (_NEAREST, *_NEAREST_WITH_MIPMAPS) else "linear"


def _image_files(reference: Entry) -> Iterator[list[str]]:
    yield from files_of(_image_of(reference.target("index", "textures")))


def _image_key(texture: Entry) -> int | Path | None:
    """The path of the texture's image, or its index if it is embedded."""
    if "source" not in _holder_of_source(texture):
        texture.source.warn(
            f"loaded without {texture.place}: it has no supported image", "Use PNG, JPEG or WebP"
        )
        return None
    image = _image_of(texture)
    if "uri" in image and not is_data_uri(image.text("uri")):
        return texture.source.find_asset(uri_spellings(image), "texture")
    return image.index


def _holder_of_source(texture: Entry) -> Entry:
    return texture.extension("EXT_texture_webp") or texture


def _image_of(texture: Entry) -> Entry:
    return _holder_of_source(texture).target("source", "images")
