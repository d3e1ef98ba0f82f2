import json
import signal
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import vsgpy as vsg
from tests.cli.test_render import FRONT, files, model, pixels, red_box, render  # noqa: F401
from tests.programs import python
from tests.shapes import RED, quad, unlit
from tests.video.decoding import decoded, seconds_of
from vsgpy.cli import loading
from vsgpy.cli import render as command

pytestmark = pytest.mark.usefixtures("model")


@pytest.fixture
def scene(request):
    return request.getfixturevalue("model")


@pytest.fixture
def drawn(scene, monkeypatch):
    """For each frame, the eye and where the square is."""
    shots = []

    class Watched(vsg.Renderer):
        def render_many(self, root, cameras, outputs):
            def watched():
                for camera in cameras:
                    shots.append((camera.eye, scene.children[0].matrix[:3, 3].copy()))
                    yield camera

            return super().render_many(root, watched(), outputs)

    monkeypatch.setattr(command, "Renderer", Watched)
    return lambda: tuple(map(np.array, zip(*shots, strict=True)))


def headings(eyes):
    return np.degrees(np.unwrap(np.arctan2(eyes[:, 0], eyes[:, 2])))


def write_keys(*keys):
    Path("keys.json").write_text(json.dumps({"version": 1, "keys": keys}))


def test_an_animated_model_plays_once_in_a_frame_that_holds_it_all(drawn):
    render("-o", "a.mp4", "--size", "80x60")
    eyes, places = drawn()
    assert seconds_of("a.mp4") == 2 and files() == ["a.mp4"] and (eyes == eyes[0]).all()
    np.testing.assert_allclose(places[:, 0], np.arange(60) / 30)
    boxes = np.array([red_box(frame) for frame in decoded("a.mp4")])
    assert len(boxes) == 60 and boxes.min() > 0 and (boxes[:, 2:] < (80, 60)).all()
    assert boxes[-1, 0] - boxes[0, 0] > 15


def test_a_still_model_turns_once_with_no_doubled_frame(scene, drawn):
    scene.animations.clear()
    render("-o", "a.webm", "--fps", 5)
    eyes, _ = drawn()
    assert len(decoded("a.webm")) == 30 and seconds_of("a.webm") == 6
    np.testing.assert_allclose(np.diff(headings(eyes)), 12)
    assert np.ptp(np.linalg.norm(eyes, axis=1)) < 1e-9


@pytest.mark.parametrize(
    ("options", "step", "places"),
    [
        ("--animation up", 0, [(0, 0), (0, 1)]),
        ("--duration 5", 0, [(0, 0), (1, 0)] * 2 + [(0, 0)]),
        ("--time 1 --duration 3", 120, [(1, 0)] * 3),
        ("--turntable", 60, [(0, 0)] * 6),
        ("--turntable --play", 60, [(0, 0), (1, 0)] * 3),
        ("--turntable --animation up --duration 4", 90, [(0, 0), (0, 1)] * 2),
        ("--turntable 4", 90, [(0, 0)] * 4),
        ("--turntable 4 --animation up", 90, [(0, 0), (0, 0.5), (0, 1), (0, 1.5)]),
    ],
)
def test_what_moves(drawn, options, step, places):
    render("-o", "a.mkv", "--fps", 1, *FRONT, *options.split())
    eyes, seen = drawn()
    np.testing.assert_allclose(headings(eyes), step * np.arange(len(places)), atol=1e-9)
    np.testing.assert_allclose(seen[:, :2], places, atol=1e-9)
    assert len(decoded("a.mkv")) == len(places)


def test_a_gif_or_a_picture_moves_only_when_told_to():
    render("-o", "still.gif", "--animation", "up")
    render("-o", "play.gif", "--play", "--fps", 2)
    render("-o", "f.webp", "--play", "--fps", 1, "--samples", 1, *FRONT)
    assert (len(decoded("still.gif")), len(decoded("play.gif"))) == (1, 4)
    assert [red_box(pixels(name))[0] for name in files()[:-2]] == [15, 20]


def test_a_flight_shows_each_key_as_a_picture_from_there_does(drawn):
    write_keys(
        {"eye": [0, 0, 4], "target": [0, 0, 0], "fov": 90}, {"eye": [3, 2, 4], "target": [1, 0, 0], "time": 2}
    )
    render("-o", "a.mov", "--depth", "d.tif", "--camera-path", "keys.json", "--fps", 2, "--play", "--ground")
    np.testing.assert_allclose(drawn()[1][:, 0], [0, 0.5, 1, 1.5, 2])
    assert len(decoded("a.mov")) == 5 and files()[1:6] == [f"d_00{number}.tif" for number in range(5)]
    render(
        "--depth",
        "last.png",
        "--eye",
        "3,2,4",
        "--target",
        "1,0,0",
        "--fov",
        90,
        "--time",
        2,
        "--depth-scale",
        1e3,
    )
    np.testing.assert_array_equal(pixels("d_004.tif") > 0, pixels("last.png") > 0)


def test_a_tour_goes_through_the_models_cameras(scene, drawn):
    assert "at least two cameras, and it has 1" in render("-o", "a.mp4", "--tour", status=1).stderr
    scene.cameras["far"] = vsg.Camera.look_at((0, 0, 6), (0, 0, 0), fov_y=90, near=5)
    render("-o", "a.png", "--tour", "--duration", 1, "--fps", 3, "--samples", 1)
    np.testing.assert_allclose(drawn()[0][:, 2], [2, 4, 6])
    assert red_box(pixels("a_001.png")) == (15, 15, 25, 25) and len(files()) == 3
    scene.cameras["plan"] = vsg.Camera.orthographic((0, 0, 6), (0, 0, 0), (0, 1, 0), 2)
    assert "name those of one kind" in render("-o", "a.mp4", "--tour", status=1).stderr


@pytest.mark.parametrize(
    ("name", "corner"), [("a.mp4", (255,) * 4), ("a.jpg", (255,) * 4), ("a.webm", (0,) * 4)]
)
def test_a_transparent_background(name, corner):
    render("-o", name, *FRONT, "--background", "transparent", "--fps", 0.5)
    np.testing.assert_allclose(decoded(name)[0, [2, 20], [2, 20]], [corner, (255, 0, 0, 255)], atol=12)


@pytest.mark.parametrize("name", ["a.mp4", "a.jpg", "a.tif"])
def test_the_colour_bar_is_in_every_kind_of_picture(name):
    for bar in (), ("--no-color-bar",):
        render(
            "-o", name, "--size", "320x240", "--color-by", "x", "--background", "white", "--fps", 0.5, *bar
        )
        assert (decoded(name)[0, 228, 308, 0] > 200) == bool(bar)


def test_a_paged_model_is_whole_in_every_frame(scene):
    scene.clear()
    scene.animations.clear()
    scene.add(
        vsg.PagedLOD(
            [vsg.Level(lambda: quad(material=unlit(RED, double_sided=True)))], vsg.Volume((0, 0, 0), 2)
        )
    )
    render("-o", "a.mp4", "--turntable", 2, *FRONT)
    assert (decoded("a.mp4")[:, 20, 20, 0] > 240).tolist() == [True, True]


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_frames_are_not_held_and_ctrl_c_leaves_the_old_file(monkeypatch, name):
    class Interrupted(vsg.Renderer):
        def render_many(self, *arguments):
            earlier = []
            for frame in super().render_many(*arguments):
                earlier.append(weakref.ref(frame))
                assert sum(each() is not None for each in earlier) <= 2
                if len(earlier) == 20:
                    raise KeyboardInterrupt
                yield frame

    monkeypatch.setattr(command, "Renderer", Interrupted)
    Path(name).write_text("mine")
    assert "Aborted" in render("-o", name, "--play", status=1).stderr
    assert files() == [name] and Path(name).read_text() == "mine"


def test_being_terminated_leaves_nothing_behind(tmp_path):
    Path("model.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    program = """
import signal, vsgpy.cli, vsgpy.video
write = vsgpy.video.VideoWriter.write
vsgpy.video.VideoWriter.write = lambda *arguments: (write(*arguments), signal.raise_signal(signal.SIGTERM))
vsgpy.cli.main(["render", "model.obj", "-o", "a.mp4", "--size", "16x16"])
"""
    result = python("-c", program, cwd=tmp_path)
    assert result.returncode == -signal.SIGTERM and files() == ["model.obj"], result.stderr


def test_a_full_disk_names_the_video():
    Path("a.mp4").symlink_to("/dev/full")
    stderr = render("-o", "a.mp4", "--depth", "d.png", "--fps", 1, status=1).stderr
    assert stderr == "Error: cannot write a.mp4: No space left on device\n" and files() == ["a.mp4"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o a.mp4", "pip install 'vsgpy[video]'"),
        ("-o nowhere/a.gif", "cannot write nowhere/a.gif"),
        ("-o a.webp --size 16384x8", "cannot write a.webp: WebP holds at most 16,383 pixels a side"),
        ("-o a.gif --size 8x70000", "GIF holds at most 65,535"),
        ("--depth a.tif --size 40000x40000", "TIFF holds at most 1,000,000,000 pixels"),
        ("-o a.png --camera-path lost.json", "lost.json: cannot read it: No such file"),
    ],
)
def test_what_cannot_work_is_refused_before_loading(monkeypatch, options, cause):
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.setattr(loading, "load", None)
    (line,) = render(*options.split(), status=1).stderr.splitlines()
    assert cause in line and not files()


def test_too_many_frames_are_refused():
    assert "more than 100,000 frames" in render("-o", "a.mp4", "--duration", 1e300, status=1).stderr


def test_quality_reaches_pictures_and_videos():
    for name in "a.jpg", "a.mp4":
        sizes = []
        for quality in 10, 100:
            render("-o", name, "--quality", quality, "--fps", 2)
            sizes.append(Path(name).stat().st_size)
        assert sizes[0] < sizes[1]
    with Image.open("a.jpg") as picture:
        assert picture.format == "JPEG"


@pytest.mark.parametrize(
    "options",
    [
        "-o a.mp4 --fps 0",
        "-o a.mp4 --fps nan",
        "-o a.gif --fps 120",
        "-o a.mp4 --duration 0",
        "-o a.mp4 --duration 2 --turntable 9",
        "-o a.mp4 --tour --turntable",
        "-o a.mp4 --tour --eye 1,2,3",
        "-o a.mp4 --camera-path keys.json --fov 50",
        "-o a.png --quality 50",
        "-o a.jpg --quality 101",
        "--depth a.jpg",
        "--normal a.webp",
        "--id a.mp4",
    ],
)
def test_wrong_usage(options):
    render(*options.split(), status=2)
    assert not files()
