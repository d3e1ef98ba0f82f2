"""A picture in Basis Universal, from which a device's own block format is quickly made."""

from typing import Any, Literal

import numpy as np

from vsgpy.scene.arrays import Array, read_only
from vsgpy.scene.color import linear_to_srgb, srgb_to_linear

Target = Literal["bc7", "astc_4x4", "etc2", "rgba8"]

_TEXELS_AT_ONCE = 2**13  # the encoder holds the GIL, and frames are drawn while pages load


class BasisPicture:
    """The ETC1S or UASTC levels of a KTX2 file. It cannot be changed, and it needs the `ktx2` extra.

    data: a file that `io.ktx2` has checked
    """

    def __init__(self, data: bytes) -> None:
        self._data = data
        file = self._opened()
        self.size: tuple[int, int] = file.width, file.height
        self.stored_levels: int = file.levels
        self.is_etc1s: bool = file.codec.name == "ETC1S"
        self.translucent_texels = int(np.count_nonzero(self.pixels()[..., 3] != 255)) if file.has_alpha else 0
        self._bc7: list[Array] = []  # kept, since nearly every device takes it

    @property
    def all_levels(self) -> int:
        """How many there are down to one texel."""
        return max(self.size).bit_length()

    @property
    def data(self) -> bytes:
        return self._data

    @property
    def file_bytes(self) -> int:
        return len(self._data)

    def size_at(self, level: int) -> tuple[int, int]:
        return max(self.size[0] >> level, 1), max(self.size[1] >> level, 1)

    def pixels(self) -> Array:
        """A new (h, w, 4) uint8 array of the largest level."""
        return self.levels("rgba8", range(1))[0]

    def levels(self, target: Target, wanted: range) -> list[Array]:
        """Each is (rows, columns, bytes) uint8, of texels or of 4x4 blocks.

        Only "bc7" and "rgba8" may go past the levels that are stored.
        """
        if target == "rgba8" and wanted.stop > self.stored_levels:
            levels = self._transcoded(target, range(self.stored_levels)) + self._missing_levels()
            return levels[wanted.start : wanted.stop]
        if target != "bc7":
            return self._transcoded(target, wanted)
        levels = self._bc7 or self._transcoded(target, range(self.stored_levels))
        if wanted.stop > len(levels):
            levels = levels + [_as_bc7(pixels) for pixels in self._missing_levels()]
        self._bc7 = levels
        return [read_only(levels[level]) for level in wanted]

    def _opened(self) -> Any:
        """Afresh each time, since an open file holds on to what it unpacked."""
        import opengl_basisu

        return opengl_basisu.open(self._data)

    def _transcoded(self, target: Target, levels: range) -> list[Array]:
        file = self._opened()
        return [file.transcode(target, level).data for level in levels]

    def _missing_levels(self) -> list[Array]:
        """As RGBA. A device cannot make them, since it cannot write blocks."""
        from PIL import Image

        file = self._opened()
        last = file.transcode("rgba8", self.stored_levels - 1).data
        sizes = [self.size_at(level) for level in range(self.stored_levels, self.all_levels)]
        reduced = [np.empty((height, width, 4), np.uint8) for width, height in sizes]
        values = np.arange(256) / 255
        for channel in range(4):
            is_srgb = file.srgb and channel < 3
            linear = (srgb_to_linear(values) if is_srgb else values).astype(np.float32)
            plane = Image.fromarray(linear[last[..., channel]])
            for size, pixels in zip(sizes, reduced, strict=True):
                plane = plane.resize(size, Image.Resampling.BOX)
                means = np.asarray(plane)
                pixels[..., channel] = np.rint(255 * (linear_to_srgb(means) if is_srgb else means))
        return reduced

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_bc7": []}


def _as_bc7(pixels: Array) -> Array:
    import etcpak

    settings = etcpak.BC7CompressBlockParams()
    settings.init_linear_weights()  # its default spends little on blue, which in most maps is no colour
    padded = np.pad(pixels, [(0, -pixels.shape[0] % 4), (0, -pixels.shape[1] % 4), (0, 0)], "edge")
    height, width = padded.shape[:2]
    rows = 4 * max(_TEXELS_AT_ONCE // (4 * width), 1)
    bands = (padded[top : top + rows] for top in range(0, height, rows))
    blocks = b"".join(etcpak.compress_bc7(band.tobytes(), width, len(band), settings) for band in bands)
    return np.frombuffer(blocks, np.uint8).reshape(height // 4, width // 4, 16)
