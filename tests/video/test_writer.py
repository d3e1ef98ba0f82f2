import errno
import gc
import os
import resource
import sys
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence

import vsgpy as vsg
from tests.shapes import RED, quad, unlit
from tests.video.decoding import decoded, seconds_of

SUFFIXES = ".mp4", ".mov", ".mkv", ".webm", ".gif"
COLORS = np.uint8(
    [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0), (20, 20, 20), (200, 120, 40)]
)
STRIPES = COLORS[None].repeat(32, axis=0).repeat(32, axis=1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, *frames, **options):
    with vsg.VideoWriter(path, **options) as video:
        for frame in frames:
            video.write(frame)
    return path


def plain(level, width=32, height=32):
    return np.full((height, width, 3), level, np.uint8)


def noise(count):
    return np.random.default_rng(0).integers(0, 256, (count, 64, 64, 3), np.uint8)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_colours_come_back_in_two_decoders(suffix):
    path = write(f"a{suffix}", STRIPES, STRIPES)
    other = cv2.VideoCapture(path)
    for picture in decoded(path)[0, ..., :3], other.read()[1][..., 2::-1]:
        np.testing.assert_allclose(picture[16, 16::32], COLORS, atol=4)
    other.release()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("fps", [30, 12.5, Fraction(30000, 1001)])
def test_every_frame_is_kept_in_order_and_on_time(suffix, fps):
    levels = np.arange(30) * 8
    path = write(f"a{suffix}", *map(plain, levels), fps=fps)
    np.testing.assert_allclose(decoded(path)[:, 16, 16, 0], levels, atol=3)
    assert seconds_of(path) == pytest.approx(float(30 / fps), abs=0.006)


def test_an_mp4_is_what_browsers_play():
    content = Path(write("a.mp4", STRIPES, quality=100)).read_bytes()
    assert content.index(b"moov") < content.index(b"mdat") and b"colrnclx\0\1\0\x0d\0\1\0" in content
    with av.open("a.mp4") as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.profile, codec.pix_fmt) == ("h264", "High", "yuv420p")
        assert (codec.colorspace, codec.color_range, codec.color_primaries, codec.color_trc) == (1, 1, 1, 13)


@pytest.mark.parametrize(("suffix", "grown"), [(".mp4", 1), (".webm", 0), (".gif", 0)])
@pytest.mark.parametrize("size", [(1, 1), (33, 17)])
def test_odd_sizes_get_no_dark_edge(suffix, grown, size):
    (picture,) = decoded(write(f"a{suffix}", plain(200, *size)))
    assert picture.shape[:2] == (size[1] + grown, size[0] + grown) and picture.min() > 195


@pytest.mark.parametrize(
    ("suffix", "background", "clear", "faint"),
    [
        (".mp4", None, (255, 255, 255, 255), (255, 191, 191, 255)),
        (".mp4", (0, 0, 1), (0, 0, 255, 255), (64, 0, 191, 255)),
        (".webm", None, (0, 255, 0, 0), (255, 0, 0, 64)),
        (".webm", (0, 0, 0), (0, 0, 0, 255), (64, 0, 0, 255)),
    ],
)
def test_transparency_is_kept_or_laid_over_a_colour(suffix, background, clear, faint):
    pixels = np.uint8([[(0, 255, 0, 0), (255, 0, 0, 64)]]).repeat(32, axis=0).repeat(32, axis=1)
    frames = decoded(write(f"a{suffix}", plain(9, 64), pixels, background=background))
    np.testing.assert_allclose(frames[1, 16, 16::32], [clear, faint], atol=6)
    assert frames[0, ..., 3].min() > 250


def test_a_gif_leaves_no_trail():
    frames = np.zeros((3, 8, 24, 4), np.uint8)
    frames[0], frames[1, :, 8:16], frames[2, :, 16:] = (0, 0, 255, 255), (255, 0, 0, 255), (0, 255, 0, 255)
    with Image.open(write("a.gif", frames)) as film:
        seen = np.array([np.asarray(frame.convert("RGBA")) for frame in ImageSequence.Iterator(film)])
    for pixels in seen, decoded("a.gif"):
        np.testing.assert_array_equal(pixels * (pixels[..., 3:] > 0), frames)


def test_it_takes_frames_stacks_and_views_of_arrays(vulkan):
    scene, camera = quad(material=unlit(RED)), vsg.Camera.look_at((0, 0, 1), (0, 0, 0))
    with vsg.Renderer(32, 32, device=vulkan) as renderer, vsg.VideoWriter(Path("a.MP4")) as video:
        video.write(frame := renderer.render(scene, camera))
        video.write(renderer.render_views(scene, [camera, camera]))
        video.write(frame.color[::-1, :, 2::-1])
        with pytest.raises(ValueError, match='put "color"'):
            video.write(renderer.render(scene, camera, ["depth"]))
    np.testing.assert_allclose(decoded("a.MP4")[:, 16, 16, :3], [(255, 0, 0)] * 3 + [(0, 0, 255)], atol=4)
    assert video.frame_count == 4


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_quality_trades_size_for_error(suffix):
    pixels = noise(1)[..., :1].repeat(3, axis=3)
    low, high = (write(f"{quality}{suffix}", pixels, quality=quality) for quality in (20, 95))
    errors = [np.abs(decoded(path)[..., :3] - pixels.astype(int)).mean() for path in (low, high)]
    assert errors[0] > 2 * errors[1] and Path(low).stat().st_size < Path(high).stat().st_size


@pytest.mark.parametrize(
    "name", ["f%03d.mp4", "pipe:1.mp4", "concat:a|b.mkv", "-影片 é.webm", "%d:x/a?b#c.mp4"]
)
def test_a_name_is_only_a_name(name):
    Path(name).parent.mkdir(exist_ok=True)
    assert len(decoded(write(name, plain(0), plain(9)))) == 2
    assert [path for path in Path().rglob("*") if path.is_file()] == [Path(name)]


def test_a_pipe_gets_an_mp4_that_needs_no_rewinding():
    os.mkfifo("pipe:1.mp4")
    with os.fdopen(os.open("pipe:1.mp4", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write("pipe:1.mp4", plain(0), plain(9))
        Path("copy.mp4").write_bytes(pipe.read())
    assert len(decoded("copy.mp4")) == 2


@pytest.mark.parametrize(
    ("name", "options", "error", "cause"),
    [
        ("a.avi", {}, ValueError, "must end in one of .mp4"),
        *(("a.mp4", {"fps": fps}, ValueError, "fps must") for fps in (0, -1, np.nan, np.inf, "fast")),
        ("a.mp4", {"fps": None}, TypeError, "fps must"),
        ("a.gif", {"fps": 120}, ValueError, r"fps must lie in 0.01\.\.100,"),
        ("a.mp4", {"quality": 0}, ValueError, "quality must"),
        ("a.mp4", {"background": (255, 0, 0)}, ValueError, "background must"),
        ("nowhere/a.mp4", {}, FileNotFoundError, "nowhere/a.mp4"),
    ],
)
def test_bad_arguments_are_refused_at_once(name, options, error, cause):
    with pytest.raises(error, match=cause):
        vsg.VideoWriter(name, **options)
    assert not contents()


def test_a_refused_frame_does_not_spoil_the_video():
    with vsg.VideoWriter("a.mp4") as video:
        with pytest.raises(ValueError, match="at most 16,384 pixels a side"):
            video.write(plain(0, 16_386, 2))
        video.write(plain(0))
        with pytest.raises(ValueError, match="frame 1 is 31x32, but the video is 32x32"):
            video.write(plain(0, 31))
        for wrong in plain(0) / 255, plain(0)[..., 0], plain(0)[..., :2], plain(0, 0), None:
            with pytest.raises(ValueError, match="uint8 pixels"):
                video.write(wrong)
        video.write(plain(9))
    video.close()
    with pytest.raises(ValueError, match="is closed"):
        video.write(plain(0))
    assert len(decoded("a.mp4")) == 2


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".gif"])
def test_a_video_that_is_not_finished_leaves_the_old_file(suffix):
    Path(name := f"a{suffix}").write_bytes(b"old")
    with pytest.raises(ValueError, match="at least one frame"):
        write(name)
    for error in KeyboardInterrupt, OSError:
        with pytest.raises(error, match="mine"), vsg.VideoWriter(name) as video:
            video.write(noise(3))
            raise error("mine")
    vsg.VideoWriter(name).write(noise(3))
    gc.collect()
    assert contents() == {name: b"old"}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("room", [0.0, 0.5, 0.999])
def test_a_full_disk_leaves_the_old_file(suffix, room):
    name = write(f"a{suffix}", noise(12))
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room * len(before[name])), limits[1]))
    try:
        with pytest.raises(OSError) as caught:
            video = vsg.VideoWriter(name)
            video.write(noise(12))
            video.close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, name) and contents() == before
    with pytest.raises(ValueError, match="earlier error"):
        video.close()


def test_a_missing_extra_is_named_and_a_gif_needs_none(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(vsg.Error, match=r"pip install 'vsgpy\[video\]'"):
        vsg.VideoWriter("a.mp4")
    write("a.gif", plain(0))
    assert list(contents()) == ["a.gif"]
