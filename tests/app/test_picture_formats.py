import numpy as np
import pytest
from PIL import Image

import vsgpy as vsg


def frame_of(color=None, **outputs):
    return vsg.Frame((16, 16), vsg.Camera.look_at((0, 0, 5), (0, 0, 0)), None, color, **outputs)


def opened(path):
    with Image.open(path) as picture:
        return picture.format, np.asarray(picture)


@pytest.mark.parametrize(("name", "kind"), [("a.webp", "WEBP"), ("a.tif", "TIFF"), ("a.TIFF", "TIFF")])
def test_webp_and_tiff_keep_every_value(tmp_path, name, kind):
    color = np.random.default_rng(0).integers(0, 256, (16, 16, 4), np.uint8)
    frame_of(color).save(tmp_path / name)
    assert opened(tmp_path / name)[0] == kind
    np.testing.assert_array_equal(opened(tmp_path / name)[1], color)


def test_a_jpeg_lays_transparency_over_white(tmp_path):
    color = np.uint8([[(0, 255, 0, 0), (0, 0, 0, 128), (255, 0, 0, 255)]]).repeat(8, axis=0).repeat(8, axis=1)
    frame_of(color).save(tmp_path / "a.jpg")
    kind, pixels = opened(tmp_path / "a.jpg")
    assert kind == "JPEG"
    np.testing.assert_allclose(pixels[4, 7::8], [(255, 255, 255), (127, 127, 127), (255, 0, 0)], atol=2)


@pytest.mark.parametrize("name", ["a.jpeg", "a.webp"])
def test_a_lower_quality_is_smaller(tmp_path, name):
    frame, path = frame_of(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)), tmp_path / name
    frame.save(path)
    usual = path.stat().st_size
    frame.save(path, quality=30)
    assert path.stat().st_size < usual / 2


def test_measures_go_exactly_into_a_tiff_and_never_into_a_lossy_format(tmp_path):
    ids = np.arange(256, dtype=np.uint32).reshape(16, 16) * 257
    frame = frame_of(depth=np.float32(ids / 1000), id=ids, normal=np.ones((16, 16, 3), np.float32))
    for save in frame.save_normal, frame.save_id, frame.save_depth:
        for name in "a.jpg", "a.WEBP":
            with pytest.raises(ValueError, match=r"save a \.png or a \.tif"):
                save(tmp_path / name)
    assert not list(tmp_path.iterdir())
    for save in frame.save_id, frame.save_depth:
        save(tmp_path / "a.tif")
        np.testing.assert_array_equal(opened(tmp_path / "a.tif")[1], ids)
    with Image.open(tmp_path / "a.tif") as picture:
        assert picture.tag_v2[270] == "depth_scale=1000.0"


@pytest.mark.parametrize(
    ("name", "width", "quality", "cause"),
    [
        ("a.webp", 16_384, None, "WebP holds at most 16,383 pixels a side"),
        ("a.jpg", 65_501, None, "JPEG holds at most 65,500"),
        ("a.jpg", 1, 0, "quality must"),
        ("a.png", 1, 50, "only JPEG and WebP"),
        ("a.bmp", 1, None, "must end in .png, .jpg"),
    ],
)
def test_refusals(tmp_path, name, width, quality, cause):
    with pytest.raises(ValueError, match=cause):
        frame_of(np.zeros((1, width, 4), np.uint8)).save(tmp_path / name, quality=quality)
    assert not list(tmp_path.iterdir())
