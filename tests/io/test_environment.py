"""EnvironmentLight, from files."""

import copy
import io
import os
import pickle
import tempfile

import numpy as np
import OpenEXR
import pytest

from tests.files import write
from tests.io.writers import picture
from vsgpy import EnvironmentLight, LoadError, LoadWarning
from vsgpy.io.exr import exr_bytes
from vsgpy.scene.color import srgb_to_linear

RGBE = np.random.default_rng(1).integers(128, (256, 256, 256, 136), (8, 16, 4)).astype(np.uint8)
RGBE[:, 10:] = RGBE[:, 10:11]
RADIANCE = RGBE[..., :3] * 2.0 ** (RGBE[..., 3:] - 136.0)


def hdr(pixels=RGBE, lines="FORMAT=32-bit_rle_rgbe\n", axes=("-Y", "+X"), first="RADIANCE", body=None):
    height, width = pixels.shape[:2]
    header = f"#?{first}\n{lines}\n{axes[0]} {height} {axes[1]} {width}\n"
    return header.encode() + (pixels.tobytes() if body is None else body)


def run_length_hdr():
    """Each channel of each row is ten literal bytes and a run of six."""
    rows = (
        [2, 2, 0, 16, *(n for each in row.T for n in (10, *each[:10], 128 + 6, each[10]))] for row in RGBE
    )
    return hdr(body=b"".join(map(bytes, rows)))


def exr(radiance=RADIANCE, alpha=1.0):
    return exr_bytes(np.dstack([radiance, np.full(radiance.shape[:2], alpha)]))


def radiance_in(folder, data):
    panorama = EnvironmentLight(write(folder / "sky.bin", data)).panorama
    return panorama.pixels[..., :3].astype(float) * panorama.scale


@pytest.mark.parametrize(
    "data",
    [
        hdr(),
        run_length_hdr(),
        hdr(
            first="RGBE", lines="# a comment\nGAMMA=1\nFORMAT=32-bit_rle_rgbe\r\nPRIMARIES=0 0 0 0 0 0 0 0\n"
        ),
        hdr(lines=""),
        hdr(lines="EXPOSURE=0\n# EXPOSURE=9\n"),
        hdr(RGBE[::-1], axes=("+Y", "+X")),
        hdr(RGBE[:, ::-1], axes=("-Y", "-X")),
        hdr(RGBE.swapaxes(0, 1), axes=("+X", "-Y")),
        hdr(RGBE[::-1].swapaxes(0, 1), axes=("+X", "+Y")),
        hdr(RGBE[:, ::-1].swapaxes(0, 1), axes=("-X", "-Y")),
        exr(),
        exr(2 * RADIANCE, alpha=0.5),
    ],
    ids=range(12),
)
def test_every_spelling_gives_the_same_radiance(tmp_path, data):
    np.testing.assert_array_equal(radiance_in(tmp_path, data), RADIANCE)


def test_exposures_and_colour_corrections_are_undone(tmp_path):
    data = hdr(lines="EXPOSURE=2\nEXPOSURE=  4e0\nCOLORCORR=1 2 0.5\n")
    np.testing.assert_array_equal(radiance_in(tmp_path, data), RADIANCE / (8, 16, 4))


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_an_ordinary_picture_is_srgb(tmp_path, format):
    found = radiance_in(tmp_path, picture(np.full((8, 16, 3), 128), format))
    np.testing.assert_allclose(found, srgb_to_linear(128 / 255), rtol=1e-3)


def test_the_light_is_named_after_its_file_and_outlives_it(tmp_path):
    path = write(tmp_path / "große Sonne.hdr", hdr())
    assert EnvironmentLight(str(path), name="sky").name == "sky"
    light = EnvironmentLight(path, 2, (0, 0, 1), 30, True, shadows=True)
    path.unlink()
    for twin in light, copy.copy(light), copy.deepcopy(light), pickle.loads(pickle.dumps(light)):
        assert (twin.name, twin.intensity, twin.up, twin.rotation) == (path.name, 2, (0, 0, 1), 30)
        assert twin.background and twin.shadows
        np.testing.assert_array_equal(
            twin.panorama.pixels[..., :3] * np.float32(twin.panorama.scale), RADIANCE
        )


def test_pixels_that_are_not_finite_are_counted_and_filled_in(tmp_path):
    radiance = np.ones((8, 16, 3))
    radiance[2, 3], radiance[5, 5, 1] = np.inf, np.nan
    with pytest.warns(LoadWarning, match="sky.bin: filled in 2 of its pixels") as caught:
        assert (radiance_in(tmp_path, exr(radiance)) == 1).all()
    assert [warning.filename for warning in caught] == [__file__]


def spoilt(data, start):
    return data[:start] + bytes(8) + data[start + 8 :]


NOISE = RGBE[..., :3].repeat(4, axis=0).repeat(4, axis=1)
REFUSALS = {
    "empty": (b"", "is empty"),
    "text": (b"sky", "is not a Radiance .hdr, OpenEXR, PNG or JPEG"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer, not the picture"),
    "cut header": (hdr()[:20], "header has no end"),
    "no size": (hdr(axes=("-Y", "+Y")), "gives no size"),
    "no pixels": (hdr(RGBE[:0]), "has no pixels"),
    "cut flat": (hdr()[:-1], "cut short"),
    "cut runs": (run_length_hdr()[:-1], "cut short"),
    "bad runs": (spoilt(run_length_hdr(), -52), "damaged"),
    "exposure": (hdr(lines="EXPOSURE=-1\n"), "EXPOSURE is not a positive number"),
    "wordy exposure": (hdr(lines="EXPOSURE=bright\n"), "EXPOSURE is not a positive number"),
    "xyze": (hdr(lines="FORMAT=32-bit_rle_xyze\n"), "not supported .*XYZE"),
    "old runs": (hdr(body=bytes([200, 200, 200, 128, 1, 1, 1, 15] * 8)), "not supported .*old run-length"),
    "oversized": (
        b"#?RGBE\n\n-Y 500000 +X 1000000\n",
        "1000000 x 500000 pixels, and the limit is 16384 x 8192",
    ),
    "square": (hdr(RGBE[:, :8]), ": it must be .* twice as wide as it is high, not 8 x 8"),
    "cut exr header": (exr()[:60], "header is damaged or cut short"),
    "bad exr header": (spoilt(exr(), 24), "header is damaged or cut short"),
    "cut exr": (exr()[:-9], "pixels are damaged or cut short"),
    "bad exr": (spoilt(exr(), -40), "pixels are damaged or cut short"),
    "nothing finite": (exr(RADIANCE * np.nan), "no texel that is finite"),
    "cut png": (picture(NOISE)[:-60], "cannot be decoded"),
    "bad png": (spoilt(picture(NOISE), -60), "cannot be decoded"),
    "cut jpeg": (picture(NOISE, "JPEG")[:-60], "cannot be decoded"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_file_is_one_message_and_nothing_is_printed(tmp_path, capfd, case):
    data, cause = REFUSALS[case]
    path = write(tmp_path / "sky.hdr", data)
    with pytest.raises(LoadError, match=cause) as caught:
        EnvironmentLight(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


def test_what_is_not_a_local_file_is_refused(tmp_path):
    for source, cause in (
        (tmp_path / "gone.hdr", "gone.hdr: there is no such file"),
        (tmp_path, "is a folder"),
    ):
        with pytest.raises(LoadError, match=cause):
            EnvironmentLight(source)


def test_a_failure_of_the_disk_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(FileNotFoundError):
        radiance_in(tmp_path, hdr())


def test_what_others_print_while_an_exr_is_read_is_kept(tmp_path, capfd, monkeypatch):
    def talkative(*arguments, file=OpenEXR.File, **options):
        print("out")
        os.write(2, b"err\n")
        return file(*arguments, **options)

    data = exr()
    monkeypatch.setattr(OpenEXR, "File", talkative)
    radiance_in(tmp_path, data)
    assert capfd.readouterr() == ("out\n" * 2, "err\n" * 2)


def test_a_written_exr_is_premultiplied_and_lossless():
    rgba = np.random.default_rng(2).random((5, 7, 4), np.float32)[::-1] * np.float32([1e6, 1, 1e-6, 1])
    extras = {
        "Z": np.where(rgba[..., 1] > 0.5, np.inf, rgba[..., 0]),
        "id": np.full((7, 5), 2**32 - 1, "u4").T,
    }
    channels = OpenEXR.File(io.BytesIO(exr_bytes(rgba, extras)), separate_channels=True).channels()
    expected = (
        {name: rgba[..., n] * rgba[..., 3] for n, name in enumerate("RGB")} | {"A": rgba[..., 3]} | extras
    )
    assert channels.keys() == expected.keys()
    for name, plane in expected.items():
        np.testing.assert_array_equal(channels[name].pixels, plane, strict=True)
    for wrong in {"A": rgba[..., 0]}, {"Z": rgba[1:, :, 0]}:
        with pytest.raises(ValueError, match="the channel"):
            exr_bytes(rgba, wrong)
