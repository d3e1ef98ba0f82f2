"""From the maps of an MTL file to textures, each made once."""

from pathlib import Path

import numpy as np

from vsgpy.io.images import read_image
from vsgpy.io.obj.mtl import Map
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.io.surfaces import average_color, never_invisible, roughness_for
from vsgpy.scene import Texture
from vsgpy.scene.arrays import Array

_CHANNELS = {b"r": 0, b"g": 1, b"b": 2, b"m": 3}
_GREEN, _ALPHA = 1, 3


class Maps:
    """used: the spellings of the maps that show, or whose loss has had its warning"""

    def __init__(self, source: Source) -> None:
        self.used: set[tuple[str, ...]] = set()
        self._source = source
        self._paths: dict[tuple[object, ...], Path | None] = {}
        self._images: dict[tuple[Path, bool], Array | None] = {}
        self._textures: dict[tuple[object, ...], Texture] = {}

    def colors(self, color: Map | None, alpha: Map | None = None, inverted: bool = False) -> Texture | None:
        """inverted: the grey of `alpha` is white where the surface is clear"""
        pixels = self._pixels(color, is_color=True)
        if self._path(alpha) == self._path(color) or self._pixels(alpha) is None:  # its own alpha serves
            alpha = None
        if (first := alpha if pixels is None else color) is None:
            return None
        key = "colors", self._identity(color), self._identity(alpha), inverted and bool(alpha)
        if key not in self._textures:
            if alpha is not None and (mask := self._pixels(alpha)) is not None:
                pixels = np.full_like(mask, 255) if pixels is None else pixels.copy()
                channel = _CHANNELS.get(alpha.channel, _ALPHA if mask[..., _ALPHA].min() < 255 else _GREEN)
                levels = _stretched(mask[..., channel], pixels.shape)
                pixels[..., _ALPHA] = ~levels if inverted and channel != _ALPHA else levels
            self._keep(key, pixels, first)
        return self._textures[key]

    def normals(self, bumps: Map) -> Texture | None:
        """Blender and others name normal maps as bump maps, so the picture decides."""
        was_used = bumps.spellings in self.used
        if (pixels := self._pixels(bumps)) is None:
            return None
        red, green, blue = average_color(pixels)
        if not (abs(red - 0.5) < 0.15 and abs(green - 0.5) < 0.15 and blue > 0.75):
            if not was_used:
                self.used.remove(bumps.spellings)
            return None
        if (key := ("normals", self._identity(bumps))) not in self._textures:
            self._keep(key, pixels, bumps)
        return self._textures[key]

    def exists(self, values: Map) -> bool:
        return self._pixels(values) is not None

    def levels(self, values: Map) -> Texture | None:
        """One channel, as grey."""
        if not self.exists(values):
            return None
        if (key := ("levels", self._identity(values))) not in self._textures:
            self._keep(key, self._channel(values), values)
        return self._textures[key]

    def finish(self, rough: Map | None, metal: Map | None, exponent: float | None) -> Texture | None:
        """Roughness in green and metal in blue, from maps that exist.

        exponent: `rough` holds shares of this specular exponent instead
        """
        if (first := rough or metal) is None:
            return None
        key = "finish", self._identity(rough), self._identity(metal), exponent
        if key not in self._textures:
            green, blue = self._channel(rough), self._channel(metal)
            if rough and exponent is not None:
                table = [255 * roughness_for(exponent * level / 255) + 0.5 for level in range(256)]
                green = np.array(table).astype(np.uint8)[green]
            shape = max(green.shape, blue.shape)
            pixels = np.full((*shape, 4), 255, np.uint8)
            pixels[..., 1], pixels[..., 2] = _stretched(green, shape), _stretched(blue, shape)
            self._keep(key, pixels, first)
        return self._textures[key]

    def _keep(self, key: tuple[object, ...], pixels: Array | None, first: Map) -> None:
        path = self._path(first)
        assert pixels is not None and path is not None
        jpeg = self._source.jpegs.get(path) if pixels is self._images.get((path, True)) else None
        self._textures[key] = Texture(
            pixels, wrap="clamp" if first.clamp else "repeat", name=plain(path.name), jpeg=jpeg
        )

    def _identity(self, each: Map | None) -> object:
        return each and (self._path(each), each.clamp, each.channel)

    def _channel(self, values: Map | None) -> Array:
        """(h, w) bytes; white without a map."""
        if values is None or (pixels := self._pixels(values)) is None:
            return np.full((1, 1), 255, np.uint8)
        return pixels[..., _CHANNELS.get(values.channel, _GREEN)]

    def _path(self, each: Map | None) -> Path | None:
        if each is None:
            return None
        self.used.add(each.spellings)
        if (key := (each.spellings, each.folder)) not in self._paths:
            self._paths[key] = self._source.find_asset(each.spellings, "texture", each.folder)
        return self._paths[key]

    def _pixels(self, each: Map | None, is_color: bool = False) -> Array | None:
        if (path := self._path(each)) is None:
            return None
        is_color = is_color or path.suffix.lower() != ".exr"  # other formats decode the same either way
        if (path, is_color) not in self._images:
            pixels = read_image(self._source, path, is_color)
            self._images[path, is_color] = None if pixels is None else never_invisible(pixels)
            self._source.progress(0.9)
        return self._images[path, is_color]


def _stretched(levels: Array, shape: tuple[int, ...]) -> Array:
    rows, columns = (np.arange(shape[n]) * levels.shape[n] // shape[n] for n in (0, 1))
    stretched: Array = levels[rows][:, columns]
    return stretched
