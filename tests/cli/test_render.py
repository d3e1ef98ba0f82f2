from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

import vsgpy as vsg
from tests.cli.running import run
from tests.files import pixels
from tests.shapes import BLUE, RED, moved, quad, unlit
from vsgpy.cli import render as command

FRONT = "--eye", "0,0,4", "--target", "0,0,0", "--fov", 90


@pytest.fixture
def model(serve, vulkan, monkeypatch):
    """A red square, with a camera and two animations. Commands share the tests' device."""
    node = moved(quad(material=unlit(RED, double_sided=True)))
    model = vsg.Model([node])
    model.cameras["close"] = vsg.Camera.look_at((0, 0, 2), (0, 0, 0), fov_y=90)
    for name, end in ("right", (2, 0, 0)), ("up", (0, 2, 0)):
        model.animations.append(
            vsg.Animation(name, [vsg.Channel(node, "translation", [0, 2], [(0, 0, 0), end])])
        )
    serve(model)
    monkeypatch.setattr("vsgpy.app.renderer.device_for", lambda choice: (vulkan, False))
    return model


def render(*options, status=0):
    return run("render", "model.glb", "--size", "40x40", *options, status=status)


def box_of(mask):
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def red_box(color):
    return box_of(color[..., 0] > 200)


def files():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize(
    ("options", "box"),
    [
        (FRONT, (15, 15, 25, 25)),
        (("--eye", "0,0,4", "--fov", 90), (15, 15, 25, 25)),
        (("--eye", "-1,0,4", "--target", "-1,0,0", "--height", 4), (20, 10, 40, 30)),
        (("--direction", "front", "--orthographic"), (1, 1, 39, 39)),
        (("--direction", "-z", "--height", 4), (10, 10, 30, 30)),
        (("--direction", "top", "--up", "z", "--height", 4), (10, 10, 30, 30)),
        (("--camera", "close"), (10, 10, 30, 30)),
        (("--camera", 0), (10, 10, 30, 30)),
        ((*FRONT, "--time", 1), (20, 15, 30, 25)),
        ((*FRONT, "--animation", "up", "--time", 2), (15, 5, 25, 15)),
        ((*FRONT, "--animation", 1, "--time", 2, "--up", "-y"), (15, 25, 25, 35)),
        ((*FRONT, "--animation", 1, "--time", 2, "--up", "z"), (15, 5, 25, 15)),
    ],
)
def test_cameras_and_poses(model, options, box):
    render("-o", "out.png", "--samples", 1, *options)
    assert red_box(pixels("out.png")) == box


@pytest.mark.parametrize(
    ("name", "color"),
    [("navy", (0, 0, 128, 255)), ("#369", (51, 102, 153, 255)), ("transparent", (0, 0, 0, 0))],
)
def test_backgrounds(model, name, color):
    render("-o", "out.png", *FRONT, "--background", name)
    assert tuple(pixels("out.png")[0, 0]) == color


def test_samples_smooth_the_edges(model):
    for samples in 1, 4:
        render("-o", "out.png", "--samples", samples, "--background", "black")
        assert (len(np.unique(pixels("out.png")[..., 0])) > 2) == (samples > 1)


def test_every_output(model):
    model.add(quad(BLUE, (0, 0, 1, 1), z=2))
    result = render("-o", "all.npz", "--depth", "d.png", "--normal", "n.png", "--id", "i.png", *FRONT)
    assert result.stdout == "depth scale: 10000 levels to a scene unit\n"
    with Image.open("d.png") as picture:
        assert float(picture.text["depth_scale"]) == 10000
    places = [0, 22, 15], [0, 17, 25]
    assert pixels("d.png")[places].tolist() == [0, 40000, 20000]
    assert pixels("n.png")[places].tolist() == [[0, 0, 0], [128, 128, 255], [128, 128, 255]]
    assert pixels("i.png")[0, 0] == 0 and len(set(pixels("i.png")[places])) == 3
    with np.load("all.npz") as arrays:
        assert {"color", "depth", "normal", "K", "world_to_camera"} < set(arrays)
        np.testing.assert_array_equal(arrays["id"], pixels("i.png"))
    render("--depth", "d.png", "--depth-scale", 5, *FRONT)
    assert pixels("d.png").max() == 20


@pytest.mark.parametrize("lens", [(), ("--orthographic",)])
def test_a_turntable_keeps_a_long_model_in_frame(model, lens):
    model.add(quad(extent=(-6, -1, 6, 1), material=unlit(RED, double_sided=True)))
    render("-o", "turn.png", "--depth", "d.png", "--turntable", 8, "--direction", "1,0.2,0.1", *lens)
    assert files() == [f"{stem}_{number:03}.png" for stem in ("d", "turn") for number in range(8)]
    boxes = np.array([box_of(pixels(f"d_{number:03}.png")) for number in (1, 2, 3, 5, 6, 7)])
    assert boxes.min() > 0 and boxes.max() < 40 and (boxes[:, 2] - boxes[:, 0]).max() > 30


def test_a_gif_plays_the_animation_and_keeps_transparency(model):
    options = "--turntable", 2, "--animation", "up", "--background", "transparent", "--fps", 10
    render("-o", "turn.gif", *FRONT, *options)
    with Image.open("turn.gif") as film:
        assert (film.info["loop"], film.info["duration"]) == (0, 100)
        frames = [np.asarray(frame.convert("RGBA")) for frame in ImageSequence.Iterator(film)]
    assert [box_of(frame[..., 3]) for frame in frames] == [(15, 15, 25, 25), (15, 10, 25, 20)]
    assert [tuple(frame[17, 20]) for frame in frames] == [(255, 0, 0, 255)] * 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--depth", "d.png", "--depth-scale", 1e6), "cannot write d.png: depths from"),
        (("--normal", "nowhere/n.png"), "cannot write nowhere/n.png"),
        (("--camera", "far"), 'model.glb: it has no camera "far"; choose from 0 "close"'),
        (("--animation", 2), 'choose from 0 "right", 1 "up"'),
        (("--eye", "0,0,0"), "centre"),
        (("--memory-budget", 16), "model.glb: "),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(model, options, cause):
    Path("out.png").write_text("mine")
    (line,) = render("-o", "out.png", *options, status=1).stderr.splitlines()
    assert cause in line and files() == ["out.png"] and Path("out.png").read_text() == "mine"


def test_a_surface_at_the_eye_takes_the_first_level_of_an_automatic_depth_scale(model):
    model.add(moved(quad(), -1, 0, 4999.99))
    render("--depth", "d.png", "--eye", "0,0,5000", "--target", "0,0,0", "--height", 4)
    assert np.unique(pixels("d.png")).tolist() == [0, 1, 50000]


def test_a_link_is_written_through(model):
    Path("link.png").symlink_to("real.png")
    render("-o", "link.png")
    assert Path("link.png").is_symlink() and pixels("real.png").shape == (40, 40, 4)


def test_an_empty_model_gives_the_background(model):
    model.clear()
    render("-o", "out.png", "--depth", "d.png", "--turntable", 2, "--orthographic", "--background", "white")
    assert pixels("out_001.png").min() == 255 and pixels("d_001.png").max() == 0


def test_a_survey_is_framed_by_what_its_index_turns_out_to_hold(model):
    model.clear()
    model.add(vsg.PagedLOD([vsg.Level(lambda: moved(quad(RED), 500, 900))], None))
    model.georeference = object()
    render("-o", "out.png", "--samples", 1, "--direction", "front", "--orthographic")
    assert red_box(pixels("out.png")) == (1, 1, 39, 39)


def test_failed_tiles_are_one_warning(model):
    def lost():
        raise vsg.LoadError("tile.b3dm: no such file")

    model.add(vsg.PagedLOD([vsg.Level(quad()), vsg.Level(lost)], vsg.Volume((0, 0, 0), 1)))
    (line,) = render("-o", "out.png", "--turntable", 2).stderr.splitlines()
    assert line.startswith("Warning: 1 tile ") and "tile.b3dm: no such file" in line and len(files()) == 2


def test_a_memory_limit_is_one_warning(model, monkeypatch):
    class Limited(vsg.Renderer):
        def render_many(self, *arguments):
            for frame in super().render_many(*arguments):
                yield vsg.Frame(frame.size, frame.camera, vsg.FrameStats(limited_by_memory=True), frame.color)

    monkeypatch.setattr(command, "Renderer", Limited)
    (line,) = render("-o", "out.png", "--turntable", 2).stderr.splitlines()
    assert line.startswith("Warning: ") and "limited by memory" in line


@pytest.mark.parametrize(
    "options",
    [
        "-o out.bmp",
        "--depth out.npz",
        "--id out.png",
        "--depth-scale 10",
        "--eye 1,2",
        "--eye nan,0,0",
        "--target 0,0,0",
        "--eye 1,1,1 --target 1,1,1",
        "--eye 1,1,1 --direction top",
        "--direction 0,0,0",
        "--camera 0 --fov 30",
        "--orthographic --fov 30",
        "--fov 180",
        "--up w",
        "--time inf",
        "--turntable 0",
        "--samples 3",
        "--background blurple",
        "--memory-budget lots",
        "--memory-budget 0",
        "--header nocolon",
        "--allow-origin example.com",
    ],
)
def test_wrong_usage(model, options):
    render("-o", "out.png", *options.split(), status=2)
    assert not files()
