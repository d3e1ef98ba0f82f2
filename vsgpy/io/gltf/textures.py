"""Textures, and the images behind them. An image is decoded once, and only if it is used."""

from pathlib import Path

import numpy as np

from vsgpy.io.data_uri import is_data_uri
from vsgpy.io.gltf.buffers import Buffers, embedded_bytes, files_of, uri_spellings
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.images import Picture, decode_images, if_jpeg
from vsgpy.io.ktx2 import RedGreen, has_decoder, warn_of_no_decoder
from vsgpy.io.printable import quoted
from vsgpy.scene import Texture
from vsgpy.scene.texture import Filter, Wrap

IMAGES_SHARE = 0.5  # of the progress of a load

_NEAREST, _LINEAR, _REPEAT = 9728, 9729, 10497
_NEAREST_WITH_MIPMAPS = 9984, 9986
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}

_ImageKey = int | Path  # the path of an image, or its index if it is embedded


class Textures:
    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        self._images: dict[int, tuple[_ImageKey, Entry]] = {}  # by the index of the texture
        self._pictures: dict[_ImageKey, Picture | None] = {}
        self._jpegs: dict[_ImageKey, bytes | None] = {}
        self._textures: dict[tuple[object, ...], Texture] = {}

    def decode(self, references: list[Entry]) -> None:
        """Decode the images of all the textureInfo objects that `texture` will be asked for."""
        textures = [reference.target("index", "textures") for reference in references]
        choices = {texture.index: _image_holders(texture) for texture in textures}
        while choices := {
            index: rest for index, rest in choices.items() if rest and index not in self._images
        }:
            self._decode({index: rest.pop(0).target("source", "images") for index, rest in choices.items()})

    def _decode(self, images: dict[int, Entry]) -> None:
        """images: by the index of the texture"""
        source = next(iter(images.values())).source
        source.expect(spellings for image in images.values() for spellings in files_of(image))
        keys = {index: key for index, image in images.items() if (key := _image_key(image)) is not None}
        encoded: dict[_ImageKey, tuple[bytes | memoryview, str]] = {}
        for index, key in keys.items():
            if key in encoded or key in self._pictures:
                continue
            if not isinstance(key, Path):
                encoded[key] = self._embedded(images[index]), images[index].place
            elif (data := source.read_asset(key, "texture")) is not None:
                encoded[key] = data, quoted(key.name)
        pictures = decode_images(
            source, [*encoded.values()], lambda done: source.progress(IMAGES_SHARE * done)
        )
        self._pictures.update(zip(encoded, pictures, strict=True))
        self._jpegs |= {key: if_jpeg(data) for key, (data, _) in encoded.items()}
        for index, key in keys.items():
            if self._pictures.get(key) is not None:
                self._images[index] = key, images[index]

    def texture(self, reference: Entry) -> Texture | None:
        """For a textureInfo object; None if its image is not to be had."""
        texture = reference.target("index", "textures")
        if texture.index not in self._images:
            return None
        image_key, image = self._images[texture.index]
        picture = self._pictures[image_key]
        assert picture is not None
        lacks_z = isinstance(picture, RedGreen) and reference.place.lower().endswith("normaltexture")
        sampler = texture.target("sampler", "samplers") if "sampler" in texture else texture.child("sampler")
        wrap_u, wrap_v = (_WRAPS.get(_code(sampler, key, _REPEAT), "repeat") for key in ("wrapS", "wrapT"))
        enlarged, reduced = (_filter(_code(sampler, key, _LINEAR)) for key in ("magFilter", "minFilter"))
        mipmaps = _code(sampler, "minFilter", 0) not in (_NEAREST, _LINEAR)
        key = image_key, wrap_u, wrap_v, enlarged, reduced, mipmaps, lacks_z
        if key not in self._textures:
            pixels = (
                picture
                if not isinstance(picture, RedGreen)
                else picture.as_normals()
                if lacks_z
                else picture.pixels
            )
            self._textures[key] = Texture(
                pixels,
                wrap=(wrap_u, wrap_v),
                filter=enlarged,
                min_filter=reduced,
                mipmaps=mipmaps,
                name=texture.name or image.name,
                jpeg=self._jpegs[image_key],
            )
            if isinstance(picture, np.ndarray):
                self._pictures[image_key] = self._textures[key].pixels  # frees the decoder's copy
        return self._textures[key]

    def _embedded(self, image: Entry) -> bytes | memoryview:
        if "uri" in image:
            return embedded_bytes(image) or b""
        return self._buffers.view(image.target("bufferView", "bufferViews"))


def _code(sampler: Entry, key: str, default: int) -> int:
    return int(sampler.number(key, default))  # some exporters write -1 for no choice


def _filter(code: int) -> Filter:
    return "nearest" if code in (_NEAREST, *_NEAREST_WITH_MIPMAPS) else "linear"


def _image_holders(texture: Entry) -> list[Entry]:
    """The objects whose `source` names an image for it, best first."""
    holders = [texture.extension("EXT_texture_webp") or texture]
    basis = texture.extension("KHR_texture_basisu")
    if basis and "source" in basis:
        if has_decoder():
            holders.insert(0, basis)
        elif "source" not in holders[0]:
            warn_of_no_decoder(texture.source)
    elif "source" not in holders[0]:
        texture.source.warn(
            f"loaded without {texture.place}: it has no supported image", "Use PNG, JPEG, WebP or KTX2"
        )
    return [holder for holder in holders if "source" in holder]


def _image_key(image: Entry) -> _ImageKey | None:
    if "uri" in image and not is_data_uri(image.text("uri")):
        return image.source.find_asset(uri_spellings(image), "texture")
    return image.index
