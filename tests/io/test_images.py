"""Picture formats that need more than Pillow gives."""

import struct
import zlib

import numpy as np
import OpenEXR
import pytest
from PIL import Image

from tests.io.inspection import only_draw
from tests.io.writers import picture, textured_obj
from vsgpy.errors import LoadWarning
from vsgpy.io.exr import ExrPicture


def png(depth, samples, clear):
    """One row of grey or RGB pixels, with a clear colour."""
    samples = np.array(samples).reshape(len(samples), -1)
    bits = np.unpackbits(samples.astype(">u2").view("u1").reshape(-1, 2), axis=1)[:, -depth:]
    chunks = {
        b"IHDR": struct.pack(">IIBBxxx", len(samples), 1, depth, 2 * (samples.shape[1] == 3)),
        b"tRNS": np.array(clear, ">u2").tobytes(),
        b"IDAT": zlib.compress(b"\0" + np.packbits(bits).tobytes()),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks.items()
    )


def exr(folder, channels, dtype=np.float16):
    """A column of pixels."""
    planes = {name: np.array(values, dtype)[:, None].copy() for name, values in channels.items()}
    OpenEXR.File({}, planes).write(str(folder / "made.exr"))
    return (folder / "made.exr").read_bytes()


def texture_of(folder, encoded):
    return only_draw(textured_obj(folder, encoded)).material.texture


@pytest.mark.parametrize(
    ("depth", "samples", "shown"),
    [
        (1, [1, 0], 0),
        (2, [2, 1], 85),
        (4, [7, 8], 136),
        (8, [7, 8], 8),
        (16, [0x4000, 0x4001], 64),
        (8, [[1, 2, 3], [1, 2, 4]], 1),
        (16, [[0x4000, 0x100, 0xFF00], [0x4000, 0x100, 0xFF01]], 64),
        (16, [[1, 2, 3], [0x101, 0x202, 0x303]], 1),
    ],
)
def test_the_clear_colour_of_a_png_at_every_depth(tmp_path, depth, samples, shown):
    pixels = texture_of(tmp_path, png(depth, samples, samples[0])).pixels
    assert (pixels[0, :, 3].tolist(), pixels[0, 1, 0]) == ([0, 255], shown)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        ({"R": [0.5, 9], "G": [0, -1], "B": [1, np.nan]}, [[188, 0, 255, 255], [255, 0, 0, 255]]),
        ({"R": [0.25], "G": [0], "B": [0.5], "A": [0.5]}, [[188, 0, 255, 128]]),
        ({"Y": [0.5]}, [[188, 188, 188, 255]]),
        ({"view.R": [1], "view.G": [0], "view.B": [0], "Z": [7]}, [[255, 0, 0, 255]]),
    ],
)
def test_an_exr_texture_is_linear_light(tmp_path, channels, expected, dtype):
    assert texture_of(tmp_path, exr(tmp_path, channels, dtype)).pixels[:, 0].tolist() == expected


def test_an_exr_keeps_its_range_as_floats(tmp_path):
    encoded = exr(tmp_path, {"R": [1e6], "G": [0.5], "B": [0]}, np.float32)
    assert ExrPicture(encoded).linear_pixels().tolist() == [[[1e6, 0.5, 0, 1]]]


def test_an_exr_that_is_cut_short_warns_and_prints_nothing(tmp_path, capfd):
    with pytest.warns(LoadWarning, match="cannot be decoded"):
        assert texture_of(tmp_path, exr(tmp_path, {"Y": np.arange(99)})[:-9]) is None
    assert not capfd.readouterr().out


@pytest.mark.parametrize(
    "encoded",
    [
        b"\xabKTX 11\xbb\r\n\x1a\n" + bytes(80),
        b"\0\0\0\x1cftypavif" + bytes(80),
        picture(Image.new("L", (8, 8)), "JPEG").replace(b"\xff\xc0\0\x0b\x08", b"\xff\xc1\0\x0b\x0c"),
    ],
    ids=["KTX 1", "AVIF", "12-bit JPEG"],
)
def test_a_valid_picture_that_is_not_read_is_not_called_damaged(tmp_path, encoded):
    with pytest.warns(LoadWarning, match="is of a kind that is not supported"):
        assert texture_of(tmp_path, encoded) is None
